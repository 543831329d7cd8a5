"""What every part of `Memory` shares."""

from __future__ import annotations

import os

from efm.core.notices import Notice
from efm.core.project import Project
from efm.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Record
    from efm.schema.entry import Entry


class Base:
    def __init__(self, path: str | os.PathLike[str] | None = None) -> None:
        self._project = Project.require(path)

    @property
    def root(self) -> str:
        """The project's folder."""
        return self._project.root

    @property
    def _store(self) -> Store:
        """A new one each time, so that a long-lived Memory sees changed settings and suits any thread."""
        return Store(self._project, on_saved=_after_save)

    @staticmethod
    def _entry(record: Record) -> Entry:
        from efm.schema.entry import Entry

        return Entry.model_validate(record.data)

    def __repr__(self) -> str:
        return f"Memory({self.root!r})"


def _after_save(store: Store) -> None:
    """The save is on the disk by now, so nothing here may make it look as if it had failed."""
    from efm.delivery import rule_files
    from efm.store import jobs

    try:
        rule_files.refresh(store)
        if store.config.embedding.enabled:
            jobs.enqueue(store.project, "pipeline", steps=["sync_embeddings"])
    except Exception as error:
        store.notices.append(
            Notice("warning", f"saved, but the rule files are behind: {error} Then run `efm rules`.")
        )
