"""An entry's past: its versions in the archive and the log together."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import TYPE_CHECKING

from efm.core import times
from efm.log.files import Log
from efm.log.fold import State
from efm.log.heads import Head, flatten
from efm.log.reader import Snapshot
from efm.log.versions import Version

if TYPE_CHECKING:
    from efm.core.record import Json


def state_in(log: Log, entry_id: str) -> State:
    """The entry as the log itself has it now, with every head and nothing redacted."""
    with Snapshot(log.parts(), {entry_id}) as snapshot:
        return State(snapshot.versions(entry_id))


def history(log: Log, entry_id: str) -> list[Json]:
    """Each version of an entry, oldest first, with `version`, `at`, `by` and the `changes` that it made."""
    return dict(histories(log, {entry_id})).get(entry_id, [])


def histories(log: Log, ids: Collection[str] | None = None) -> Iterator[tuple[str, list[Json]]]:
    return ((name, _told(versions)) for name, versions in _pasts(log, ids))


def _told(versions: list[Version]) -> list[Json]:
    told: list[Json] = []
    for position, version in enumerate(versions):
        before = versions[:position]
        if version.sealed:
            before = [earlier for earlier in before if earlier.hash in version.ancestors]
        old, new = State(before).entry, State([*before, version]).entry
        if new is None:
            continue
        was, now = Head(flatten(old or {}), {}, set()), Head(flatten(new), {}, set())
        fields = now.differences(was) if old else []
        if old and not fields and "updated_at" not in version.meta:
            continue  # an adoption says nothing new
        changes = {field: {"from": was.values.get(field), "to": now.values.get(field)} for field in fields}
        about = {"version": version.hash, "at": version.time, "by": version.meta.get("updated_by")}
        told.append({**new, **about, "changes": changes})
    return told


def states_at(log: Log, moment: datetime) -> Iterator[tuple[str, State]]:
    """Each entry as it stood then. A line with no time of its own dates from the one before it."""
    for name, versions in _pasts(log, None):
        known, time = [], None
        for version in versions:
            time = times.parse_or_none(version.time) or time
            if time is None or time <= moment:
                known.append(version)
        if known:
            yield name, State(known)


def left_in_archive(log: Log, ids: Collection[str] | None, present: Collection[str] = ()) -> dict[str, State]:
    """Deprecated entries that only the archive knows of: EFM 3.2 left no trace of them in the log."""
    with Snapshot(log.shards(), ids) as archive:
        names = [name for name in archive.places if name and name not in present]
        states = {name: State(_in_order(archive.versions(name), [])) for name in names}
    return {name: state for name, state in states.items() if state.merged.values.get("deprecated")}


def _pasts(log: Log, ids: Collection[str] | None) -> Iterator[tuple[str, list[Version]]]:
    with Snapshot(log.parts(), ids) as hot, Snapshot(log.shards(), ids) as archive:
        for name in sorted((hot.places.keys() | archive.places.keys()) - {""}):
            versions = _in_order(archive.versions(name), hot.versions(name))
            void = State(versions).void
            yield name, [version for version in versions if not version.purged and version not in void]


def _in_order(archived: list[Version], hot: list[Version]) -> list[Version]:
    """Ancestors before their descendants, and each version once."""
    # EFM 3.2 wrote an entry's final deprecation to the shard before its older versions.
    archived.sort(key=lambda version: not version.sealed and bool(version.data.get("deprecated")))
    distinct: dict[str, Version] = {}
    for version in archived + hot:
        if version.hash not in distinct or distinct[version.hash].tombstone:
            distinct[version.hash] = version
    depths = {version.hash: len(version.ancestors) for version in distinct.values() if version.sealed}
    deepest = -1
    for version in distinct.values():
        if not version.sealed:  # after all that it follows, and before any version that has adopted it
            heirs = [v for v in distinct.values() if v.sealed and version.hash in v.ancestors]
            depths[version.hash] = min([deepest + 1, *(depths[heir.hash] - 1 for heir in heirs)])
        deepest = max(deepest, depths[version.hash])
    return sorted(distinct.values(), key=lambda v: (depths[v.hash], (v.sealed and v.time) or ""))
