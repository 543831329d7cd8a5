"""Finding the entries whose words fit a moment, with no model.

A shared word is evidence to the degree that it is surprising, both in any project and in this store. Shared
phrases and names add to that. The sum is set against what chance would give, which grows with the logarithm
of the store's size and of the text's length.
"""

from __future__ import annotations

import builtins
import math

from efm.core.record import Record
from efm.delivery.candidate import Candidate
from efm.delivery.overlap import FORBIDDEN, Overlap
from efm.index.reader import Index
from efm.text.words import stem, surprise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from efm.delivery.cue import Cue

# Evidence is in nats. The bars are for a store of 100 entries and a text of 10 terms.
_BARS = {"prompt": 7.0, "edit": 7.2, "command": 7.2, "failure": 7.0}
_BAR_PER_SIZE, _BAR_PER_LENGTH = 0.4, 0.8
_FEWEST, _MOST = 20, 10_000  # entries; beyond these the bar stays, and only words lose their rarity
_COMMONPLACE = 3.0  # a word no more surprising than this is no evidence
_MOST_FROM_A_WORD = 4.5  # so that it takes two words, or a name, however rare one is
_PRIOR = 100  # how many entries the outside view of a word is worth
_PAIR, _NAME = 1.2, 3.0
_QUOTED = 2.0  # for each word after the third that both texts have in a row, as of an error message
_FURTHER = 0.75  # the words of one subject come together, so each counts less than the one before
_THIN = 0.5  # for a lone word, or nothing but the words of the file's path and the old code
_OTHER_LANGUAGE = 0.7
_WINDOW = 40  # stems: words further apart than this are not about one thing

# What bounds the cost, whatever the size of the store.
_MOST_WORDS, _MOST_PAIRS, _MOST_HOLDERS, _MOST_READ = 16, 6, 100, 5

_LANGUAGES = {
    **dict.fromkeys(("js", "jsx", "mjs", "cjs", "ts", "tsx", "vue", "svelte"), "js"),
    **dict.fromkeys(("py", "pyi", "ipynb"), "py"),
    **dict.fromkeys(("java", "kt", "scala"), "jvm"),
    **dict.fromkeys(("c", "h", "cc", "cpp", "hpp"), "c"),
    **{ending: ending for ending in ("go", "rs", "rb", "php", "cs", "swift", "dart", "ex")},
}


class Matcher:
    """`tagged` has, for each entry matched with a prompt, the evidence of the words that are its tags."""

    def __init__(self, index: Index, cue: Cue) -> None:
        totals = index.meta["totals"]
        self.tagged: dict[int, float] = {}
        self._index = index
        self._cue = cue
        self._size = max(totals["live"] + totals["archived"], 1)
        self._holders: dict[str, list[int]] = {}
        self._evidence: dict[str, float] = {}
        self._bar = (
            _BARS[cue.moment]
            + _BAR_PER_SIZE * math.log(min(max(self._size, _FEWEST), _MOST) / 100)
            + _BAR_PER_LENGTH * math.log(max(len(cue.terms), 3 if cue.moment == "prompt" else 10) / 10)
        )

    def matches(self, also: Iterable[int] = ()) -> list[Candidate]:
        """The likeliest live and archived entries, and those numbered in `also`, strongest first."""
        found = []
        for row, record in self._index.numbered(list({*self._likely(), *also})):
            found.append(candidate := Candidate(*row))
            score, shared = self._score(record)
            if self._cue.moment == "prompt":
                tags = self._cue.terms.keys() & self._cue.stems_of(" ".join(record.tags))
                self.tagged[candidate.n] = sum(map(self._weigh, tags))
            candidate.strength = score / self._bar
            if shared:
                candidate.reasons.append(f"it shares {', '.join(shared)}")
        return sorted(found, key=lambda c: (-c.strength, c.urgency, c.id))

    def _likely(self) -> list[int]:
        terms = self._cue.terms
        hope = {key: (surprise(key) - _COMMONPLACE) * weight for key, (_, weight) in terms.items()}
        totals: dict[int, float] = {}
        for key in sorted(hope, key=lambda key: -hope[key])[:_MOST_WORDS]:
            if (weight := self._weigh(key)) and not self._is_crowded(key):
                for n in self._holders[key]:
                    totals[n] = totals.get(n, 0.0) + weight
        for holders, weight in self._phrases(hope):
            for n in holders:
                totals[n] = totals.get(n, 0.0) + weight
        for program in self._cue.programs[:_MOST_PAIRS]:
            if (key := stem(program)) in self._holders and not self._is_crowded(key):
                for n in self._holders[key]:
                    totals[n] = totals.get(n, 0.0) + _NAME
        best = sorted(totals, key=lambda n: (-totals[n], -n))[:_MOST_READ]
        return [n for n in best if totals[n] >= max(self._bar / 5, totals[best[0]] / 2.5)]

    def _phrases(self, hope: dict[str, float]) -> Iterator[tuple[list[int], float]]:
        """Common words single out nothing, but two side by side may: who has them, and what that is worth."""
        cue = self._cue
        pairs = {
            (a, b): hope[a] + hope[b] + _NAME * (weight + 2 * ((a, b) in cue.calls))
            for (a, b), weight in cue.pairs.items()
            if self._holders.get(a, True) and self._holders.get(b, True)
        }
        best = sorted(pairs, key=lambda pair: (-pairs[pair], pair))[: 2 * _MOST_PAIRS]
        # Code is known by its names, but an error as much by its message.
        names = set() if cue.moment == "failure" else set(filter(cue.joins, best))
        for a, b in sorted(best, key=lambda pair: -pairs[pair] - _NAME * (pair in names))[:_MOST_PAIRS]:
            if (
                0
                < len(holders := self._index.holders((cue.terms[a][0], cue.terms[b][0]), _MOST_HOLDERS))
                < _MOST_HOLDERS
            ):
                as_name = 2 * _NAME / math.sqrt(len(holders)) if (a, b) in names else 0.0
                yield holders, max(pairs[a, b], 0) / 2 + as_name

    def _is_crowded(self, key: str) -> bool:
        return len(self._holders[key]) == _MOST_HOLDERS

    def _weigh(self, key: str) -> float:
        """The evidence that one shared word gives."""
        if key not in self._evidence:
            word, weight = self._cue.terms[key]
            here = anywhere = float(surprise(key))
            if anywhere > _COMMONPLACE and word[0] != "-":
                holders = self._holders[key] = self._index.holders((word,), _MOST_HOLDERS)
                # Of a crowded word, the share among the entries up to its last holder stands for all.
                among = min(holders[-1], self._size) if self._is_crowded(key) else self._size
                others = max(len(holders) - 1, 0) + _PRIOR * math.exp(-anywhere)
                here = min(math.log((among + _PRIOR) / others), anywhere)
            evidence = min(max((here + anywhere) / 2 - _COMMONPLACE, 0.0), _MOST_FROM_A_WORD)
            self._evidence[key] = 0.0 if word[0] == "-" else evidence * weight
        return self._evidence[key]

    def _score(self, record: Record) -> tuple[float, list[str]]:
        """The evidence, and the chief things shared."""
        cue = self._cue
        overlap = Overlap(record, cue)
        words = self._closest({key: weight * self._weigh(key) for key, weight in overlap.words.items()})
        pairs = [self._score_pair(pair, weight) for pair, weight in overlap.pairs.items()]
        names = [weight * self._score_name(name) for name, weight in overlap.names.items()]
        score = _fading(words.values()) + _fading(pairs) + _fading(names)
        telling = [key for key, weight in words.items() if weight]
        only_the_place = cue.moment == "edit" and all(cue.terms[key][1] < 1 for key in telling)
        if not names and (only_the_place or (not pairs and len(telling) < 2)):
            score *= _THIN
        score += self._bar * bool(overlap.outright) + _QUOTED * min(max(overlap.run - 3, 0), 4)
        if language := _language(cue.path):
            cited = {_language(source.path) for source in record.sources()} - {None}
            score *= _OTHER_LANGUAGE if cited and language not in cited else 1
        chief = [cue.terms[key][0] for key in sorted(words, key=lambda key: -words[key])]
        return score, list(dict.fromkeys([*overlap.outright, *overlap.names, *chief]))[:5]

    def _score_name(self, name: str) -> float:
        """An error's own name nearly settles which error it is, unless every program can raise it."""
        if name.endswith("Error") and hasattr(builtins, name):
            return 0.0
        cue = self._cue
        rarest = max(map(self._weigh, cue.terms.keys() & cue.stems_of(name)), default=0.0)
        is_error = cue.moment == "failure" and name.endswith(("Error", "Exception"))
        return _NAME * (1 + is_error) + rarest / 4

    def _score_pair(self, pair: tuple[str, str], weight: float) -> float:
        # Two words of what a rule forbids are as good as a name, and so are a program and its subcommand.
        in_cue = self._cue.pairs[pair]
        names = (pair in self._cue.calls) + (weight == FORBIDDEN and in_cue == 1)
        return weight * (max(_NAME * names**0.75, _PAIR) * in_cue + sum(map(self._weigh, pair)) / 4)

    def _closest(self, words: dict[str, float]) -> dict[str, float]:
        """Those of the best stretch of the cue."""
        cue = self._cue
        if len(cue.stems) <= _WINDOW:
            return words
        telling = {key for key, weight in words.items() if weight}
        starts = [at for at, key in enumerate(cue.stems) if key in telling][:200]
        stretches = (telling.intersection(cue.stems[start : start + _WINDOW]) for start in starts)
        best = max(stretches, key=lambda keys: sum(words[key] for key in keys), default=set())
        return {key: weight for key, weight in words.items() if key in best or key in cue.setting}


def _fading(weights: Iterable[float]) -> float:
    return sum(weight * _FURTHER**place for place, weight in enumerate(sorted(weights, reverse=True)))


def _language(path: str) -> str | None:
    return _LANGUAGES.get(path.rpartition(".")[2])
