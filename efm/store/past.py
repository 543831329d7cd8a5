"""The past: an entry's versions, and a search of what was known at some moment."""

from __future__ import annotations

from contextlib import nullcontext
from datetime import date, datetime, time
from typing import TYPE_CHECKING

from efm.core import times
from efm.core.errors import InvalidError, NotFoundError
from efm.core.screening import allowed_in, cleaned
from efm.index import projection
from efm.index.reader import Index
from efm.index.writer import Writer
from efm.log.history import history, left_in_archive, states_at
from efm.search.query import Results, search
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


def index_at(store: Store, when: str | date) -> Index:
    """A date without a time means the end of that day, in UTC."""
    try:
        moment = times.parse(when if isinstance(when, str) else when.isoformat())
    except ValueError as error:
        raise InvalidError(f"--as-of: {error}") from None
    if not isinstance(when, datetime) and ":" not in str(when) and moment.time() == time():
        moment = datetime.combine(moment, time.max, moment.tzinfo)
    elif not moment.microsecond:  # times are shown to the second, and a version shown at that second counts
        moment = moment.replace(microsecond=999_999)
    db = projection.blank(":memory:")
    seen = set()
    with Writer(db, store.project.root) as writer:
        for log in store.logs:
            for name, state in states_at(log, moment):
                if name not in seen:
                    seen.add(name)
                    writer.put(projection.project_state(store.project, log, name, state, "", 1))
    return Index(db, store.project)


def search_at(
    store: Store, when: str | date, query: str, *, mode: str | None, limit: int | None, archive: bool
) -> Results:
    level = "basic" if mode == "basic" else "keyword"
    with index_at(store, when) as index:
        found = search(store.project, store.config, index, query, mode=level, limit=limit, archive=archive)
    if mode != level:
        found.reason = found.reason or "past versions have no vectors"
    return found


def search_archive(store: Store, query: str, *, mode: str | None, limit: int | None) -> Results:
    """With the deprecated entries, those included that EFM 3.2 left only in the archive.

    No state depends on the archive, so the index lacks these, and a copy of it is searched instead.
    """
    project = store.project

    def ask(index: Index) -> Results:
        left = left_in_archive(store.log, None, index.ids())
        more = [
            projection.project_state(project, store.log, name, state, "", 0) for name, state in left.items()
        ]
        with projection.extended(index, more) if more else nullcontext(index) as whole:
            return search(project, store.config, whole, query, mode=mode, limit=limit, archive=True)

    return store.read(ask)


def versions_of(store: Store, entry_id: str) -> list[Json]:
    for log in store.logs:
        if versions := history(log, entry_id):
            allowed = {mark for version in versions for mark in allowed_in(version)}
            return [cleaned(version, allowed) for version in versions]
    raise NotFoundError(f"There is no entry {entry_id!r}. `efm search` shows ids.")
