"""Finding the entries whose words fit a moment, with no model.

A shared word is evidence to the degree that it is surprising, both in any project and in this store, and the
text is short: a long one shares some words with everything. A shared name keeps its worth at any length. The
sum is set against what chance would give, which grows with the logarithm of the store's size.
"""

from __future__ import annotations

import builtins
import math

from efm.core.record import Record
from efm.delivery.candidate import Candidate
from efm.delivery.overlap import FORBIDDEN, NAMED_AS_FORBIDDEN, Overlap
from efm.index.reader import Index
from efm.text.names import mentioned, stands_in
from efm.text.words import stem, surprise, tokens

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.delivery.cue import Cue

# Evidence is in nats. The bars are for a store of 100 entries.
_BARS = {"prompt": 7.5, "edit": 6.2, "command": 7.7, "failure": 7.5}
_BAR_PER_SIZE = 0.4
_SHORT = 12  # terms; in a text of more, words lose worth
_FEWEST, _MOST = 20, 10_000  # entries; beyond these the bar stays, and only words lose their rarity
_COMMONPLACE = 3.0  # a word no more surprising than this is no evidence
_MOST_FROM_A_WORD = 4.5  # so that it takes two words, or a name, however rare one is
_PRIOR = 100  # how many entries the outside view of a word is worth
_PAIR, _NAME = 1.2, 3.0
_CALLED, _COMPOUND = 2.5, 4.5  # what a name in an edit gains by being called, and by having several words
_SITUATION = 2.0  # it was written to be matched, which prose was not
_QUOTED = 2.0  # for each word after the third that both texts have in a row, as of an error message
_FURTHER = 0.8  # the words of one subject come together, so each counts less than the one before
_THIN = 0.5  # for a lone word, or nothing but the words of the file's path and the old code
_UNCHANGED = 0.5  # for a name that only stands near an edit
_OTHER_LANGUAGE = 0.7
_WINDOW = 40  # stems: words further apart than this are not about one thing

# What bounds the cost, whatever the size of the store.
_MOST_WORDS, _MOST_PAIRS, _MOST_HOLDERS, _MOST_NAMERS, _MOST_READ = 24, 6, 100, 10, 5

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
        self._namers = index.namers(list(cue.names), _MOST_NAMERS)
        self._bar = _BARS[cue.moment] + _BAR_PER_SIZE * math.log(min(max(self._size, _FEWEST), _MOST) / 100)
        # A prompt or an error has one subject however long it is, while each line of code brings its own.
        length = max(len(cue.terms), 3 if cue.moment == "prompt" else _SHORT)
        self._worth: float = (_SHORT / length) ** (0.5 if cue.moment == "edit" else 0.1)

    def matches(self, also: Iterable[int] = ()) -> list[Candidate]:
        """The likeliest live and archived entries, and those numbered in `also`, strongest first."""
        found = []
        for row, record in self._index.numbered(list({*self._likely(), *also})):
            if record.guard and self._cue.moment == (record.guard.get("on") or "edit") == "edit":
                continue  # its pattern tells a mistake from the correct use, which has the same words
            found.append(candidate := Candidate(*row))
            score, candidate.reasons = self._score(record)
            if self._cue.moment == "prompt":
                tags = self._cue.terms.keys() & self._cue.stems_of(" ".join(record.tags))
                self.tagged[candidate.n] = sum(map(self._weigh, tags))
            candidate.strength = score / self._bar
        return sorted(found, key=lambda c: (-c.strength, c.urgency, c.id))

    def _likely(self) -> list[int]:
        """The few entries that are worth reading: the best by words, and the best by names."""
        cue = self._cue
        hope = {key: (surprise(key) - _COMMONPLACE) * weight for key, (_, weight) in cue.terms.items()}
        clues = []
        for key in sorted(hope, key=lambda key: -hope[key])[:_MOST_WORDS]:
            if weight := self._weigh(key):
                clues.append((self._holders[key], weight))
        clues += [(self._holders.get(stem(program), []), _NAME) for program in cue.programs[:_MOST_PAIRS]]
        # Common words single out nothing, but two side by side may.
        pairs = {
            (a, b): hope[a] + hope[b] + _NAME * (weight + 2 * ((a, b) in cue.calls))
            for (a, b), weight in cue.pairs.items()
            if self._holders.get(a, True) and self._holders.get(b, True)
        }
        for a, b in sorted(pairs, key=lambda pair: (-pairs[pair], pair))[:_MOST_PAIRS]:
            holders = self._index.holders((cue.terms[a][0], cue.terms[b][0]), _MOST_HOLDERS)
            clues.append((holders, max(pairs[a, b], 0) / 2))
        named = [(holders, self._score_name(name)) for name, holders in self._namers.items()]
        # In a long text every entry has some of the words, and it takes more of them to pass the bar.
        return _best(clues, self._bar / 5 / min(self._worth, self._worth**2)) + _best(named, self._bar / 3)

    def _weigh(self, key: str) -> float:
        """The evidence that one shared word gives."""
        if key not in self._evidence:
            word, weight = self._cue.terms[key]
            here = anywhere = float(surprise(key))
            if anywhere > _COMMONPLACE and word[0] != "-":
                holders = self._holders[key] = self._index.holders((word,), _MOST_HOLDERS)
                # Of a crowded word, the share among the entries up to its last holder stands for all.
                among = min(holders[-1], self._size) if len(holders) == _MOST_HOLDERS else self._size
                others = max(len(holders) - 1, 0) + _PRIOR * math.exp(-anywhere)
                here = min(math.log((among + _PRIOR) / others), anywhere)
            evidence = min(max((here + anywhere) / 2 - _COMMONPLACE, 0.0), _MOST_FROM_A_WORD)
            self._evidence[key] = 0.0 if word[0] == "-" else evidence * weight
        return self._evidence[key]

    def _score(self, record: Record) -> tuple[float, list[str]]:
        """The evidence, and the reasons."""
        prose = Overlap(self._cue)
        prose.add_prose(record)
        # A hard rule keeps the benefit of the doubt: to miss one costs more than to interrupt.
        share = self._discount(prose) if self._cue.moment == "edit" and not record.hard else 1
        score, reasons = self._score_overlap(prose, share)
        for situation in record.situations:
            if (fit := self._score_situation(situation)) > score:
                score, reasons = fit, [f"it is like its situation {situation!r}"]
        if language := _language(self._cue.path):
            cited = {_language(source.path) for source in record.sources()} - {None}
            score *= _OTHER_LANGUAGE if cited and language not in cited else 1
        return score, reasons

    def _discount(self, overlap: Overlap) -> float:
        """Weigh down the names that say little about an edit. Returns what share of the sum is to count."""
        cue = self._cue
        unchanged = [name for name in overlap.names if not stands_in(name.lower(), cue.changed)]
        for name, weight in overlap.names.items():
            if (
                weight != NAMED_AS_FORBIDDEN
                and f"{name.lower()}(" not in cue.text
                and self._is_everywhere(name)
            ):
                namers = len(self._namers.get(name.lower(), ())) or 1
                overlap.names[name] *= math.sqrt(namers / _MOST_NAMERS)
        for name in unchanged:
            overlap.names[name] *= _UNCHANGED
        if not unchanged or len(unchanged) < len(overlap.names):
            return 1.0
        return 1.0 if any(cue.terms[key][1] == 1 and self._weigh(key) for key in overlap.words) else _THIN

    def _is_everywhere(self, name: str) -> bool:
        """Whether many entries have all its words, however spelled, as with the project's own name."""
        stems = set(map(stem, tokens(name)))
        if len(stems) < 2 or not all(key in self._cue.terms and self._weigh(key) for key in stems):
            return False
        return len(set.intersection(*(set(self._holders[key]) for key in stems))) >= _MOST_NAMERS

    def _score_situation(self, situation: str) -> float:
        """A situation is one moment, so it counts to the degree that all of it is there."""
        overlap = Overlap(self._cue)
        parts = {key: max(surprise(key) - _COMMONPLACE, 0.5) for key in overlap.add(situation, 1.0) if key}
        if not overlap.words:
            return 0.0
        absent = set(mentioned(situation)) - overlap.names.keys()
        share = sum(map(parts.__getitem__, overlap.words)) / (sum(parts.values()) + _NAME * len(absent))
        return _SITUATION * share**2 * self._score_overlap(overlap)[0]

    def _score_overlap(self, overlap: Overlap, share: float = 1.0) -> tuple[float, list[str]]:
        cue = self._cue
        words = self._closest({key: weight * self._weigh(key) for key, weight in overlap.words.items()})
        pairs = [self._score_pair(pair, weight) for pair, weight in overlap.pairs.items()]
        named = [weight * self._score_name(name) for name, weight in overlap.names.items()]
        score = share * (self._worth * (_fading(words.values()) + _fading(pairs)) + _fading(named))
        telling = sorted((key for key in words if words[key]), key=lambda key: -words[key])
        only_the_place = cue.moment == "edit" and all(cue.terms[key][1] < 1 for key in telling)
        if not named and (only_the_place or (not pairs and len(telling) < 2)):
            score *= _THIN
        score += self._bar * bool(overlap.outright) + _QUOTED * min(max(overlap.run - 3, 0), 4)
        shared = {
            "its rule names": overlap.outright,
            "it names": list(overlap.names),
            "it shares the words": [cue.terms[key][0] for key in telling or words],
        }
        return score, [f"{how} {', '.join(what[:4])}" for how, what in shared.items() if what]

    def _score_name(self, name: str) -> float:
        """An error's own name nearly settles which error it is, unless every program can raise it."""
        cue = self._cue
        if name.endswith("Error") and hasattr(builtins, name):
            return 0.0
        if cue.moment == "edit":
            score = (
                _NAME / 2 + _CALLED * (f"{name.lower()}(" in cue.text) + _COMPOUND * (len(tokens(name)) > 1)
            )
        else:
            score = (_NAME + 0.5) * (1 + (cue.moment == "failure" and name.endswith(("Error", "Exception"))))
        return score / math.sqrt(len(self._namers.get(name.lower(), ())) or 1)

    def _score_pair(self, pair: tuple[str, str], weight: float) -> float:
        # As good as a name: two words in code or in what a rule forbids, and a program with its subcommand.
        cue, in_cue = self._cue, self._cue.pairs[pair]
        names = (pair in cue.calls) + (cue.moment == "edit" or (weight == FORBIDDEN and in_cue == 1))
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


def _best(clues: list[tuple[list[int], float]], least: float) -> list[int]:
    """Each clue is the entries that have something, and what that is worth. A crowd is no clue."""
    totals: dict[int, float] = {}
    for holders, weight in clues:
        for n in holders if len(holders) < _MOST_HOLDERS else ():
            totals[n] = totals.get(n, 0.0) + weight
    best = sorted(totals, key=lambda n: (-totals[n], -n))[:_MOST_READ]
    return [n for n in best if totals[n] >= max(least, totals[best[0]] / 2.5)]


def _fading(weights: Iterable[float]) -> float:
    return sum(weight * _FURTHER**place for place, weight in enumerate(sorted(weights, reverse=True)))


def _language(path: str) -> str | None:
    return _LANGUAGES.get(path.rpartition(".")[2])
