"""The form of hook that Claude Code began and the other clients copy: its common fields, and its answer."""

from __future__ import annotations

import os

from efm.agents.event import Event, Reply
from efm.core.text import printable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Kind
    from efm.core.record import Json

    # By name: its kind, unless a tool decides that; whether it can carry context without costing a turn;
    # and whether it can show the user a message.
    Events = dict[str, tuple[Kind, bool, bool]]

_MOST_CHARACTERS = 8000  # past 10,000 a client shows the model only a part
# Known events at which there is nothing to do.
_IDLE = (
    *("PermissionRequest", "PostCompact", "SubagentStop", "subagentStop", "Notification", "Interrupt"),
    *("UserPromptExpansion", "PostToolBatch"),
    *("PreCompress", "BeforeModel", "AfterModel", "BeforeToolSelection"),
)


class WireEvent(Event):
    room = _MOST_CHARACTERS  # for the model, in one answer

    def __init__(self, payload: Json, events: Events) -> None:
        self.name, self.tool = text_of(payload, "hook_event_name"), text_of(payload, "tool_name")
        self.kind, self.reaches_model, self.reaches_user = events.get(self.name, ("other", False, False))
        self._is_known = self.name in events or self.name in _IDLE
        self._given = payload.get("tool_input")
        self.session = text_of(payload, "session_id")
        self.agent = text_of(payload, "agent_id")
        self.folder = text_of(payload, "cwd")
        self.first_folder = os.environ.get("CLAUDE_PROJECT_DIR", "")
        self.call_id = text_of(payload, "tool_use_id")
        self.command = text_of(self._given, "command")
        self.text = text_of(payload, "prompt" if self.kind == "prompt" else "last_assistant_message")
        if transcript := text_of(payload, "transcript_path"):
            self.transcript = os.path.join(self.folder, os.path.expanduser(transcript))
        if self.kind == "start" and (source := payload.get("source")) in ("resume", "compact"):
            self.origin = "resumed" if source == "resume" else "compacted"

    @property
    def understood(self) -> bool:
        """Whether the event is known, and its payload had what that kind needs."""
        is_blank = isinstance(self._given, dict) and self._given.get("command") == ""
        needs = {"edit": self.edits, "read": self.path, "command": self.command or is_blank}
        return self._is_known and bool(needs.get(self.kind, True))

    def answer(self, reply: Reply) -> Json:
        output: Json = {}
        if reply.for_model and self.reaches_model:
            output["additionalContext"] = joined(reply.for_model, room=self.room)
        if decision := reply.decision:
            reason = joined(reply.reasons[decision])
            output.update(permissionDecision=decision, permissionDecisionReason=reason)
        answer: Json = {"hookSpecificOutput": {"hookEventName": self.name, **output}} if output else {}
        if reply.for_user and self.reaches_user:
            answer["systemMessage"] = joined(reply.for_user, "\n")
        return answer


def text_of(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def joined(texts: list[str], separator: str = "\n\n", room: int = _MOST_CHARACTERS) -> str:
    return printable(separator.join(dict.fromkeys(texts)))[:room]
