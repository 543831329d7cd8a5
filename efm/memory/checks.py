"""Applying the guards to a diff."""

from __future__ import annotations

from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.checks.check_report import CheckReport


class CheckMethods(Base):
    def check(self, *, staged: bool = False, base: str | None = None, whole: bool = False) -> CheckReport:
        """The violations that a change introduces, the entries that it puts in doubt, and those it saves.

        The change is all that is uncommitted, or what is `staged`, or the branch since it left `base`.
        `whole` takes every file as new. Nothing is written.
        """
        from efm.checks.check import check

        return check(self._store, staged=staged, base=base, whole=whole)
