"""Verifying entries."""

from __future__ import annotations

from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.checks.verify import Verification


class EvidenceMethods(Base):
    def verify(
        self, entry_id: str | None = None, *, fix: bool = False, confirm: bool = False
    ) -> Verification:
        """Check one entry, or every live one and the store itself. The log changes only on request.

        `fix` records moves and pins sources that have no pin; it never accepts a change. `confirm` records
        that a person re-read the entry (without an id: each whose evidence changed) and pins it anew. The
        result is the state after either.
        """
        from efm.checks import verify as verification_report

        store, recorded = self._store, {}
        if fix or confirm:
            from efm.checks.amend import amend

            recorded = amend(store, entry_id, fix=fix, confirm=confirm)
        result = verification_report.verify(store, entry_id)
        for verdict in result.entries:
            verdict.recorded = recorded.get(verdict.id, [])
        return result
