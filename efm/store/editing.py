"""Adding, changing and retiring entries. A change gives the entry, and whether anything was written."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

from efm.core import limits
from efm.core.claude_env import current_session
from efm.core.errors import InvalidError
from efm.core.record import Record, is_private_to
from efm.core.screening import ALLOWED, secrets_in
from efm.log.fold import State
from efm.log.reader import Snapshot
from efm.schema.entry import tolerate
from efm.store.intake import marks_of_secrets
from efm.store.saving import saving
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


def batch(entries: Iterable[Mapping[str, Any]]) -> list[Any]:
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


def update(store: Store, entry_id: str, fields: Mapping[str, Any], allow_secret: bool) -> tuple[Record, bool]:
    changes = tolerate(fields)
    if not changes.get("deprecated", True) and store.get(entry_id).deprecated:
        raise InvalidError(f"deprecated: only `efm restore {entry_id}` undoes a deprecation")
    if not allow_secret:
        return _change(store, entry_id, changes, {})
    _require_person()
    with saving(store, store.get(entry_id).scope) as save:
        # The index has only the redacted text, so what the log holds is given again.
        with Snapshot(save.log.parts(), {entry_id}) as snapshot:
            logged = State(snapshot.versions(entry_id)).entry or {}
        changes = tolerate({**{field: logged[field] for field, _, _ in secrets_in(logged)}, **fields})
        record = save.change(entry_id, changes, {ALLOWED: marks_of_secrets(changes) or None})
    return record, bool(save.lines)


def _require_person() -> None:
    if current_session():
        raise InvalidError(
            "Only a person can allow what looks like a secret, and this runs inside the agent's "
            "conversation. Leave the value out, or have the user run the command in their own terminal."
        )


def deprecate(store: Store, entry_id: str, by: str | None) -> tuple[Record, bool]:
    if by is not None:
        successor = store.get(by)
        if by == entry_id or successor.deprecated:
            raise InvalidError(f"{by} cannot replace {entry_id}: name another entry, one that is live.")
        if is_private_to(successor.scope, store.get(entry_id).scope):
            raise InvalidError(f"{by} is private, so teammates could not follow it. Add it to the project.")
    return _change(store, entry_id, {"deprecated": True}, {"superseded_by": by} if by else {})


def archive(store: Store, entry_id: str) -> tuple[Record, bool]:
    if store.get(entry_id).deprecated:
        raise InvalidError(f"{entry_id} is deprecated. Run `efm restore {entry_id}` first.")
    return _change(store, entry_id, {}, {"archived": True})


def _change(store: Store, entry_id: str, fields: Json, meta: Json) -> tuple[Record, bool]:
    with saving(store, store.get(entry_id).scope) as save:
        save.recall_from_archive(entry_id)
        record = save.change(entry_id, fields, meta)
    return record, bool(save.lines)
