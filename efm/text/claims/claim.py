"""What an entry claims, in the form in which entries are compared."""

from __future__ import annotations

import re
from functools import cached_property, lru_cache

from efm.core import globs
from efm.core.record import Record
from efm.text.claims import clauses, lexicon, quantities
from efm.text.claims.clauses import Clause
from efm.text.terms import words
from efm.text.words import NEGATIONS

_WORD = re.compile(r"[^\W_]+")
_MEASURE = re.compile(r"\b(\d[\w.%]*)(?=[ -]?([a-z]*))")
_EMPTY = lexicon.FILLERS | lexicon.OBLIGATIONS | lexicon.COPULAS | lexicon.USES | lexicon.ROLES.keys()
_EMPTY |= lexicon.EXCLUSIVES | NEGATIONS | {"s", "t"}


class Claim:
    """Holds no more of an entry than a comparison needs, and reads its sentences on first use."""

    def __init__(self, record: Record) -> None:
        self.id = record.id
        self.title = record.title
        self.statement = record.rule or record.title
        self.details = [*record.content, *filter(None, [record.implication])]
        self.paths = record.paths
        self.guard = record.guard
        # The meanings in rule and title, found without reading the sentences.
        self.rule_words = topic(self.statement)
        self.words = list(dict.fromkeys([*topic(self.title), *self.rule_words]))

    @cached_property
    def rule(self) -> list[Clause]:
        return clauses.read(self.statement)

    @cached_property
    def heading(self) -> list[Clause]:
        return self.rule if self.title == self.statement else clauses.read(self.title)

    @cached_property
    def stated(self) -> set[str]:
        """The meanings in the rule."""
        return {term.meaning for clause in self.rule for term in clause.terms}

    @cached_property
    def titled(self) -> set[str]:
        """The meanings in the title: what the author thought sets this entry apart."""
        return {term.meaning for clause in self.heading for term in clause.terms}

    @cached_property
    def mentioned(self) -> set[str]:
        return self.stated | self.titled

    @property
    def is_read(self) -> bool:
        return "rule" in vars(self)

    def release(self) -> None:
        """Let go of what was read, which takes several times the room of the text."""
        for name in ("rule", "heading", "stated", "titled", "mentioned"):
            vars(self).pop(name, None)

    def topic(self) -> list[str]:
        """What neighbours are found by: the words, and each measure in its base unit."""
        text = f"{self.title} {self.statement[: clauses.LONGEST]}"
        found = (quantities.read(*pair) for pair in _MEASURE.findall(text.lower()))
        measures = {
            f"{amount.value} {amount.dimension}" for amount, _ in filter(None, found) if amount.dimension
        }
        return [*self.words, *measures]


def topic(text: str) -> list[str]:
    text = text[: 2 * clauses.LONGEST]
    found = _WORD.findall(text.lower()) if text.isascii() else words(text)
    return list(dict.fromkeys(filter(None, map(_topical, found))))


@lru_cache(maxsize=1 << 16)
def _topical(word: str) -> str:
    return "" if word in _EMPTY else lexicon.meaning(word)


def apart(one: Claim, other: Claim) -> bool:
    """Whether both state where they apply, and no file can be in both places."""
    if not (one.paths and other.paths):
        return False
    mine, theirs = (
        [option for path in claim.paths for option in globs.expand(path)] for claim in (one, other)
    )
    return not any(globs.may_overlap(a, b) for a in mine for b in theirs)
