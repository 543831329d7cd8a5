"""Whether two entries contradict each other.

Rules that conflict differ in one respect: polarity, an amount, an order, or the choice that fills one
slot. Rules that merely look alike differ in a second respect too, which is what each applies to. So each
test below finds the first kind of difference, then demands that little else tells the two apart.
"""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator
from itertools import pairwise, product
from typing import NamedTuple

from efm.core.record import Record
from efm.text.claims import lexicon
from efm.text.claims.claim import Claim
from efm.text.claims.clauses import Clause, Term

_MOST_CLAUSES = 6
# Roles that say what a rule applies to.
_SCOPES = ("subject", "scope", "condition")
# Roles that hold a choice, where one answer tends to rule out another.
_CHOICES = ("means", "form", "place", "goal", "origin", "unit", "state")
_ASIDES = ("condition", "before", "after")
_LONGEST_CHOICE = 3
_DEMAND = re.compile(r"\b(?:must|never|always|shall|should)\b", re.IGNORECASE)
_STORE = lexicon.meaning("store")


class Side(NamedTuple):
    """A clause, and those of its terms that the other entry mentions nowhere."""

    claim: Claim
    clause: Clause
    own: list[Term]

    def without(self, terms: Collection[Term]) -> Side:
        return self._replace(own=[term for term in self.own if term not in terms])

    def telling(self, term: Term) -> bool:
        """Whether a word marks what the rule is about, or may be just a turn of phrase."""
        return term.named or term.meaning in self.claim.titled or term.role in _SCOPES

    def distance(self) -> float:
        return sum(1 if self.telling(term) else 0.5 for term in self.own)


class Conflict(NamedTuple):
    reason: str
    sure: bool


def conflict(one: Claim, other: Claim) -> Conflict | None:
    """The surest sign that the two rules cannot both be followed, if there is any."""
    best = None
    for found in _signs(one, other):
        if found.sure:
            return found
        best = best or found
    if not best and one.stated == other.stated:  # under one rule, the demand may be in a title or a bullet
        for mine, theirs in product(_demands(one, other), _demands(other, one)):
            best = best or next((found for found in _signs(mine, theirs) if found.sure), None)
    return best


def _demands(claim: Claim, other: Claim) -> list[Claim]:
    """The entry's own title, if it gives a measure, and its own sentences that say must or never."""
    texts = [text for text in [claim.title, *claim.details] if text not in (other.title, *other.details)]
    measured = any(amount.dimension for clause in claim.heading for amount in clause.amounts)
    chosen = [text for text in texts if _DEMAND.search(text) or (measured and text == claim.title)]
    return [Claim(Record({"title": text})) for text in chosen[:_MOST_CLAUSES]]


def _signs(one: Claim, other: Claim) -> Iterator[Conflict]:
    sides = [_side(other, clause, one) for clause in other.rule[:_MOST_CLAUSES]]
    for first in one.rule[:_MOST_CLAUSES]:
        a, meanings = _side(one, first, other), first.meanings()
        for b in (side for side in sides if not meanings.isdisjoint(side.clause.meanings())):
            for test in (_polarity, _amounts, _order, _opposites, _alternatives):
                if found := test(a, b):
                    later = first is not one.rule[0] or b is not sides[0]
                    elsewhere = later and _scoped_apart(one, other, by_role=test is _polarity)
                    yield found._replace(sure=found.sure and not elsewhere)


def _side(claim: Claim, clause: Clause, other: Claim) -> Side:
    return Side(claim, clause, [term for term in clause.terms if term.meaning not in other.mentioned])


def _scoped_apart(one: Claim, other: Claim, *, by_role: bool) -> bool:
    """A later clause takes its scope from the first. In "A, not B", though, A is a choice and no scope."""
    firsts = _side(one, one.rule[0], other), _side(other, other.rule[0], one)
    return all(
        any(term.role in _SCOPES if by_role else side.telling(term) for term in side.own) for side in firsts
    )


def _shared(a: Side, b: Side) -> int:
    return len((a.clause.meanings() & b.claim.mentioned) | (b.clause.meanings() & a.claim.mentioned))


def _same_matter(a: Side, b: Side) -> bool:
    """Whether what is left over on each side is too slight to be a difference in scope."""
    shared = _shared(a, b)
    near, far = sorted((a.distance(), b.distance()))
    if far == 0:
        return True
    if any(x.role == y.role and a.telling(x) and b.telling(y) for x in a.own for y in b.own):
        return False
    return (
        shared >= 2 and near <= 0.5 * (1 + (shared > 2)) and near + far <= 0.75 * shared and not _swap(a, b)
    )


def _swap(a: Side, b: Side) -> bool:
    """Whether each has its own word in the same spot: "read timeout" and "connect timeout"."""
    return bool(_spots(a) & _spots(b))


def _spots(side: Side) -> set[str]:
    """The shared words that the side's own words qualify."""
    terms = side.clause.terms
    return {
        head.meaning
        for term, head in pairwise(terms)
        if term in side.own and head not in side.own and (term.role == head.role or term is terms[0])
    }


def _polarity(a: Side, b: Side) -> Conflict | None:
    if a.clause.negative == b.clause.negative or (a.clause.order() and b.clause.order()):
        return None
    ban, duty = (a, b) if a.clause.negative else (b, a)
    # To say what follows if something is done is not to ask for it.
    aside = [role for role in _ASIDES if not ban.clause.meanings(role)]
    banned = ban.clause.meanings()
    demanded = {term.meaning for term in duty.clause.terms if term.role not in aside}
    if duty.clause is duty.claim.rule[0]:  # in "A, not B, for X" the scope belongs to both halves
        demanded |= {
            scope for clause in duty.claim.rule[1:2] if clause.negative for scope in clause.meanings("scope")
        }
    if not banned & demanded or _opposed_terms(ban, duty):
        return None
    reason = "one forbids what the other " + ("allows" if duty.clause.permissive else "asks for")
    disputed = (banned - demanded or banned) - ban.clause.meanings("scope")
    if any(c.negative and c.meanings() & disputed for c in duty.claim.rule):
        return None  # both entries forbid it
    if any(not c.negative and demanded <= c.meanings() for c in ban.claim.rule):
        return None  # both ask for it, and one adds an exception
    # A title often names the thing to avoid, so only its verb counts as something the entry asks for.
    verbs = {verb for c in duty.claim.heading if not c.negative for verb in c.meanings("verb")}
    left = [
        term
        for term in ban.clause.terms
        if term.meaning not in demanded and not (term.role == "verb" and term.meaning in verbs)
    ]
    if not left:
        covered = len(banned) > 1 or len(ban.claim.mentioned & duty.claim.mentioned) > 1
        incidental = len(demanded - ban.claim.mentioned) > len(banned) + 2
        return Conflict(reason, covered and not incidental and not duty.clause.meanings("exception"))
    return Conflict(reason, False) if 2 * len(left) <= len(banned) else None


def _amounts(a: Side, b: Side) -> Conflict | None:
    if a.clause.negative or b.clause.negative or not (a.clause.amounts and b.clause.amounts):
        return None
    values = [{amount.value for clause in side.claim.rule for amount in clause.amounts} for side in (a, b)]
    clashes = [
        (x, y)
        for x in a.clause.amounts
        for y in b.clause.amounts
        if x.dimension == y.dimension
        and x.value not in values[1]
        and y.value not in values[0]
        and x.excludes(y)
    ]
    if not clashes:
        return None
    x, y = clashes[0]
    # Two numbers that both change are a case and its value: tier 1 gets 5, tier 2 gets 10.
    single = len({x for x, _ in clashes}) == 1 or len({y for _, y in clashes}) == 1
    return Conflict(f"{x.written} against {y.written}", single and _same_matter(a, b))


def _order(a: Side, b: Side) -> Conflict | None:
    mine, theirs = a.clause.order(), b.clause.order()
    if not (mine and theirs):
        return None
    crossed = (mine[0] - mine[1]) & (theirs[1] - theirs[0]), (mine[1] - mine[0]) & (theirs[0] - theirs[1])
    kept = (mine[0] & theirs[0]) | (mine[1] & theirs[1])
    if len(crossed[0]) + len(crossed[1]) <= len(kept) - 1 or not any(crossed):
        return None
    return Conflict("they ask for opposite orders", all(crossed) and _same_matter(a, b))


def _opposed_terms(a: Side, b: Side) -> tuple[Term, Term] | None:
    mine, theirs = a.clause.meanings(), b.clause.meanings()
    for x in a.clause.terms:
        if x.meaning not in theirs and (contrary := (lexicon.opposites(x.meaning) & theirs) - mine):
            return x, next(y for y in b.clause.terms if y.meaning in contrary)
    return None


def _opposites(a: Side, b: Side) -> Conflict | None:
    if a.clause.negative != b.clause.negative:
        return None
    if a.clause.optional != b.clause.optional and a.clause.permissive != b.clause.permissive:
        return Conflict("one requires what the other leaves optional", _same_matter(a, b))
    if not (pair := _opposed_terms(a, b)):
        return None
    x, y = pair
    a, b = a.without([x]), b.without([y])
    # "Encrypt public buckets" and "encrypt private buckets" are two cases, not two answers.
    cases = any(term.role in _SCOPES or _qualifies(side.clause, term) for side, term in ((a, x), (b, y)))
    timed = bool(a.clause.amounts or b.clause.amounts or a.clause.order() or b.clause.order())
    opposed = lexicon.surely_opposite(x.meaning, y.meaning)
    sure = opposed and not (cases or timed or a.clause.negative) and _same_matter(a, b)
    return Conflict(f"{x.written} against {y.written}", sure)


def _qualifies(clause: Clause, term: Term) -> bool:
    following = clause.terms[clause.terms.index(term) + 1 :]
    return term.role in ("object", "place") and bool(following) and following[0].role == term.role


def _alternatives(a: Side, b: Side) -> Conflict | None:
    if any(side.clause.negative or side.clause.additive for side in (a, b)):
        return None
    if bool(a.clause.amounts) != bool(b.clause.amounts):
        return None  # one says how much, the other how
    best, others = None, _choices(b, a)
    for mine in _choices(a, b) if others else ():
        for theirs in others:
            roles = {mine[0].role, theirs[0].role}
            if len(roles) > 1 and ("unit" in roles or not roles & {"means", "state"}):
                continue
            rest = a.without(mine), b.without(theirs)
            sure = _exclusive(a, mine, b, theirs) and _same_matter(*rest) and _same_action(*rest)
            names = [" ".join(term.written for term in terms) for terms in (mine, theirs)]
            best = Conflict(" against ".join(names), sure)
            if sure:
                return best
    return best


def _choices(side: Side, other: Side) -> list[list[Term]]:
    """The side's own words, for each role that can hold a choice."""
    stated = other.claim.stated
    by_role: dict[str, list[Term]] = {}
    for term in side.clause.terms:
        if term.role in _CHOICES and term.meaning not in stated:
            by_role.setdefault(term.role, []).append(term)
    return [terms for terms in by_role.values() if len(terms) <= _LONGEST_CHOICE]


def _exclusive(a: Side, mine: list[Term], b: Side, theirs: list[Term]) -> bool:
    """Whether taking one choice leaves no room for the other."""
    if a.clause.exclusive or b.clause.exclusive:
        return True
    verbs = a.clause.meanings("verb") | b.clause.meanings("verb")
    roles = {mine[0].role, theirs[0].role}
    named = [any(term.named for term in terms) for terms in (mine, theirs)]
    if a.clause.permissive or b.clause.permissive:
        return False
    if not all(named) and _names(a, roles) & _names(b, roles):
        return False  # "the S3 bucket" and "the S3 backend" are one choice
    if verbs & lexicon.CUMULATIVE:
        return roles == {"means"} and all(named)
    if "state" in roles:
        return all(named) or (any(named) and "means" in roles)
    if roles <= {"means", "form", "unit"}:
        return True
    return _STORE in verbs or all(named) or "default" in a.clause.meanings() & b.clause.meanings()


def _names(side: Side, roles: set[str]) -> set[str]:
    return {term.meaning for term in side.clause.terms if term.named and term.role in roles}


def _same_action(a: Side, b: Side) -> bool:
    """To lint with one tool and to format with another is to choose for two jobs."""
    if all(any(term.role == "verb" for term in side.own) for side in (a, b)):
        return False
    narrowed = any(side.telling(term) for side in (a, b) for term in side.own if term.role != "verb")
    return not narrowed or (not (a.own and b.own) and _shared(a, b) > 2)
