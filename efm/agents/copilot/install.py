"""Where Copilot looks for hooks, instructions and servers, and which folders it trusts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from efm.agents.copilot import HOOKS_FILE
from efm.agents.merging import launching
from efm.agents.merging.client import Client
from efm.agents.merging.settings_file import SettingsFile, read_foreign
from efm.core.agent_env import client_folder
from efm.core.git import in_main_checkout, top_of

if TYPE_CHECKING:
    from efm.core.record import Json


def _hook(seconds: int, matcher: str = "", *, start: bool = False) -> Json:
    return {
        "type": "command",
        **({"matcher": matcher} if matcher else {}),
        # It shows the person nothing that a hook says, so the agent has to be told.
        "bash": launching.command("copilot", start=start, warning_field="additionalContext"),
        "powershell": "try { efm hook --agent copilot } catch {}; exit 0",
        "timeoutSec": seconds,
    }


def _obstacles(settings: SettingsFile) -> Iterator[str]:
    project = settings.project
    if (top := top_of(project.root)) not in (None, project.root):
        yield f"it reads hooks only at the repository's top. Run `efm init --agent copilot` in {top}."
    home = client_folder("copilot")
    trusted = read_foreign(os.path.join(home, "config.json")).get("trustedFolders")
    folders = [os.path.realpath(str(folder)) for folder in trusted] if isinstance(trusted, list) else []
    roots = (Path(project.root), Path(in_main_checkout(project.root)))
    if not any(root.is_relative_to(folder) for root in roots for folder in folders):
        yield "it does not trust this folder. Start Copilot here, and have it trust the folder for good."
    shared = (project.absolute(f".github/copilot/settings{part}.json") for part in (".local", ""))
    for path in (project.absolute(settings.path), *shared):
        if read_foreign(path).get("disableAllHooks"):
            yield f"{path} sets disableAllHooks. Remove that key."


CLIENT = Client(
    name="copilot",
    title="Copilot",
    hooks_file=HOOKS_FILE,
    hooks={
        "SessionStart": _hook(30, start=True),
        "UserPromptSubmit": _hook(15),
        "PreToolUse": _hook(30, "Read|Edit|Write|Bash"),
        "PostToolUse": _hook(15, "Bash"),
        "Stop": _hook(15),
        "PreCompact": _hook(15),
        "SessionEnd": _hook(5),
    },
    mcp_file=".github/mcp.json",  # it reads .mcp.json too, but so does Claude Code, which needs no server
    instructions=lambda _: [".github/copilot-instructions.md"],
    also_loads=("AGENTS.md", "GEMINI.md", "CLAUDE.md", ".claude/rules/efm.md"),
    obstacles=_obstacles,
    reading={"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"path": "probe.py"}},
    command_key="bash",
    flat=True,
    header={"version": 1},
)
