"""What someone who saves an entry is told of its neighbours."""

from __future__ import annotations

from collections.abc import Collection

from efm.analysis.advice import command
from efm.core.links import targets
from efm.core.notices import Notice
from efm.core.record import Record, is_private_to
from efm.core.text import one_line
from efm.log.files import WRITABLE_SCOPES
from efm.store import Store
from efm.store.alike import compare

_MOST_OF_A_BATCH = 50  # entries that are compared with their neighbours; `evolve` does the rest
_RELATED = 0.4
_SHOWN = 3


def remarks(store: Store, record: Record, later: Collection[str] = ()) -> list[str]:
    """What someone who has just saved this entry should know about its neighbours.

    `later` are the ids that follow it in its batch, so that each pair is remarked on once.
    """
    if record.deprecated or record.archived:
        return []
    compared = store.read(lambda index: compare(store, index, record))
    found = [(other, verdict) for other, verdict in compared if other.id not in later]
    lines = []
    for other, verdict in found:
        named = f'{other.id} "{one_line(other.title, 80)}"'
        if verdict.kind == "contradiction" and store.config.reasoning.contradiction_detection:
            step = _retiring("If it replaces that one", other, record)
            lines.append(f"seems to contradict {named} ({one_line(verdict.reason, 80)}).{step}")
        elif verdict.kind == "duplicate":
            lines.append(f"near-duplicate of {named}.{_retiring('To keep only that one', record, other)}")
    linked = set(targets(record))
    related = [
        f'{other.id} "{one_line(other.title, 60)}"'
        for other, verdict in found
        if verdict.kind in ("doubt", "distinct") and verdict.similarity >= _RELATED
        if not linked & {other.id, other.title} and not is_private_to(other.scope, record.scope)
    ]
    hint = f"related to {', '.join(related[:_SHOWN])}. If they agree, add the id to this entry's `links`."
    return lines[:_SHOWN] + [hint] * bool(related)


def _retiring(purpose: str, old: Record, by: Record) -> str:
    """The command, unless it would be refused."""
    possible = old.scope in WRITABLE_SCOPES and not is_private_to(by.scope, old.scope)
    return f" {purpose}: {command('deprecate', old.id, '--by', by.id)}" if possible else ""


def remark_on(store: Store, added: list[Record]) -> None:
    """Leave the `remarks` on a batch of new entries among the store's notices."""
    compared = added[:_MOST_OF_A_BATCH]
    for done, record in enumerate(compared, 1):
        later = {other.id for other in compared[done:]}  # so that a pair is mentioned once
        store.notices += [Notice("warning", text, record.id) for text in remarks(store, record, later)]
