"""`efm uninstall`: undo `efm init`. A store that holds anything stays."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from efm.agents.claude.install import local_settings, shared_settings
from efm.agents.claude.install.wiring import LOCAL_SETTINGS, SHARED_SETTINGS
from efm.agents.merging import RECEIPT, commands
from efm.agents.merging.receipt import SHARED_FOLDERS, Receipt
from efm.agents.setup import clients
from efm.agents.setup.clients import CLAUDE
from efm.agents.setup.installer import Setup, checksum
from efm.core.files import remove
from efm.core.git import is_tracked
from efm.core.project import RULES, STORE, Project
from efm.store.setup.changes import Change, Changes


def uninstall(
    project: Project, *, agents: Iterable[str] = (), local: bool = False, dry_run: bool = False
) -> Setup:
    """Without `agents`, all of them. What several clients share goes with the last."""
    wired, named = clients.wired(project), clients.named(agents)
    if named and not named & wired:
        return Setup(project.root, dry_run, [], [])
    leaving = {CLAUDE, *wired} & named if named else {CLAUDE, *wired}
    staying = wired - leaving
    changes = Changes(project, follow_links=True)
    launcher = (
        clients.plan_launcher(project, wanted=False) if not clients.others(staying) else Changes(project)
    )
    receipt = local_settings.find_receipt(project)
    if local:
        notes = _plan_local(changes, receipt, leaving)
    else:
        notes = []
        _plan(changes, receipt, leaving, staying)
    outcome = Setup(project.root, dry_run, changes.summary() + launcher.summary(), changes.warnings, notes)
    is_end = not (staying or local)
    unused = is_end and _is_unused(project, receipt)
    if unused:
        outcome.changes.append(Change("remove", f"{STORE}/"))
    elif is_end and os.path.isdir(project.store):
        flags = "".join(f" --agent {name}" for name in sorted(wired) if clients.others(wired))
        outcome.notes.append(
            f"{STORE}/ holds the memory itself and was kept. `efm init{flags}` connects it again."
        )
    if dry_run:
        return outcome
    removed = [change.path for change in changes.summary() if change.action == "remove"]
    changes.apply()
    launcher.apply()
    if is_end:
        remove(project.absolute(RECEIPT))
    elif Receipt.load(project):  # it stays, for an uninstall of the rest
        receipt.save(project)
    if unused:
        shutil.rmtree(project.store, ignore_errors=True)
    receipt.remove_folders(project, [*removed, RULES, *SHARED_FOLDERS] if is_end else removed)
    return outcome


def _plan(changes: Changes, receipt: Receipt, leaving: set[str], staying: set[str]) -> None:
    if CLAUDE in leaving:
        local_settings.uninstall(changes, receipt)
        receipt.granted = []
        commands.uninstall(changes, commands.FOLDER)
        shared_settings.uninstall(changes, receipt)
        receipt.cut(changes, local_settings.IGNORE)
    for client in clients.others(leaving):
        clients.uninstall(changes, receipt, client)
    if not clients.others(staying):
        commands.uninstall(changes, commands.SKILLS)
    clients.place_instructions(changes, receipt, staying, leaving)
    if not staying:
        _remove_rule_files(changes)


def _plan_local(changes: Changes, receipt: Receipt, leaving: set[str]) -> list[str]:
    """Only what git does not share. Returns notes on what stays."""
    project = changes.project
    files = [client.hooks_file for client in clients.others(leaving)]
    if CLAUDE in leaving:
        if is_tracked(project.root, LOCAL_SETTINGS):
            changes.warnings.append(f"git tracks {LOCAL_SETTINGS}, so it was left alone.")
        else:
            local_settings.uninstall(changes, receipt)
            receipt.granted = []
        if shared_settings.is_wired(project):
            files.insert(0, SHARED_SETTINGS)
        elif not (clients.others(clients.wired(project)) or is_tracked(project.root, RULES)):
            _remove_rule_files(changes)  # no hook is left to keep them up to date
    return [f"The team's hooks in {path} stay, and run while `efm` is on PATH." for path in files]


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
