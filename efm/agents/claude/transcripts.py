"""Where Claude Code keeps its conversations. Standard library only, for SessionStart."""

from __future__ import annotations

import os

from efm.agents.checkouts import Checkouts, folder_in, listing, transcripts_in
from efm.core import agent_env

_LONGEST_FOLDER_NAME = 200  # the client cuts a longer one, and adds a hash


def candidates(checkouts: Checkouts) -> list[str]:
    """The files that may be the project's. `belongs` tells which are."""
    starts = tuple(map(_slug, checkouts.roots))
    folders = (folder for folder in listing(projects()) if _slug(folder.name).startswith(starts))
    return [path for folder in folders for path in transcripts_in(folder.path)]


def belongs(checkouts: Checkouts, path: str) -> bool:
    """A folder's name does not tell `shop/api` from `shop-api`, but the records say where they were made."""
    if folder := folder_in(path):
        return checkouts.hold(folder)
    name = _slug(os.path.basename(os.path.dirname(path)))
    return name in map(_slug, checkouts.roots) and os.access(path, os.R_OK)


def of_session(session: str) -> str | None:
    places = (os.path.join(folder.path, f"{session}.jsonl") for folder in listing(projects()))
    return next(filter(os.path.isfile, places), None)


def projects() -> str:
    return os.path.join(agent_env.claude_folder(), "projects")


def _slug(path: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in path)[:_LONGEST_FOLDER_NAME]
