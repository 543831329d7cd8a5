"""One hook call: the event, the memory behind it, and the reply so far."""

from __future__ import annotations

import os
import time

from efm.core.quick import sqlite3
from efm.core.record import Record
from efm.delivery import rule_files
from efm.index.reader import discard, index_path
from efm.store import Store

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from efm.agents.event import Event, Reply
    from efm.core.record import Json
    from efm.index.reader import Index

_CATCH_UP_SECONDS, _FIRST_START_SECONDS = 0.5, 10
# Bytes of log: the most that a hook always indexes, may index from nothing, and may read for changes.
_SMALL_LOG, _REBUILT_LOG, _LARGE_LOG = 300_000, 1_500_000, 16_000_000
_CANNOT_ASK = (
    "This client cannot ask for that, so nothing was done. Tell the user, who can do it themselves. "
    "`efm drafts add` proposes an entry, and needs no approval."
)


class Call:
    def __init__(self, event: Event, store: Store, reply: Reply) -> None:
        self.started = time.monotonic()
        self.event = event
        self.store = store
        self.reply = reply
        self.project = store.project
        self.config = store.config
        self.queued = False
        self.uses: dict[str, str] = {}  # by id: delivered, always (a rule for every file), denied or waived
        self.characters = 0  # added to the model's context
        # Seconds to wait for a lock. A start and a prompt that run at once both need what the first makes.
        self._patience = 4 if event.overlaps_start and event.kind in ("start", "prompt") else 0.3
        self._index: Index | None = None
        self._rules: Json | None = None
        self._guards: list[Record] | None = None

    def relative(self, path: str) -> str | None:
        """From the project's root; None if it is outside."""
        return self.project.relative(path, self.event.folder) if path else None

    @property
    def index(self) -> Index | None:
        """An index that is level with the log, or None while the worker catches it up."""
        if self._rules is None:
            self._rules = rule_files.manifest(self.project)
            self._index = self.store.fresh_index() or self._catch_up()
            if self._index is None:
                self._do_without_index()
            elif not rule_files.is_level(self.store, self._index, self._rules):
                self._refresh_rules()
        return self._index

    @property
    def rules(self) -> Json:
        """The entries that have a rule file; see `efm.delivery.rule_files.manifest`."""
        rules: Json = self._rules["rules"] if self.index and self._rules else {}
        return rules

    @property
    def has_guards(self) -> bool:
        """Whether an entry may have a guard."""
        try:
            return not self.index or bool(self.index.meta["totals"]["guards"])
        except sqlite3.DatabaseError:
            return True

    def guarded(self, on: str, path: str | None, text: str) -> list[Record]:
        """The live entries whose guard on "edit" (of `path`) or "command" could match the text."""
        try:
            index = self.index
            records = index.guarded(on, text) if index and index.meta["totals"]["guards"] else []
        except sqlite3.DatabaseError:  # guards hold even when the index proves to be corrupt
            discard(self.project)
            self._do_without_index()
        if self._guards is not None:
            records = [r for r in self._guards if r.guard and (r.guard.get("on") or "edit") == on]
        if records and on == "edit":
            from efm.core.places import applies

            records = [record for record in records if path and applies(record, path)]
        return sorted(records, key=lambda record: (record.urgency, record.id))

    def edit_guards(self) -> list[tuple[str, str, str]]:
        """The live guards on edits: a row for each id, needle and expanded path pattern."""
        if index := self.index:
            return index.edit_guards() if index.meta["totals"]["guards"] else []
        from efm.guards.engine import guards_of
        from efm.guards.literals import needles
        from efm.guards.ruleset_cache import scope_rows

        guards = [guard for guard in guards_of(self._guards or []) if guard.on == "edit"]
        return [row for guard in guards for row in scope_rows(guard.record, needles(guard.forbid))]

    def tell_model(self, text: str) -> None:
        self.reply.for_model.append(text)
        self.characters += len(text)

    def tell_user(self, text: str) -> None:
        self.reply.for_user.append(text)

    def decide(self, decision: Literal["deny", "ask"], reason: str) -> None:
        """Stop the tool call, or have the user asked. There is no "allow": that would skip their prompt."""
        if decision == "ask" and not self.event.asks:
            decision, reason = "deny", f"{reason}\n{_CANNOT_ASK}"
        self.reply.reasons.setdefault(decision, []).append(reason)
        self.characters += len(reason) if decision == "deny" else 0  # a question goes to the person

    def enqueue(self, kind: str, **args: object) -> None:
        """Leave work for the worker, which starts when the hook has answered."""
        from efm.core.errors import EfmError
        from efm.store import jobs

        try:
            jobs.enqueue(self.project, kind, **args)
            self.queued = True
        except (EfmError, OSError):
            pass  # a read-only store still gets its answer

    def _catch_up(self) -> Index | None:
        size = sum(log.size() for log in self.store.logs)
        indexed = os.path.exists(index_path(self.project))
        # The client reads the unscoped rule files once, after the start. A new clone has none yet.
        first_start = self.event.kind == "start" and not indexed and not os.path.isdir(self.project.rules)
        if size > (_LARGE_LOG if indexed or first_start else _REBUILT_LOG):
            return None
        from efm.store.indexing import level_index_by

        seconds = _FIRST_START_SECONDS if first_start else _CATCH_UP_SECONDS
        deadline = self.started + seconds if size > _SMALL_LOG else None
        return level_index_by(self.store, deadline, self._patience)

    def _refresh_rules(self) -> None:
        from efm.core.errors import StorageError

        try:
            rule_files.refresh(self.store, timeout=self._patience)
            self._rules = rule_files.manifest(self.project)
        except StorageError:
            self._rules = {"rules": {}}  # whatever the files hold now, the hooks deliver

    def _do_without_index(self) -> None:
        """What cannot wait for the index: guards, and taking back the rule files of changed entries."""
        from efm.store.unindexed import guards_and_digests

        self._index, known = None, rule_files.manifest(self.project)
        self.enqueue("index")
        self._guards, digests = guards_and_digests(
            self.store, set(known["rules"]), self.event.kind in ("edit", "command", "ran", "failure")
        )
        if stale := [name for name, rule in known["rules"].items() if rule["digest"] != digests.get(name)]:
            rule_files.withdraw(self.project, known, stale)
