"""The store: a project's settings, its logs, and an index that is never behind them when it answers."""

from __future__ import annotations

import os

from efm.core.errors import IndexDamagedError, InvalidError, NotFoundError
from efm.core.project import Project
from efm.core.record import Record
from efm.index.reader import Index
from efm.log.files import WRITABLE_SCOPES, Log, logs_of, signature_of
from efm.schema import settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    from efm.core.notices import Notice
    from efm.core.record import Json
    from efm.search.query import Results
    from efm.store.intake import Intake

    T = TypeVar("T")


class Store:
    """Cheap to make, and meant for one operation in one thread: settings are read once.

    `on_saved` runs after each save. A `lenient` store falls back to the default settings when the
    project's are broken, as a hook must.
    """

    def __init__(
        self, project: Project, *, on_saved: Callable[[Store], object] | None = None, lenient: bool = False
    ) -> None:
        if not os.path.isdir(project.cache()):
            from efm.store.setup.identity import refuse_foreign

            refuse_foreign(project)
        self.project = project
        self.on_saved = on_saved
        self.settings = settings.load(project)
        if self.settings.error and not lenient:
            raise InvalidError(self.settings.error)
        self.config = self.settings.config
        self.logs = logs_of(project, self.config)
        self.log = self.logs[0]
        self.holds_lock = False
        self.notices: list[Notice] = []  # about what was prepared or saved
        self._intake: Intake | None = None

    def own_logs(self) -> list[Log]:
        """The logs that exist and may be written: not the shared stores."""
        return [log for log in self.logs if log.scope in WRITABLE_SCOPES and os.path.isdir(log.folder)]

    def fresh_index(self) -> Index | None:
        """The index, if it is level with the logs as they are now."""
        index = Index.open(self.project)
        if index and index.meta["signature"] != signature_of(self.logs):
            index.close()
            return None
        return index

    def reading(self) -> Index:
        """A fresh index, for a `with` block. If none can be kept on disk, a stand-in is built in memory."""
        if index := self.fresh_index():
            return index
        from efm.store import indexing

        return indexing.level_index(self)

    def read(self, ask: Callable[[Index], T]) -> T:
        """Ask the index, and ask a new one if it proves to be corrupt."""
        try:
            with self.reading() as index:
                return ask(index)
        except IndexDamagedError:
            with self.reading() as index:
                return ask(index)

    @property
    def intake(self) -> Intake:
        if self._intake is None:
            from efm.store.intake import Intake

            self._intake = Intake(self.project, self.notices)
        return self._intake

    def prepare(self, raw: object, provenance: Json) -> Record:
        """Validate, screen and pin a new entry, writing nothing. InvalidError names the field."""
        return self.intake.prepare(raw, provenance)

    def get(self, entry_id: str) -> Record:
        """An entry of any scope and state, by its id."""
        if record := self.read(lambda index: index.get(entry_id)):
            return record
        from efm.log.history import left_in_archive

        if (state := left_in_archive(self.log, {entry_id}).get(entry_id)) and state.entry:
            return Record(state.entry)
        similar = self.read(lambda index: index.ids_containing(entry_id[-8:], 3))
        step = f"Did you mean {' or '.join(similar)}?" if similar else "`efm search` shows ids."
        raise NotFoundError(f"There is no entry {entry_id!r}. {step}")

    def records(self, *, retired: bool = False, all_scopes: bool = False) -> list[Record]:
        """The project's live and archived entries; `retired` adds the deprecated ones."""
        return self.read(lambda index: list(index.records(retired=retired, all_scopes=all_scopes)))

    def search(self, query: str, **options: Any) -> Results:
        """See `efm.search.query.search`."""
        from efm.search.query import search

        return self.read(lambda index: search(self.project, self.config, index, query, **options))
