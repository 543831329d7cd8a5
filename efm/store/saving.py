"""Saving: new versions are appended to a log under its lock, and the index follows in the same breath."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import reduce
from itertools import zip_longest
from typing import TYPE_CHECKING

from efm.core import limits, times
from efm.core.errors import InvalidError, NotFoundError
from efm.core.notices import Notice
from efm.core.record import Record, is_private_to
from efm.index import projection
from efm.index.reader import Index
from efm.index.writer import Folded, folded_in
from efm.log.files import WRITABLE_SCOPES, Log, signature_of
from efm.log.fold import State, resume
from efm.log.heads import Head, flatten
from efm.log.history import left_in_archive
from efm.log.reader import chain
from efm.log.versions import Version
from efm.store.indexing import following, locked
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_NOT_IDENTITY = {"created_at", "last_verified", "_meta"}


class Save:
    """One batch. Each call sees the batch's earlier ones; nothing is written until the block ends."""

    def __init__(self, store: Store, log: Log, index: Index) -> None:
        self.store = store
        self.log = log
        self.index = index
        self.lines: list[bytes] = []
        self.folded: dict[str, Folded] = {}

    def add(self, record: Record) -> Record:
        """Add a prepared entry. Adding what is already there changes nothing."""
        known = self._known(record.id)
        if known and known.entry and self._rank(known.scope) <= self._rank(self.log.scope):
            current = Record(known.entry)
            if current.deprecated and current.meta.get("withdrawn") and known.scope == self.log.scope:
                return self._append(
                    resume(flatten(current.data), known.ancestry), flatten(record.data), known
                )
            if current.deprecated and not record.deprecated:
                raise InvalidError(f"{record.id} exists and is deprecated. Run `efm restore {record.id}`.")
            if fields := _differences(record, current):
                raise InvalidError(
                    f"{record.id} exists, and differs in {', '.join(fields)}. "
                    f"Run `efm update {record.id}` to change it."
                )
            return current
        values = flatten(record.data)
        if self.log.scope == "user":
            values["_meta.repository"] = projection.repository(self.store.project.root)
        return self._append(
            Head({}, {}, set()), values, known if known and known.scope == self.log.scope else None
        )

    def change(self, entry_id: str, fields: Json | None = None, meta: Json | None = None) -> Record:
        """Write a new version, unless nothing differs and no conflict waits. See `Intake.revise`."""
        known = self._known(entry_id)
        if not known or not known.entry:
            raise NotFoundError(f"There is no entry {entry_id!r}. `efm search` shows ids.")
        if known.scope != self.log.scope:
            raise InvalidError(f"{entry_id} is in the {known.scope} memory, not the {self.log.scope}'s.")
        current = Record(known.entry)
        if not current.title:
            raise NotFoundError(
                f"Only a tombstone of {entry_id} is here; its text is in an archive that this clone lacks. "
                "Fetch the archive and run `efm sync --full`, or add the lesson anew under another title."
            )
        head = resume(flatten(current.data), known.ancestry)
        values = flatten(self.store.intake.revise(current, fields or {}, meta or {}).data)
        if not known.conflicts and not Head(values, {}, set()).differences(head):
            return current
        if unasked := sorted({conflict["field"] for conflict in known.conflicts} - set(fields or ())):
            text = (
                f"this also settles its merge conflict over {', '.join(unasked)}, as it stood. "
                f"The other side is in `efm show {entry_id} --history`."
            )
            self.store.notices.append(Notice("warning", text, entry_id))
        return self._append(head, values, known)

    def put_back(self, values: Json, losers: dict[str, list[Head]]) -> None:
        """Write an earlier state again. With the `losers` of a merge conflict, that is open again too.

        A conflict takes versions that have not seen each other, so each side gets a line of its own.
        """
        known = self._known(values["id"])
        assert known and known.entry
        now = resume(flatten(known.entry), known.ancestry)

        def line(contested: dict[str, Head], lead: int) -> bytes:
            # With another value in the parent, each contested field counts as set by this line.
            parent = Head({**now.values, **dict.fromkeys(contested, "\0")}, dict(now.stamps), now.lineage)
            parent.stamps.update(dict.fromkeys(contested, (now.revision + lead, "")))
            version = Head(dict(values), {}, set())
            for field, side in contested.items():
                version.take(field, side)
            return self._line(parent, version.values)

        lines = [line(dict.fromkeys(losers, Head(values, {}, set())), lead=1)]  # the higher revision wins
        for row in zip_longest(*losers.values()):
            lines.append(line({field: side for field, side in zip(losers, row, strict=True) if side}, lead=0))
        self._keep(values["id"], lines, known)

    def _line(self, head: Head, values: Json) -> bytes:
        line = head.successor(
            values, updated_at=times.stamp(precise=True), updated_by=self.store.intake.author
        )
        if len(line) > limits.LINE_BYTES:
            raise InvalidError(f"{values['id']} is past the limit of {limits.LINE_BYTES:,} bytes; shorten it")
        return line

    def _append(self, head: Head, values: Json, known: Folded | None) -> Record:
        line = self._line(head, values)
        for target in values.get("links") or ():
            if (other := self._known(target)) and is_private_to(other.scope, self.log.scope):
                text = f"{target} is private, so teammates cannot follow the link"
                self.store.notices.append(Notice("warning", text, values["id"]))
        return self._keep(values["id"], [line], known)

    def _keep(self, entry_id: str, lines: list[bytes], known: Folded | None) -> Record:
        digest, earlier = (known.digest, known.lines) if known else ("", 0)
        state = State(list(map(Version, lines)))  # they descend from every head, so they alone are the entry
        folded = projection.project_state(
            self.store.project, self.log, entry_id, state, reduce(chain, lines, digest), earlier + len(lines)
        )
        self.lines += lines
        self.folded[folded.id] = folded
        assert folded.entry is not None
        return Record(folded.entry)

    def _rank(self, scope: str) -> int:
        return [log.scope for log in self.store.logs].index(scope)

    def _known(self, entry_id: str) -> Folded | None:
        return self.folded.get(entry_id) or folded_in(self.index, entry_id)

    def recall_from_archive(self, entry_id: str) -> None:
        """Make an entry that EFM 3.2 left only in the archive known to this batch, so it can be restored."""
        if not self._known(entry_id) and (state := left_in_archive(self.log, {entry_id}).get(entry_id)):
            self.folded[entry_id] = projection.project_state(
                self.store.project, self.log, entry_id, state, "", 0
            )


def _differences(new: Record, current: Record) -> list[str]:
    fields = sorted((new.data.keys() | current.data.keys()) - _NOT_IDENTITY)
    return [name for name in fields if (new.data.get(name) or None) != (current.data.get(name) or None)]


@contextmanager
def saving(store: Store, scope: str = "project") -> Iterator[Save]:
    """A batch of changes to one log: all are on the disk when the block ends, or none."""
    if scope not in WRITABLE_SCOPES:
        known = any(log.scope == scope for log in store.logs)
        reason = "is a read-only store; change it in its own checkout" if known else "is no scope"
        raise InvalidError(f"{scope!r} {reason}. Entries are saved to project, local or user.")
    log = next(log for log in store.logs if log.scope == scope)
    with ExitStack() as stack:
        stack.enter_context(locked(store))
        if log is not store.log:
            stack.enter_context(log.lock())
        with store.reading() as index:
            save = Save(store, log, index)
            yield save
        if not save.lines:
            return
        level = not index.unusable and index.meta["signature"] == signature_of(store.logs)
        size = log.size()
        log.append(save.lines)
        # git and editors do not take the lock. If one wrote meanwhile, the next reader catches up instead.
        signature = signature_of(store.logs)
        if level and 0 <= log.size() - size - sum(len(line) + 1 for line in save.lines) <= 1:
            with suppress(sqlite3.Error), following(store.project) as writer:
                for folded in save.folded.values():
                    writer.put(folded)
                # A save may have mended a reported problem, which only a catch-up would notice.
                reported = any(problem["id"] in save.folded for problem in writer.meta["problems"])
                writer.meta["signature"] = None if reported else signature
    if store.on_saved:
        store.on_saved(store)
