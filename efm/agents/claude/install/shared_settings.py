"""EFM's hooks in `.claude/settings.json`, which git tracks: they protect a clone where init has not run."""

from __future__ import annotations

import json
import os
import shlex

from efm.agents.claude.install import wiring
from efm.agents.claude.install.wiring import LOCAL_SETTINGS, SHARED_SETTINGS
from efm.agents.merging.receipt import Receipt
from efm.agents.merging.settings_file import SettingsFile
from efm.core import agent_env
from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.store.setup.changes import Changes

# What `wiring.is_ours` accepts, for grep. plugin.sh has the same pattern.
_LOCAL_HOOK = '"command" *: *"(efm hook[ "]|[^"]*[Pp]y[^ /]* -EPS .*efm_hook[.]py)'
_NOT_INSTALLED = (
    "This project's EFM rules and guards are off: efm is not on PATH. Install the efm-memory package "
    "(uv tool install, or pipx install, with the address of its repository), then start again."
)


def command(event: str) -> str:
    """Runs the `efm` on PATH, unless the client also runs local hooks: this folder's or the main checkout's.

    The shell decides that from the file itself, so it holds whichever release wired them or is installed.
    There is no script beside it, which an ignore rule or a checkout's line ends could break.
    """
    fallback = (
        ["echo", json.dumps({"systemMessage": _NOT_INSTALLED})] if event == "SessionStart" else ["true"]
    )
    return (
        f"""{wiring.SHARED_START}{{ grep -qE '{_LOCAL_HOOK}' "$1/{LOCAL_SETTINGS}"; }}; """
        f'wired . || wired "$(git rev-parse --git-common-dir)/.." || efm hook || {shlex.join(fallback)}'
    )


def install(changes: Changes, receipt: Receipt) -> None:
    if _is_the_users(changes.project):
        return
    try:
        settings = SettingsFile(changes, SHARED_SETTINGS)
    except InvalidError:
        changes.warnings.append(
            f"{SHARED_SETTINGS} is not valid, so it got no hooks for other clones. `efm doctor` says why."
        )
        return
    if not wiring.is_wired(settings.data):
        receipt.shared_settings = changes.read(SHARED_SETTINGS)
    settings.wire(wiring.groups(command), wiring.is_ours)
    settings.save()
    settings.warn_if_ignored()


def uninstall(changes: Changes, receipt: Receipt) -> None:
    if is_wired(changes.project) and not _is_the_users(changes.project):
        settings = SettingsFile(changes, SHARED_SETTINGS)
        settings.remove_hooks(wiring.is_ours)
        settings.save_or_restore(receipt.shared_settings)


def is_wired(project: Project) -> bool:
    return wiring.is_wired(wiring.read_settings(project.absolute(SHARED_SETTINGS)))


def warning(project: Project) -> str | None:
    """Why a new clone would lack hooks, if it would."""
    changes = Changes(project)
    install(changes, Receipt())
    if changes.warnings:
        return changes.warnings[0]
    if changes.summary():
        return f"The hooks for other clones are missing or out of date in {SHARED_SETTINGS}. Run `efm init`."
    return None


def _is_the_users(project: Project) -> bool:
    """In the home folder, the file holds the user's settings for every project."""
    return os.path.realpath(project.absolute(".claude")) == os.path.realpath(agent_env.claude_folder())
