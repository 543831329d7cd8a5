"""The sides of a merge conflict. Side 1 is the value in force; the others follow in the index's order."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from efm.core.errors import InvalidError
from efm.log.files import Log
from efm.log.heads import Head, shown, unflatten
from efm.log.history import state_in

if TYPE_CHECKING:
    from efm.core.record import Json


def sides(log: Log, entry_id: str) -> dict[str, list[Head]]:
    """By field. Read from the log, since the index lacks the pins that belong to a losing `source`."""
    state = state_in(log, entry_id)
    found: dict[str, list[Head]] = {}
    for conflict in state.conflicts:
        field = conflict["field"]
        other = next(head for head in state.heads if shown(field, head) == conflict["other"])
        found.setdefault(field, [state.merged]).append(other)
    return found


def taken(log: Log, entry_id: str, choices: Mapping[str, int]) -> tuple[Json, Json]:
    """The fields and the `_meta` that give each chosen side."""
    offered = sides(log, entry_id)
    chosen = Head({}, {}, set())
    for field, number in choices.items():
        if field not in offered:
            others = f"It has one over {', '.join(offered)}." if offered else "It may have been settled."
            raise InvalidError(f"{entry_id} has no merge conflict over {field!r}. {others}")
        if number not in range(1, len(offered[field]) + 1):
            raise InvalidError(
                f"{field} has sides 1 to {len(offered[field])}, and no side {number!r}. "
                f"`efm show {entry_id}` lists them."
            )
        chosen.take(field, offered[field][number - 1])
    values = unflatten(chosen.values)
    companions = {"source": "pins", "deprecated": "superseded_by"}
    meta = {key: values["_meta"].get(key) for field, key in companions.items() if field in choices}
    return {field: values.get(field) for field in choices}, meta
