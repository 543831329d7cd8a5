"""Adding to a client's files, which belong to the user, and taking it out again.

What stands here is read at every conversation's start, so it imports nothing.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from efm.core.record import Json

RECEIPT = ".memory/local/install.json"


def hooks_in(settings: Json, *, flat: bool = False) -> Iterator[tuple[str, Json, Json]]:
    """Each hook as (event, group, hook). Whatever has another shape is passed over.

    In a `flat` file an event lists its hooks directly, so each is its own group.
    """
    events = settings.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in _objects(groups):
            for hook in [group] if flat else _objects(group.get("hooks")):
                yield event, group, hook


def _objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
