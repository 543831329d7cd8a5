"""EFM's hooks and permissions in `.claude/settings.local.json`."""

from __future__ import annotations

import json
import shlex

from efm.agents.approval import gate
from efm.agents.claude.install import wiring
from efm.agents.claude.install.wiring import LOCAL_SETTINGS
from efm.agents.merging import launching
from efm.agents.merging.receipt import Receipt
from efm.agents.merging.sections import Section
from efm.agents.merging.settings_file import SettingsFile
from efm.core.git import is_ignored, is_tracked
from efm.core.project import Project
from efm.store.setup.changes import Changes

IGNORE = Section(".claude/.gitignore", "# efm:start", "# efm:end")
# For a settings file that git tracks, where a path on this machine has no place.
PORTABLE_COMMAND = "efm hook 2>/dev/null || true"
_GONE = (
    "EFM cannot start, so the project memory is off: its package or its Python was removed or moved. "
    f"Install efm-memory again and run `efm init`, or delete its hooks from {LOCAL_SETTINGS}."
)


def command(event: str) -> str:
    """What the client's shell runs. It exits 0 even if Python is gone: status 2 would block the agent."""
    fallback = ["echo", json.dumps({"systemMessage": _GONE})] if event == "SessionStart" else ["true"]
    return " || ".join([*(f"{way} 2>/dev/null" for way in launching.pythons()), shlex.join(fallback)])


def permissions(*, review: bool) -> list[str]:
    commands = [*gate.READ_ONLY, *(() if review else gate.SAVING)]
    return [f"Bash({command}:*)" for command in commands]


def find_receipt(project: Project) -> Receipt:
    """In a wired clone that has lost its receipt, every rule that EFM could have added is EFM's."""
    if receipt := Receipt.load(project):
        return receipt
    if wiring.is_wired(wiring.read_settings(project.absolute(LOCAL_SETTINGS))):
        return Receipt(granted=permissions(review=False))
    return Receipt.begin(project)


def install(changes: Changes, receipt: Receipt, *, review: bool) -> None:
    settings = SettingsFile(changes, LOCAL_SETTINGS)
    if not wiring.is_wired(settings.data) and not any(rule in settings.allowed for rule in receipt.granted):
        receipt.settings, receipt.granted = changes.read(LOCAL_SETTINGS), []
    groups = wiring.groups((lambda _: PORTABLE_COMMAND) if _keep_untracked(changes) else command)
    settings.wire(groups, wiring.is_ours)
    _grant(settings, receipt, review=review)
    settings.save()


def follow_review(changes: Changes, receipt: Receipt, *, review: bool) -> None:
    """Add or withdraw the permissions to save, in a clone that is wired."""
    settings = SettingsFile(changes, LOCAL_SETTINGS)
    if wiring.is_wired(settings.data):
        _grant(settings, receipt, review=review)
        settings.save()


def uninstall(changes: Changes, receipt: Receipt) -> None:
    settings = SettingsFile(changes, LOCAL_SETTINGS)
    settings.remove_hooks(wiring.is_ours)
    settings.revoke(receipt.granted)
    settings.save_or_restore(receipt.settings)


def _grant(settings: SettingsFile, receipt: Receipt, *, review: bool) -> None:
    wanted = permissions(review=review)
    settings.revoke(rule for rule in receipt.granted if rule not in wanted)
    kept = [rule for rule in receipt.granted if rule in wanted]
    receipt.granted = sorted({*kept, *settings.allow(wanted)})


def _keep_untracked(changes: Changes) -> bool:
    """Have git ignore the settings file. True if it is too late for that."""
    if is_tracked(changes.project.root, LOCAL_SETTINGS):
        changes.warnings.append(
            f"git tracks {LOCAL_SETTINGS}, so the hooks there rely on `efm` being on PATH, which is slower. "
            f"Run `git rm --cached {LOCAL_SETTINGS}`, then `efm init` again."
        )
        return True
    if not is_ignored(changes.project.root, LOCAL_SETTINGS):
        changes.write_text(IGNORE.path, IGNORE.put(changes.text(IGNORE.path), "/settings.local.json\n"))
    return False
