"""EFM's section of the instructions that the agent reads in every conversation.

The client loads AGENTS.md files only while the project has no CLAUDE.md. So where there are any, EFM creates
no CLAUDE.md. Its section becomes a rule file, which loads beside a person's CLAUDE.local.md too.
"""

from __future__ import annotations

import os
from collections.abc import Collection
from pathlib import Path

from efm.agents.merging import instructions
from efm.agents.merging.receipt import Receipt
from efm.core.files import tidy
from efm.core.git import git
from efm.core.text import count
from efm.store.setup.changes import Changes

SECTION = instructions.section_in("CLAUDE.md")
PLACES = (SECTION.path, _IN_FOLDER := ".claude/CLAUDE.md", _AS_RULE := ".claude/rules/efm.md")
_AGENTS, _PERSONAL = "AGENTS.md", "CLAUDE.local.md"
_ENOUGH_LINES = 10


def install(changes: Changes, receipt: Receipt, holders: Collection[str]) -> str | None:
    """Returns the file that has the section; None if the client loads one of the `holders` of it anyway."""
    if hidden := hidden_by_us(changes, receipt):
        if instructions.own_lines(changes, SECTION.path):
            changes.warnings.append(hiding_warning(changes, hidden))
        else:
            changes.write(SECTION.path, None)
    path = _place(changes)
    if path == _AS_RULE and _AGENTS in holders:
        if changes.read(_PERSONAL) is not None and _AGENTS not in instructions.included(changes, _PERSONAL):
            changes.warnings.append(
                f"{_PERSONAL} stops Claude Code from loading {_AGENTS}, which has EFM's section. "
                f"Add the line `@{_AGENTS}` to it."
            )
        return None
    if instructions.reaches(changes, [path], holders):
        return None
    instructions.put(changes, path)
    return path


def brevity_warning(changes: Changes) -> str | None:
    """Said once, by the init that adds the section."""
    path = _place(changes)
    was_there = SECTION.found(Changes(changes.project).text(path))
    if was_there or path == _AS_RULE or instructions.included(changes, path):
        return None
    if (own := instructions.own_lines(changes, path)) >= _ENOUGH_LINES:
        return None
    holds = f"has {count(own, 'line')} besides" if own else "holds only"
    return (
        f"{path} {holds} EFM's section. Memory does not replace it: "
        "describe the project there, and how to build and test it (Claude Code's /init drafts that)."
    )


def hidden_by_us(changes: Changes, receipt: Receipt) -> list[str]:
    """The AGENTS.md files that would load but for a CLAUDE.md that init created, so one that it opens."""
    text, path = tidy(changes.text(SECTION.path)), changes.project.absolute(SECTION.path)
    created = text.startswith(SECTION.start) and SECTION.path not in receipt.were_empty
    if not created or os.path.islink(path) or changes.read(_IN_FOLDER) is not None:
        return []
    names = _agents_files(changes)
    if any(instructions.real(changes, name) == instructions.real(changes, SECTION.path) for name in names):
        return []
    harmless = instructions.included(changes, SECTION.path)
    if instructions.own_lines(changes, SECTION.path) and not instructions.own_lines(changes, _AGENTS):
        harmless.add(_AGENTS)
    return [name for name in names if name not in harmless]


def hiding_warning(changes: Changes, hidden: list[str]) -> str:
    others = f" and {count(len(hidden) - 1, 'other')}" if hidden[1:] else ""
    first = (
        "Move your own text from it to AGENTS.md, then run"
        if instructions.own_lines(changes, SECTION.path)
        else "Run"
    )
    return (
        f"The CLAUDE.md that EFM created stops Claude Code from loading {hidden[0]}{others}. "
        f"{first} `efm init`, which removes it."
    )


def _place(changes: Changes) -> str:
    for path in (SECTION.path, _IN_FOLDER):
        if changes.read(path) is not None:
            return path
    return _AS_RULE if SECTION.found(changes.text(_AS_RULE)) or _agents_files(changes) else SECTION.path


def _agents_files(changes: Changes) -> list[str]:
    """In the project, as it is planned, and in the folders above it. The topmost comes first."""
    root = Path(changes.project.root)
    listed = git(str(root), "ls-files", "-zco", "--exclude-standard", "--", f":(glob)**/{_AGENTS}")
    below = root.rglob(_AGENTS) if listed is None else (root / name for name in listed.split("\0"))
    files = set(filter(os.path.isfile, {*(folder / _AGENTS for folder in root.parents), *below}))
    files = files - {root / _AGENTS} if changes.read(_AGENTS) is None else files | {root / _AGENTS}
    return [
        Path(os.path.relpath(file, root)).as_posix()
        for file in sorted(files, key=lambda f: (len(f.parts), f))
    ]
