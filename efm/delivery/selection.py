"""Choosing what one moment tells a context: a few entries, each once, and corrections."""

from __future__ import annotations

from efm.core import globs
from efm.core.text import count, one_line
from efm.delivery.edits import is_prose
from efm.index.reader import ABSENT, DEPRECATED, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from efm.core.record import Json
    from efm.delivery.by_place import Places
    from efm.delivery.candidate import Candidate
    from efm.delivery.context import Context

_ROOM = 5400  # characters for all entries of one delivery; most take a fifth of their share
_MOST_ROOM = 1800
_MOST_CORRECTIONS = 3
_LOOKED_AT = 30  # of a file's entries, besides as many as the context has had
_MOST_EXPLAINED = 10
_NO_ROOM = "others came first"
_SOME_FIT, _NEAR_MISS = 0.6, 0.4


class Delivery:
    """Changes the context as it goes. `rules` are the entries that have a rule file."""

    def __init__(self, index: Index, context: Context, rules: Json, limit: int) -> None:
        self.index = index
        self.context = context
        self.rules = rules
        self.limit = limit
        self.chosen: list[Candidate] = []
        self.passed_over: dict[str, str] = {}  # by id, the reason
        self.left_out = 0
        self.corrected: dict[str, int] = {}
        self.evidence_is_news = False
        self._found: dict[str, list[Candidate]] = {}
        if context.born != index.meta["born"]:
            context.born, context.passed = index.meta["born"], {}

    @property
    def is_full(self) -> bool:
        return len(self.chosen) >= max(self.limit, 1)

    def told(self, ids: list[str]) -> None:
        """The model hears of these entries in another way."""
        self.context.seen.update((name, stamp) for name, (_, stamp) in self.index.stamps(ids).items())

    def load_rules(self, path: str, skips: Callable[[str], bool]) -> None:
        """The client is about to send the rule files that cover this file, unless it has done so before."""
        patterns = {pattern for rule in self.rules.values() for pattern in rule["paths"]}
        prefixes = globs.prefixes(path)
        covering = {
            p for p in patterns if p in prefixes or (("*" in p or "?" in p) and globs.matches(p, path))
        }
        for name, rule in self.rules.items() if covering else ():
            if covering.isdisjoint(rule["paths"]) or rule["file"] in self.context.loaded:
                continue
            if not skips(rule["file"]) and self.context.load(name, rule):
                self.passed_over[name] = "its rule file carries it"

    def unscoped(self, room: int) -> str:
        """The rules that always apply and that the context lacks. Past `room` characters, they wait."""
        seen = self.context.seen
        names = [name for name, rule in self.rules.items() if not rule["paths"] and name not in seen]
        if not (names and self.context.started):
            return ""
        from efm.delivery import briefing

        lines = ["EFM project memory: these hard rules always apply."]
        for record in self.index.many(names):
            if sum(map(len, lines)) < room:
                lines.append(briefing.describe(record, briefing.Standing(self.index, record), _MOST_ROOM))
                self.told([record.id])
        return "\n".join(lines)

    def hold(self, places: Places, matches: list[Candidate]) -> bool:
        """Choose for an edit that must wait, if an S1 rule applies which the context has not seen."""
        seen = self.context.seen
        local = self._local(places, matches, "edit")
        unseen = [c for c in local if c.is_s1 and seen.get(c.id) != c.stamp and self._is_due(c, "hold")]
        if not unseen:
            return False
        for candidate in unseen:
            seen.pop(candidate.id, None)  # one that has changed is told in full
        self._take(unseen)
        self._pass("hold", unseen)
        self.offer_file(places, matches, "held")  # not "edit": the retry may bring the next few
        return True

    def offer_file(self, places: Places, matches: list[Candidate], moment: str) -> None:
        """What does not fit comes later only if it matches the work: a busy file must not drip.

        A hard rule whose file the client has not loaded stays due. The rule files' budget limits those.
        """
        local = self._local(places, matches, moment)
        due = [c for c in local if c.strength >= 1 or c.id in self.rules or self._is_due(c, moment)]
        here = {candidate.n for candidate in local}
        others = [c for c in matches if c.n not in here] + [c for c in local if _waits(c)]
        self.offer(sorted(due + others, key=lambda c: -c.strength if c.strength >= 1 else 0))
        if self.left_out and len(local) >= _LOOKED_AT:
            self.left_out += max(places.count() - len(local), 0)
        self._pass(moment, due)

    def offer(self, candidates: list[Candidate]) -> None:
        """Best first. A near miss is only kept for the account."""
        for candidate in candidates:
            if candidate.outside and candidate.strength >= 1:
                self.passed_over[candidate.id] = f"{candidate.reasons[0]}, though its words fit"
            elif _waits(candidate) and not candidate.outside and candidate.strength >= _NEAR_MISS:
                why = f"it fits too little ({candidate.strength:.2f} of what is needed)"
                wide = ", and its paths are too broad to bring it alone" if candidate.broad else ""
                self.passed_over[candidate.id] = f"{why}{wide}: {'; '.join(candidate.reasons)}"
        self.left_out += self._take([c for c in candidates if not (c.outside or _waits(c))])

    def correct(self) -> None:
        """Find what the context was told and is no longer so. More than a few wait for the next moment."""
        context, signature = self.context, self.index.meta["signature"]
        if context.checked == signature:
            return
        now = self.index.stamps(context.seen)
        for name, told in list(context.seen.items()):
            state, stamp = now.get(name, (ABSENT, ""))
            if state < DEPRECATED and stamp == told:
                continue
            if len(self.corrected) == _MOST_CORRECTIONS:
                return
            self.corrected[name] = state
            if state < DEPRECATED:
                context.seen[name] = stamp
            else:
                del context.seen[name]
        context.checked = signature

    def text(self, heading: str, further: str) -> str:
        """`further` is the command that shows what was left out."""
        if not (self.chosen or self.corrected):
            return ""
        from efm.delivery import briefing

        lines = [
            f"EFM {briefing.correction(self.index, name, state)}" for name, state in self.corrected.items()
        ]
        if self.chosen:
            lines.append(heading)
        for record in self.index.many(candidate.id for candidate in self.chosen):
            standing = briefing.Standing(self.index, record)
            self.evidence_is_news |= standing.news
            lines.append(briefing.describe(record, standing, min(_ROOM // len(self.chosen), _MOST_ROOM)))
        if self.chosen and self.left_out:
            lines.append(f"{count(self.left_out, 'more entry')} left out: `{one_line(further, 300)}`")
        return "\n".join(lines)

    def account(self) -> Json:
        """For `efm why --last`."""
        passed_over = sorted(self.passed_over.items(), key=lambda item: item[1] != _NO_ROOM)[:_MOST_EXPLAINED]
        return {
            "delivered": [{"id": c.id, "why": "; ".join(c.reasons)} for c in self.chosen],
            "corrected": list(self.corrected),
            "passed_over": [{"id": name, "why": why} for name, why in passed_over],
            "left_out": self.left_out,
        }

    def _local(self, places: Places, matches: list[Candidate], moment: str) -> list[Candidate]:
        """The file's entries: those that match the work first, then by urgency."""
        if places.path in self._found:
            return self._found[places.path]
        by_number = {candidate.n: candidate for candidate in matches}
        first = places.first(_LOOKED_AT + len(self.context.seen))
        local = {c.n: c for c in (*first, *places.among(list(by_number)))}
        for n, match in by_number.items():
            if n in local:
                local[n].strength = match.strength
                local[n].reasons += match.reasons
        found = sorted(local.values(), key=lambda c: -c.strength)
        if moment != "read" and len(found) > self.limit and is_prose(places.path):
            # A much-cited document, such as a list of incidents, is the entries' evidence, not their subject.
            found = [c for c in found if c.stated or c.strength >= _SOME_FIT]
        self._found[places.path] = found
        return found

    def _is_due(self, candidate: Candidate, moment: str) -> bool:
        passed = self.context.passed.get(f"{moment} {candidate.pattern}", 0)
        return candidate.comes_by_place and candidate.n > passed

    def _pass(self, moment: str, candidates: list[Candidate]) -> None:
        if patterns := {c.pattern for c in candidates if c.comes_by_place and c.id not in self.context.seen}:
            newest = self.index.newest()
            self.context.passed.update((f"{moment} {pattern}", newest) for pattern in patterns)

    def _take(self, candidates: list[Candidate]) -> int:
        """Returns how many did not fit."""
        left_out = 0
        for candidate in candidates:
            if candidate.id in self.context.seen:
                if all(candidate.id != chosen.id for chosen in self.chosen):
                    self.passed_over.setdefault(candidate.id, "this context has had it")
            elif len(self.chosen) < self.limit:
                self.chosen.append(candidate)
                self.context.seen[candidate.id] = candidate.stamp
            else:
                self.passed_over[candidate.id] = _NO_ROOM
                left_out += 1
        return left_out


def _waits(candidate: Candidate) -> bool:
    """For words that fit it better."""
    return candidate.strength < 1 and not candidate.comes_by_place
