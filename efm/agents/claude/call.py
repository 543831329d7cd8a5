"""One hook call: what the client sent, the memory behind it, and the reply so far."""

from __future__ import annotations

import os
import time

from efm.core.quick import sqlite3
from efm.core.record import Record
from efm.core.text import printable
from efm.delivery import rule_files
from efm.index.reader import discard, index_path
from efm.store import Store
from efm.store.failures import failures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from efm.core.record import Json
    from efm.index.reader import Index

__all__ = ["Call", "failures"]

# Events that can carry context without costing a turn, and those that can show the user a message.
_HEARD_BY_MODEL = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStart",
)
HEARD_BY_USER = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
)
_MOST_CHARACTERS = 8000  # past 10,000 the client shows the model only a preview
_CATCH_UP_SECONDS = 0.5
# Bytes of log: the most that a hook always indexes, may index from nothing, and may read for changes.
_SMALL_LOG, _REBUILT_LOG, _LARGE_LOG = 300_000, 1_500_000, 16_000_000


class Call:
    def __init__(self, payload: Json, store: Store) -> None:
        self.started = time.monotonic()
        self.payload = payload
        self.store = store
        self.project = store.project
        self.config = store.config
        self.event = self.text("hook_event_name")
        self.session = self.text("session_id")
        self.agent = self.text("agent_id")  # empty outside a subagent
        self.tool = self.text("tool_name")
        given = payload.get("tool_input")
        self.tool_input: Json = given if isinstance(given, dict) else {}
        self.queued = False
        self._reasons: list[tuple[str, str]] = []
        self._for_model: list[str] = []
        self._for_user: list[str] = []
        self._index: Index | None = None
        self._rules: Json | None = None
        self._guards: list[Record] | None = None

    def within(self, store: Store) -> Call:
        """The same call as another project sees it. Both write one reply."""
        other = Call(self.payload, store)
        other._reasons, other._for_model, other._for_user = self._reasons, self._for_model, self._for_user
        return other

    @property
    def decision(self) -> str | None:
        """The strictest so far."""
        made = {decision for decision, _ in self._reasons}
        return next((decision for decision in ("deny", "ask") if decision in made), None)

    def text(self, key: str) -> str:
        value = self.payload.get(key)
        return value if isinstance(value, str) else ""

    @property
    def path(self) -> str | None:
        """The tool's file, from the project's root; None if it has none or that is outside."""
        given = self.tool_input.get("file_path") or self.tool_input.get("notebook_path")
        return self.project.relative(given, self.text("cwd")) if isinstance(given, str) else None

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

    def tell_model(self, text: str) -> None:
        self._for_model.append(text)

    def tell_user(self, text: str) -> None:
        self._for_user.append(text)

    def decide(self, decision: Literal["deny", "ask"], reason: str) -> None:
        """Stop the tool call, or have the user asked. There is no "allow": that would skip their prompt."""
        self._reasons.append((decision, reason))

    def enqueue(self, kind: str, **args: object) -> None:
        """Leave work for the worker, which starts when the hook has answered."""
        from efm.core.errors import EfmError
        from efm.store import jobs

        try:
            jobs.enqueue(self.project, kind, **args)
            self.queued = True
        except (EfmError, OSError):
            pass  # a read-only store still gets its answer

    def reply(self) -> Json:
        output: Json = {}
        if self._for_model and self.event in _HEARD_BY_MODEL:
            output["additionalContext"] = _joined(self._for_model, "\n\n")
        if self.decision and self.event == "PreToolUse":
            reasons = [reason for decision, reason in self._reasons if decision == self.decision]
            output.update(permissionDecision=self.decision, permissionDecisionReason=_joined(reasons, "\n\n"))
        reply: Json = {"hookSpecificOutput": {"hookEventName": self.event, **output}} if output else {}
        if self._for_user and self.event in HEARD_BY_USER:
            reply["systemMessage"] = _joined(self._for_user, "\n")
        return reply

    def _catch_up(self) -> Index | None:
        size = sum(log.size() for log in self.store.logs)
        if size > (_LARGE_LOG if os.path.exists(index_path(self.project)) else _REBUILT_LOG):
            return None
        from efm.store.indexing import level_index_by

        return level_index_by(self.store, self.started + _CATCH_UP_SECONDS if size > _SMALL_LOG else None)

    def _refresh_rules(self) -> None:
        from efm.core.errors import StorageError

        try:
            rule_files.refresh(self.store, timeout=0.2)
            self._rules = rule_files.manifest(self.project)
        except StorageError:
            self._rules = {"rules": {}}  # whatever the files hold now, the hooks deliver

    def _do_without_index(self) -> None:
        """What cannot wait for the index: guards, and taking back the rule files of changed entries."""
        from efm.store.unindexed import guards_and_digests

        self._index, known = None, rule_files.manifest(self.project)
        self.enqueue("index")
        self._guards, digests = guards_and_digests(
            self.store, set(known["rules"]), self.event == "PreToolUse"
        )
        if stale := [name for name, rule in known["rules"].items() if rule["digest"] != digests.get(name)]:
            rule_files.withdraw(self.project, known, stale)


def _joined(texts: list[str], separator: str) -> str:
    return printable(separator.join(dict.fromkeys(texts)))[:_MOST_CHARACTERS]
