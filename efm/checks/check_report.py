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
class Saved:
    """An entry that the diff adds, updates or retires."""

    id: str
    title: str
    classification: str
    guard: bool


@dataclass(frozen=True)
class Waiver:
    """An `efm: allow` comment that the diff adds."""

    id: str
    path: str
    line: int


@dataclass(frozen=True)
class Problem:
    """Something that could not be checked. `status` is "warn" or "fail"."""

    status: str
    message: str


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

    def failed(self, *, strict: bool = False) -> bool:
        """Whether a guard that denies is broken or could not run. `strict` counts any warning or doubt."""
        if strict:
            return bool(self.violations or self.doubts or self.problems)
        return any(v.action == "deny" for v in self.violations) or any(
            p.status == "fail" for p in self.problems
        )

    def as_json(self) -> Json:
        return asdict(self)


def include(report: CheckReport, nested: CheckReport, folder: str) -> None:
    """Add the report of the store in a subfolder, with its paths starting where `report`'s do."""

    def placed(source: str) -> str:
        if not (cited := parse_source(source)).path:
            return source
        cited.path = f"{folder}/{cited.path}"
        return str(cited)

    report.guards += nested.guards
    report.violations += [
        replace(breach, path=f"{folder}/{breach.path}", source=list(map(placed, breach.source)))
        for breach in nested.violations
    ]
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
    for name in ("violations", "added", "updated", "retired", "waivers", "problems"):
        setattr(report, name, [found for found in getattr(report, name) if found in getattr(other, name)])
