"""What Cursor gives to Claude Code's hooks, as events. It does not enforce "ask"."""

from __future__ import annotations

import os

from efm.agents.wire import WireEvent, arguments, joined, text_of
from efm.core.project import STORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Reply
    from efm.agents.wire import Events
    from efm.core.record import Json

_EVENTS: Events = {
    "sessionStart": ("start", True, False),
    "subagentStart": ("other", False, False),
    "beforeSubmitPrompt": ("prompt", False, False),
    "preToolUse": ("other", False, False),
    "postToolUse": ("other", True, False),
    "postToolUseFailure": ("other", False, False),
    "stop": ("stop", False, False),
    "preCompact": ("compact", False, False),
    "sessionEnd": ("end", False, False),
}
_SHELLS = ("Shell", "Bash")
_EDITORS = ("Write", "Edit", "MultiEdit", "StrReplace")


class CursorEvent(WireEvent):
    hears_late = True

    def __init__(self, payload: Json) -> None:
        # Its pages do not say whether a hook of Claude Code's gets that client's names for the events.
        name = text_of(payload, "hook_event_name").replace("UserPromptSubmit", "beforeSubmitPrompt")
        super().__init__({**payload, "hook_event_name": name[:1].lower() + name[1:]}, _EVENTS)
        given, roots = arguments.unpacked(payload.get("tool_input")), payload.get("workspace_roots")
        self.session = text_of(payload, "conversation_id") or self.session
        if isinstance(roots, list) and roots:  # of a workspace's folders, the first that has a memory
            self.first_folder = max(map(str, roots), key=lambda root: os.path.isdir(f"{root}/{STORE}"))
        inside = text_of(given, "working_directory") or text_of(given, "cwd")
        self.folder = os.path.normpath(os.path.join(self.folder or self.first_folder, inside))
        self.transcript = ""
        if self.kind == "compact":
            self.origin = "compacted"
        elif self.tool in _SHELLS and self.name == "preToolUse":
            self.kind = "command"
        elif self.tool in _SHELLS:
            self.text = text_of(payload, "error_message") or text_of(payload, "tool_output")
            code = arguments.unpacked(self.text).get("exitCode")
            self.end_command(1 if self.name == "postToolUseFailure" else code)
        elif self.tool == "Read":
            self.kind, self.path = "read", arguments.path_in(given)
        elif self.tool in _EDITORS and self.name == "preToolUse":
            self.kind, self.edits = "edit", arguments.edits_in(given)

    def answer(self, reply: Reply) -> Json:
        """In its own fields and in Claude Code's, since it is said to read both."""
        answer = super().answer(reply)
        if reply.for_model and self.reaches_model:
            answer["additional_context"] = joined(reply.for_model)
        if reply.decision:
            answer.update(permission="deny", agent_message=joined(reply.reasons[reply.decision]))
        return answer
