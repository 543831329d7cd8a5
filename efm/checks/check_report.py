"""What `efm check` finds."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING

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
