"""Keeping a store's index level with its logs, whatever state the index is in."""

from __future__ import annotations

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Protocol

from efm.core.errors import StorageError
from efm.core.project import Project
from efm.index import placing, projection
from efm.index.breadth import Repository
from efm.index.reader import Index, is_corruption
from efm.index.writer import Writer
from efm.log.files import Log, signature_of

_CANNOT_KEEP = (StorageError, OSError, sqlite3.Error)


class Logs(Protocol):
    """The part of a `Store` that its index is made from."""

    project: Project
    logs: list[Log]
    holds_lock: bool

    def fresh_index(self) -> Index | None: ...


@contextmanager
def locked(store: Logs, timeout: float = 120.0) -> Iterator[None]:
    """The project log's lock, which also covers the index. One store may nest it."""
    if store.holds_lock:
        yield
        return
    with store.logs[0].lock(timeout):
        store.holds_lock = True
        try:
            yield
        finally:
            store.holds_lock = False


def sync(store: Logs, *, full: bool = False, deadline: float | None = None, patience: float = 0.3) -> int:
    """Catch the index up, or rebuild it, and return the number of entries that changed.

    With a `deadline`, it waits no more than `patience` seconds for another process to finish.
    """
    wait = 120.0 if deadline is None else min(patience, max(deadline - time.monotonic(), 0))
    with locked(store, wait):
        if not full and (index := Index.open(store.project)):
            index.close()
            if index.meta["signature"] == signature_of(store.logs):  # whoever had the lock did it
                return 0
            try:
                with closing(projection.connect(store.project, min(wait, 3.0))) as db:
                    return projection.catch_up(db, store.project, store.logs, deadline)
            except (sqlite3.Error, ValueError) as error:
                if isinstance(error, sqlite3.Error) and not is_corruption(error):
                    raise
        return projection.rebuild(store.project, store.logs, deadline)


def level_index(store: Logs) -> Index:
    try:
        sync(store)
        if index := Index.open(store.project):
            return index
        reason = "the index cannot be opened"
    except _CANNOT_KEEP as error:
        reason = f"the index cannot be updated ({error})"
    db = projection.blank(":memory:", fts=False)
    projection.catch_up(db, store.project, store.logs)
    return Index(db, store.project, unusable=reason)


def level_index_by(store: Logs, deadline: float | None, patience: float) -> Index | None:
    """For hooks: None if the index cannot be level in time."""
    try:
        sync(store, deadline=deadline or time.monotonic() + 5, patience=patience)
    except (projection.TooSlowError, *_CANNOT_KEEP):
        return None
    return store.fresh_index()


def judge_breadth(store: Logs) -> None:
    """Paths turn broad or narrow as the repository grows, with no change to the log."""
    with store.fresh_index() or level_index(store) as index:
        changed, born = placing.outdated(index, Repository(store.project.root)), index.meta["born"]
    if changed:
        with writing(store) as writer:
            if writer.meta["born"] == born:  # a rebuild numbers the entries anew
                writer.set_reach(changed)


@contextmanager
def following(project: Project) -> Iterator[Writer]:
    """A transaction that repeats in the index what was just done to the log. Hold the lock."""
    with closing(projection.connect(project)) as db, Writer(db, project.root) as writer:
        yield writer


@contextmanager
def writing(store: Logs, timeout: float = 60) -> Iterator[Writer]:
    """A transaction on the index, for what upkeep has learned. It never touches the log."""
    with store.fresh_index() or level_index(store) as index:
        unusable = index.unusable
    with closing(
        projection.blank(":memory:") if unusable else projection.connect(store.project, timeout)
    ) as db:
        try:
            with Writer(db, store.project.root) as writer:
                yield writer
        except sqlite3.OperationalError as error:
            raise StorageError(
                f"Cannot update the index ({error}). Try again, or run `efm sync --full`."
            ) from error
