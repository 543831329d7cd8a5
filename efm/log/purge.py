"""Purging: the one exception to append-only, for text that must not be kept."""

from __future__ import annotations

import os
import re
from collections.abc import Callable

from efm.core import files
from efm.log.files import Log
from efm.log.fold import State
from efm.log.reader import Snapshot, id_of, pieces, trim
from efm.log.repair import mended, passages, salvage
from efm.log.versions import Version, plain_line

_OVERLAP = 4096  # bytes: an id may lie across two pieces of a very long line


def purge(log: Log, entry_id: str) -> list[Version]:
    """Remove every version of an entry from the log's files, and return them. Hold the lock.

    A marker with their hashes stays, and rules out those versions and their descendants if a merge brings
    them back. It is written first, so that a crash leaves the entry gone and a rerun finishes the job.
    """
    log.require_checked_out()
    paths = [*log.parts(), *log.shards(), *_copies(log)]
    with Snapshot(paths, {entry_id}) as snapshot:
        versions = [version for version in snapshot.versions(entry_id) if not version.purged]
    hashes = {name for v in versions for name in (v.hash, v.claims, *v.ancestors) if name}
    if hashes:
        log.append([plain_line({"id": entry_id, "deprecated": True, "_meta": {"purged": sorted(hashes)}})])
    named = re.compile(rb'"id":\s*"%b"' % re.escape(entry_id.encode()))

    def doomed(raw: bytes) -> bool:
        if id_of(raw) != entry_id and not named.search(raw):
            return False
        try:
            version = Version(raw)
        except ValueError:
            return True  # a damaged line holds the text as well as a sound one
        return version.id == entry_id and not version.purged

    dropped = [version for path in paths for version in _drop_lines(log, path, doomed)]
    files.remove_leftovers(log.folder, log.archive, log.segment_folder)
    return versions or dropped


def scrub_archive(log: Log, markers: dict[str, list[Version]]) -> None:
    """Remove purged versions that a merge has brought back into the archive."""
    if not markers:
        return
    with Snapshot(log.shards(), markers) as archive:
        void = {v.raw for name in archive.places for v in State(archive.versions(name) + markers[name]).void}
    for path in log.shards() if void else ():
        _drop_lines(log, path, void.__contains__)


def _copies(log: Log) -> list[str]:
    """What `repair` set aside, and the backups of EFM 3.2."""
    names = os.listdir(log.damaged) if os.path.isdir(log.damaged) else []
    return [log.path + ".bak", log.path + ".tmp", *(os.path.join(log.damaged, name) for name in names)]


def _drop_lines(log: Log, path: str, doomed: Callable[[bytes], bool]) -> list[Version]:
    """Returns the whole versions among what was dropped."""
    signature = files.signature(path)
    replaced: dict[int, list[Version]] = {}
    dropped: list[Version] = []
    before = b""
    for numbers, text in passages(pieces(path)):
        if doomed(trim(before + text)):
            for number in numbers:
                replaced.setdefault(number, [])
            for version in salvage(text):  # another entry may have been appended to the same line
                (dropped if doomed(version.raw) else replaced[numbers[0]]).append(version)
        before = b"" if text.endswith(b"\n") else text[-_OVERLAP:]
    if replaced:
        files.write_atomic(log.own(path), mended(path, replaced, signature), durable=True)
        if path != log.path and not os.path.getsize(path):
            files.remove(path)
    return dropped
