"""An entry's history in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.core.record import Record
from efm.core.screening import allowed_in, cleaned
from efm.core.text import one_line
from efm.log.heads import flatten

if TYPE_CHECKING:
    from efm.core.record import Json

# What it means that one of these was set, and that it was cleared.
_EVENTS = {
    "deprecated": ("Deprecated", "Restored"),
    "_meta.archived": ("Archived", "Taken out of the archive"),
    "last_verified": ("Confirmed as still true", "No longer marked as confirmed"),
}


def in_words(value: object) -> str:
    if value in (None, "", [], {}):
        return "nothing"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(in_words, value))
    if isinstance(value, dict):
        return ", ".join(f"{key} {in_words(item)}" for key, item in value.items() if item)
    return f"“{one_line(str(value), 600)}”"


def story(record: Record, versions: list[Json]) -> list[Json]:
    """A step for each version. Branches are told one after the other, so a last step says what won."""
    steps: list[Json] = []
    last_told: Json = {}
    for version in versions:
        changes = {
            field: change
            for field, change in cleaned(version["changes"], allowed_in(version)).items()
            if field in _EVENTS or not field.startswith("_meta.")
        }
        said = [_change(field, change["from"], change["to"]) for field, change in changes.items()]
        said = said or ["Saved again as it stood" if steps else "Created"]
        steps.append({"at": version["at"], "by": version["by"], "said": said})
        last_told |= {field: change["to"] for field, change in changes.items()}
    now = flatten(record.data)
    won = [
        _EVENTS[field][not now.get(field)]
        if field in _EVENTS
        else f"{field.capitalize()}: {in_words(told)} gave way to {in_words(now.get(field))}"
        for field, told in last_told.items()
        if (told or None) != (now.get(field) or None)
    ]
    return [*steps, {"merge": True, "said": won}] if won else steps


def _change(field: str, old: object, new: object) -> str:
    if field in _EVENTS:
        return _EVENTS[field][not new]
    if field == "source" and old == new:
        return "Evidence fingerprinted as it read then"
    return f"{field.capitalize()} changed from {in_words(old)} to {in_words(new)}"
