"""The hook command for a client whose settings git tracks, and the launcher that makes it quick.

The command holds no path of one machine. The launcher does, and lies in git's own folder: no pull can bring
one there, and a client's sandbox keeps the agent from writing it.
"""

from __future__ import annotations

import json
import os
import shlex
import sys

from efm.core.git import common_dir
from efm.core.project import Project, asset

_LAUNCHER = "efm-hook.sh"
# The commands must not change from one release to the next, since Codex trusts a hook by a hash of its text.
# They use only the shell's builtins. Gemini CLI pastes in `$PWD` unescaped, but leaves `${PWD%/}` alone.
_START = "exec 2>/dev/null; set -- --agent "
_LAUNCH = (
    '_d=${PWD%/}; while [ ! -e "$_d/.git" ] && [ "$_d" != "${_d%/*}" ]; do _d=${_d%/*}; done; _d=$_d/.git; '
    '[ -f "$_d" ] && read -r _ _d <"$_d" && _d=${_d%/worktrees/*}; '
    f'[ -O "$_d/{_LAUNCHER}" ] && command . "$_d/{_LAUNCHER}"'
)
_OFF = (
    "The EFM rules and guards of this project are off: efm is not on PATH, or is older than 4.1. "
    "Install the efm-memory package, then start again."
)


def command(agent: str, *, start: bool = False, warning_field: str = "systemMessage") -> str:
    """It exits 0 whatever happens. The one for a conversation's `start` says when EFM is missing.

    4.0 would take any payload for Claude Code's, and is told apart by its refusal of `hook --help`.
    """
    launch = f"{_START}{agent}; {_LAUNCH}"
    if not start:
        return f'{launch} || efm hook "$@" || true'
    warning = json.dumps({warning_field: _OFF})
    return f"""{launch} || {{ efm hook --help >/dev/null && efm hook "$@"; }} || echo '{warning}'"""


def openings(agent: str) -> tuple[str, ...]:
    """How a command that runs EFM begins: as init writes it, or as a person would."""
    return f"{_START}{agent};", f"sh -c '{_START}{agent};", f"efm hook --agent {agent}"


def pythons() -> list[str]:
    """The ways to start this installation's hook, the quickest first.

    -E and -P keep PYTHON* variables and the script's folder out of the imports, and -S skips `site`, which
    the script sets up only if it is needed. A reinstall under another Python version moves the script
    but not the interpreter, so the slower `-m efm` comes second.
    """
    python, script = (path.replace(os.sep, "/") for path in (sys.executable, asset("hooks", "efm_hook.py")))
    return [shlex.join([python, "-EPS", script]), shlex.join([python, "-EP", "-m", "efm", "hook"])]


def launcher_path(project: Project) -> str | None:
    """From the project's root; None outside a repository. Worktrees share one."""
    folder = common_dir(project.root)
    return folder and os.path.relpath(os.path.join(folder, _LAUNCHER), project.root).replace(os.sep, "/")


def launcher() -> bytes:
    ways = " || ".join(f'{way} "$@"' for way in pythons())
    return os.fsencode(f"# Written by `efm init`: how this clone's hooks start EFM.\n{ways}\n")
