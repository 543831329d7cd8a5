"""Telling EFM's `.memory/` from that of other tools, several of which use the same names."""

from __future__ import annotations

import os
from itertools import islice

from efm.core import limits
from efm.core.errors import EfmError, InvalidError
from efm.core.project import Project
from efm.log.reader import lines, open_part
from efm.schema.settings import read_config

_OUR_FIELDS = {"classification", "rule", "implication", "deprecated"}


class ForeignStoreError(EfmError):
    """`.memory/` belongs to another tool."""


def refuse_foreign(project: Project) -> None:
    try:
        config = read_config(project)
    except InvalidError:
        config = {}
    if "efm_version" in config:
        return
    objects = _first_objects(os.path.join(project.store, "events.jsonl"))
    if any("id" in keys and (keys & _OUR_FIELDS or {"title", "source"} <= keys) for keys in objects):
        return
    if objects:
        evidence = "the lines of events.jsonl are not EFM entries"
    elif type(config.get("version")) is int or config.keys() & {"schema_version", "brief_max_chars"}:
        evidence = "its config.json is not EFM's"
    else:
        return
    raise ForeignStoreError(
        f"{project.store} belongs to another tool: {evidence}. Nothing was touched. "
        "Move that folder away to use EFM here."
    )


def _first_objects(path: str) -> list[set[str]]:
    found = []
    with open_part(path) as file:
        for *_, raw in islice(lines(file), 200):
            try:
                parsed = limits.parse_json(raw.decode())
            except ValueError:
                continue
            if isinstance(parsed, dict):
                found.append({key.lower() for key in parsed})
    return found
