"""Where Codex looks for hooks, instructions and servers, and which hooks it trusts."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shlex
from collections.abc import Iterator
from typing import TYPE_CHECKING

from efm.agents.merging import instructions, launching
from efm.agents.merging.client import Client
from efm.agents.merging.settings_file import SettingsFile, read_foreign, within
from efm.core.agent_env import client_folder
from efm.core.git import in_main_checkout, top_of
from efm.core.project import Project
from efm.store.setup.changes import Changes

if TYPE_CHECKING:
    from efm.core.record import Json

_CONFIG = ".codex/config.toml"
_TRUST_HOOKS = "open /hooks and trust EFM's hooks"


def _group(seconds: int, matcher: str = "", *, start: bool = False) -> Json:
    # Codex runs a hook in the user's own shell, which may be fish.
    command = shlex.join(["sh", "-c", launching.command("codex", start=start)])
    hook = {"type": "command", "command": command, "commandWindows": "efm hook --agent codex"}
    return {**({"matcher": matcher} if matcher else {}), "hooks": [{**hook, "timeout": seconds}]}


def _users_config() -> str:
    return os.path.join(client_folder("codex"), "config.toml")


def _cautions(changes: Changes) -> Iterator[str]:
    """Of a folder's instructions it loads one file only."""
    if (override := changes.text("AGENTS.override.md")).strip() and not instructions.SECTION.found(override):
        yield "Codex loads AGENTS.override.md in place of AGENTS.md. Copy EFM's section into it."
    config = {**read_foreign(_users_config()), **read_foreign(changes.project.absolute(_CONFIG))}
    names = config.get("project_doc_fallback_filenames")
    if isinstance(names, list) and not instructions.own_lines(changes, "AGENTS.md"):
        for name in (name for name in map(str, names) if os.path.isfile(changes.project.absolute(name))):
            yield f"Codex now loads AGENTS.md in place of {name}. Tell it in AGENTS.md to read {name} too."


def _obstacles(settings: SettingsFile) -> Iterator[str]:
    project = settings.project
    config = read_foreign(path := _users_config())
    main = Project(in_main_checkout(project.root))
    folders = (project.root, main.root, top_of(main.root) or "")
    levels = (within(config, "projects", folder).get("trust_level") for folder in folders)
    if next(filter(None, levels), None) != "trusted":
        yield f"it does not trust this folder. Start Codex here and trust it, then {_TRUST_HOOKS}."
        return
    for place in (project.absolute(_CONFIG), path):
        if (enabled := within(read_foreign(place), "features").get("hooks")) is not None:
            if not enabled:
                yield f"{place} turns `features.hooks` off. Remove that key."
            break
    if main.root != project.root:
        settings = SettingsFile(Changes(main), settings.path)
        if not any(CLIENT.is_ours(hook) for _, _, hook in settings.hooks()):
            yield f"a worktree gets its main checkout's. Run `efm init --agent codex` in {main.root}."
    yield from _untrusted(settings, within(config, "hooks", "state"))


def _untrusted(settings: SettingsFile, states: Json) -> Iterator[str]:
    """It knows a hook by its place in the file."""
    skipped: dict[str, list[str]] = {}
    for event, group, hook in settings.hooks():
        if CLIENT.is_ours(hook):
            name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
            position = f"{settings.data['hooks'][event].index(group)}:{group['hooks'].index(hook)}"
            state = within(states, f"{settings.project.absolute(settings.path)}:{name}:{position}")
            if state.get("enabled") is False:
                skipped.setdefault("switched off", []).append(event)
            elif (trusted := state.get("trusted_hash")) != _hash(name, group, hook):
                skipped.setdefault("changed since you trusted them" if trusted else "not trusted", []).append(
                    event
                )
    for reason, events in skipped.items():
        yield f"these are {reason}: {', '.join(events)}. In Codex, {_TRUST_HOOKS}."


def _hash(event: str, group: Json, hook: Json) -> str:
    """As Codex computes it: over what the hook does here, with the defaults filled in."""
    command = hook.get("commandWindows", hook["command"]) if os.name == "nt" else hook["command"]
    given = {key: hook[key] for key in ("type", "timeout", "async", "statusMessage") if key in hook}
    identity: Json = {
        "event_name": event,
        "hooks": [{"timeout": 600, "async": False, **given, "command": command}],
    }
    if "matcher" in group:
        identity["matcher"] = group["matcher"]
    canonical = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(canonical.encode(errors='replace')).hexdigest()}"


CLIENT = Client(
    name="codex",
    title="Codex",
    hooks_file=".codex/hooks.json",
    hooks={
        "SessionStart": _group(30, start=True),
        "SubagentStart": _group(10),
        "UserPromptSubmit": _group(15),
        "PreToolUse": _group(30, "Bash|apply_patch"),
        "PostToolUse": _group(15, "Bash"),
        "Stop": _group(15),
        "PreCompact": _group(15),
        "SessionEnd": _group(3),  # it warns of more at every start
    },
    mcp_file=_CONFIG,
    instructions=lambda _: ["AGENTS.md"],
    cautions=_cautions,
    obstacles=_obstacles,
    reading={"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "cat probe.py"}},
)
