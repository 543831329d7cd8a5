"""The guards that a diff narrows, softens or retires, and what they would have stopped in it."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator
from functools import cache, cached_property

from efm.checks.check_report import Breach, Weakened
from efm.checks.check_saves import field_changes, state_of
from efm.checks.check_sides import MemorySide
from efm.checks.git_diff import Diff
from efm.core import globs
from efm.core.git import project_files
from efm.core.project import STORE
from efm.core.record import Record
from efm.core.secrets import redact
from efm.core.text import count
from efm.guards.changes import is_guarded
from efm.guards.engine import ACTIONS, Guard, guards_of
from efm.guards.narrowing import narrowing


class Weakening:
    """`current` are all the guards that apply now, and `apply` gives one guard's violations in the diff."""

    def __init__(self, diff: Diff, current: list[Guard], apply: Callable[[Guard], list[Breach]]) -> None:
        self._diff = diff
        self._current = current
        self._apply = cache(apply)
        self._renamed = {f.old_path: f.path for f in diff.files if f.path != f.old_path}

    def find(self, before: MemorySide, after: MemorySide) -> Iterator[Weakened]:
        differing = {record.id for side in (before, after) for record in side.records()}
        untouched = [guard for guard in self._current if guard.record.id not in differing]
        guards = [*untouched, *guards_of(after.records())]
        shared = [guard for guard in guards if guard.record.scope == "project" and not guard.fault]
        records = {record.id: record for record in after.records()}
        for old in guards_of(before.records()):
            if not old.fault and (found := self._compare(old, records.get(old.record.id), shared)):
                yield found
        for guard in untouched if self._renamed else []:
            if guard in shared and (found := self._compare(guard, guard.record, shared)):
                yield found

    def _compare(self, old: Guard, record: Record | None, guards: list[Guard]) -> Weakened | None:
        """Nothing is lost if another guard does all that it did, as after a merge of two entries."""
        name, successor = old.record.id, record and record.superseded_by
        heirs = [g for g in guards if g.record.id in (name, successor) or g.forbid == old.forbid]
        new = next((heir for heir in heirs if heir.record.id in (name, successor)), None)
        if any(not self._losses(old, heir) for heir in sorted(heirs, key=lambda heir: heir is not new)):
            return None
        how = self._losses(old, new) if new else []
        if new is None or new.record.id != name:
            how.insert(0, _ending(record))
        changes = field_changes(old.record, record) if record and record.in_force else []
        return Weakened(
            name, redact(old.record.title), list(map(redact, how)), self._missed(old, new), changes
        )

    def _losses(self, old: Guard, new: Guard) -> list[str]:
        if old.on != new.on:
            return [f"narrowed: it checks {new.on}s, and no longer {old.on}s"]
        lost = [narrowing(old, new), self._uncovered(old, new) if old.on == "edit" else None]
        how = [f"narrowed: {loss}" for loss in lost if loss]
        if _is_softer(new, old):
            how.append(f"softened: from {old.action} to {new.action}")
        if not how and old.record.substance != new.record.substance and self._missed(old, new):
            how.append("narrowed: it lets through a line of this change")
        return how

    def _missed(self, old: Guard, new: Guard | None) -> list[Breach]:
        if old.on != "edit":
            return []
        as_strict = new and new.on == "edit" and not _is_softer(new, old)
        caught = {(breach.path, breach.line) for breach in self._apply(new)} if as_strict else set()
        return [breach for breach in self._apply(old) if (breach.path, breach.line) not in caught]

    def _uncovered(self, old: Guard, new: Guard) -> str | None:
        """A pattern that matched no file guarded nothing, so correcting or dropping it is no loss.

        One whose files have all been renamed has to follow them.
        """
        left = []
        for pattern in (option for written in old.record.paths for option in globs.expand(written)):
            moved = [now for was, now in self._renamed.items() if globs.matches(pattern, was)]
            if not moved and old.record.paths == new.record.paths:
                continue
            files = [path for path in self._files if globs.matches(pattern, path)]
            if files and not globs.is_literal(pattern):
                files.append(_file_to_come(pattern))
            left += [path for path in files or moved if is_guarded(path) and not new.covers(path)]
        if not left:
            return None
        there = sorted(set(left).intersection(self._files))
        more = f" and {count(len(there) - 1, 'more file')}" if there[1:] else ""
        return f"it no longer covers {there[0] if there else f'a new file such as {left[0]}'}{more}"

    @cached_property
    def _files(self) -> list[str]:
        return _present(self._diff)


def removed_stores(diff: Diff) -> Iterator[Weakened]:
    """Those with guards that were deleted from a folder whose code stays."""
    paths = [f"/{file.old_path}" for file in diff.files if not file.after or file.path != file.old_path]
    folders = {path[1 : path.index(f"/{STORE}/") + 1] for path in paths if f"/{STORE}/" in path}
    for folder in sorted(folders):
        store = folder + STORE
        kept = [path for path in _present(diff) if path.startswith(folder)]
        if not kept or any(path.startswith(f"{store}/") for path in kept):
            continue
        files = [file for file in diff.files if file.old_path.startswith(f"{store}/")]
        if any(
            b'"forbid"' in (data or b"") for data in diff.read(files, "before", lambda _: sys.maxsize - 1)
        ):
            yield Weakened(store, f"The guards in {store}", ["retired: the whole store was removed"], [], [])


def _present(diff: Diff) -> list[str]:
    project = diff.project
    return [path for path in project_files(project.root) if os.path.lexists(project.absolute(path))]


def _ending(record: Record | None) -> str:
    if record is None:
        return "retired: it was removed, or can no longer be read"
    if not record.in_force:
        return f"retired: the entry was {state_of(record)}"
    return f"retired: {Guard(record).fault}" if record.guard else "retired: the entry no longer has a guard"


def _is_softer(new: Guard, old: Guard) -> bool:
    return ACTIONS.index(new.action) > ACTIONS.index(old.action)


def _file_to_come(pattern: str) -> str:
    return pattern.replace("**", "new/new").replace("*", "new").replace("?", "n")
