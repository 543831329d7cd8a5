"""Adding, changing and retiring entries. A change gives the entry, and whether anything was written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from itertools import islice
from typing import TYPE_CHECKING, Any

from efm.core import limits
from efm.core.agent_env import current_session
from efm.core.errors import InvalidError
from efm.core.record import Record, is_private_to
from efm.core.screening import ALLOWED, secrets_in
from efm.log.history import state_in
from efm.schema.entry import tolerate
from efm.store import conflicts
from efm.store.intake import marks_of_secrets
from efm.store.saving import Save, saving
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


def batch(entries: Iterable[object]) -> list[Any]:
    """Reads no further than the limit, since `entries` may have no end."""
    given = list(islice(entries, limits.BATCH_ENTRIES + 1))
    if len(given) > limits.BATCH_ENTRIES:
        raise InvalidError(f"The batch is past the limit of {limits.BATCH_ENTRIES:,} entries. Split it.")
    return given


def add(
    store: Store,
    entries: Iterable[Mapping[str, Any]],
    scope: str,
    first: Callable[[object], object],
    *,
    allow_secret: bool,
) -> list[tuple[Record, bool]]:
    """Each entry goes through `first` before intake, which may refuse it as intake does."""
    if allow_secret:
        _require_person()
    records = _prepare(store, batch(entries), first, allow_secret)
    stored = []
    with saving(store, scope) as save:
        for record in records:
            lines = len(save.lines)
            stored.append((save.add(record), len(save.lines) > lines))
    return stored


def _prepare(
    store: Store, given: list[Mapping[str, Any]], first: Callable[[object], object], allow_secret: bool
) -> list[Record]:
    author = store.intake.author
    proposer = "agent" if current_session() else author
    provenance = {"proposed_by": proposer}
    if proposer == author or store.config.automation.human_review_required:
        provenance["approved_by"] = author
    records, problems = [], []
    for number, raw in enumerate(given, 1):
        try:
            records.append(store.intake.prepare(first(raw), provenance, allow_secret=allow_secret))
        except InvalidError as error:
            problems.append(f"entry {number}: {error}" if len(given) > 1 else str(error))
            if len(problems) == 10:
                break
    if problems:
        raise InvalidError("\n".join(problems) + ("\nNothing was saved." if len(given) > 1 else ""))
    return records


def update(
    store: Store, entry_id: str, fields: Mapping[str, Any], take: Mapping[str, int], allow_secret: bool
) -> tuple[Record, bool]:
    changes, current = tolerate(fields), store.get(entry_id)
    if not changes.get("deprecated", True) and current.deprecated:
        raise InvalidError(f"deprecated: only `efm restore {entry_id}` undoes a deprecation")
    if both := sorted(changes.keys() & take.keys()):
        raise InvalidError(f"{both[0]}: either take a side or give a value, not both.")
    if allow_secret:
        _require_person()
    with saving(store, current.scope) as save:
        picked, meta = conflicts.taken(save.log, entry_id, take) if take else ({}, {})
        changes = picked | changes
        if allow_secret:
            # The index has only the redacted text, so what the log holds is given again.
            logged = state_in(save.log, entry_id).entry or {}
            changes = tolerate({**{field: logged[field] for field, _, _ in secrets_in(logged)}, **changes})
            meta[ALLOWED] = marks_of_secrets(changes) or None
        return change(save, entry_id, changes, meta)


def _require_person() -> None:
    if current_session():
        raise InvalidError(
            "Only a person can allow what looks like a secret, and this runs inside the agent's "
            "conversation. Leave the value out, or have the user run the command in their own terminal."
        )


def deprecate(store: Store, ids: Iterable[str], by: str | None) -> list[tuple[Record, bool]]:
    with saving_each(store, ids) as found:
        for record, _ in found:
            if by is not None:
                _check_successor(store.get(by), record)
        meta = {"superseded_by": by} if by else {}
        return [change(save, record.id, {"deprecated": True}, meta) for record, save in found]


def _check_successor(successor: Record, old: Record) -> None:
    if successor.id == old.id or successor.deprecated:
        raise InvalidError(f"{successor.id} cannot replace {old.id}: name another entry, one that is live.")
    if is_private_to(successor.scope, old.scope):
        raise InvalidError(
            f"{successor.id} is private, so teammates could not follow it. Add it to the project."
        )


def archive(store: Store, ids: Iterable[str]) -> list[tuple[Record, bool]]:
    with saving_each(store, ids) as found:
        for record, _ in found:
            if record.deprecated:
                raise InvalidError(f"{record.id} is deprecated. Run `efm restore {record.id}` first.")
        return [change(save, record.id, {}, {"archived": True}) for record, save in found]


@contextmanager
def saving_each(store: Store, ids: Iterable[str]) -> Iterator[list[tuple[Record, Save]]]:
    """Each entry once, with the batch of its scope. A refusal inside the block leaves every log as it was."""
    if isinstance(ids, str):
        raise InvalidError(f"Give a list of ids, such as [{ids!r}].")
    records = [store.get(name) for name in dict.fromkeys(batch(ids))]
    with ExitStack() as stack:
        scopes = sorted({record.scope for record in records})
        saves = {scope: stack.enter_context(saving(store, scope)) for scope in scopes}
        yield [(record, saves[record.scope]) for record in records]


def change(save: Save, entry_id: str, fields: Json, meta: Json) -> tuple[Record, bool]:
    lines = len(save.lines)
    save.recall_from_archive(entry_id)
    return save.change(entry_id, fields, meta), len(save.lines) > lines
