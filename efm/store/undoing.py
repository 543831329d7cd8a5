"""Taking a change back. The log only grows, so an undo is one more version, with the earlier values."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from typing import TYPE_CHECKING, NamedTuple

from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.log.heads import Head, flatten
from efm.store.conflicts import sides
from efm.store.saving import saving
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


class Standing(NamedTuple):
    """An entry at some moment: its flat `values`, and for each field in conflict the sides that lost."""

    scope: str
    values: Json
    losers: dict[str, list[Head]]

    def equals(self, other: Standing) -> bool:
        differences = Head(self.values, {}, set()).differences(Head(other.values, {}, set()))
        return not differences and self.losers.keys() == other.losers.keys()


def standings(store: Store, ids: Iterable[str]) -> dict[str, Standing]:
    """Of those that exist."""
    with store.reading() as index:
        records, conflicted = index.many(ids), {conflict["id"] for conflict in index.conflicts()}
    return {record.id: _standing(store, record, record.id in conflicted) for record in records}


def _standing(store: Store, record: Record, conflicted: bool) -> Standing:
    log = next(log for log in store.logs if log.scope == record.scope)
    offered = sides(log, record.id) if conflicted else {}
    return Standing(
        record.scope, flatten(record.data), {field: heads[1:] for field, heads in offered.items()}
    )


def go_back(store: Store, before: Mapping[str, Standing], after: Mapping[str, Standing]) -> None:
    """All or none. A new entry cannot leave the log, so it is deprecated, and may be added again."""
    changed = {
        name: left for name, left in after.items() if name not in before or not left.equals(before[name])
    }
    with ExitStack() as stack:
        scopes = sorted({left.scope for left in changed.values()})
        saves = {scope: stack.enter_context(saving(store, scope)) for scope in scopes}
        now = standings(store, changed)
        for name, left in changed.items():
            if name not in now or not now[name].equals(left):
                raise InvalidError(
                    f"{name} has changed since, so nothing was undone. See `efm show {name} --history`."
                )
            if was := before.get(name):
                saves[left.scope].put_back(was.values, was.losers)
            else:
                saves[left.scope].change(name, {"deprecated": True}, {"withdrawn": True})
