"""Drafts: entries that wait, on this machine, for a person to approve or reject them."""

from __future__ import annotations

import os
import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from efm.core import agent_env, files, times
from efm.core.errors import InvalidError, NotFoundError
from efm.core.lock import FileLock
from efm.core.notices import Notice
from efm.core.record import Record
from efm.core.screening import cleaned
from efm.core.secrets import redact, strip_private
from efm.core.text import one_line
from efm.drafts import file_format, listing, quotes
from efm.drafts import repeats as draft_repeats
from efm.drafts.file_format import fingerprint, replaced_by
from efm.drafts.recheck import recheck
from efm.drafts.repeats import Repeats
from efm.drafts.transcript import Transcripts
from efm.schema.entry import tolerate
from efm.store import Store
from efm.store.intake import screen
from efm.store.saving import saving

if TYPE_CHECKING:
    from efm.core.record import Json

HARVEST = "harvest"
_AGENT_TEXT = (HARVEST, "plan")
_REWORDED = (*_AGENT_TEXT, "agent", "judge")
VAULT = "vault"  # its notes were entries once, and a round trip must lose nothing
_READ_BY_EFM = (*_AGENT_TEXT, VAULT, "auto memory")  # EFM took these quotes from the record itself
_LONGEST_REQUEST = 200


class Drafts:
    """What was skipped, and why, is left in `store.notices`."""

    def __init__(self, store: Store, transcripts: Transcripts | None = None) -> None:
        """Without `transcripts`, a proposal cannot cite a conversation."""
        self._store = store
        self._transcripts = transcripts
        self._folder = listing.folder(store.project)

    def pending(self) -> list[Record]:
        """Oldest first."""
        drafts = {draft.id: draft for path, draft in self._files() if not self._is_expired(path)}
        return sorted(drafts.values(), key=lambda draft: str(draft.meta.get("capture_timestamp")))

    def expired(self) -> list[Record]:
        """Those that waited too long, unless they have been proposed again."""
        pending = {draft.id for draft in self.pending()}
        return list({d.id: d for _, d in self._expired_files() if d.id not in pending}.values())

    def expiring(self) -> dict[str, datetime]:
        """By id, when each draft will expire, if that is soon."""
        lifetime = self._store.config.v3.draft_auto_expire_days
        return {
            draft.id: made + timedelta(days=lifetime)
            for path, draft in self._files()
            if listing.expires_soon(path, self._store.config)
            if (made := times.parse_or_none(str(draft.meta.get("capture_timestamp"))))
        }

    def remark_on_expiry(self) -> None:
        notices = listing.expiry_notices(self._store.project, self._store.config)
        self._store.notices += [Notice("warning", text) for text in notices]

    def get(self, name: str) -> Record:
        return self.find([name])[0]

    def find(self, names: list[str], *, expired: bool = False) -> list[Record]:
        """Each draft by its id, by an end of its id that no other has, or by its file's name.

        With `expired`, those are found too.
        """
        live = self._expired_files() if expired else []
        live += [(path, draft) for path, draft in self._files() if not self._is_expired(path)]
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
                step = "`efm drafts list` shows the ids" + ", and `--expired` the others" * expired + "."
                if len(name) >= 4 and not matches and any(d.id.endswith(name) for d in self.expired()):
                    step = f"It has expired: `efm drafts restore {name}` brings it back."
                raise NotFoundError(f"{trouble} {one_line(name, 120)!r}. {step}")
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
        requested: Sequence[tuple[Json, str | None]],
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
                self._store.notices.append(Notice("refused", f"A candidate was left out: {error}"))
        if not prepared:
            return []
        with nullcontext() if dry_run else self._locked():
            named: set[object] = {
                entry.get("id") for entry, _ in requested if by == VAULT and isinstance(entry.get("id"), str)
            }
            drafts = self._only_new(prepared, named, restated=by in _REWORDED, explain=strict)
            for draft in [] if dry_run else drafts:
                file_format.write(self._folder, draft)
        return drafts

    def propose_merge(self, record: Record, originals: list[Record]) -> Record | None:
        """Draft a prepared entry that, once approved, supersedes the entries that it repeats."""
        meta = {"consolidates": [each.id for each in originals], "originals": fingerprint(originals)}
        draft = file_format.pending(Record({**record.data, "_meta": {**record.meta, **meta}}))
        with self._locked():
            if Repeats(self._store, self.pending()).has_id(draft.id):
                return None
            file_format.write(self._folder, draft)
        return draft

    def edit(self, name: str, changes: Json) -> Record:
        """Change some fields of a draft, which stays pending under its id."""
        draft = self.get(name)
        checked = recheck(self._store, draft, changes)
        kept = {key: draft.meta[key] for key in file_format.OWN_META if key in draft.meta}
        edited = Record({**checked.data, "id": draft.id, "_meta": {**checked.meta, **kept}})
        with self._locked():
            draft_repeats.remember(self._store, [draft])  # or its first wording would be proposed again
            for path in [path for path, each in self._files() if each.id == draft.id]:
                file_format.rewrite(path, edited)
        return edited

    def approve(self, names: list[str]) -> list[Record]:
        """Save the drafts, all or none."""
        drafts = self.find(names)
        approval = {"approved_by": self._store.intake.author, "approved_at": times.stamp()}
        if agent_env.current_session() and not self._store.config.automation.human_review_required:
            approval = {}  # the agent saves, and nobody was asked
        entries = [recheck(self._store, draft, {}, approval) for draft in drafts]
        with saving(self._store) as save:
            for draft in drafts:
                ids = replaced_by(draft)
                if ids and draft.meta.get("originals") != fingerprint(save.index.many(ids)):
                    raise InvalidError(
                        f"{draft.id} merges entries that have changed since it was drafted. "
                        f"Run `efm drafts reject {draft.id}`, then `efm consolidate`."
                    )
            saved = [save.add(entry) for entry in entries]
            for entry in saved:
                for old in save.index.many(replaced_by(entry)):
                    if not old.deprecated and old.id != entry.id:
                        save.change(old.id, {"deprecated": True}, {"superseded_by": entry.id})
        self._delete(drafts)
        return saved

    def reject(self, names: list[str]) -> list[Record]:
        """Delete the drafts, and see that they are not proposed again."""
        drafts = self.find(names, expired=True)
        with self._locked():
            draft_repeats.remember(self._store, drafts)
            self._delete(drafts)
        return drafts

    def restore(self, names: list[str]) -> list[Record]:
        """Make expired drafts pending again. These, and any that had not expired yet, get their full time."""
        with self._locked():
            drafts = [file_format.pending(draft) for draft in self.find(names, expired=True)]
            for draft in drafts:
                old = [path for path, each in self._every_file() if each.id == draft.id]
                file_format.write(self._folder, draft)
                for path in old:
                    files.remove(path)
        return drafts

    def files_of(self, draft_id: str) -> list[tuple[str, Record]]:
        return [(path, draft) for path, draft in self._files() if draft.id == draft_id]

    def put_back(self, earlier: list[tuple[str, Record]]) -> None:
        """Write again what `files_of` gave."""
        for path, draft in earlier:
            with self._locked():
                file_format.rewrite(path, draft)

    def forget(self, entry_id: str) -> None:
        """For `purge`: delete any draft with this id, or made to replace it."""
        for path, draft in self._every_file():
            if entry_id in (draft.id, *replaced_by(draft)):
                files.remove(path)

    def _prepare(self, raw: object, by: str, request: str | None, *, strict: bool) -> Record:
        entry = file_format.each_text(tolerate(raw), strip_private)
        if strict:
            screen(entry)
        else:
            entry = cleaned(entry)
        entry["_meta"].pop("consolidates", None)
        entry = quotes.with_quote_in_meta(entry)
        if by != VAULT:
            entry["deprecated"] = False
            entry["_meta"] = {
                k: v for k, v in entry["_meta"].items() if k not in ("superseded_by", "archived")
            }
        if by not in _READ_BY_EFM:
            entry = quotes.cite(self._store.project, entry, self._transcripts)
        provenance = {"proposed_by": by}
        if request := one_line(redact(strip_private(request or "")), _LONGEST_REQUEST):
            provenance["request"] = request
        return self._store.prepare(entry, provenance)

    def _only_new(
        self, prepared: list[Record], named: set[object], *, restated: bool, explain: bool
    ) -> list[Record]:
        """An entry whose id is among the `named` is a repeat only by that id."""
        repeats = Repeats(self._store, self.pending(), restated=restated)
        drafts = []
        for record in prepared:
            reason = repeats.by_id(record) or (record.id not in named and repeats.by_words(record))
            if not reason:
                repeats.add(record)
                drafts.append(file_format.pending(record))
            elif explain:
                self._store.notices.append(
                    Notice("skipped", f"No draft was made of {record.title!r}: {reason}.")
                )
        return drafts

    def _delete(self, drafts: list[Record]) -> None:
        ids = {draft.id for draft in drafts}
        for path, draft in self._every_file():
            if draft.id in ids:
                files.remove(path)

    def _locked(self) -> AbstractContextManager[None]:
        """For writing, which is also when expired drafts are set aside."""
        files.private_folder(self._folder)
        for path in filter(self._is_expired, listing.paths(self._store.project)):
            aside = files.private_folder(listing.expired_folder(self._store.project))
            with suppress(FileNotFoundError):  # another process has moved it
                shutil.move(path, os.path.join(aside, os.path.basename(path)))
        return FileLock(os.path.join(self._folder, ".lock"))

    def _is_expired(self, path: str) -> bool:
        return listing.is_expired(path, self._store.config)

    def _files(self) -> list[tuple[str, Record]]:
        return self._read(listing.paths(self._store.project))

    def _expired_files(self) -> list[tuple[str, Record]]:
        return self._read(listing.expired_paths(self._store.project, self._store.config))

    def _every_file(self) -> list[tuple[str, Record]]:
        return self._files() + self._expired_files()

    def _read(self, paths: list[str]) -> list[tuple[str, Record]]:
        found = []
        for path in paths:
            try:
                found.append((path, file_format.read(path)))
            except InvalidError as error:
                if os.path.exists(path):
                    self._store.notices.append(Notice("skipped", str(error)))
        return found
