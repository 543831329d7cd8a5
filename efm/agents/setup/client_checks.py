"""`efm doctor`'s checks of each client's wiring."""

from __future__ import annotations

import os

from efm.agents.claude.install import legacy, local_settings, shared_settings, wiring
from efm.agents.claude.install.wiring import LOCAL_SETTINGS, SHARED_SETTINGS
from efm.agents.merging import mcp
from efm.agents.merging.client import Client
from efm.agents.merging.receipt import Receipt
from efm.agents.merging.settings_file import SettingsFile
from efm.agents.setup import clients, probe
from efm.agents.setup.diagnosis import Findings
from efm.core.project import Project
from efm.core.text import count
from efm.schema import settings
from efm.store.setup.changes import Changes


def other(client: Client, project: Project) -> Findings:
    """Whether a client other than Claude Code has EFM's hooks, would run them, and gets an answer."""
    changes = Changes(project)
    file = clients.hooks_file(changes, client)
    present = [(event, group, hook) for event, group, hook in file.hooks() if client.is_ours(hook)]
    current = {event: hook for event, group, hook in present if group == client.hooks.get(event)}
    if missing := [event for event in client.hooks if all(event != found for found, *_ in present)]:
        yield "fail", f"Missing from {client.hooks_file}: {', '.join(missing)}. Run `efm init`."
    if changes.text(client.hooks_file).startswith("\ufeff"):
        yield (
            "fail",
            f"{client.title} cannot read {client.hooks_file} with its byte order mark. Run `efm init`.",
        )
        return
    obstacles = clients.obstacles(project, client)
    yield from (("warn", obstacle) for obstacle in obstacles)
    # Only what init writes is run, since the file came with the repository.
    commands = {event: str(hook[client.command_key]) for event, hook in current.items()}
    if problems := probe.unanswered(project, commands, client.reading):
        yield from (("fail", f"{problem}. Run `efm init` to wire the hooks again.") for problem in problems)
    elif len(current) == len(client.hooks):
        state = "wired" if obstacles else "wired and trusted"
        yield "ok", f"{count(len(current), 'hook')} are {state}, and a test entry was delivered"
    clients.install(changes, Receipt(), client)
    yield from (("warn", warning) for warning in changes.warnings)
    if (stale := [change.path for change in changes.summary()]) and not missing:
        yield "warn", f"Missing, edited or out of date: EFM's part of {', '.join(stale)}. Run `efm init`."
    if not mcp.can_serve() and mcp.is_listed(project, client.mcp_file):
        yield (
            "warn",
            f"{client.mcp_file} starts `efm mcp`, which fails here. Install EFM with its `mcp` extra.",
        )


def expects_claude(project: Project) -> bool:
    """Where no hook is wired, whether the project or the plugin shows that Claude Code is the client."""
    signs = map(project.absolute, (".claude", "CLAUDE.md"))
    files = map(wiring.read_settings, wiring.settings_files(project))
    return any(map(os.path.lexists, signs)) or _plugin_enabled(list(files))


def claude_hooks(project: Project) -> Findings:
    changes = Changes(project)
    SettingsFile(changes, LOCAL_SETTINGS)  # the client drops a file that it cannot parse, and says nothing
    if traces := legacy.traces(changes):
        yield "fail", f"EFM 3.2 is still set up in {', '.join(traces)}. Run `efm init --upgrade`."
    files = {path: wiring.read_settings(path) for path in wiring.settings_files(project)}
    switch = next((path for path, data in files.items() if "disableAllHooks" in data), None)
    if switch and files[switch]["disableAllHooks"]:
        yield "fail", f"{switch} sets disableAllHooks, so no hook runs. Remove that key."
    hooks, missing = probe.wired_hooks(project), wiring.unwired(project)
    if not hooks and _plugin_enabled(list(files.values())):
        hooks = [probe.WiredHook(event, local_settings.PORTABLE_COMMAND) for event in wiring.table()]
    elif missing:
        yield "fail", f"Missing from {LOCAL_SETTINGS}: {', '.join(missing)}. Run `efm init`."
    elif wiring.unwired(project, strict=True):
        yield (
            "warn",
            "No hook runs after a shell command or Grep, or for PowerShell, so a search brings no entries, "
            "and guards do not see what a command writes. `efm init` adds that.",
        )
    if problems := probe.problems(project, hooks):
        yield from (("fail", f"{problem}. Run `efm init` to wire the hooks again.") for problem in problems)
    elif hooks:
        yield "ok", f"{count(len(hooks), 'hook')} ran as wired, and a test entry was delivered"


def claude_clones(project: Project) -> Findings:
    SettingsFile(Changes(project), SHARED_SETTINGS)
    if local_settings.find_receipt(project).local and not shared_settings.is_wired(project):
        yield "ok", "Set up with --local: each clone needs its own `efm init`"
    elif warning := shared_settings.warning(project):
        yield "warn", warning
    else:
        yield "ok", f"A new clone gets the hooks from {SHARED_SETTINGS}"


def _plugin_enabled(files: list[dict[str, object]]) -> bool:
    for data in files:
        plugins = data.get("enabledPlugins")
        for name, enabled in plugins.items() if isinstance(plugins, dict) else ():
            if name.startswith("efm@"):
                return bool(enabled)
    return False


def claude_permissions(project: Project) -> Findings:
    review = settings.load(project).config.automation.human_review_required
    allowed = set()
    for path in wiring.settings_files(project):
        rules = wiring.read_settings(path).get("permissions")
        if isinstance(rules, dict) and isinstance(rules.get("allow"), list):
            allowed |= set(map(str, rules["allow"]))
    wanted = set(local_settings.permissions(review=review))
    if extra := (set(local_settings.permissions(review=False)) - wanted) & allowed:
        yield (
            "warn",
            f"Review is on, yet {', '.join(sorted(extra))} is allowed. `efm init` withdraws its own rules.",
        )
    elif lacking := wanted - allowed:
        yield (
            "warn",
            f"The agent is asked about {count(len(lacking), 'efm command')} needlessly. Run `efm init`.",
        )
    else:
        yield (
            "ok",
            "A person approves each save" if review else "Review is off: the agent saves without asking",
        )
    if blanket := legacy.blanket_warning(allowed):
        yield "warn", blanket
