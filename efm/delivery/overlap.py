"""What an entry has in common with a cue: words, phrases and names, weighed by where the entry has them."""

from __future__ import annotations

from itertools import pairwise

from efm.text.names import mentioned, stands_in
from efm.text.terms import STOP_WORDS
from efm.text.words import NEGATIONS, REJECTIONS

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from efm.core.record import Record
    from efm.delivery.cue import Cue

FORBIDDEN = 1.3  # the part of a rule that says what not to run
_LEAD, _SOURCE = 1.0, 0.5
# An error has the details, a person names the subject, and code shares some detail with any explanation.
_BODY = {"failure": 0.9, "command": 0.9, "prompt": 0.75, "edit": 0.5}
# For a name in an edit. A rule also names what to use, and the edit may be doing just that.
_NAMED_IN_RULE, NAMED_AS_FORBIDDEN = 0.3, 0.6
_NEGATIONS = ("n't ", *(f" {words} " for words in (*sorted(NEGATIONS), *REJECTIONS)))
_CLAUSE_ENDS = ("; ", ". ", ": ", ", use ", " but ", " without ", " unless ", " because ", " - ", " — ")
_USING = ("as", "call", "import", "or", "run", "use", "with")
_LONGEST_FIELD = 1500


class Overlap:
    """`words` are stems, `pairs` are two stems side by side in both texts, `names` are spelled as code.

    `run` is the most words in a row that the entry quotes from an error or a prompt. `outright` has what
    settles the matter: a program that the rule forbids, or a folder that it names and the edited file is in.
    """

    def __init__(self, cue: Cue) -> None:
        self._cue = cue
        self.words: dict[str, float] = {}
        self.pairs: dict[tuple[str, str], float] = {}
        self.names: dict[str, float] = {}
        self.run = 0
        self.outright: list[str] = []

    def add_prose(self, record: Record) -> None:
        cue = self._cue
        places = "\n".join(source.path.rpartition(".")[0] for source in record.sources())
        self.words = dict.fromkeys(cue.terms.keys() & cue.stems_of(places[:_LONGEST_FIELD]), _SOURCE)
        self.add("\n".join([*record.content, record.implication or ""]), _BODY[cue.moment])
        self.add(record.rule or "", _LEAD, _NAMED_IN_RULE if cue.moment == "edit" else _LEAD)
        self.add("\n".join([record.title, *record.tags, *record.triggers]), _LEAD)
        if cue.moment in ("edit", "command"):
            self._add_rule(f"{record.rule or ''}. {record.title}"[:_LONGEST_FIELD])

    def add(self, text: str, weight: float, of_names: float = 0.0) -> list[str]:
        """Returns the text's stems. What was shared before takes the new weight."""
        cue = self._cue
        stems = cue.stems_of(text := text[:_LONGEST_FIELD])
        shared = cue.terms.keys() & stems
        self.words.update(dict.fromkeys(shared, weight))
        pairs = ((a, b) if a < b else (b, a) for a, b in pairwise(stems) if a in shared)
        self.pairs.update(dict.fromkeys(cue.pairs.keys() & pairs, weight))
        names = (name for name in mentioned(text) if stands_in(name.lower(), cue.text))
        self.names.update(dict.fromkeys(names, of_names or weight))
        if cue.moment in ("failure", "prompt") and len(self.pairs) > 2:
            self.run = max(self.run, _longest_run(stems, f" {' '.join(cue.stems)} "))
        return stems

    def _add_rule(self, rule: str) -> None:
        cue, clauses = self._cue, list(_forbidden(rule))
        banned = {word for clause in clauses for word in _banned(clause)}
        if cue.moment == "command":
            self.add("\n".join(clauses), FORBIDDEN)
            self.outright = [program for program in cue.programs if program in banned]
            return
        self.add("\n".join(clauses), _LEAD, NAMED_AS_FORBIDDEN)
        folders = (word.strip("`'\"().,;:*/") for word in rule.split())
        self.outright = [folder for folder in folders if "/" in folder and cue.path.startswith(folder + "/")]
        for word in banned:
            if len(word) > 2 and (stands_in(word + "(", cue.text) or stands_in(word + ".", cue.text)):
                self.names.setdefault(word, NAMED_AS_FORBIDDEN)


def _longest_run(stems: list[str], spaced: str) -> int:
    longest = 0
    for start in range(len(stems)):
        while all(run := stems[start : start + longest + 1]) and len(run) > longest:
            if f" {' '.join(run)} " not in spaced:
                break
            longest += 1
    return longest


def _forbidden(rule: str) -> Iterator[str]:
    lower = f" {rule.lower()}. "
    for negation in filter(lower.__contains__, _NEGATIONS):
        start = 0
        while (start := lower.find(negation, start) + 1) > 0:
            start += len(negation) - 2
            stop = min(at for end in _CLAUSE_ENDS if (at := lower.find(end, start)) >= 0)
            yield rule[start : stop - 1]  # `lower` is one character ahead


def _banned(clause: str) -> Iterator[str]:
    """What a clause forbids as a whole: `pip` in `never run pip`, but not in `never run pip with --user`."""
    words = ["use", *clause.lower().replace("`", "").replace(",", " or ").split(), "or"]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        whole = (after in STOP_WORDS and after != "with") or after.endswith("ly")
        if before in _USING and word not in STOP_WORDS and whole:
            yield word
