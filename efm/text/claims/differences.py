"""What keeps two similar entries from being one. Any doubt counts, since a wrong merge loses a rule."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, permutations, product

from efm.text.claims import clauses, lexicon
from efm.text.claims.claim import Claim
from efm.text.claims.clauses import Clause, Term

_MOST_DETAILS = 12
# A bullet that only recounts ("seen in incident 41") is kept beside its like. Any other must agree.
_RECOUNTS = re.compile(
    r"\b(?:seen|observed|found|reported|noticed|happened|incident|ticket|issue|pr|commit|in (?:19|20)\d\d)\b"
    r"|#\d|\b[a-z]{2,}-\d|\d{4}-\d\d",
    re.IGNORECASE,
)
_PRESCRIBES = re.compile(
    r"\b(?:must|should|always|never|not|no|use[sd]?|using|with|via|is|are|before|after)\b|n't|\d ?[a-z%]",
    re.IGNORECASE,
)
_NARROWING = ("subject", "means", "form", "scope", "condition", "exception")
_WORD = re.compile(r"\w+|[<>]=?|[≤≥]")


def difference(one: Claim, other: Claim) -> str | None:
    """The first thing that rules out a merge, in words that follow "they differ in"."""
    return next(_differences(one, other), None)


def _differences(one: Claim, other: Claim) -> Iterator[str]:
    if sorted(one.paths) != sorted(other.paths):
        yield "their paths"
    if (one.guard or None) != (other.guard or None):
        yield "their guard"
    if one.statement[clauses.LONGEST :] != other.statement[clauses.LONGEST :]:
        yield "the end of a long rule"
    if _amounts([*one.rule, *one.heading]) != _amounts([*other.rule, *other.heading]):
        yield "a number"
    yield from _in_form(one.rule, other.rule)
    yield from _in_words(one, other)
    yield from _in_small_words(one.statement, other.statement)
    for mine, theirs in _parallel(one, other):
        yield from _in_form(mine, theirs)
        yield from _in_names(mine, theirs)


def _amounts(found: Iterable[Clause]) -> set[tuple[str, float | str]]:
    """Without "one" and "once", which come and go with the phrasing; `_in_form` sets them against others."""
    amounts = (amount for clause in found for amount in clause.amounts)
    return {(amount.dimension, amount.value) for amount in amounts if amount.written not in ("one", "once")}


def _terms(found: Iterable[Clause]) -> list[Term]:
    return [term for clause in found for term in clause.terms]


def _in_form(mine: list[Clause], theirs: list[Clause]) -> Iterator[str]:
    """Differences that the same words can hide."""
    numbers = [[amount[:3] for clause in side for amount in clause.amounts] for side in (mine, theirs)]
    if all(numbers) and numbers[0] != numbers[1]:
        yield "a number"
    banned = [{term.meaning for term in _terms(c for c in side if c.negative)} for side in (mine, theirs)]
    common = {term.meaning for term in _terms(mine)} & {term.meaning for term in _terms(theirs)}
    if bool(banned[0]) != bool(banned[1]) or banned[0] & common != banned[1] & common:
        yield "a negation"
    force = [(any(c.permissive for c in side), any(c.exclusive for c in side)) for side in (mine, theirs)]
    if force[0] != force[1]:
        yield "how strict they are"
    if _sequence(mine, common) != _sequence(theirs, common) or _exchanged(mine, theirs):
        yield "an order"


def _sequence(found: list[Clause], common: set[str]) -> list[tuple[set[str], set[str]]]:
    return [(order[0] & common, order[1] & common) for clause in found if (order := clause.order())]


def _exchanged(mine: list[Clause], theirs: list[Clause]) -> bool:
    """Whether two words have changed places: from A to B, and from B to A."""
    a, b = _terms(mine), _terms(theirs)
    before, after = ({term.meaning: term.role for term in side} for side in (a, b))
    moves = {(role, after[word]) for word, role in before.items() if after.get(word, role) != role}
    if any(one == other[::-1] for one, other in combinations(moves, 2)):
        return True
    moved = [at for at, (x, y) in enumerate(zip(a, b, strict=False)) if x.meaning != y.meaning]
    return len(moved) == 2 and moved[1] - moved[0] > 1 and before.keys() == after.keys() and len(a) == len(b)


def _in_words(one: Claim, other: Claim) -> Iterator[str]:
    """No list could name every tool, so a rule with any word replaced is taken for another rule."""
    mine = [term for term in _terms(one.rule) if term.meaning not in other.stated]
    theirs = [term for term in _terms(other.rule) if term.meaning not in one.stated]
    if mine and theirs:
        yield f"a word ({mine[0].written} or {theirs[0].written})"
    unknown = [t for t in mine if t.meaning not in other.titled] + [
        t for t in theirs if t.meaning not in one.titled
    ]
    for term in mine + theirs:
        if term.meaning in lexicon.REVERSALS:
            yield "a negation"
        elif term in unknown and _narrows(term, *((one, other) if term in mine else (other, one))):
            yield f"a word ({term.written})"


def _narrows(term: Term, longer: Claim, shorter: Claim) -> bool:
    """Whether an added word may limit the rule to some cases, as in "battery devices" or "in staging"."""
    if term.named or term.role in _NARROWING:
        return True
    if re.search(rf"\b(?:in|on|inside) (?:the )?{re.escape(term.written)}\b", longer.statement):
        return True
    first, *rest = _terms(longer.rule)
    same_opening = [t.meaning for t in rest[:1]] == [t.meaning for t in _terms(shorter.rule)[:1]]
    return term == first and same_opening and term.meaning not in lexicon.LIGHT_VERBS


def _in_small_words(one: str, other: str) -> Iterator[str]:
    a, b = (_WORD.findall(text[: clauses.LONGEST].lower()) for text in (one, other))
    for mine, theirs in permutations((Counter(a) - Counter(b), Counter(b) - Counter(a))):
        for these, those in lexicon.CONTRASTS:
            for x, y in product(sorted(these.intersection(mine)), sorted(those.intersection(theirs))):
                yield f"a word ({x} or {y})"
        if "once" in mine and not {"one", "single", "1"} & theirs.keys():
            yield "a number"


def _in_names(mine: list[Clause], theirs: list[Clause]) -> Iterator[str]:
    a, b = _terms(mine), _terms(theirs)
    common = {term.meaning for term in a} & {term.meaning for term in b}
    chosen = {next((term for term in side if term.role == "means"), None) for side in (a, b)}
    for x, y in product(*([term for term in side if term.meaning not in common] for side in (a, b))):
        if {x, y} == chosen or (x.named and y.named) or y.meaning in lexicon.opposites(x.meaning):
            yield f"a word ({x.written} or {y.written})"


def _parallel(one: Claim, other: Claim) -> Iterator[tuple[list[Clause], list[Clause]]]:
    """Titles and bullets that are mostly the same words, and so ought to say the same."""
    if _alike(one.heading, other.heading):
        yield one.heading, other.heading
    mine, theirs = (
        {text: clauses.read(text) for text in a.details[:_MOST_DETAILS] if text not in b.details}
        for a, b in ((one, other), (other, one))
    )
    for x, y in product(mine, theirs):
        if _alike(mine[x], theirs[y]) and not (_recounts(x) and _recounts(y)):
            yield mine[x], theirs[y]


def _recounts(bullet: str) -> bool:
    return bool(_RECOUNTS.search(bullet)) and not _PRESCRIBES.search(bullet)


def _alike(mine: list[Clause], theirs: list[Clause]) -> bool:
    a, b = ({term.meaning for term in _terms(side)} for side in (mine, theirs))
    return 3 * len(a & b) >= max(len(a), len(b)) + min(len(a), len(b)) / 2
