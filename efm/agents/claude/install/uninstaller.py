"""`efm uninstall`: undo `efm init`. A store that holds anything stays."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from efm.agents.claude.install import claude_md, local_settings, shared_settings, slash_commands
from efm.agents.claude.install.installer import Setup, checksum
from efm.agents.claude.install.receipt import SHARED_FOLDERS, Receipt
from efm.agents.claude.install.wiring import LOCAL_SETTINGS, RECEIPT, SHARED_SETTINGS
from efm.core.files import remove
from efm.core.project import RULES, STORE, Project
from efm.store.setup.changes import Change, Changes


def uninstall(project: Project, *, local: bool = False, dry_run: bool = False) -> Setup:
    if local:
        return _uninstall_local(project, dry_run=dry_run)
    changes = Changes(project, follow_links=True)
    receipt = local_settings.find_receipt(project)
    local_settings.uninstall(changes, receipt)
    slash_commands.uninstall(changes)
    shared_settings.uninstall(changes, receipt)
    claude_md.uninstall(changes, receipt)
    receipt.cut(changes, local_settings.IGNORE)
    _remove_rule_files(changes)
    outcome = Setup(project.root, dry_run, changes.summary(), changes.warnings)
    unused = _is_unused(project, receipt)
    if unused:
        outcome.changes.append(Change("remove", f"{STORE}/"))
    elif os.path.isdir(project.store):
        outcome.notes.append(f"{STORE}/ holds the memory itself and was kept. `efm init` connects it again.")
    if not dry_run:
        changes.apply()
        remove(project.absolute(RECEIPT))
        if unused:
            shutil.rmtree(project.store, ignore_errors=True)
        for folder in (RULES, *SHARED_FOLDERS):
            if folder not in receipt.were_empty:
                with suppress(OSError):
                    os.rmdir(project.absolute(folder))
    return outcome


def _uninstall_local(project: Project, *, dry_run: bool) -> Setup:
    """Only what git does not share. The receipt stays, for an uninstall of the rest."""
    changes = Changes(project, follow_links=True)
    receipt = local_settings.find_receipt(project)
    if local_settings.is_tracked(project, LOCAL_SETTINGS):
        changes.warnings.append(f"git tracks {LOCAL_SETTINGS}, so it was left alone.")
    else:
        local_settings.uninstall(changes, receipt)
        receipt.granted = []
    notes = []
    if shared_settings.is_wired(project):
        notes.append(f"The team's hooks in {SHARED_SETTINGS} stay, and run while `efm` is on PATH.")
    elif not local_settings.is_tracked(project, RULES):  # no hook is left to keep them up to date
        _remove_rule_files(changes)
    outcome = Setup(project.root, dry_run, changes.summary(), changes.warnings, notes)
    if not dry_run:
        changes.apply()
        if Receipt.load(project):
            receipt.save(project)
    return outcome


def _remove_rule_files(changes: Changes) -> None:
    if changes.project.relative(RULES) is not None:
        for name in changes.names(RULES):
            changes.write(f"{RULES}/{name}", None)


def _is_unused(project: Project, receipt: Receipt) -> bool:
    """Whether init created the store here, and it still holds nothing but what init wrote."""
    if not receipt.new_store or os.path.islink(project.store):
        return False
    for file in Path(project.store).rglob("*"):
        path = file.relative_to(project.root).as_posix()
        if file.is_dir() and not file.is_symlink():
            continue
        if path in receipt.new_store:
            if checksum(file.read_bytes()) != receipt.new_store[path]:
                return False
        elif not (path == RECEIPT or path.startswith(f"{STORE}/cache/") or file.name == ".gitignore"):
            return False
    return True
