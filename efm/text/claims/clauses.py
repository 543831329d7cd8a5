"""A shallow reading of a sentence: what it demands or forbids, of what, how much and in which order."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from efm.text.claims import lexicon, quantities
from efm.text.claims.quantities import Bound, Quantity
from efm.text.terms import words
from efm.text.words import NEGATIONS, REJECTIONS

# Only the start of a very long statement is read, so that comparing two entries has a bounded cost.
LONGEST = 600

# Phrases become single words before a sentence is cut up.
_PHRASES = {
    r"\b(?:can|won|shan)['’]t\b|\bcannot\b": "must not",
    r"n['’]t\b": " not",
    r"['’]s\b": "",
    r"\b(?:at most|no (?:more|longer|larger) than|up to|max(?:imum)?(?: of)?(?= \d)|capped at|limited to"
    r"|(?:less|fewer|shorter|smaller|lower) than|(?:under|below|within)(?= \d))|<=?(?= ?\d)|≤": " _most ",
    r"\b(?:at least|no (?:less|fewer) than|min(?:imum)?(?: of)?(?= \d)|exceed(?:s|ing)?\b"
    r"|(?:more|longer|larger|greater|higher) than|(?:over|above)(?= \d))|>=?(?= ?\d)|≥": " _least ",
    rf"\b(?:{'|'.join(REJECTIONS)})\b": ", not",
    r"\bnone of\b": "no",  # alone, it is mostly Python's value
    r",? (?:and )?then\b": " before",
    r"\bcheck(?:ed|s)?(?:[ -]in(?=\W*$)|\b(?=[^.;]* into (?:git|the repo|version control)))": "commit",
    "必须|必須|应该|务必": " must ",
    r"禁止|不要|不得|不能|切勿|无需|无法|\b别": " never ",
    r"\bby default\b": "default",
    r"\bnon-(?=\w)": "non",
}
# The search is several times faster without groups, and without trying each phrase inside words.
_PHRASE = re.compile(rf"(?:(?<![a-z])|(?=n?['’<>]|,| and then| then))(?:{'|'.join(_PHRASES)})", re.IGNORECASE)
_WHICH_PHRASE = re.compile("|".join(f"({pattern})" for pattern in _PHRASES), re.IGNORECASE)
_REPLACEMENTS = list(_PHRASES.values())
_PREFERENCE = re.compile(r"(\b(?:prefer|favou?r|choose)\w* (?!to )[^.;]*?) (?:over|to) ", re.IGNORECASE)
_EXCLUSION = re.compile(r"\b((?:keep|kept|stay|leave|left)s?\b[^.;]*?) (?:out of|away from) ", re.IGNORECASE)
# "Staging: reset the queue" opens with its scope, and "Note: reset the queue" with nothing.
_HEADING = re.compile(
    r"^(?:(?:note|rule|lesson|decision|warning|important|remember)|(?!\w+ not|never)((?:\S+ ){0,2}\S+)): ",
    re.IGNORECASE,
)
_REASON = re.compile(r"\b(?:because|since|so that|otherwise|or else)\b[^.;]*|, so\b[^.;]*", re.IGNORECASE)
_BREAK = re.compile(
    r"[.!?:](?:\s+|$)|[;。；\n—]|\s[-–]\s|,? but\s"
    r"|(?:,? and|,)\s+(?=(?:do |must )?(?:not|never|no|always)\b)",
    re.IGNORECASE,
)
_TOKEN = re.compile(
    r"[a-z]+-(?:to|by|of|per|and)-[a-z]+|\d\d?:\d\d"
    r"|(?<![\w-])-\d[\w.]*\b|(?:(?<!\S)--?|[.$€£@])?\w+(?:(?:[./]|,(?=\d{3}))\w+)*[+#%]*|[<>=!]=|[<>,]"
)
_SIDE_CLAUSES = ("condition", "exception", "before", "after")
_GRAMMAR = lexicon.FUNCTION_WORDS | quantities.WORDS | {"off"}
_BOUNDS: dict[str, Bound] = {"_most": "most", "_least": "least"}


class Term(NamedTuple):
    """`role` is subject, verb, object, state (after "is"), or one of `lexicon.ROLES`."""

    meaning: str
    role: str
    named: bool
    written: str


_term = lru_cache(maxsize=1 << 16)(Term)  # a large store repeats its words, and can share them


@dataclass(slots=True)
class Clause:
    terms: list[Term] = field(default_factory=list)
    amounts: list[Quantity] = field(default_factory=list)
    negative: bool = False
    permissive: bool = False
    optional: bool = False
    exclusive: bool = False
    additive: bool = False
    ordered: bool = False

    def meanings(self, *roles: str) -> set[str]:
        if not roles:
            return {term.meaning for term in self.terms}
        return {term.meaning for term in self.terms if term.role in roles}

    def order(self) -> tuple[set[str], set[str]] | None:
        """What must come first, and what later."""
        if not self.ordered:
            return None
        before, after = self.meanings("before"), self.meanings("after")
        if bool(before) == bool(after):
            return None
        rest = {term.meaning for term in self.terms if term.role not in ("before", "after")}
        return (rest, before) if bool(before) != self.negative else (after, rest)


@lru_cache(maxsize=1024)
def read(text: str) -> list[Clause]:
    """The clauses of a statement, without the reasons that it gives. They are shared: change none."""
    text = _HEADING.sub(lambda match: f"for {match[1]}, " if match[1] else "", text[:LONGEST])
    text = _PREFERENCE.sub(r"\1, not ", _REASON.sub("", text))
    text = _EXCLUSION.sub(r"not \1 in ", text)
    text = _PHRASE.sub(_as_one_word, text)
    clauses = (_Reader(part).read() for part in _BREAK.split(text))
    return [clause for clause in clauses if clause.terms or clause.amounts]


def _as_one_word(phrase: re.Match[str]) -> str:
    which = _WHICH_PHRASE.match(phrase.string, phrase.start())
    assert which and which.lastindex
    return _REPLACEMENTS[which.lastindex - 1]


class _Reader:
    """Walks one clause from left to right. Function words set the role of the words that follow."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[str] = _TOKEN.findall(text)
        self.clause = Clause()
        self.role = "verb"
        self.bound: Bound = "exact"
        self.has_subject = False
        self.subject_amounts = 0
        self.opening = False
        self.previous = ""

    def read(self) -> Clause:
        lowered = [token.lower() for token in self.tokens]
        skip = False
        for position, (word, following) in enumerate(zip(lowered, [*lowered[1:], ""], strict=False)):
            if skip:
                skip = False
            elif word.isalpha() and word not in _GRAMMAR:
                self._content_word(position, word)
            elif found := quantities.read(word, following):
                amount, skip = found
                self._amount(amount, located=not following and lowered[-3:-2] == ["in"])
            elif word == ",":
                self._end_opening()
            elif position == 0 and word in lexicon.ROLES:
                self.opening = True
                self.role = "scope" if lexicon.ROLES[word] == "place" else lexicon.ROLES[word]
            elif word in ("that", "which") and following in lexicon.COPULAS:
                skip = True
            elif word in ("on", "off") and following in ("", "default", "in", "for"):
                self._add(word, word, named=False)
            elif self._is_tool(word, following) or not self._function_word(word):
                self._content_word(position, word)
            self.previous = word
        self._settle_labels()
        self._settle_negation()
        return self.clause

    def _is_tool(self, word: str, following: str) -> bool:
        """Some tools are named with a filler: `go`, or "build with make"."""
        chosen = not following and self.previous in ("with", "via", *lexicon.USES)
        return word in lexicon.FILLERS and (chosen or f"`{word}`" in self.text)

    def _end_opening(self) -> None:
        """After "in production," or "if it fails," the sentence starts afresh."""
        if self.opening:
            self.role, self.opening = "verb", False

    def _amount(self, amount: Quantity, *, located: bool) -> None:
        """A bare number may be a label and no amount, as in "for tier 2" or "in step 3"."""
        bare = not amount.dimension and self.bound == "exact"
        if bare and (located or self.role in ("scope", "condition")):
            self.role = "scope" if located else self.role
            self._add(amount.written, amount.written, named=True)
        else:
            self.clause.amounts.append(amount._replace(bound=self.bound))
        self.bound = "exact"

    def _function_word(self, word: str) -> bool:
        clause = self.clause
        if word in ("not", "no") and self.role == "condition" and self.previous not in ("must", "do"):
            self._add("not", word, named=False)  # it narrows the case, and forbids nothing
        elif word in NEGATIONS or word in lexicon.BANS:
            clause.negative = not clause.negative or word in ("nor", "neither")
            if word in ("not", "never") and self.role != "state":
                self._end_subject("verb")
        elif word in lexicon.OBLIGATIONS or word in lexicon.PERMISSIONS:
            clause.permissive |= word in lexicon.PERMISSIONS
            clause.optional |= word == "optional"
            self._end_subject("verb")
        elif word in lexicon.COPULAS:
            if self.role == "verb" or not self.has_subject:
                self._end_subject("state")
        elif word in lexicon.USES:
            if word in ("use", "uses"):
                self._end_subject("means")
            self.role = "means"
        elif word in lexicon.ROLES:
            if self.role not in _SIDE_CLAUSES or lexicon.ROLES[word] in _SIDE_CLAUSES:
                self.role = lexicon.ROLES[word]
        elif word in _BOUNDS:
            self.bound = _BOUNDS[word]
        elif word in lexicon.EXCLUSIVES:
            clause.exclusive = True
        elif word == "always":
            self._end_subject(self.role if self.has_subject else "verb")
        elif word in lexicon.ADDITIVES:
            clause.additive = True
        else:
            return word in lexicon.FILLERS
        return True

    def _end_subject(self, role: str) -> None:
        """What came before the first modal or "is" was the subject, unless that is inside a side clause."""
        if self.role in _SIDE_CLAUSES:
            return
        terms = self.clause.terms
        if terms and not self.has_subject:
            terms[:] = [t._replace(role="subject") if t.role in ("verb", "object") else t for t in terms]
            self.subject_amounts = len(self.clause.amounts)
        self.has_subject = True
        self.role = role

    def _content_word(self, position: int, word: str) -> None:
        token = self.tokens[position]
        if not word.isascii() and len(parts := words(word)) > 1:
            self.clause.negative ^= any(mark in word for mark in lexicon.UNSPACED_NEGATIONS)
            for part in parts:
                self._add(part, part, named=False)
            return
        capital = not token[1:].islower() or (position > 0 and token[0].isupper())
        named = not token.isalpha() or (capital and not token.islower()) or f"`{token}" in self.text
        if self.role == "state" and not named and word.endswith("ed"):
            self.role = "verb"
        flag = token.startswith("-")  # -v is not -V
        self._add(token if flag else lexicon.meaning(word), token, named=named)

    def _add(self, meaning: str, written: str, *, named: bool) -> None:
        self.clause.terms.append(_term(meaning, self.role, named, written))
        self.clause.ordered |= self.role in ("before", "after")
        if self.role == "verb" and not written.endswith("ly"):
            self.role = "object"

    def _settle_labels(self) -> None:
        """A bare number in the subject names a thing ("shard 3 must…"), unless nothing more is said."""
        clause = self.clause
        labels = [amount for amount in clause.amounts[: self.subject_amounts] if not amount.dimension]
        if labels and (len(clause.amounts) > len(labels) or clause.meanings() - clause.meanings("subject")):
            clause.terms[:0] = [Term(label.written, "subject", True, label.written) for label in labels]
            clause.amounts = [amount for amount in clause.amounts if amount not in labels]

    def _settle_negation(self) -> None:
        """To forbid more than 5 is to demand at most 5, and to forbid X without Y is to demand Y."""
        clause = self.clause
        if not clause.negative:
            return
        if any(amount.bound != "exact" for amount in clause.amounts):
            turned: dict[Bound, Bound] = {"most": "least", "least": "most", "exact": "exact"}
            clause.amounts = [amount._replace(bound=turned[amount.bound]) for amount in clause.amounts]
            clause.negative = False
        elif clause.meanings("exception"):
            clause.negative, clause.exclusive = False, True
        clause.permissive = False
