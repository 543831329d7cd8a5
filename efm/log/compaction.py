"""Compaction: heads and tombstones stay in the log, and history moves to quarterly shards.

The archive is written first, then the log is replaced, then the segments go. A crash between any two
steps leaves some lines in two places, which means the same, and a rerun finishes the job.
"""

from __future__ import annotations

import json
import os
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from efm.core import files, times
from efm.core.errors import StorageError
from efm.log.files import Log, append_durably
from efm.log.fold import State
from efm.log.history import left_in_archive
from efm.log.purge import scrub_archive
from efm.log.reader import Snapshot, chain, is_too_long, pieces, trim
from efm.log.versions import Version, superseded_times, text_after

if TYPE_CHECKING:
    from efm.log.reader import Place

# Git deletes the superseded line when a compaction is cherry-picked, but brings the head along only if that
# line changed too. So a head that replaces other lines is indented, which JSON ignores.
_INDENT = b" "
_UNDATED = "~"  # sorts after any date


@dataclass
class Compacted:
    """What a compaction did, or would do. The names are those of `compaction_log.jsonl`."""

    timestamp: str = field(default_factory=times.stamp)
    lines_before: int = 0
    lines_after: int = 0
    entries_kept: int = 0
    entries_archived: int = 0
    lines_archived: int = 0
    segments_folded: int = 0
    quarters_touched: list[str] = field(default_factory=list)
    duration_ms: int = 0
    changed: bool = False


class Compaction:
    """Planned when made; `run` carries it out. Hold the log's lock throughout."""

    def __init__(self, log: Log, snapshot: Snapshot, *, sort: bool) -> None:
        self.log = log
        self.snapshot = snapshot
        self.started = time.monotonic()
        self.result = Compacted(segments_folded=len(snapshot.paths) - 1)
        self.rewritten: list[
            tuple[str, int, str]
        ] = []  # the new digest and line count of each id, and the id
        self.same_ids = True
        # Lines are held by their places, so that a large log is not held in memory.
        self._kept: list[tuple[str, Place | bytes, bool]] = []
        self._shards: defaultdict[str, list[Place | bytes]] = defaultdict(list)
        self._purges: dict[str, list[Version]] = {}
        for name, places in snapshot.places.items():
            self._plan(name, places)
        for name, state in left_in_archive(log, None, snapshot.places).items():
            self._settle(name, state, {}, _UNDATED)
            self.same_ids = False
        if sort:
            self._kept.sort(key=lambda kept: kept[0])
        result = self.result
        result.lines_before = sum(map(len, snapshot.places.values()))
        result.lines_after = len(self._kept)
        result.lines_archived = sum(map(len, self._shards.values()))
        result.quarters_touched = sorted(self._shards)
        result.changed = bool(self.rewritten or result.segments_folded)

    def run(self, signature: str) -> None:
        """`signature` is the log's from before the snapshot."""
        log = self.log
        files.remove_leftovers(log.folder, log.archive, log.segment_folder)
        scrub_archive(log, self._purges)
        if not self.result.changed:
            return
        if not log.archive.startswith(os.path.join(log.folder, "")):  # the store's attributes do not reach it
            _merge_by_union(log.own(os.path.join(log.archive, ".gitattributes")))
        for name, moved in self._shards.items():
            shard = log.own(log.shard(name))
            files.write_atomic(shard, self._extended(shard, moved), durable=True)
        files.write_atomic(log.own(log.path), self._new_log(signature), durable=True)
        if self.result.segments_folded:
            # Git takes a folder that has emptied for a renamed one, and open branches would then conflict.
            files.write_atomic(os.path.join(log.segment_folder, ".gitkeep"), "")
        for segment in self.snapshot.paths[:-1]:
            files.remove(segment)
        self.result.duration_ms = round((time.monotonic() - self.started) * 1000)
        record = {key: value for key, value in vars(self.result).items() if key != "changed"}
        path = log.own(os.path.join(log.archive, "compaction_log.jsonl"))
        append_durably(path, json.dumps(record).encode() + b"\n")

    def _plan(self, name: str, places: list[Place]) -> None:
        lines = [self.snapshot.line(place) for place in places] if name else [b""]
        created = text_after(lines[0], b'"created_at":') or _UNDATED
        if len(lines) == 1 and (b'"deprecated":false' in lines[0] or b'"deprecated": false' in lines[0]):
            self._kept.append((created, places[0], False))
            self.result.entries_kept += 1
        elif moments := superseded_times(lines):
            self._kept.append((created, places[-1], True))
            self.rewritten.append((chain("", lines[-1]), 1, name))
            self.result.entries_kept += 1
            self.result.entries_archived += 1
            for place, moment in zip(places, moments, strict=False):
                self._shards[quarter(moment)].append(place)
        else:
            self._plan_by_folding(name, places, created)

    def _plan_by_folding(self, name: str, places: list[Place], created: str) -> None:
        versions, damaged = self.snapshot.parse(name)
        self._kept += [(_UNDATED * 2, place, False) for place in damaged]  # they wait for `repair`
        sound = [place for place in places if place not in damaged] if damaged else places
        state = State(versions)
        if state.purges:
            self._purges[name] = state.purges
        retired = state.merged.values.get("deprecated")
        self.result.entries_kept += bool(state.heads) and not retired
        if len(versions) == 1 and (not retired or versions[0].tombstone):
            self._kept.append((created, sound[0], False))
        elif versions:
            found = {
                v.raw: (v, place) for v, place in zip(versions, sound, strict=True) if v not in state.void
            }
            self._settle(name, state, found, created, len(versions))

    def _settle(
        self,
        name: str,
        state: State,
        found: dict[bytes, tuple[Version, Place]],
        created: str,
        before: int = 0,
    ) -> None:
        kept, adopted = state.compacted()
        changed = len(kept) != before or any(line not in found for line in kept)
        digest = ""
        for line in kept:
            self._kept.append((created, found.pop(line)[1] if line in found else line, changed))
            digest = chain(digest, line)
        if changed:
            self.rewritten.append((digest, len(kept), name))
        history: list[tuple[Version, Place | bytes]] = [*found.values(), *((v, v.raw) for v in adopted)]
        history = [
            (version, line) for version, line in history if not version.tombstone and not version.purged
        ]
        self.result.entries_archived += bool(history)
        for version, where in history:
            self._shards[quarter(version.time or state.merged.values.get("created_at"))].append(where)

    def _bytes(self, line: Place | bytes) -> bytes:
        return line if isinstance(line, bytes) else self.snapshot.read(line)

    def _extended(self, path: str, moved: list[Place | bytes]) -> Iterator[bytes]:
        """A shard with the lines that it lacks; after a crash or a merge it may have some already."""
        present = set()
        for _, line in pieces(path):
            present.add(chain("", trim(line)))
            yield line
        added = (trim(self._bytes(line)) for line in moved)
        yield from (raw + b"\n" for raw in added if not present or chain("", raw) not in present)

    def _new_log(self, signature: str) -> Iterator[bytes]:
        for _, line, indent in self._kept:
            if not isinstance(line, bytes) and is_too_long(line):
                yield from self.snapshot.copy(line)
                continue
            raw = self._bytes(line)
            yield (_INDENT if indent or raw.startswith(_INDENT + b"{") else b"") + trim(raw) + b"\n"
        self.snapshot.close()  # Windows cannot replace an open file
        if self.log.signature() != signature:  # git and editors do not take the lock
            raise StorageError("The log changed during the compaction, and was left as it is. Run it again.")


def _merge_by_union(attributes: str) -> None:
    present = files.read_text(attributes, lossless=True) if os.path.exists(attributes) else ""
    if "merge=union" not in present:
        ours = "events_*.jsonl merge=union\ncompaction_log.jsonl merge=union\n"
        files.write_atomic(attributes, files.encode(f"{present}\n{ours}".lstrip("\n")))


def quarter(time: str | None) -> str:
    return _quarter_of_day(time[:10]) if time else "unknown"


@lru_cache(maxsize=4096)
def _quarter_of_day(day: str) -> str:
    moment = times.parse_or_none(day)
    return f"{moment.year}Q{(moment.month + 2) // 3}" if moment else "unknown"
