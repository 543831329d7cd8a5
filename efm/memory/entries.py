"""Saving, changing and reading entries."""

from __future__ import annotations

from efm.core import limits
from efm.core.errors import InvalidError, NotFoundError
from efm.core.notices import Notice
from efm.core.record import is_private_to
from efm.memory.base import Base
from efm.store.saving import saving

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from datetime import date
    from typing import Any

    from efm.core.record import Json, Record
    from efm.schema.entry import Entry
    from efm.search.query import Results
    from efm.store import Store

_MOST_COMPARED = 50  # entries of one batch that are compared with their neighbours; `evolve` does the rest


class Saved:
    """The stored `entry`, whether anything was `written`, and `warnings` for whoever saved it."""

    def __init__(self, entry: Entry, written: bool, notices: list[Notice]) -> None:
        self.entry = entry
        self.written = written
        self.notices = notices

    @property
    def warnings(self) -> list[str]:
        return list(map(str, self.notices))

    def __repr__(self) -> str:
        return f"Saved({self.entry.id!r}, written={self.written})"


class EntryMethods(Base):
    def search(
        self,
        query: str,
        *,
        mode: str | None = None,
        limit: int | None = None,
        archive: bool = False,
        as_of: str | date | None = None,
    ) -> Results:
        """A list of hits, best first, whose `mode` is the level that answered.

        `archive` also reaches deprecated entries. `as_of` answers from what was known at that time.
        """
        store = self._store
        if as_of is None:
            return store.search(query, mode=mode, limit=limit, archive=archive)
        from efm.search.query import search
        from efm.store.past import index_at

        level = "basic" if mode == "basic" else "keyword"
        with index_at(store, as_of) as index:
            found = search(
                store.project, store.config, index, query, mode=level, limit=limit, archive=archive
            )
        if mode != level:
            found.reason = found.reason or "past versions have no vectors"
        return found

    def get(self, entry_id: str) -> Entry:
        """An entry of any scope, deprecated or not."""
        return self._entry(self._store.get(entry_id))

    def entries(self, *, deprecated: bool = False) -> list[Entry]:
        """The live entries of every scope, archived ones included; with `deprecated`, those too."""
        return [self._entry(record) for record in self._store.records(retired=deprecated, all_scopes=True)]

    def history(self, entry_id: str) -> list[Json]:
        """Each version, oldest first: the entry as it was, with `version`, `at`, `by` and `changes`."""
        from efm.index.projection import without_secrets
        from efm.log.history import history

        store = self._store
        for log in store.logs:
            if versions := history(log, entry_id):
                return [without_secrets(version) for version in versions]
        raise NotFoundError(f"There is no entry {entry_id!r}. `efm search` shows ids.")

    def add(self, entry: Mapping[str, Any], *, scope: str = "project") -> Saved:
        """Save an entry to the "project", "local" or "user" memory. It is on the disk when this returns."""
        return self.add_many([entry], scope=scope)[0]

    def add_many(self, entries: Iterable[Mapping[str, Any]], *, scope: str = "project") -> list[Saved]:
        """Save all of them, or none if one is invalid."""
        from itertools import islice

        from efm.analysis.neighbours import remarks

        given = list(islice(entries, limits.BATCH_ENTRIES + 1))
        if len(given) > limits.BATCH_ENTRIES:
            raise InvalidError(f"The batch is past the limit of {limits.BATCH_ENTRIES:,} entries. Split it.")
        store = self._store
        records = _prepare(store, given)
        stored: list[tuple[Record, bool]] = []
        with saving(store, scope) as save:
            for record in records:
                lines = len(save.lines)
                stored.append((save.add(record), len(save.lines) > lines))
        compared = [record for record, written in stored if written][:_MOST_COMPARED]
        for done, record in enumerate(compared, 1):
            later = {other.id for other in compared[done:]}  # so that a pair is mentioned once
            store.notices += [
                Notice("warning", remark, record.id) for remark in remarks(store, record, later)
            ]
        return self._saved(store, stored)

    def update(self, entry_id: str, fields: Mapping[str, Any]) -> Saved:
        """Change the given fields; None clears one. Any update also settles the entry's merge conflicts."""
        from efm.schema.entry import tolerate

        changes = tolerate(fields)
        if not changes.get("deprecated", True) and self._store.get(entry_id).deprecated:
            raise InvalidError(f"deprecated: only `efm restore {entry_id}` undoes a deprecation")
        return self._change(entry_id, changes, {})

    def deprecate(self, entry_id: str, *, by: str | None = None) -> Saved:
        """Retire an entry that is no longer true or wanted. `by` is the id of its replacement."""
        if by is not None:
            store = self._store
            successor = store.get(by)
            if by == entry_id or successor.deprecated:
                raise InvalidError(f"{by} cannot replace {entry_id}: name another entry, one that is live.")
            if is_private_to(successor.scope, store.get(entry_id).scope):
                raise InvalidError(
                    f"{by} is private, so teammates could not follow it. Add it to the project."
                )
        return self._change(entry_id, {"deprecated": True}, {"superseded_by": by} if by else {})

    def archive(self, entry_id: str) -> Saved:
        """Take a finished but true entry out of rule files, guards and ordinary delivery."""
        if self._store.get(entry_id).deprecated:
            raise InvalidError(f"{entry_id} is deprecated. Run `efm restore {entry_id}` first.")
        return self._change(entry_id, {}, {"archived": True})

    def restore(self, entry_id: str) -> Saved:
        """Undo a deprecation or an archiving."""
        from efm.analysis.consolidation import undo

        store = self._store
        before = store.get(entry_id)
        with saving(store, before.scope) as save:
            save.recall_from_archive(entry_id)
            record = save.change(entry_id, {"deprecated": False}, {"superseded_by": None, "archived": None})
            if before.superseded_by:
                store.notices += [Notice("warning", text) for text in undo(save, before.superseded_by)]
        return self._saved(store, [(record, bool(save.lines))])[0]

    def _change(self, entry_id: str, fields: Json, meta: Json) -> Saved:
        store = self._store
        with saving(store, store.get(entry_id).scope) as save:
            save.recall_from_archive(entry_id)
            record = save.change(entry_id, fields, meta)
        return self._saved(store, [(record, bool(save.lines))])[0]

    def _saved(self, store: Store, stored: list[tuple[Record, bool]]) -> list[Saved]:
        """A warning goes with the entry that it starts by naming, and any other with the last."""
        results = [Saved(self._entry(record), written, []) for record, written in stored]
        by_id = {saved.entry.id: saved for saved in results}
        for notice in dict.fromkeys(store.notices):
            by_id.get(notice.entry_id or "", results[-1]).notices.append(notice)
        return results


def _prepare(store: Store, given: list[Mapping[str, Any]]) -> list[Record]:
    import os

    author = store.intake.author
    proposer = "agent" if os.environ.get("CLAUDE_CODE_SESSION_ID") else author
    provenance = {"proposed_by": proposer}
    if proposer == author or store.config.automation.human_review_required:
        provenance["approved_by"] = author
    records, problems = [], []
    for number, raw in enumerate(given, 1):
        try:
            records.append(store.prepare(raw, provenance))
        except InvalidError as error:
            problems.append(f"entry {number}: {error}" if len(given) > 1 else str(error))
            if len(problems) == 10:
                break
    if problems:
        raise InvalidError("\n".join(problems) + ("\nNothing was saved." if len(given) > 1 else ""))
    return records
