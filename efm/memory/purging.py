"""Purging an entry from the log and from everything derived from it."""

from __future__ import annotations

import json
import os

from efm.capture.plans import harvest
from efm.core import files
from efm.core.errors import InvalidError, NotFoundError, StorageError
from efm.core.git import other_worktrees
from efm.core.project import Project
from efm.core.record import Record
from efm.delivery import rule_files
from efm.drafts.pending import Drafts
from efm.index.reader import discard, index_path
from efm.log import purge as log_purge
from efm.log.files import WRITABLE_SCOPES, Log
from efm.log.history import history
from efm.store import Store, indexing, vectors

_SHORTEST_PHRASE = 12
_DERIVED_BY_3_2 = (
    *("vectors.db", "vectors.db-wal", "vectors.db-shm"),
    *("evolution_checkpoint.json", "pipeline_state.json"),
)


def purge(store: Store, entry_id: str) -> list[str]:
    """Returns the other worktrees that still hold the entry."""
    project = store.project
    records: list[Record] = []
    private = False
    with indexing.locked(store):
        known = store.read(lambda index: index.stamps([entry_id]))
        for log in store.own_logs():
            if log is store.log:
                versions = log_purge.purge(log, entry_id)
            else:
                with log.lock():
                    versions = log_purge.purge(log, entry_id)
                private = private or bool(versions)
            records += [Record(version.data) for version in versions]
        if not records and not known:
            raise NotFoundError(f"There is no entry {entry_id!r}. `efm search` shows ids.")
        if not records:
            _refuse_read_only(store, entry_id)
        # Deleted rows stay in SQLite's free pages and journal, so the files themselves go.
        discard(project)
        files.remove(index_path(project) + ".new")
        files.remove(project.cache("report.html"))
        for name in _DERIVED_BY_3_2:
            files.remove(os.path.join(project.store, name))
    rule_files.refresh(store, thorough=True)
    vectors.forget(store)
    Drafts(store).forget(entry_id)
    for record in records:
        harvest.forget(store, record)
    _sweep_cache(project, records)
    return [
        root for root in other_worktrees(project.root) if _holds(Project(root), entry_id, private=private)
    ]


def _holds(other: Project, entry_id: str, *, private: bool) -> bool:
    """Worktrees share the log of a `private` entry, but each has its own copy in its index."""
    if private and os.path.exists(index_path(other)):
        return True
    try:
        return bool(history(Log("project", other.store), entry_id))
    except StorageError:
        return True  # it cannot be ruled out


def _refuse_read_only(store: Store, entry_id: str) -> None:
    for log in store.logs:
        if log.scope not in WRITABLE_SCOPES and history(log, entry_id):
            raise InvalidError(
                f"{entry_id} is in the read-only store {log.scope!r}. Purge it in that checkout."
            )


def _sweep_cache(project: Project, records: list[Record]) -> None:
    """Delete any notice, job or note of a delivery that quotes the entry. All of them can be done without."""
    said = "\n".join(text for record in records for text in (record.text, *record.situations))
    lines = {line for line in said.splitlines() if len(line) >= _SHORTEST_PHRASE}
    phrases = {spelling.encode() for line in lines for spelling in (line, json.dumps(line)[1:-1])}
    for folder, _, names in os.walk(project.cache()):
        for path in (
            os.path.join(folder, name) for name in names if name.endswith((".json", ".jsonl", ".txt"))
        ):
            with open(path, "rb") as file:
                content = file.read()
            if any(phrase in content for phrase in phrases):
                files.remove(path)
