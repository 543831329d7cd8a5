"""Which of EFM's hooks Claude Code will run in a project. SessionStart asks, so imports must stay cheap."""

from __future__ import annotations

import os

from efm.agents.merging import RECEIPT, hooks_in
from efm.core import agent_env, quick
from efm.core.files import read_text
from efm.core.project import Project, asset

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator

    from efm.core.record import Json

LOCAL_SETTINGS = ".claude/settings.local.json"
SHARED_SETTINGS = ".claude/settings.json"
LAUNCHER = "efm_hook.py"
# How a hook of the shared settings starts. It stands aside for local ones.
SHARED_START = 'exec 2>/dev/null; cd "${CLAUDE_PROJECT_DIR:-.}"; wired() '
# By event, the tools that 4.0 did not wire. Its hooks do their work without them.
_LATER_TOOLS = {
    "PreToolUse": {"PowerShell"},
    "PostToolUse": {"Grep", "Bash", "PowerShell"},
    "PostToolUseFailure": {"PowerShell"},
}


def table() -> Json:
    """By event, the one group of hooks that EFM needs."""
    events = quick.loads(read_text(asset("hooks", "hooks.json")))["hooks"]
    return {event: groups[0] for event, groups in events.items()}


def groups(command: Callable[[str], str]) -> Json:
    """The table, each hook with the `command` for its event."""
    return {
        event: {**group, "hooks": [{**group["hooks"][0], "command": command(event)}]}
        for event, group in table().items()
    }


def is_ours(hook: Json) -> bool:
    """By the program that it runs: a hook of the user's may quote one of ours."""
    program, rest = _first_word(str(hook.get("command")))
    if program == "efm":
        return _first_word(rest)[0] == "hook"
    while rest.startswith("-"):
        rest = _first_word(rest)[1]
    is_python = os.path.basename(program).lower().startswith("py")
    return _is_shared(hook) or (is_python and os.path.basename(_first_word(rest)[0]) == LAUNCHER)


def _is_shared(hook: Json) -> bool:
    return str(hook.get("command")).startswith(SHARED_START)


def _first_word(command: str) -> tuple[str, str]:
    """Without its quotes, and the rest. `shlex` would cost every start the import of `re`."""
    word, quote, command = "", "", command.lstrip()
    for at, sign in enumerate(command):
        if sign.isspace() and not quote:
            return word, command[at:].lstrip()
        if sign in (quote or "'\""):
            quote = "" if quote else sign
        else:
            word += sign
    return word, ""


def is_wired(settings: Json) -> bool:
    return any(is_ours(hook) for _, _, hook in hooks_in(settings))


def settings_files(project: Project) -> Iterator[str]:
    """The files that the client reads when it is started in the project, the strongest first."""
    yield project.absolute(LOCAL_SETTINGS)
    if (main := project.main_store()) != project.store:
        yield Project(os.path.dirname(main)).absolute(LOCAL_SETTINGS)
    yield project.absolute(SHARED_SETTINGS)
    yield os.path.join(agent_env.claude_folder(), "settings.json")


def read_settings(path: str) -> Json:
    """As the client takes them: a file that it cannot use counts as empty."""
    try:
        settings = quick.loads(read_text(path, lossless=True))
    except (OSError, ValueError, RecursionError):
        return {}
    return settings if isinstance(settings, dict) else {}


def running(project: Project) -> Iterator[tuple[str, str, Json, Json]]:
    """EFM's hooks that do not stand aside, each as (settings file, event, group, hook)."""
    wired = False
    for path in settings_files(project):
        settings = read_settings(path)
        for event, group, hook in hooks_in(settings):
            if is_ours(hook) and not (wired and _is_shared(hook)):
                yield path, event, group, hook
        wired = wired or is_wired(settings)


def unwired(project: Project, *, strict: bool = False) -> list[str]:
    """The events for which no settings file runs EFM, or does so for too few tools.

    Unless `strict`, the tools that 4.0 wired are enough.
    """
    needed = table()
    for _, event, group, _ in running(project):
        excused = set() if strict else _LATER_TOOLS.get(event, set())
        if event in needed and _covers(group, needed[event], excused):
            del needed[event]
        if not needed:
            break
    return list(needed)


def plugin_is_needless() -> bool:
    """Whether the plugin has made this call although the shared settings make it too.

    plugin.sh sees to that itself, but the client keeps a copy of the plugin, which may be 4.0's.
    """
    start = os.environ.get("CLAUDE_PROJECT_DIR", "")
    hooks = hooks_in(read_settings(os.path.join(start, SHARED_SETTINGS)))
    return any(_is_shared(hook) for _, _, hook in hooks)


def missing_hooks(project: Project) -> list[str]:
    """The events that have dropped out of the settings; `efm init` puts them back.

    Empty under the plugin, which brings its own hooks, and in a clone that was never wired.
    """
    if os.environ.get("CLAUDE_PLUGIN_ROOT"):
        return []
    events = unwired(project)
    if events and len(events) == len(table()) and not os.path.exists(project.absolute(RECEIPT)):
        return []
    return events


def _covers(group: Json, needed: Json, excused: set[str]) -> bool:
    matcher = str(group.get("matcher") or "*")
    if matcher in ("*", ".*"):
        return True
    return "matcher" in needed and set(needed["matcher"].split("|")) - excused <= set(matcher.split("|"))
