"""Claude Code's own notes about this project. They are read only on request.

The notes lie outside the project, so none is ever cited. The evidence is the conversation that a note came
from, with the note's words, and the project's files that it names.
"""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from efm.capture import marks
from efm.capture.candidate import candidate, excerpt, sentences
from efm.capture.documents import discovery, reports
from efm.core import agent_env
from efm.core.errors import InvalidError
from efm.core.files import read_text
from efm.core.git import git
from efm.core.places import named_files
from efm.core.project import Project
from efm.core.secrets import strip_private
from efm.text import markdown
from efm.text.outline import Block

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.schema.config import Config

_TYPES = {"feedback": "lesson", "project": "fact", "reference": "fact"}  # `user` notes are about a person


def folder(project: Project, notices: list[str]) -> Path:
    home = Path(agent_env.claude_folder())
    checkout = Path(project.main_store()).parent
    root = next((top for top in (checkout, *checkout.parents) if (top / ".git").exists()), checkout)
    # A cloned repository must not choose what is read from this machine, so only the user's own files count.
    for place in dict.fromkeys([Path(project.root), root]):
        local = place / ".claude" / "settings.local.json"
        if chosen := _chosen_in(local):
            if not _is_tracked(local):
                return chosen
            notices.append(f"autoMemoryDirectory in {local} was ignored, because git tracks that file.")
    options = [home / "projects" / re.sub(sign, "-", str(root)) / "memory" for sign in ("[^A-Za-z0-9]", "/")]
    usual = next((option for option in options if option.is_dir()), options[0])
    return _chosen_in(home / "settings.json") or usual


def _chosen_in(settings: Path) -> Path | None:
    with suppress(OSError, ValueError, LookupError, TypeError):
        chosen = Path(os.path.expanduser(json.loads(read_text(settings))["autoMemoryDirectory"]))
        return chosen if chosen.is_absolute() else None
    return None


def _is_tracked(file: Path) -> bool:
    real = file.resolve()  # it may lie behind a link, or in a submodule
    return real.name.lower() in (git(str(real.parent), "ls-files", "-z") or "").lower().split("\0")


def candidates(project: Project, config: Config, notices: list[str]) -> Iterator[Json]:
    notes = folder(project, notices)
    if not notes.is_dir():
        notices.append(f"Claude Code has no auto memory for this project in {notes}.")
    for file in sorted(notes.glob("*.md")):
        if file.name != "MEMORY.md" and file.is_file() and not file.is_symlink():
            try:
                yield from _note(project, file.name, discovery.read(str(file), file.name, config))
            except InvalidError as error:
                notices.append(str(error))


def _note(project: Project, name: str, text: str) -> Iterator[Json]:
    front, body = markdown.front_matter(strip_private(text))
    facts: dict[str, Any] = front | (front["metadata"] if isinstance(front.get("metadata"), dict) else {})
    kind = _TYPES.get(str(facts.get("type", "project")).lower())
    blocks = [part for part in markdown.parse(body) if isinstance(part, Block)]
    if not kind or not blocks:
        return
    session = facts.get("originSessionId") or facts.get("originsessionid")
    files = [path for word in named_files(body) if (path := project.relative(word))]
    source = [f"conversation:{session}"] if session else []
    source += [path for path in files if os.path.isfile(project.absolute(path))][:5]
    if not source:
        raise InvalidError(f"The note {name} names no conversation and no file here, so it has no evidence.")
    told = [block.text for block in blocks]
    claim = excerpt(told[0])
    yield candidate(
        kind,
        str(front.get("description") or sentences(claim)[0]),
        told,
        source,
        rule=claim if kind == "lesson" or marks.is_order(claim) else None,
        implication=next(iter(reports.labelled(blocks)["rationale"]), None if kind == "lesson" else claim),
        _meta={"quote": claim, "import_source": f"auto memory: {name}"},
    )
