"""One hook's turn with the state that all hooks share."""

from __future__ import annotations

import os

from efm.core.errors import StorageError
from efm.delivery import ledger
from efm.delivery.context import Context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.core.lock import FileLock
    from efm.core.record import Json


class Turn:
    """A `with` block that has the call's context to itself. On a read-only disk, nothing is kept."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._lock: FileLock | None = None

    def __enter__(self) -> Turn:
        try:
            lock = ledger.lock(self._call.project)
            lock.__enter__()
            self._lock = lock
        except (StorageError, OSError):
            pass
        self.context = Context(self._call.project, self._call.event.session, self._call.event.agent)
        self._had = {*self.context.seen}, {*self.context.loaded}
        return self

    def __exit__(self, *_: object) -> None:
        if self._lock:
            self._lock.__exit__()
        call, context, (entries, rule_files) = self._call, self.context, self._had
        for name in context.seen.keys() - entries:
            call.uses.setdefault(name, "always" if name in context.always else "delivered")
        for file in {*context.loaded} - rule_files:
            if os.path.isfile(path := os.path.join(call.project.rules, file)):
                call.characters += os.path.getsize(path)

    def keep(self) -> bool:
        """Whether the next hook will know what this one did."""
        try:
            if self._lock:
                self.context.save()
        except StorageError:
            return False
        return self._lock is not None

    def record(self, counts: dict[str, int], account: Json | None = None) -> None:
        try:
            if self._lock:
                ledger.record(self._call.project, counts, account)
        except StorageError:
            pass  # a full disk costs the counts, and not the advice
