"""Drafts, and harvesting them from a conversation."""

from __future__ import annotations

import os

from efm.core import limits
from efm.core.errors import InvalidError
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Mapping
    from typing import Any

    from efm.capture.digest.pages import Page
    from efm.core.record import Record
    from efm.drafts.pending import Drafts
    from efm.drafts.recheck import Exhibit
    from efm.schema.entry import Entry


class Entries(list["Entry"]):
    """Drafts or entries, with `warnings` about what was left out and why."""

    def __init__(self, entries: Iterable[Entry], warnings: list[str]) -> None:
        super().__init__(entries)
        self.warnings = list(dict.fromkeys(warnings))


class Dossier:
    """A draft's `entry`, with what a reviewer needs: its `evidence` now, and `similar` saved entries."""

    def __init__(self, entry: Entry, evidence: list[Exhibit], similar: list[Entry]) -> None:
        self.entry = entry
        self.evidence = evidence
        self.similar = similar


class CaptureMethods(Base):
    def drafts(self) -> Entries:
        """The pending drafts, oldest first."""
        return self._with_drafts(lambda drafts: drafts.pending())

    def draft(self, draft_id: str) -> Dossier:
        """One draft, by its id or by the last characters of that."""
        from efm.drafts.pending import Drafts
        from efm.drafts.recheck import exhibits
        from efm.drafts.repeats import resembling

        store = self._store
        draft = Drafts(store).get(draft_id)
        similar = [self._entry(record) for record in resembling(store, draft)]
        return Dossier(self._entry(draft), exhibits(store.project, draft), similar)

    def propose(
        self, entries: Iterable[Mapping[str, Any]], *, by: str | None = None, dry_run: bool = False
    ) -> Entries:
        """Make drafts: all, or none if one is invalid. A repeat is left out, with a warning.

        `by` names the proposer; by default the agent in Claude Code, and otherwise the user.
        """
        from itertools import islice

        from efm.core import git
        from efm.drafts import quotes

        given: list[Any] = list(islice(entries, limits.BATCH_ENTRIES + 1))
        if len(given) > limits.BATCH_ENTRIES:
            raise InvalidError(f"The batch is past the limit of {limits.BATCH_ENTRIES:,} entries. Split it.")
        proposer = by or ("agent" if quotes.current_session() else git.author(self.root))
        request = quotes.current_request(self._project)
        return self._with_drafts(
            lambda drafts: drafts.propose(given, by=proposer, request=request, dry_run=dry_run, strict=True)
        )

    def edit_draft(self, draft_id: str, fields: Mapping[str, Any]) -> Entry:
        """Change the given fields of a draft, which stays pending."""
        return self._with_drafts(lambda drafts: [drafts.edit(draft_id, dict(fields))])[0]

    def approve(self, *draft_ids: str) -> Entries:
        """Save drafts to the log: all, or none if one is no longer valid."""
        return self._with_drafts(lambda drafts: drafts.approve(list(draft_ids)))

    def reject(self, *draft_ids: str) -> Entries:
        """Delete drafts. They are not proposed again."""
        return self._with_drafts(lambda drafts: drafts.reject(list(draft_ids)))

    def harvest(
        self, transcript: str | os.PathLike[str], *, full: bool = False, dry_run: bool = False
    ) -> Entries:
        """Make drafts from what is new in a Claude Code transcript, or with `full` from all of it."""
        from efm.capture.conversation.harvest import harvest

        store = self._store
        drafts = harvest(store, os.fspath(transcript), full=full, dry_run=dry_run)
        return Entries(map(self._entry, drafts), list(map(str, store.notices)))

    def digest(
        self,
        transcript: str | os.PathLike[str] | None = None,
        *,
        history: bool = False,
        documents: bool | str | os.PathLike[str] = False,
        everything: bool = False,
        judged: str | None = None,
    ) -> Page:
        """The next page of what a model has yet to judge: by default, this project's conversations.

        `documents` may be a path from the project's root. `judged` is the `mark` of a page that has been
        dealt with, and is left out from now on. `everything` gives one page of all, judged or not.
        """
        from efm.capture.digest.request import Request, answer

        path = None if isinstance(documents, bool) else os.fspath(documents)
        file = None if transcript is None else os.path.abspath(transcript)
        request = Request(file, history, documents is not False, path)
        return answer(self._store, request, everything=everything, mark=judged)

    def _with_drafts(self, action: Callable[[Drafts], list[Record]]) -> Entries:
        from efm.drafts.pending import Drafts

        store = self._store
        return Entries(map(self._entry, action(Drafts(store))), list(map(str, store.notices)))
