"""Recording what verification found: `--fix` for what is certain, `--confirm` for what a person re-read."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from efm.checks.coverage import Coverage
from efm.checks.verification import evidence_of
from efm.checks.verify import chosen, status_of
from efm.core import times
from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.core.sources import parse_source
from efm.core.text import one_line
from efm.evidence.examination import DAMAGED
from efm.evidence.locate import Evidence
from efm.evidence.pins import Pinner
from efm.store.saving import Save, saving
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


def amend(store: Store, entry_id: str | None, *, fix: bool, confirm: bool) -> dict[str, list[str]]:
    """Returns what was written, by id. Without an id, `confirm` takes the entries whose evidence changed."""
    recorded, pinner, coverage = dict[str, list[str]](), Pinner(store.project), Coverage(store.project)
    for scope in sorted({record.scope for record in chosen(store, store.records(all_scopes=True), entry_id)}):
        with saving(store, scope) as save:
            # Read again under the lock, so that a save made meanwhile is not overwritten.
            records = [
                r for r in chosen(store, save.index.records(all_scopes=True), entry_id) if r.scope == scope
            ]
            records = _unconflicted(save, records, refuse=confirm and entry_id is not None)
            found = evidence_of(store.project, records, explain=False)
            for record in records:
                confirmed = confirm and _can_confirm(record, found[record.id], named=entry_id is not None)
                notes = []
                if fix or confirmed:
                    cited = [_renamed(evidence, coverage) for evidence in found[record.id]]
                    notes += _write(save, record, cited, pinner, confirmed)
                if fix and not record.elsewhere:
                    notes += _follow_paths(save, record, coverage)
                if notes:
                    recorded[record.id] = notes
    return recorded


def _unconflicted(save: Save, records: list[Record], *, refuse: bool) -> list[Record]:
    """Any new version settles a merge conflict, which is for a person to do."""
    conflicted = {conflict["id"] for conflict in save.index.conflicts()}
    if refuse and records and (name := records[0].id) in conflicted:
        raise InvalidError(
            f"{name} has a merge conflict (`efm show {name}`). Settle it with `efm update` first."
        )
    return [record for record in records if record.id not in conflicted]


def _can_confirm(record: Record, found: list[Evidence], *, named: bool) -> bool:
    lost = next((e for e in found if status_of(e) == "fail" and e.state != "changed"), None)
    if lost and named:
        raise InvalidError(
            f"Source '{one_line(lost.source, 200)}' cannot be confirmed: {lost.detail}. Cite other evidence "
            f"with `efm update {record.id} --source ...`, or run `efm deprecate {record.id}`."
        )
    return not lost and (named or any(evidence.state == "changed" for evidence in found))


def _renamed(evidence: Evidence, coverage: Coverage) -> Evidence:
    """A source that cannot be found by its content, as one without a pin, may still be followed by git."""
    path = parse_source(evidence.source).path.rstrip("/") if evidence.state == "gone" else ""
    if path and (new := coverage.new_name(path)):
        return replace(evidence, state="moved", citation=evidence.source.replace(path, new, 1))
    return evidence


def _follow_paths(save: Save, record: Record, coverage: Coverage) -> list[str]:
    if not (followed := coverage.followed(record)):
        return []
    paths = [new for pattern in record.paths for new in followed.get(pattern, [pattern])]
    try:
        save.change(record.id, {"paths": list(dict.fromkeys(paths))})
    except InvalidError as error:  # one entry's broken guard must not hold up the others
        return [f"nothing for its paths, because {error}"]
    return [f"{pattern} is now {', '.join(new)}" for pattern, new in followed.items()]


def _write(save: Save, record: Record, found: list[Evidence], pinner: Pinner, confirmed: bool) -> list[str]:
    old = [(source, record.pins.get(source)) for source in record.source]
    new = [_amended(e, record.pins.get(e.source), pinner, confirmed) for e in found] or old
    # Two sources under one spelling share a pin, and the one that is kept could hide a change in the other.
    if len({(source, str((pin or {}).get("sum"))) for source, pin in new}) > len(dict(new)):
        new = old
    notes = [
        f"{was} is now {source}" for (was, _), (source, _) in zip(old, new, strict=True) if was != source
    ]
    notes += [f"pinned {source}" for (_, was), (source, pin) in zip(old, new, strict=True) if was != pin]
    fields: Json = {"last_verified": times.stamp()} if confirmed else {}
    if notes:
        pins = {source: pin for source, pin in new if pin is not None}
        save.change(record.id, {**fields, "source": list(dict(new))}, {"pins": pins or None})
    elif confirmed:
        save.change(record.id, fields)
    return notes + ["confirmed as re-read"] * confirmed


def _amended(
    evidence: Evidence, pin: Json | None, pinner: Pinner, confirmed: bool
) -> tuple[str, Json | None]:
    if evidence.state == "moved" and evidence.citation:
        return evidence.citation, pin
    # What a damaged pin held is unknown, so replacing it takes a person's word, as a change does.
    never_pinned = evidence.state == "unpinned" and evidence.detail != DAMAGED
    if never_pinned or (confirmed and evidence.state in ("changed", "unpinned")):
        for source in filter(None, [evidence.citation, evidence.now]):
            with suppress(InvalidError):  # a symbol that has become ambiguous can still be cited by its lines
                return pinner.pin(source)
    return evidence.source, pin
