"""Drafts: entries that wait, on this machine, for a person to approve or reject them."""

from __future__ import annotations

import os
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING

from efm.capture import draft_files, draft_format, draft_quotes, draft_repeats
from efm.capture.draft_repeats import Repeats
from efm.core import files, times
from efm.core.errors import InvalidError, NotFoundError
from efm.core.lock import FileLock
from efm.core.record import Record
from efm.core.secrets import redact, strip_private
from efm.core.sources import parse_source
from efm.core.text import one_line
from efm.schema.entry import tolerate, validate
from efm.store import Store
from efm.store.intake import screen

if TYPE_CHECKING:
    from efm.core.record import Json

HARVEST = "harvest"
_LONGEST_REQUEST = 200
_NOT_FROM_INPUT = ("consolidates", "superseded_by", "archived")


class Drafts:
    """What was skipped, and why, is left in `store.warnings`."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._folder = draft_files.folder(store.project)

    def pending(self) -> list[Record]:
        """Oldest first."""
        drafts = {draft.id: draft for path, draft in self._files() if not self._is_expired(path)}
        return sorted(drafts.values(), key=lambda draft: str(draft.meta.get("capture_timestamp")))

    def get(self, name: str) -> Record:
        return self.find([name])[0]

    def find(self, names: list[str]) -> list[Record]:
        """Each draft by its id, by an end of its id that no other has, or by its file's name."""
        live = [(path, draft) for path, draft in self._files() if not self._is_expired(path)]
        found = {}
        for name in map(str.strip, names):
            exact = {
                d.id: d
                for path, d in live
                if d.id == name or os.path.basename(name) == os.path.basename(path)
            }
            ends = {d.id: d for _, d in live if len(name) >= 4 and d.id.endswith(name.lower())}
            if len(matches := exact or ends) != 1:
                trouble = "More than one draft ends in" if matches else "There is no pending draft"
                raise NotFoundError(f"{trouble} {one_line(name, 120)!r}. `efm drafts list` shows the ids.")
            found.update(matches)
        return list(found.values())

    def propose(
        self,
        entries: list[Json],
        *,
        by: str,
        request: str | None = None,
        dry_run: bool = False,
        strict: bool = False,
    ) -> list[Record]:
        """Make a draft of each entry that is valid and new.

        With `strict`, one that is invalid or holds a secret refuses them all; otherwise it is skipped, and
        secrets are redacted. Repeats are left out either way.
        """
        return self.propose_each(
            [(entry, request) for entry in entries], by=by, dry_run=dry_run, strict=strict
        )

    def propose_each(
        self,
        requested: list[tuple[Json, str | None]],
        *,
        by: str,
        dry_run: bool = False,
        strict: bool = False,
    ) -> list[Record]:
        """As `propose`, for entries that each have their own request."""
        prepared = []
        for number, (entry, request) in enumerate(requested, 1):
            try:
                prepared.append(self._prepare(entry, by, request, strict=strict))
            except InvalidError as error:
                if strict:
                    raise InvalidError(
                        f"entry {number}: {error}" if len(requested) > 1 else str(error)
                    ) from None
                self._store.warnings.append(f"A candidate was left out: {error}")
        if not prepared:
            return []
        with nullcontext() if dry_run else self._locked():
            drafts = self._only_new(prepared, restated=by == HARVEST, explain=strict)
            for draft in [] if dry_run else drafts:
                draft_format.write(self._folder, draft)
        return drafts

    def propose_merge(self, record: Record, replaces: list[str]) -> Record | None:
        """Draft a prepared entry that, once approved, supersedes the entries that it repeats."""
        draft = draft_format.pending(
            Record({**record.data, "_meta": {**record.meta, "consolidates": replaces}})
        )
        with self._locked():
            if Repeats(self._store, self.pending()).has_id(draft.id):
                return None
            draft_format.write(self._folder, draft)
        return draft

    def approve(self, names: list[str], changes: Json | None = None) -> list[Record]:
        """Save the drafts, all or none, with `changes` to their fields."""
        drafts = self.find(names)
        entries = [self._approved(draft, changes or {}) for draft in drafts]
        with self._store.saving() as save:
            saved = [save.add(entry) for entry in entries]
            for entry in saved:
                for old in save.index.many(replaced_by(entry)):
                    if not old.deprecated and old.id != entry.id:
                        save.change(old.id, {"deprecated": True}, {"superseded_by": entry.id})
        self._settle(drafts, remember=bool(changes))  # reworded, it would not be recognised in the log
        return saved

    def reject(self, names: list[str]) -> list[Record]:
        drafts = self.find(names)
        self._settle(drafts, remember=True)
        return drafts

    def forget(self, entry_id: str) -> None:
        """For `purge`: delete any draft with this id, or made to replace it."""
        for path, draft in self._files():
            if entry_id in (draft.id, *replaced_by(draft)):
                files.remove(path)

    def _prepare(self, raw: object, by: str, request: str | None, *, strict: bool) -> Record:
        entry = draft_format.each_text(tolerate(raw), strip_private)
        if strict:
            screen(entry)
        else:
            entry = draft_format.each_text(entry, redact)
        entry["_meta"] = {key: value for key, value in entry["_meta"].items() if key not in _NOT_FROM_INPUT}
        if by != HARVEST:  # harvest has just read its quotes in the transcript
            entry = draft_quotes.cite(entry)
        provenance = {"proposed_by": by}
        if request := one_line(redact(strip_private(request or "")), _LONGEST_REQUEST):
            provenance["request"] = request
        return self._store.prepare({**entry, "deprecated": False}, provenance)

    def _only_new(self, prepared: list[Record], *, restated: bool, explain: bool) -> list[Record]:
        repeats = Repeats(self._store, self.pending(), restated=restated)
        drafts = []
        for record in prepared:
            if not (reason := repeats.reason(record)):
                repeats.add(record)
                drafts.append(draft_format.pending(record))
            elif explain:
                self._store.warnings.append(f"No draft was made of {record.title!r}: {reason}.")
        return drafts

    def _approved(self, draft: Record, changes: Json) -> Record:
        """A draft's file may have been edited, so it is checked like any input, and approval is set here."""
        claimed = draft.meta.get("provenance")
        claimed = claimed if isinstance(claimed, dict) else {}
        provenance = {
            key: claimed[key] for key in ("proposed_by", "request") if isinstance(claimed.get(key), str)
        }
        provenance.setdefault("proposed_by", HARVEST if draft.meta.get("auto_harvested") else "unknown")
        provenance |= {"approved_by": self._store.intake.author, "approved_at": times.stamp()}
        try:
            changes = {key: value for key, value in tolerate(changes).items() if key not in ("id", "_meta")}
            entry = {**draft_format.as_entry(draft), **changes}
            if entry.get("source") == draft.source:
                if replaced_by(draft):  # its sources keep the pins that the originals gave them, stale or not
                    screen(entry := validate(entry))
                    return Record({**entry, "_meta": {**entry["_meta"], "provenance": provenance}})
                entry["source"] = self._sources_now(draft)
            return self._store.prepare(entry, provenance)
        except InvalidError as error:
            step = (
                f"Correct it in `efm review`, or give the field to `efm drafts approve {draft.id}` as a flag."
            )
            raise InvalidError(f"{draft.id}: {str(error).rstrip('.')}. {step}") from None

    def _sources_now(self, draft: Record) -> list[str]:
        """Code moves while a draft waits. Pinning the old line numbers would cite something else."""
        from efm.evidence.locate import Locator

        locator = Locator(self._store.project)
        sources = []
        for source in draft.source:
            found = locator.locate(source, draft.pins[source]) if source in draft.pins else None
            if found and found.state == "gone":
                if draft.meta.get("quote") and parse_source(source).kind == "path":
                    continue  # a file that the conversation touched; the quote still stands
                raise InvalidError(f"source: what {source} held is gone")
            by_place = found and (found.state == "moved" or parse_source(source).kind == "lines")
            sources.append(_same_form(source, found.now) if found and found.now and by_place else source)
        return sources

    def _settle(self, drafts: list[Record], *, remember: bool) -> None:
        ids = {draft.id for draft in drafts}
        with self._locked():
            if remember:
                draft_repeats.remember(self._store, drafts)
            for path, draft in self._files():
                if draft.id in ids:
                    files.remove(path)

    def _locked(self) -> AbstractContextManager[None]:
        """For writing, which is also when expired drafts are deleted."""
        files.private_folder(self._folder)
        for path in filter(self._is_expired, draft_files.paths(self._store.project)):
            files.remove(path)
        return FileLock(os.path.join(self._folder, ".lock"))

    def _is_expired(self, path: str) -> bool:
        return draft_files.is_expired(path, self._store.config)

    def _files(self) -> list[tuple[str, Record]]:
        found = []
        for path in draft_files.paths(self._store.project):
            try:
                found.append((path, draft_format.read(path)))
            except InvalidError as error:
                if os.path.exists(path) and str(error) not in self._store.warnings:
                    self._store.warnings.append(str(error))
        return found


def replaced_by(draft: Record) -> list[str]:
    """The entries that approving this draft retires."""
    ids = draft.meta.get("consolidates")
    return [each for each in ids if isinstance(each, str)] if isinstance(ids, list) else []


def _same_form(source: str, now: str) -> str:
    """The source at its present place, still naming a symbol, a heading or a whole file if it did."""
    cited, place = parse_source(source), parse_source(now)
    cited.path, cited.lines = place.path, cited.lines and place.lines
    return str(cited)
