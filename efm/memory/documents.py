"""Filling the memory from what is already written down."""

from __future__ import annotations

import os

from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

    from efm.capture.documents.scan import Found
    from efm.schema.entry import Entry
    from efm.store import Store


class Drafted(list["Entry"]):
    """The new drafts. `notices` say what was left out, and why."""

    def __init__(self, drafts: Iterable[Entry], notices: Iterable[str] = ()) -> None:
        super().__init__(drafts)
        self.notices = list(dict.fromkeys(notices))


class DocumentMethods(Base):
    def import_from(self, path: str | os.PathLike[str], *, dry_run: bool = False) -> Drafted:
        """Draft entries from a file of the project, or from a folder that is a Markdown vault.

        A relative path starts at the project's root. `dry_run` returns the drafts without keeping them.
        """
        from efm.capture.documents.scan import import_file
        from efm.export.vault.reading import import_vault

        store = self._store
        if os.path.isdir(folder := os.path.join(self.root, path)):
            return self._drafted(store, import_vault(store, folder, dry_run=dry_run))
        return self._drafted(store, import_file(store, os.fspath(path), dry_run=dry_run))

    def scan(
        self,
        *,
        dry_run: bool = False,
        everything: bool = False,
        auto_memory: bool = False,
        progress: Callable[[int, int], None] | None = None,
    ) -> Drafted:
        """Draft entries from rule files, decision records, post-mortems and marked comments.

        `everything` lifts `scan.max_documents`, and also reads unchanged files and those that Claude Code
        loads by itself. `auto_memory` also reads Claude Code's own notes.
        `progress` gets the number of files done, and their total.
        """
        from efm.capture.documents.scan import scan

        store = self._store
        found = scan(store, dry_run=dry_run, everything=everything, notes=auto_memory, progress=progress)
        return self._drafted(store, found)

    def _drafted(self, store: Store, found: Found) -> Drafted:
        left_out = [str(notice) for notice in store.notices if notice.kind == "refused"]
        return Drafted(map(self._entry, found.drafts), found.notices + left_out)
