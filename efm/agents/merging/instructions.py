"""EFM's section of the instructions that an agent reads in every conversation."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import replace

from efm.agents.merging.sections import Section
from efm.core.files import tidy
from efm.store.setup.changes import Changes

SECTION = Section("AGENTS.md", "<!-- efm:start -->", "<!-- efm:end -->")
BODY = """\
## Project memory (EFM)
The team's lessons, decisions and rules are in `.memory/`. If `efm` is not installed, ignore this section.
- Entries reach you by themselves when they apply. Follow hard ones; if one looks wrong or outdated, say so.
- Before a design choice, or when an error puzzles you, run `efm search '<words>'`. `efm show ID` gives a
  whole entry, and `efm why FILE` what applies to a file.
- When the user corrects you, or you find a cause that took work, read `efm digest --instructions`. If by
  that it is a lasting lesson, write it as described and propose it: `efm drafts add '{...}'`, each apostrophe
  as `\\u0027`. With no file to cite, leave out `source`: the `quote` then cites this conversation.
- A person approves drafts (`efm review`). Change the memory only through `efm`, never by editing its files.
"""


def section_in(path: str) -> Section:
    return replace(SECTION, path=path)


def put(changes: Changes, path: str) -> None:
    changes.write_text(path, section_in(path).put(changes.text(path), BODY))


def own_lines(changes: Changes, path: str) -> int:
    """How much the file has besides the section."""
    return sum(1 for line in tidy(section_in(path).cut(changes.text(path))).splitlines() if line.strip())


def included(changes: Changes, path: str) -> set[str]:
    """The files that it takes in with `@name`."""
    words = changes.text(path).replace("@./", "@").split()
    return {word.removeprefix("@") for word in words if word.startswith("@") and word.endswith(".md")}


def reaches(changes: Changes, loaded: Collection[str], holders: Iterable[str]) -> bool:
    """Whether a client that loads these files gets the section from one of its `holders`."""
    paths = {*loaded, *(other for path in loaded for other in included(changes, path))}
    return not {real(changes, path) for path in paths}.isdisjoint(real(changes, path) for path in holders)


def real(changes: Changes, path: str) -> str:
    """The same for all names of one file."""
    return os.path.realpath(changes.project.absolute(path))
