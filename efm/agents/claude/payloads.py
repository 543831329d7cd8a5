"""Claude Code's hook payloads as events."""

from __future__ import annotations

import os

from efm.agents.claude.vocabulary import EDITORS, MACHINE_TEXT, NO_TASK, SHELLS, file_of
from efm.agents.event import Edit
from efm.agents.wire import WireEvent, text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Kind
    from efm.agents.wire import Events
    from efm.core.project import Project
    from efm.core.record import Json

_EVENTS: Events = {
    "SessionStart": ("start", True, True),
    "SubagentStart": ("subagent", True, False),
    "InstructionsLoaded": ("loaded", False, False),
    "UserPromptSubmit": ("prompt", True, True),
    "PreToolUse": ("other", True, True),
    "PostToolUse": ("plan_approved", True, True),
    "PostToolUseFailure": ("other", True, True),
    "Stop": ("stop", False, True),
    "PreCompact": ("compact", False, False),
    "SessionEnd": ("end", False, False),
}
_TOOLS: dict[tuple[str, str], Kind] = {
    ("PreToolUse", "Read"): "read",
    **{("PreToolUse", shell): "command" for shell in SHELLS},
    **{("PreToolUse", editor): "edit" for editor in EDITORS},
    ("PostToolUse", "Grep"): "search",
    ("PostToolUse", "EnterPlanMode"): "plan_started",
    **{("PostToolUse", shell): "ran" for shell in SHELLS},
    **{("PostToolUseFailure", shell): "failure" for shell in SHELLS},
}


class ClaudeEvent(WireEvent):
    asks = True

    def __init__(self, payload: Json) -> None:
        super().__init__(payload, _EVENTS)
        self.kind = _TOOLS.get((self.name, self.tool), self.kind)
        self._prompt = text_of(payload, "prompt")
        self.path = file_of(payload.get("tool_input")) or file_of(payload)
        self.loads_rules = True
        self._exclusions: list[str] | None = None
        self._particulars(payload, self.tool)

    def _particulars(self, payload: Json, tool: str) -> None:
        if self.kind == "subagent":  # unreported, most kinds get their parent's unscoped rule files
            self.loads_rules = payload.get("agent_type") not in ("Explore", "Plan")
        elif self.kind == "prompt":
            self.text = _typed(self._prompt)
            # Plan mode fires no event of its own when the user or the host switches it on.
            in_plan_mode = payload.get("permission_mode") == "plan"
            self.planning = in_plan_mode and not self._prompt.lstrip().startswith(NO_TASK)
        elif self.kind == "edit":
            self.edits = [_edit(tool, self.path, payload["tool_input"])] if self.path else []
        elif self.kind == "command":
            is_read = tool == "Bash" and _is_bare_cat(self.command)
            self.loads_rules = is_read and not payload["tool_input"].get("run_in_background")
        elif self.kind == "search":
            self.found = _found(payload.get("tool_input"), payload.get("tool_response"))
            self.loads_rules = False
        elif self.kind == "failure":
            self.text, self.interrupted = text_of(payload, "error"), bool(payload.get("is_interrupt"))
        elif self.kind == "plan_approved":
            self.text = text_of(payload.get("tool_response"), "plan")

    def request(self) -> str:
        if self.kind == "prompt":
            return self._prompt.strip().removeprefix("/plan ")
        from efm.agents.claude.transcript import Transcript
        from efm.drafts.transcript import last_prompt

        return last_prompt(Transcript, self.transcript, 1_000_000).removeprefix("/plan ")

    def sent_with(self, call_id: str) -> bool:
        from efm.agents.claude.batches import sent_together

        return sent_together(self, call_id)

    def skips(self, project: Project, rule_file: str) -> bool:
        from efm.agents.claude import rule_loading

        if self._exclusions is None:
            self._exclusions = rule_loading.exclusions(project, self.session)
        path = os.path.join(project.rules, rule_file)
        return any(rule_loading.excludes(pattern, path) for pattern in self._exclusions)

    def missing_hooks(self, project: Project) -> list[str]:
        from efm.agents.claude.install.wiring import missing_hooks

        return missing_hooks(project)


def _is_bare_cat(command: str) -> bool:
    """Whether it is `cat FILE` or `cat -n FILE`, and nothing more: the client takes that for a read."""
    if not command.lstrip().startswith("cat ") or any(sign in command.strip() for sign in "<>|&;$`*?~(\n"):
        return False
    from efm.text.shell_grammar import simple_commands

    return simple_commands(command)[0].words[1:-1] in ([], ["-n"])


def _edit(tool: str, path: str, given: Json) -> Edit:
    edit = Edit(path)
    if tool == "Write":
        edit.content = text_of(given, "content")
    elif tool == "NotebookEdit":
        edit.cell = (text_of(given, "cell_id"), text_of(given, "edit_mode"), text_of(given, "new_source"))
    else:
        parts = given["edits"] if isinstance(given.get("edits"), list) else [given]
        edit.replacements = [
            (text_of(part, "old_string"), text_of(part, "new_string"), bool(part.get("replace_all")))
            for part in parts
            if isinstance(part, dict)
        ]
    return edit


def _found(given: object, response: object) -> list[str]:
    """Lines start with their file's name, unless a single file was searched."""
    listed = response.get("filenames") if isinstance(response, dict) else None
    names = [name for name in listed if isinstance(name, str)] if isinstance(listed, list) else []
    names += [line.partition(":")[0] for line in text_of(response, "content").splitlines()]
    return list(dict.fromkeys([text_of(given, "path"), *names])) if names else []


def _typed(prompt: str) -> str:
    """Without the blocks that the client puts before it. Nothing for a slash command."""
    prompt = prompt.strip()
    while prompt[:1] == "<" and prompt.startswith(MACHINE_TEXT):
        tag = prompt[1:100].partition(">")[0].split()[0]
        prompt = prompt.partition(f"</{tag}>")[2].strip()
    first = "".join(prompt.split(None, 1)[:1])
    return "" if (first[:1] == "/" and "/" not in first[1:]) or prompt.startswith(MACHINE_TEXT) else prompt
