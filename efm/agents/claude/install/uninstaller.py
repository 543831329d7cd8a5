"""`efm uninstall`: undo `efm init`. A store that holds anything stays."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from pathlib import Path

from efm.agents.claude.install import claude_md, local_settings, slash_commands
from efm.agents.claude.install.installer import Outcome, checksum
from efm.agents.claude.install.receipt import SHARED_FOLDERS, Receipt
from efm.agents.claude.install.wiring import RECEIPT
from efm.agents.sections import Section
from efm.core.files import remove
from efm.core.project import RULES, STORE, Project
from efm.store.setup.changes import Change, Changes


def uninstall(project: Project, *, dry_run: bool = False) -> Outcome:
    changes = Changes(project, follow_links=True)
    receipt = local_settings.find_receipt(project)
    local_settings.uninstall(changes, receipt)
    slash_commands.uninstall(changes)
    for section in (claude_md.SECTION, local_settings.IGNORE):
        _cut(changes, section, receipt)
    _remove_rule_files(changes)
    outcome = Outcome(project.root, dry_run, changes.summary(), changes.warnings)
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


def _cut(changes: Changes, section: Section, receipt: Receipt) -> None:
    text = changes.text(section.path)
    if not section.found(text):
        return
    rest = section.cut(text)
    if rest or section.path in receipt.were_empty or os.path.islink(changes.project.absolute(section.path)):
        changes.write_text(section.path, rest)
    else:
        changes.write(section.path, None)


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
