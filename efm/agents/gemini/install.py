"""Where Gemini CLI looks for hooks, instructions and servers, and which folders it trusts."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from efm.agents.merging import launching
from efm.agents.merging.client import Client
from efm.agents.merging.settings_file import SettingsFile, read_foreign, within
from efm.core.agent_env import client_folder
from efm.store.setup.changes import Changes

if TYPE_CHECKING:
    from efm.core.record import Json

_SETTINGS = ".gemini/settings.json"
_HOOK_NAME = "efm"


def _group(seconds: int, matcher: str = "", *, start: bool = False) -> Json:
    hook = {"name": _HOOK_NAME, "type": "command", "command": launching.command("gemini", start=start)}
    return {**({"matcher": matcher} if matcher else {}), "hooks": [{**hook, "timeout": seconds * 1000}]}


def _users(name: str) -> str:
    return os.path.join(client_folder("gemini"), name)


def _instructions(changes: Changes) -> list[str]:
    """By the project's settings alone, so that every clone chooses the same file."""
    named = within(read_foreign(changes.project.absolute(_SETTINGS)), "context").get("fileName")
    names = named if isinstance(named, list) else [named]
    return [*(name for name in names if isinstance(name, str) and name.endswith(".md")), "GEMINI.md"]


def _obstacles(settings: SettingsFile) -> Iterator[str]:
    user = read_foreign(_users("settings.json"))
    if not _is_trusted(Path(settings.project.root), user):
        yield "it does not trust this folder. Start Gemini CLI here, not in a subfolder, and trust it."
    theirs, ours = (within(data, "hooksConfig") for data in (user, settings.data))
    if {**theirs, **ours}.get("enabled") is False:
        yield "`hooksConfig.enabled` is off in its settings. Remove that key."
    if any(
        isinstance(names := part.get("disabled"), list) and _HOOK_NAME in names for part in (theirs, ours)
    ):
        yield f"`hooksConfig.disabled` lists them. In Gemini CLI, run /hooks enable {_HOOK_NAME}."


def _is_trusted(root: Path, user: Json) -> bool:
    if (forced := os.environ.get("GEMINI_CLI_TRUST_WORKSPACE")) in ("true", "false"):
        return forced == "true"
    if within(user, "security", "folderTrust").get("enabled") is False:
        return True
    rules = read_foreign(os.environ.get("GEMINI_CLI_TRUSTED_FOLDERS_PATH") or _users("trustedFolders.json"))
    for path in sorted(rules, key=len, reverse=True):  # the longest that applies decides
        folder = os.path.dirname(path) if rules[path] == "TRUST_PARENT" else path
        if root.is_relative_to(os.path.realpath(folder)):
            return rules[path] in ("TRUST_FOLDER", "TRUST_PARENT")
    return False


CLIENT = Client(
    name="gemini",
    title="Gemini CLI",
    hooks_file=_SETTINGS,
    hooks={
        "SessionStart": _group(30, start=True),
        "BeforeAgent": _group(15),
        "BeforeTool": _group(30, "^(replace|write_file|run_shell_command)$"),
        "AfterTool": _group(15, "^(read_file|replace|write_file|run_shell_command)$"),
        "AfterAgent": _group(15),
        "SessionEnd": _group(5),
    },
    mcp_file=_SETTINGS,
    instructions=_instructions,
    obstacles=_obstacles,
    reading={
        "hook_event_name": "AfterTool",
        "tool_name": "read_file",
        "tool_input": {"file_path": "probe.py"},
        "tool_response": {"llmContent": "answer = 42\n"},
    },
    allows_comments=True,
)
