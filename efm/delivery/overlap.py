"""What an entry has in common with a cue: words, phrases and names, weighed by where the entry has them."""

from __future__ import annotations

from itertools import pairwise

from efm.text.terms import STOP_WORDS
from efm.text.words import NEGATIONS, RAREST, REJECTIONS, stem, surprise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from efm.core.record import Record
    from efm.delivery.cue import Cue

FORBIDDEN = 1.3  # the part of a rule that says what not to do
_LEAD, _BODY, _SOURCE = 1.0, 0.9, 0.5
_BODY_AT_PROMPT = 0.75  # a person names the subject, while code and errors have the details
_NEGATIONS = ("n't ", *(f" {words} " for words in (*sorted(NEGATIONS), *REJECTIONS)))
_CLAUSE_ENDS = ("; ", ". ", ": ", ", use ", " but ", " without ", " unless ", " because ", " - ", " — ")
_USING = ("as", "call", "import", "or", "run", "use", "with")
_LONGEST_FIELD = 1500


class Overlap:
    """`words` are stems, `pairs` are two stems side by side in both texts, `names` are spelled as code.

    `run` is the most words in a row that the entry quotes from an error or a prompt. `outright` has what
    settles the matter: a program that the rule forbids, or a folder that it names and the edited file is in.
    """

    def __init__(self, record: Record, cue: Cue) -> None:
        places = "\n".join(source.path.rpartition(".")[0] for source in record.sources())
        self.words = dict.fromkeys(cue.terms.keys() & cue.stems_of(places[:_LONGEST_FIELD]), _SOURCE)
        self.pairs: dict[tuple[str, str], float] = {}
        self.names: dict[str, float] = {}
        self.run = 0
        self.outright: list[str] = []
        body = "\n".join([*record.content, record.implication or ""])
        self._add(cue, body, _BODY_AT_PROMPT if cue.moment == "prompt" else _BODY)
        self._add(cue, "\n".join([record.title, *record.tags, record.rule or "", *record.triggers]), _LEAD)
        if cue.moment in ("edit", "command"):
            self._add_rule(cue, f"{record.rule or ''}. {record.title}"[:_LONGEST_FIELD])

    def _add_rule(self, cue: Cue, rule: str) -> None:
        clauses = list(_forbidden(rule))
        self._add(cue, "\n".join(clauses), FORBIDDEN)
        banned = {word for clause in clauses for word in _banned(clause)}
        if cue.moment == "command":
            self.outright = [program for program in cue.programs if program in banned]
            return
        folders = (word.strip("`'\"().,;:*/") for word in rule.split())
        self.outright = [folder for folder in folders if "/" in folder and cue.path.startswith(folder + "/")]
        for word in banned:
            if len(word) > 2 and (_stands_in(word + "(", cue.text) or _stands_in(word + ".", cue.text)):
                self.names.setdefault(word, _LEAD)

    def _add(self, cue: Cue, text: str, weight: float) -> None:
        stems = cue.stems_of(text := text[:_LONGEST_FIELD])
        if shared := cue.terms.keys() & stems:
            self.words.update(dict.fromkeys(shared, weight))
            pairs = ((a, b) if a < b else (b, a) for a, b in pairwise(stems) if a in shared)
            self.pairs.update(dict.fromkeys(cue.pairs.keys() & pairs, weight))
            self.names.update((name, weight) for name in _names(text) if _stands_in(name.lower(), cue.text))
            if cue.moment in ("failure", "prompt") and len(self.pairs) > 2:
                self.run = max(self.run, _longest_run(stems, f" {' '.join(cue.stems)} "))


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


def _names(text: str) -> Iterator[str]:
    """What prose has no use for: calls, flags, decorators, paths, humps, underscores, dots, odd capitals."""
    for word in [word for word in text.split() if not (word.islower() and word.rstrip(".,;:").isalpha())]:
        marked = "(" in word[1:] or "`" in word or word[0] == "@"
        word = word.lstrip("([`'\"").partition("(")[0].partition("=")[0].rstrip(".,;:)]`'\"*/")
        if len(word) < 4 or not word.isascii() or word[0].isdigit():
            continue
        if (
            marked
            or word.startswith("--")
            or "_" in word
            or "." in word
            or ":" in word
            or word.count("/") > 1
        ) or (word.isalpha() and not word[1:].islower() and (not word.isupper() or _is_rare(word))):
            yield word


def _is_rare(word: str) -> bool:
    return surprise(stem(word.lower())) == RAREST


def _stands_in(name: str, text: str) -> bool:
    """Whole, and not as part of a longer word."""
    at = text.find(name)
    while at >= 0:
        before, after = text[at - 1 : at] + name[0], name[-1] + text[at + len(name)]
        if not (at and before.isalnum()) and not after.isalnum():
            return True
        at = text.find(name, at + 1)
    return False
