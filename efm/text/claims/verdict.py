"""The verdict on two entries. It needs no model, no store and no other entry."""

from __future__ import annotations

from typing import Literal, NamedTuple

from efm.text.claims.claim import Claim, apart
from efm.text.claims.conflicts import conflict
from efm.text.claims.differences import difference

Kind = Literal["duplicate", "contradiction", "doubt", "distinct"]
_LEAST_ECHO = 1 / 3
APART = "they apply to different paths"


class Verdict(NamedTuple):
    """A `doubt` shows a sign of conflict, or much likeness, but too little to be sure of either."""

    kind: Kind
    reason: str
    similarity: float


def judge(one: Claim, other: Claim, *, threshold: float, same_meaning: bool = False) -> Verdict:
    """`threshold` is the likeness of a duplicate; `same_meaning` says that their vectors reach theirs."""
    mine, theirs = set(one.words), set(other.words)
    if not (_echoed(one, theirs) or _echoed(other, mine)):
        return Verdict("distinct", "", _dice(mine, theirs))
    likeness = similarity(one, other)
    if apart(one, other):
        return Verdict("distinct", APART, likeness)
    found = conflict(one, other)
    if found and found.sure:
        return Verdict("contradiction", found.reason, likeness)
    if likeness >= threshold or (same_meaning and likeness >= threshold / 2):
        if blocker := difference(one, other):
            return Verdict("doubt", f"alike, but they differ in {blocker}", likeness)
        return Verdict("duplicate", "they say the same", likeness)
    return Verdict("doubt", found.reason, likeness) if found else Verdict("distinct", "", likeness)


def similarity(one: Claim, other: Claim) -> float:
    """The share of words in common, from 0 to 1: in title and rule, or in the rule if it can stand alone."""
    whole = _dice(one.mentioned, other.mentioned)
    # A stock rule such as "see the runbook" under two unrelated titles makes no duplicates.
    if one.titled & one.stated and other.titled & other.stated:
        return max(whole, _dice(one.stated, other.stated))
    return whole


def _echoed(claim: Claim, words: set[str]) -> bool:
    """Whether enough of the rule is among these words for its sentences to be worth reading."""
    return len(words.intersection(claim.rule_words)) >= _LEAST_ECHO * len(claim.rule_words)


def _dice(one: set[str], other: set[str]) -> float:
    return 2 * len(one & other) / (len(one) + len(other) or 1)
