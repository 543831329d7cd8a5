"""Gemini CLI's hook payloads as events, and replies as it reads them. On "ask", a headless run hangs."""

from __future__ import annotations

import os

from efm.agents.gemini import ATTACHED_FILES
from efm.agents.wire import WireEvent, arguments, joined, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Reply
    from efm.agents.wire import Events
    from efm.core.record import Json

_EVENTS: Events = {
    # It would put the words before the first prompt, and then leave both out of a resumed conversation.
    "SessionStart": ("start", False, True),
    "BeforeAgent": ("prompt", True, True),
    "BeforeTool": ("other", False, True),
    "AfterTool": ("other", True, True),
    "AfterAgent": ("stop", False, True),
    "SessionEnd": ("end", False, False),
}
_EXIT = "\nExit Code: "


class GeminiEvent(WireEvent):
    drafts_saves = True
    hears_late = True
    room = 16_000  # the start's words come with the first prompt's

    def __init__(self, payload: Json) -> None:
        super().__init__(payload, _EVENTS)
        given, response = arguments.unpacked(payload.get("tool_input")), payload.get("tool_response")
        failed = isinstance(response, dict) and bool(response.get("error"))
        self.reaches_model &= not failed
        if self.kind == "prompt":
            self.text = _typed(self.text)
        elif self.kind == "stop":
            self.text = text_of(payload, "prompt_response")
        elif self.tool == "read_file" and not failed:
            self.kind, self.path = "read", arguments.path_in(given)
        elif self.tool in ("replace", "write_file") and self.name == "BeforeTool":
            self.kind, self.edits = "edit", arguments.edits_in(given)
        elif self.tool == "run_shell_command":
            self.kind, self.first_folder = "command", self.folder
            self.folder = os.path.normpath(os.path.join(self.folder, text_of(given, "dir_path")))
            if self.name == "AfterTool":
                self.text, found, _ = text_of(response, "llmContent").rpartition(_EXIT)
                self.end_command(len(found))  # it gives the code only of a command that failed

    def answer(self, reply: Reply) -> Json:
        answer = super().answer(reply)
        if reply.decision:
            del answer["hookSpecificOutput"]
            answer.update(decision="deny", reason=joined(reply.reasons[reply.decision]))
        return answer


def _typed(prompt: str) -> str:
    """Without what hooks said before it, and the files that it names."""
    while prompt.lstrip().startswith("<hook_context>"):
        prompt = prompt.partition("</hook_context>")[2]
    return prompt.partition(ATTACHED_FILES)[0].strip()
