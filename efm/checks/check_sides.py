"""The memory on the two sides of a diff: the entries, damaged lines and rulesets that differ."""

from __future__ import annotations

import os
import shutil
import sys
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from efm.checks.git_diff import SIDES, Diff, FileChange, Side
from efm.core import globs
from efm.core.project import STORE, Project
from efm.core.record import Record
from efm.guards import rulesets
from efm.log.fold import State
from efm.log.reader import Snapshot, trim
from efm.schema import settings
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_CONFIG = f"{STORE}/config.json"
_WHOLE = sys.maxsize - 1


@dataclass
class MemorySide:
    """Only the ids whose lines differ are here. `rules` is None if the diff leaves the rulesets alone."""

    entries: dict[str, Record] = field(default_factory=dict)
    conflicts: dict[str, list[Json]] = field(default_factory=dict)
    damaged: set[bytes] = field(default_factory=set)
    rules: rulesets.Loaded | None = None

    def records(self) -> list[Record]:
        return [*self.entries.values(), *(self.rules.records if self.rules else [])]


def memory_sides(store: Store, diff: Diff) -> tuple[MemorySide, MemorySide]:
    """Each side is laid out in a scratch folder, since neither need be what is on the disk."""
    before, after = MemorySide(), MemorySide()
    log, segments = (
        store.project.relative(path) or "" for path in (store.log.path, store.log.segment_folder)
    )
    parts = [part for part in (log, f"{segments}/*.jsonl") if part]
    if files := _within(diff, parts):
        with (
            TemporaryDirectory() as scratch,
            _log(store, diff, parts, files, "before", Path(scratch)) as old,
            _log(store, diff, parts, files, "after", Path(scratch)) as new,
        ):
            for name in sorted({name for name, _ in old.digests.items() ^ new.digests.items()}):
                _fold(old, name, before)
                _fold(new, name, after)
    listed = [store.project.relative(name) for name in store.config.verify.rulesets]
    if _within(diff, [_CONFIG, f"{STORE}/rules", *filter(None, listed)]):
        before.rules, after.rules = (_rulesets(diff, side) for side in SIDES)
    return before, after


def _within(diff: Diff, patterns: list[str]) -> list[FileChange]:
    return [file for file in diff.files if _matches(patterns, file.path) or _matches(patterns, file.old_path)]


def _matches(patterns: list[str], path: str) -> bool:
    return any(globs.matches(pattern, path) for pattern in patterns)


def _log(
    store: Store, diff: Diff, parts: list[str], files: list[FileChange], side: Side, scratch: Path
) -> Snapshot:
    changed = {store.project.absolute(file.path_on(either)) for file in files for either in SIDES}
    present = [file for file in files if _matches(parts, file.path_on(side))]
    diff.copy(present, side, scratch / side, _WHOLE)
    paths = [path for path in store.log.parts() if path not in changed]
    paths += [str(scratch / side / file.path_on(side)) for file in present]
    return Snapshot(sorted(paths, key=lambda path: (path.endswith("events.jsonl"), os.path.basename(path))))


def _fold(log: Snapshot, name: str, side: MemorySide) -> None:
    versions, damaged = log.parse(name)
    side.damaged.update(trim(log.read(place)) for place in damaged)
    if name and (entry := (state := State(versions)).entry):
        side.entries[name] = Record(entry)
        side.conflicts[name] = state.conflicts


def _rulesets(diff: Diff, side: Side) -> rulesets.Loaded:
    """The settings count too: they list rulesets, and name the folders that those cover."""
    project = diff.project
    with TemporaryDirectory() as scratch:
        copy = Project(scratch)
        _lay_out(diff, side, [_CONFIG], Path(scratch))
        config = settings.load(copy).config
        deleted = [file.old_path for file in _within(diff, [f"{STORE}/rules"])]
        names = [*settings.ruleset_files(project, config), *deleted]
        _lay_out(diff, side, list(filter(None, map(project.relative, names))), Path(scratch))
        return rulesets.load(copy, config, project)


def _lay_out(diff: Diff, side: Side, paths: list[str], folder: Path) -> None:
    changed = [file for file in diff.files if file.path in paths or file.old_path in paths]
    diff.copy(changed, side, folder, _WHOLE)
    for path in set(paths) - {file.path_on(either) for file in changed for either in SIDES}:
        if os.path.isfile(source := diff.project.absolute(path)):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, folder / path)
