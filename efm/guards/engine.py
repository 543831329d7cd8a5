"""The guard engine: which violations a change introduces. The hook and `efm check` both ask here."""

from __future__ import annotations

import re

from efm.core import globs
from efm.core.record import Record
from efm.core.text import one_line
from efm.guards.changes import Change, is_guarded
from efm.guards.literals import demands, parse

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.guards.search import Hit

ACTIONS = ("deny", "ask", "warn")
_MOST_COMPARED = 100


class Guard:
    """An entry's guard, with its defaults filled in. A ruleset's check is an entry too."""

    def __init__(self, record: Record) -> None:
        written = record.guard or {}
        self.record = record
        self.forbid: str = written.get("forbid") or ""
        self.unless: str = written.get("unless") or ""
        self.on: str = written.get("on") or "edit"
        action = written.get("action") or "deny"
        self.action: str = action if action in ACTIONS and (record.hard or action != "deny") else "warn"
        self._demands = demands(self.forbid)

    @property
    def flaw(self) -> str | None:
        """Why it can never apply. Saving refuses these, but a line can also be typed into the log."""
        if not self.forbid:
            return "it has no `forbid` pattern"
        if self.on not in ("edit", "command"):
            return f"`on` must be edit or command, not {self.on!r}"
        if self.on == "edit" and not self.record.paths:
            return "an edit guard needs the entry's `paths`"
        return None

    @property
    def fault(self) -> str | None:
        """Why it is not enforced as written: its `flaw`, or a pattern or an action that cannot be read."""
        if self.flaw:
            return self.flaw
        for field, pattern in (("forbid", self.forbid), ("unless", self.unless)):
            try:
                parse(pattern, compiled=True)
            except ValueError as error:
                return f"`{field}` is not a valid regular expression ({error})"
        if (action := (self.record.guard or {}).get("action") or "deny") not in ACTIONS:
            return f"`action` must be deny, ask or warn, not {action!r}"
        return None

    @property
    def reason(self) -> str:
        return "; ".join(filter(None, [self.record.implication, *self.record.content]))

    def may_match(self, path: str, lowered: str) -> bool:
        """A quick test that rules out most guards. A command has no path."""
        if not all(any(literal in lowered for literal in literals) for literals in self._demands):
            return False
        return self.on == "command" or self.covers(path)

    def covers(self, path: str) -> bool:
        return is_guarded(path) and any(globs.matches(pattern, path) for pattern in self.record.paths)


class Violation:
    def __init__(self, guard: Guard, path: str, hit: Hit) -> None:
        self.guard = guard
        self.path = path
        self.line, self.matched, self.statement = hit

    @property
    def key(self) -> tuple[str, str, str]:
        """Equal for the same offence, wherever it stands and however it is formatted."""
        return self.guard.record.id, _unformatted(self.matched), _unformatted(self.statement)

    def excerpt(self) -> str:
        """The statement on one short line. A guard may catch secrets, and reports get published."""
        from efm.core.secrets import redact

        shown = one_line(redact(self.statement))
        start = shown.find(one_line(self.matched))
        return one_line(shown if start < 100 else "…" + shown[start - 40 :], 160)


class Skipped:
    """A guard that gave no answer for a file. It never holds up the other guards."""

    def __init__(self, guard: Guard, path: str, reason: str) -> None:
        self.guard = guard
        self.path = path
        self.reason = reason


def guards_of(records: Iterable[Record]) -> list[Guard]:
    """The guards in force, strictest first."""
    found = [Guard(r) for r in records if r.guard and r.in_force]
    return sorted(
        found, key=lambda guard: (ACTIONS.index(guard.action), guard.record.urgency, guard.record.id)
    )


def introduced(
    guards: list[Guard], changes: list[Change], patience: float | None = None
) -> tuple[list[Violation], list[Skipped]]:
    """The violations that are there after the changes and were not before, at most one a guard and line."""
    new, _, skipped = compared(guards, changes, patience)
    return new, skipped


def compared(
    guards: list[Guard], changes: list[Change], patience: float | None
) -> tuple[list[Violation], list[Violation], list[Skipped]]:
    """The violations that the changes introduce, and the old ones whose statements they rewrite."""
    now, skipped = _scan(guards, [(change.path, change.path, change.after) for change in changes], patience)
    broken = list(dict.fromkeys(violation.guard for violation in now))
    old, unknown = _scan(
        broken, [(change.old_path, change.path, change.before) for change in changes], patience
    )
    undecided = {(skip.guard, skip.path) for skip in unknown}
    touched, gone = _without_kept([v for v in now if (v.guard, v.path) not in undecided], old)
    new = _without_edited(touched, gone)
    once = {(v.guard, v.path, v.line): v for v in new}
    rewritten = [v for v in touched if (v.guard, v.path, v.line) not in once]
    return list(once.values()), rewritten, skipped + unknown


def _scan(
    guards: list[Guard], files: list[tuple[str, str, str | None]], patience: float | None
) -> tuple[list[Violation], list[Skipped]]:
    """Each file is the path that decides its scope, the path to report, and its text."""
    work = []
    for scope, path, text in files:
        if text is not None and guards:
            lowered = text.lower()
            work += [(g, path, text) for g in guards if g.forbid and g.may_match(scope, lowered)]
    if not work:
        return [], []
    from efm.guards.timer import search_all

    answers = search_all([(g.record.id, g.forbid, g.unless, text) for g, _, text in work], patience)
    violations, skipped = [], []
    for (guard, path, _), answer in zip(work, answers, strict=True):
        if isinstance(answer, str):
            skipped.append(Skipped(guard, path, answer))
        else:
            violations += [Violation(guard, path, hit) for hit in answer]
    return violations, skipped


def _without_kept(now: list[Violation], old: list[Violation]) -> tuple[list[Violation], list[Violation]]:
    """Pair off equal statements: those that stayed put, then within a file, then between files."""
    for depth in (2, 1, 0):
        waiting: dict[object, list[Violation]] = {}
        for violation in old:
            waiting.setdefault((violation.key, (violation.path, violation.line)[:depth]), []).append(
                violation
            )
        unpaired = []
        for violation in now:
            if twins := waiting.get((violation.key, (violation.path, violation.line)[:depth])):
                twins.pop()
            else:
                unpaired.append(violation)
        now, old = unpaired, [violation for twins in waiting.values() for violation in twins]
    return now, old


def _without_edited(now: list[Violation], old: list[Violation]) -> list[Violation]:
    """Pair off an offence with the one it replaces if only its surroundings changed, as in a rename."""
    waiting: dict[object, list[Violation]] = {}
    for violation in old:
        waiting.setdefault((violation.path, violation.key[:2]), []).append(violation)
    unpaired = []
    for violation in now:
        twins = waiting.get((violation.path, violation.key[:2]), [])
        if twin := next((twin for twin in twins[:_MOST_COMPARED] if _alike(violation, twin)), None):
            twins.remove(twin)
        else:
            unpaired.append(violation)
    return unpaired


def _unformatted(code: str) -> str:
    """Without what a formatter alters: white space, the choice of quotes, and trailing commas."""
    bare = "".join(code.split()).replace("'", '"')
    return bare.replace(",)", ")").replace(",]", "]").replace(",}", "}")


def _alike(one: Violation, other: Violation) -> bool:
    """Most words are shared; half are enough on the same line."""
    first, second = (set(re.findall(r"\w+", violation.statement)) for violation in (one, other))
    surplus = 2 * len(first & second) - min(len(first), len(second))
    return surplus > 0 or (surplus == 0 and one.line == other.line)
