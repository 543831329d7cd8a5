"""Whether one text says what another has said already."""

from __future__ import annotations

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from efm.text.terms import STOP_WORDS, words

# Rejected drafts are stored as checksums of what these lists and `_stem` give, so they cannot be shared.
_NEGATION = re.compile(r"\b(?:not|never|no|cannot|avoid|without|instead of|rather than|stop)\b|n['’]t\b")
_CLAUSE_END = re.compile(r"[.,;:!?](?:\s|$)|\n| (?:because|but|since|so) ")
_PIECE = re.compile(r"[^\n]{1,400}?(?:\. |$)|[^\n]{400}", re.MULTILINE)
_FILLER = STOP_WORDS | frozenset(
    "always never must not no don doesn cannot need needs use used using please also only all any every ever "  # noqa: SIM905
    "avoid instead rather stop without".split()
)


@dataclass(frozen=True)
class Gist:
    """A text's word stems, as checksums: enough to recognise it by, without keeping its words."""

    stems: frozenset[int]
    numbers: frozenset[int]
    denied: frozenset[int]  # all that a negation governs
    banned: frozenset[int]  # the first word after each negation

    @classmethod
    def of(cls, text: str) -> Gist:
        terms = _terms(text)
        denied, banned = [], []
        for clause in _CLAUSE_END.split(text.lower()):
            governed = _terms(" ".join(_NEGATION.split(clause)[1:]))
            denied += governed
            banned += governed[:1]
        numbers = [term for term in terms if not term.isalpha()]
        return cls(*(_checksums(group) for group in (terms, numbers, denied, banned)))

    def repeats(self, known: Gist, threshold: float) -> bool:
        """Another number or the opposite advice is never a repeat, however alike the words."""
        shared = self.stems & known.stems
        if not shared or len(shared) < threshold * len(self.stems) or not self.numbers <= known.numbers:
            return False
        if len(self.stems) < 4 and len(known.stems) > 5 * len(self.stems):
            return False  # a few words are in many a long text
        return not shared & (
            (self.banned - known.denied) | (known.banned - self.denied) & self._asserted(known)
        )

    def _asserted(self, known: Gist) -> frozenset[int]:
        # A long text may deny in one place what it states in another; only a plain opposite counts.
        return self.stems if len(known.stems) <= 3 * len(self.stems) or not self.denied else frozenset()


def stems(text: str) -> set[str]:
    return set(_terms(text))


def is_echo(statement: str, texts: Iterable[str], threshold: float = 0.7) -> bool:
    """Whether one sentence of the (lower-case) texts holds most of the statement's words."""
    wanted = stems(statement)
    enough = max(2, threshold * len(wanted))
    for text in texts:
        present = [stem for stem in wanted if stem in text]
        if len(present) < enough:
            continue
        before = set[str]()
        for piece in _PIECE.findall(text):
            here = {stem for stem in present if stem in piece}
            if len(here | before) >= enough:
                return True
            before = set() if piece.rstrip().endswith(".") else here  # a sentence may be wrapped
    return False


def _terms(text: str) -> list[str]:
    return [_stem(word) for word in words(text) if word not in _FILLER]


@lru_cache(maxsize=8192)
def _stem(word: str) -> str:
    """A prefix that the word's inflections share."""
    if word.isalpha() and not word.endswith("ss"):
        for ending in ("ing", "ies", "ied", "ed", "es", "s", "e", "y"):
            if word.endswith(ending) and len(word) - len(ending) >= 3:
                word = word[: -len(ending)]
                break
    return word[:-1] if len(word) > 3 and word.isalpha() and word[-1] == word[-2] else word


def _checksums(terms: list[str]) -> frozenset[int]:
    return frozenset(zlib.crc32(term.encode("utf-8", "replace")) for term in terms)
