"""Copilot CLI's hook payloads as events, and replies as it reads them."""

from __future__ import annotations

import os

from efm.agents.copilot import transcript_path
from efm.agents.wire import WireEvent, arguments, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Reply
    from efm.agents.wire import Events
    from efm.core.project import Project
    from efm.core.record import Json

_EVENTS: Events = {
    "SessionStart": ("start", True, False),
    "SubagentStart": ("other", False, False),
    "UserPromptSubmit": ("prompt", True, False),
    "PreToolUse": ("other", True, False),
    "PostToolUse": ("other", True, False),
    "PostToolUseFailure": ("other", False, False),
    "Stop": ("stop", False, False),
    "PreCompact": ("compact", False, False),
    "SessionEnd": ("end", False, False),
}
# Wired under camelCase names, an event does not name itself. The first of these fields tells which it is.
_TELLING = {
    "toolResult": "PostToolUse",
    "error": "PostToolUseFailure",
    "toolName": "PreToolUse",
    "source": "SessionStart",
    "prompt": "UserPromptSubmit",
    "stopReason": "Stop",
    "trigger": "PreCompact",
    "reason": "SessionEnd",
}
_EDITORS = ("edit", "write", "create", "apply_patch", "str_replace_editor")
_EXIT = " with exit code "


class CopilotEvent(WireEvent):
    asks = True  # a run with nobody to ask denies the call
    drafts_saves = True
    overlaps_start = True

    def __init__(self, payload: Json) -> None:
        payload = payload if "hook_event_name" in payload else _renamed(payload)
        super().__init__(payload, _EVENTS)
        given, tool = arguments.unpacked(payload.get("tool_input")), self.tool.lower()
        self.command, self.path = "", arguments.path_in(given)
        self._sent = payload.get("timestamp")
        self.loads_rules = self.kind == "start"  # those without paths; it only lists the others
        if self.kind in ("start", "compact", "end") and not self.transcript:  # only Stop names the file
            self.transcript = transcript_path(self.session)
        if self.kind == "compact":
            self.origin = "compacted"
        elif tool in ("bash", "powershell"):
            self._shell(text_of(given, "command"), payload.get("tool_result"))
        elif self.name == "PreToolUse" and (tool in ("read", "view") or given.get("command") == "view"):
            self.kind = "loaded" if "/.claude/rules/" in self.path.replace("\\", "/") else "read"
        elif self.name == "PreToolUse" and tool in _EDITORS:
            self.kind, self.edits = "edit", arguments.edits_in(given)

    def _shell(self, command: str, result: object) -> None:
        self.command = command
        if self.name == "PreToolUse":
            self.kind = "command"
        elif self.name == "PostToolUse":
            output = text_of(result, "text_result_for_llm") or text_of(result, "textResultForLlm")
            self.text, _, ending = output.rpartition("<")
            code = ending.rpartition(_EXIT)[2].rstrip(">\n")
            self.end_command(int(code) if _EXIT in ending and code.isdecimal() else 0)

    @property
    def has_forgotten(self) -> bool:
        """A resumed conversation lacks what was said at its start and before its tools."""
        return self.origin == "resumed"

    def skips(self, project: Project, rule_file: str) -> bool:
        """It has read the files at the repository's top before it sends the start, and no others."""
        if os.path.realpath(self.first_folder or self.folder) != project.root:
            return True
        from datetime import datetime

        try:
            sent = self._sent
            seconds = sent / 1000 if isinstance(sent, int) else datetime.fromisoformat(str(sent)).timestamp()
            return os.path.getmtime(os.path.join(project.rules, rule_file)) > seconds
        except (OSError, ValueError):
            return True

    def answer(self, reply: Reply) -> Json:
        """It takes nested context only from PreToolUse."""
        answer = super().answer(reply)
        flat = answer.get("hookSpecificOutput", {}).items()
        return answer | {name: value for name, value in flat if name != "hookEventName"}


def _renamed(payload: Json) -> Json:
    names = {
        "session_id": "sessionId",
        "transcript_path": "transcriptPath",
        "tool_name": "toolName",
        "tool_input": "toolArgs",
        "tool_result": "toolResult",
    }
    event = next((name for field, name in _TELLING.items() if field in payload), "")
    return {**payload, **{ours: payload.get(its) for ours, its in names.items()}, "hook_event_name": event}
