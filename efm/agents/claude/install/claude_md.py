"""EFM's section of CLAUDE.md, which the agent reads in every conversation."""

from __future__ import annotations

from efm.agents.sections import Section
from efm.core.files import tidy
from efm.core.text import count
from efm.store.setup.changes import Changes

SECTION = Section("CLAUDE.md", "<!-- efm:start -->", "<!-- efm:end -->")
BODY = """\
## Project memory (EFM)
The team's lessons, decisions and rules are in `.memory/`. If `efm` is not installed, ignore this section.
- Entries reach you by themselves when they apply. Follow hard ones; if one looks wrong or outdated, say so.
- Before a design choice, or when an error puzzles you, run `efm search '<words>'`. `efm show ID` gives a
  whole entry, and `efm why FILE` what applies to a file.
- Propose a draft when the user corrects you in a way that will hold next time, or you find a non-obvious
  cause. Not for one-off requests, progress, or what the code or the memory already says.
  `efm drafts add --type lesson --title '...' --rule '...' --content 'why' --source path:L3-L9`
  With no file to cite, give `--quote 'their exact words'` in place of `--source`.
- A person approves drafts (`/memory-save`). Change the memory only through `efm`, never by editing its files.
"""
_ENOUGH_LINES = 10


def is_current(changes: Changes) -> bool:
    text = changes.text(SECTION.path)
    return SECTION.put(text, BODY) == text


def install(changes: Changes) -> None:
    text = changes.text(SECTION.path)
    changes.write_text(SECTION.path, SECTION.put(text, BODY))
    own = sum(1 for line in tidy(SECTION.cut(text)).splitlines() if line.strip())
    if own < _ENOUGH_LINES:
        holds = f"has {count(own, 'line')} besides" if own else "holds only"
        changes.warnings.append(
            f"CLAUDE.md {holds} EFM's section. Memory does not replace it: "
            "describe the project there, and how to build and test it (Claude Code's /init drafts that)."
        )
