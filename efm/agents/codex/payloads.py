"""Codex's hook payloads as events. It reads Claude Code's replies, but lets a call run on "ask"."""

from __future__ import annotations

from efm.agents.wire import WireEvent, text_of
from efm.core import quick
from efm.core.files import tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.wire import Events
    from efm.core.record import Json

_EVENTS: Events = {
    "SessionStart": ("start", True, True),
    "SubagentStart": ("subagent", True, False),
    "UserPromptSubmit": ("prompt", True, True),
    "PreToolUse": ("other", True, True),
    "PostToolUse": ("other", True, True),
    "Stop": ("stop", False, True),
    "PreCompact": ("compact", False, False),
    "SessionEnd": ("end", False, False),
}
_TAIL = 3_000_000  # bytes; a command's record holds its output


class CodexEvent(WireEvent):
    drafts_saves = True
    skill_mark = "$"

    def __init__(self, payload: Json) -> None:
        super().__init__(payload, _EVENTS)
        self.first_folder = text_of(payload, "workspace_cwd")
        if (self.name, self.tool) == ("PreToolUse", "apply_patch"):
            from efm.agents.wire.patches import edits_of

            self.kind, self.edits, self.command = "edit", edits_of(self.command), ""
        elif (self.name, self.tool) == ("PreToolUse", "Bash"):
            self.kind = "command"
        elif (self.name, self.tool) == ("PostToolUse", "Bash"):
            self.text = text_of(payload, "tool_response")
            self.end_command(_exit_code(self.transcript, self.call_id))


def _exit_code(transcript: str, call_id: str) -> int | None:
    """The payload does not have it, but the transcript does by now."""
    if not call_id:
        return None
    try:
        for reach in (_TAIL // 100, _TAIL):
            for line in reversed(tail(transcript, reach).split(b"\n")[1:]):
                if call_id.encode() in line and b'"CommandExecution"' in line:
                    item = quick.loads(line.decode())["payload"]["item"]
                    if item["id"] == call_id:
                        return int(item["exit_code"])
    except (ValueError, LookupError, TypeError):
        pass
    return None
