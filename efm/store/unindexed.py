"""Answers straight from the log, for the moments when the index is too far behind it."""

from __future__ import annotations

from efm.core.record import Record
from efm.log.fold import State
from efm.log.reader import Snapshot, ids_mentioning
from efm.store.store import Store


def guards_and_digests(store: Store, ids: set[str], with_guards: bool) -> tuple[list[Record], dict[str, str]]:
    """The live entries that have a guard, and the digests of `ids`, in one reading of each log."""
    guarded = {name for log in store.logs for name in ids_mentioning(log, b'uard"')} if with_guards else set()
    records: dict[str, Record] = {}
    digests: dict[str, str] = {}
    for log in reversed(store.logs) if ids or guarded else ():  # the first log has the last word
        with Snapshot(log.parts(), ids | guarded) as snapshot:
            digests.update(snapshot.digests)
            for name in guarded.intersection(snapshot.places):
                records[name] = Record(State(snapshot.versions(name)).entry or {})
    return [r for r in records.values() if r.guard and r.in_force], digests
