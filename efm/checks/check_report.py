"""What `efm check` finds."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from efm.core.sources import parse_source

if TYPE_CHECKING:
    from efm.core.record import Json


@dataclass(frozen=True)
class Breach:
    """A line that breaks a guard. `action` is what the hook would do, and `text` the offending code."""

    id: str
    path: str
    line: int
    action: str
    title: str
    rule: str | None
    reason: str | None
    source: list[str]
    text: str


@dataclass(frozen=True)
class Doubt:
    """An entry with a source that is now "changed" or "gone"."""

    id: str
    title: str
    source: str
    state: str
    now: str | None
    detail: str | None


@dataclass(frozen=True)
class FieldChange:
    """Both values are in words, and empty where the field is not set."""

    field: str
    before: str
    after: str


@dataclass(frozen=True)
class Saved:
    """An entry that the diff adds, updates or retires. An added one's `changes` are all that it says."""

    id: str
    title: str
    classification: str
    guard: bool
    changes: list[FieldChange] = field(compare=False)


@dataclass(frozen=True)
class Weakened:
    """A guard that the diff narrows, softens or retires. `stopped` is what only the old one stops in it."""

    id: str
    title: str = field(compare=False)
    how: list[str] = field(compare=False)
    stopped: list[Breach] = field(compare=False)
    changes: list[FieldChange] = field(compare=False)


@dataclass(frozen=True)
class Contradiction:
    """Two entries that did not disagree before the diff."""

    ids: list[str]
    rules: list[str]
    reason: str


@dataclass(frozen=True)
class Conflict:
    """A field that two branches set differently, in an entry that the diff touches."""

    id: str
    title: str
    field: str
    kept: str
    other: str


@dataclass(frozen=True)
class Waiver:
    """An `efm: allow` comment that the diff adds."""

    id: str
    path: str
    line: int


@dataclass(frozen=True)
class Problem:
    """What could not be checked. `status` is "warn" or "fail". An `inherited` one predates the diff."""

    status: str
    message: str
    inherited: bool = field(default=False, compare=False)


@dataclass
class CheckReport:
    """`files` and `guards` count what was looked at. Paths start at the project's root."""

    files: int = 0
    guards: int = 0
    violations: list[Breach] = field(default_factory=list)
    doubts: list[Doubt] = field(default_factory=list)
    added: list[Saved] = field(default_factory=list)
    updated: list[Saved] = field(default_factory=list)
    retired: list[Saved] = field(default_factory=list)
    waivers: list[Waiver] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)
    weakened: list[Weakened] = field(default_factory=list)
    contradictions: list[Contradiction] = field(default_factory=list)
    conflicts: list[Conflict] = field(default_factory=list)

    def failed(self, *, strict: bool = False, ci: bool = False) -> bool:
        """Whether a guard that denies is broken or could not run.

        `ci` also counts a weakened guard, and no inherited problem. `strict` counts any warning or doubt.
        """
        problems = [problem for problem in self.problems if not (ci and problem.inherited)]
        if (strict or ci) and self.weakened:
            return True
        if strict:
            return bool(self.violations or self.doubts or problems)
        return any(v.action == "deny" for v in self.violations) or any(p.status == "fail" for p in problems)

    def as_json(self) -> Json:
        return asdict(self)


def include(report: CheckReport, nested: CheckReport, folder: str) -> None:
    """Add the report of the store in a subfolder, with its paths starting where `report`'s do."""

    def placed(source: str) -> str:
        if not (cited := parse_source(source)).path:
            return source
        cited.path = f"{folder}/{cited.path}"
        return str(cited)

    def breaches(found: list[Breach]) -> list[Breach]:
        return [replace(b, path=f"{folder}/{b.path}", source=list(map(placed, b.source))) for b in found]

    report.guards += nested.guards
    report.violations += breaches(nested.violations)
    report.weakened += [replace(guard, stopped=breaches(guard.stopped)) for guard in nested.weakened]
    report.contradictions += nested.contradictions
    report.conflicts += nested.conflicts
    report.doubts += [replace(d, source=placed(d.source), now=d.now and placed(d.now)) for d in nested.doubts]
    report.added += nested.added
    report.updated += nested.updated
    report.retired += nested.retired
    report.waivers += [replace(waiver, path=f"{folder}/{waiver.path}") for waiver in nested.waivers]
    report.problems += [replace(p, message=f"In {folder}: {p.message}") for p in nested.problems]


def keep_shared(report: CheckReport, other: CheckReport) -> None:
    """In a merge, what one parent already has is not new. `other` is the report from another parent."""
    doubted = {(doubt.id, doubt.source) for doubt in other.doubts}
    report.doubts = [doubt for doubt in report.doubts if (doubt.id, doubt.source) in doubted]
    saves = ("added", "updated", "retired", "weakened", "contradictions", "conflicts")
    for name in ("violations", "waivers", "problems", *saves):
        setattr(report, name, [found for found in getattr(report, name) if found in getattr(other, name)])
