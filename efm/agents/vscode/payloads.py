"""VS Code's hook payloads as events. It ignores matchers, so every tool comes here."""

from __future__ import annotations

from efm.agents.event import Edit
from efm.agents.wire import WireEvent, arguments, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.wire import Events
    from efm.core.record import Json

_EVENTS: Events = {
    "SessionStart": ("start", True, True),
    "SubagentStart": ("other", False, False),
    "UserPromptSubmit": ("prompt", False, True),
    "PreToolUse": ("other", True, True),
    "PostToolUse": ("other", True, True),
    "Stop": ("stop", False, True),
    "PreCompact": ("compact", False, False),
}
_EDITORS = (
    *("create_file", "replace_string_in_file", "multi_replace_string_in_file", "insert_edit_into_file"),
    *("apply_patch", "editFiles", "createFile"),
)


class VsCodeEvent(WireEvent):
    asks = True
    hears_late = True

    def __init__(self, payload: Json) -> None:
        older = {"hook_event_name": payload.get("hookEventName"), "session_id": payload.get("sessionId")}
        super().__init__(older | payload, _EVENTS)
        given, before = arguments.unpacked(payload.get("tool_input")), self.name == "PreToolUse"
        self.transcript = ""  # its format is declared unstable
        if self.kind == "compact":
            self.origin = "compacted"
        elif self.tool in ("run_in_terminal", "runTerminalCommand"):
            self.kind, self.text = "command", text_of(payload, "tool_response")
            if not before:
                self.end_command(None)
        elif before and self.tool == "create_and_run_task":
            task = arguments.unpacked(given.get("task"))
            self.kind, self.command = "command", _joined([task.get("command"), task.get("args")], " ").strip()
        elif before and self.tool == "edit_notebook_file":
            edit = Edit(arguments.path_in(given))
            edit.cell = (
                text_of(given, "cellId"),
                text_of(given, "editType"),
                _joined(given.get("newCode"), "\n"),
            )
            self.kind, self.edits = "edit", [edit] if edit.path else []
        elif before and self.tool == "read_file":
            self.kind, self.path = "read", arguments.path_in(given)
        elif before and self.tool in _EDITORS:
            self.kind, self.edits = "edit", arguments.edits_in(given)


def _joined(value: object, separator: str) -> str:
    if isinstance(value, list):
        return separator.join(_joined(item, separator) for item in value)
    return value if isinstance(value, str) else ""
