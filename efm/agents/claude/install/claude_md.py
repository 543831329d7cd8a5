"""EFM's section of the instructions that the agent reads in every conversation.

The client loads AGENTS.md files only while the project has no CLAUDE.md. So where there are any, EFM creates
no CLAUDE.md. Its section becomes a rule file, which loads beside a person's CLAUDE.local.md too.
"""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from efm.agents.claude.install.receipt import Receipt
from efm.agents.sections import Section
from efm.core.files import tidy
from efm.core.git import git
from efm.core.project import Project
from efm.core.text import count
from efm.store.setup.changes import Changes

SECTION = Section("CLAUDE.md", "<!-- efm:start -->", "<!-- efm:end -->")
_IN_FOLDER = replace(SECTION, path=".claude/CLAUDE.md")
_AS_RULE = replace(SECTION, path=".claude/rules/efm.md")
BODY = """\
## Project memory (EFM)
The team's lessons, decisions and rules are in `.memory/`. If `efm` is not installed, ignore this section.
- Entries reach you by themselves when they apply. Follow hard ones; if one looks wrong or outdated, say so.
- Before a design choice, or when an error puzzles you, run `efm search '<words>'`. `efm show ID` gives a
  whole entry, and `efm why FILE` what applies to a file.
- When the user corrects you, or you find a cause that took work, read `efm digest --instructions`. If by
  that it is a lasting lesson, write it as described and propose it: `efm drafts add '{...}'`, each apostrophe
  as `\\u0027`. With no file to cite, leave out `source`: the `quote` then cites this conversation.
- A person approves drafts (`/memory-save`). Change the memory only through `efm`, never by editing its files.
"""
_ENOUGH_LINES = 10


def is_current(changes: Changes) -> bool:
    section = _place(changes)
    text = changes.text(section.path)
    return section.put(text, BODY) == text


def install(changes: Changes, receipt: Receipt) -> None:
    if hidden := hidden_by_us(changes, receipt):
        if _own_lines(changes, SECTION):
            changes.warnings.append(hiding_warning(changes, hidden))
        else:
            changes.write(SECTION.path, None)
    section = _place(changes)
    for other in _places(changes.project, first=section)[1:]:
        receipt.cut(changes, other)
    changes.write_text(section.path, section.put(changes.text(section.path), BODY))
    own = _own_lines(changes, section)
    if section != _AS_RULE and own < _ENOUGH_LINES:
        holds = f"has {count(own, 'line')} besides" if own else "holds only"
        changes.warnings.append(
            f"{section.path} {holds} EFM's section. Memory does not replace it: "
            "describe the project there, and how to build and test it (Claude Code's /init drafts that)."
        )


def uninstall(changes: Changes, receipt: Receipt) -> None:
    for section in _places(changes.project, first=SECTION):
        receipt.cut(changes, section)


def hidden_by_us(changes: Changes, receipt: Receipt) -> list[str]:
    """The AGENTS.md files that would load but for a CLAUDE.md that init created, so one that it opens."""
    text, path = tidy(changes.text(SECTION.path)), changes.project.absolute(SECTION.path)
    created = text.startswith(SECTION.start) and SECTION.path not in receipt.were_empty
    if not created or os.path.islink(path) or changes.read(_IN_FOLDER.path) is not None:
        return []
    files = _agents_files(changes.project)
    if any(os.path.samefile(file, path) for file in files):
        return []
    included = {line.removeprefix("@") for line in text.replace("@./", "@").split() if line.startswith("@")}
    names = (Path(os.path.relpath(file, changes.project.root)).as_posix() for file in files)
    return [name for name in names if name not in included]


def hiding_warning(changes: Changes, hidden: list[str]) -> str:
    others = f" and {count(len(hidden) - 1, 'other')}" if hidden[1:] else ""
    first = "Move your own text from it to AGENTS.md, then run" if _own_lines(changes, SECTION) else "Run"
    return (
        f"The CLAUDE.md that EFM created stops Claude Code from loading {hidden[0]}{others}. "
        f"{first} `efm init`, which removes it."
    )


def _place(changes: Changes) -> Section:
    for section in (SECTION, _IN_FOLDER):
        if changes.read(section.path) is not None:
            return section
    if _AS_RULE.found(changes.text(_AS_RULE.path)) or _agents_files(changes.project):
        return _AS_RULE
    return SECTION


def _places(project: Project, *, first: Section) -> list[Section]:
    """Wherever the section can stand. Of two names for one file, the earlier."""
    by_file: dict[str, Section] = {}
    for section in (first, SECTION, _IN_FOLDER, _AS_RULE):
        by_file.setdefault(os.path.realpath(project.absolute(section.path)), section)
    return list(by_file.values())


def _own_lines(changes: Changes, section: Section) -> int:
    return sum(1 for line in tidy(section.cut(changes.text(section.path))).splitlines() if line.strip())


def _agents_files(project: Project) -> list[Path]:
    """In the project and in the folders above it, the topmost first."""
    root = Path(project.root)
    listed = git(project.root, "ls-files", "-zco", "--exclude-standard", "--", ":(glob)**/AGENTS.md")
    below = root.rglob("AGENTS.md") if listed is None else (root / name for name in listed.split("\0"))
    above = (folder / "AGENTS.md" for folder in (root, *root.parents))
    return sorted(filter(os.path.isfile, {*above, *below}), key=lambda file: (len(file.parts), file))
