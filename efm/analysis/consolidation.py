"""Replacing a group of duplicates by one entry, in a step that `efm restore` undoes."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count as attempts
from typing import TYPE_CHECKING

from efm.analysis import merging
from efm.analysis.advice import command
from efm.analysis.clusters import clusters
from efm.analysis.confidence import days_since
from efm.analysis.progress import Progress
from efm.analysis.survey import survey
from efm.core import times
from efm.core.errors import InvalidError
from efm.core.notices import Notice
from efm.core.record import Record
from efm.core.text import count
from efm.schema.entry import validate
from efm.store import Store, editing
from efm.store.intake import RESERVED_META, make_id
from efm.store.saving import saving
from efm.text.claims.claim import Claim

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.store.saving import Save


@dataclass(frozen=True)
class Proposal:
    entry: Record
    originals: list[Record]
    left_out: list[str]


@dataclass(frozen=True)
class Consolidation:
    """`notes` explain each group of duplicates that is not proposed."""

    proposals: list[Proposal]
    notes: list[str]
    applied: bool = False

    def to_dict(self) -> Json:
        groups = [[record.id for record in proposal.originals] for proposal in self.proposals]
        proposals = [
            {"ids": ids, "entry": proposal.entry.data, "left_out": proposal.left_out}
            for ids, proposal in zip(groups, self.proposals, strict=True)
        ]
        return {"duplicates": groups, "proposals": proposals, "notes": self.notes, "applied": self.applied}


def preview(store: Store, only: Sequence[str] = ()) -> Consolidation:
    """The proposals, or with `only`, those that hold one of these entries."""
    wanted = {store.get(name).id for name in only}
    settings, now = store.config.consolidation, times.now()
    records = {record.id: record for record in store.records() if not record.archived}
    claims = [Claim(record) for record in records.values()]
    compared = survey(store, claims, vectors=True, threshold=settings.similarity_threshold)
    twins = [pair for pair in compared if pair.verdict.kind == "duplicate"]
    ages = {name: days_since(record.created_at, now) for name, record in records.items()}
    young = {name for name, age in ages.items() if age is not None and age < settings.min_age_days}
    waiting = young & {name for pair in twins for name in pair.ids}
    proposals, notes = [], []
    for group in clusters(records, (pair for pair in twins if young.isdisjoint(pair.ids))):
        if wanted and wanted.isdisjoint(record.id for record in group):
            continue
        try:
            proposals.append(_propose(store, group))
        except InvalidError as error:
            notes.append(f"{', '.join(record.id for record in group)} cannot become one entry: {error}")
    if waiting:
        age = count(settings.min_age_days, "day")
        notes.append(
            f"Left out: {count(len(waiting), 'duplicate')} under {age} old (consolidation.min_age_days)."
        )
    return Consolidation(proposals, notes)


def apply(store: Store, planned: Consolidation) -> Consolidation:
    """Save every proposal and supersede its originals, all in one write."""
    done = []
    with saving(store) as save:
        for proposal in planned.proposals:
            entry = save.add(proposal.entry)
            for original in proposal.originals:
                if not (current := save.index.get(original.id)) or current.data != original.data:
                    raise InvalidError(f"{original.id} has just changed. Run `efm consolidate` again.")
                save.change(original.id, {"deprecated": True}, {"superseded_by": entry.id})
            done.append(Proposal(entry, proposal.originals, proposal.left_out))
    return Consolidation(done, [*planned.notes, *map(str, store.notices)], applied=bool(done))


def undo(save: Save, successor_id: str) -> list[str]:
    """After an entry is restored: retire the entry that consolidated it, once all its originals are back."""
    successor = save.index.get(successor_id)
    ids = successor.meta.get("consolidates") if successor and not successor.deprecated else None
    if not (successor and isinstance(ids, list) and ids):
        return []
    originals = [
        Record(entry) if (folded := save.folded.get(record.id)) and (entry := folded.entry) else record
        for record in save.index.many(map(str, ids))
    ]
    if retired := [command("restore", record.id) for record in originals if record.deprecated]:
        return [f"{successor.id} still stands for the rest. To undo it whole: {' && '.join(retired)}"]
    expected = Record(merging.merged(originals)) if originals else None
    if not expected or expected.substance != successor.substance:
        return [f"{successor.id} has been edited, so it stays. To retire it: efm deprecate {successor.id}"]
    save.change(successor.id, {"deprecated": True})
    return [f"The consolidation is undone: {successor.id} is retired."]


def draft_if_due(store: Store, *, new_duplicates: bool) -> list[str]:
    """The automatic run. It makes drafts whatever the review setting says, and returns its notice.

    The cooldown spares the reviewer, so after a run that made nothing, new duplicates cut it short.
    """
    settings, progress = store.config.consolidation, Progress.load(store.project, "consolidation")
    waited = days_since(progress.basis, times.now())
    cooling = waited is not None and waited < settings.cooldown_days
    if not settings.auto_consolidate or (cooling and (progress.found or not new_duplicates)):
        return []
    from efm.drafts.pending import Drafts

    drafts = Drafts(store)
    made = [
        [proposal.entry.id]
        for proposal in preview(store).proposals
        # A draft has no place to show what it leaves out, so such a group waits for `efm consolidate`.
        if not proposal.left_out and drafts.propose_merge(proposal.entry, proposal.originals)
    ]
    Progress(basis=times.stamp(), found={"drafts": made} if made else {}).save(store.project, "consolidation")
    return [f"Consolidation made {count(len(made), 'draft')}; see `efm review`."] if made else []


def _propose(store: Store, group: list[Record]) -> Proposal:
    """Keeps the originals' pins: pinning afresh would pass changed evidence off as intact."""
    entry = validate(merging.merged(group))
    ids = [record.id for record in group]
    entry["id"] = _unused_id(store, entry, ids)
    entry["created_at"] = entry["created_at"] or times.stamp()
    meta = {k: v for record in reversed(group) for k, v in record.meta.items() if k not in RESERVED_META}
    meta.pop("superseded_by", None)
    meta |= {
        "pins": {source: pin for record in reversed(group) for source, pin in record.pins.items()},
        "named_files": _listed(group, "named_files"),
        "aliases": sorted({*_listed(group, "aliases"), *(r.title for r in group)} - {entry["title"]}),
        "consolidates": ids,
        "provenance": {"proposed_by": "consolidate"},
    }
    record = Record({**entry, "_meta": {key: value for key, value in meta.items() if value}})
    return Proposal(record, group, merging.left_out(group, record))


def _listed(group: list[Record], key: str) -> list[str]:
    lists = (record.meta.get(key) for record in group)
    return sorted({str(item) for items in lists if isinstance(items, list) for item in items})


def _unused_id(store: Store, entry: Json, ids: list[str]) -> str:
    """Title and first source would give an original's id again, so the originals' ids go into the hash."""
    salted = (f"{entry['title']} {' '.join(sorted(ids))} {attempt}" for attempt in attempts())
    names = (make_id(entry["type"], title, entry["source"][0]) for title in salted)
    return store.read(lambda index: next(name for name in names if not index.stamps([name])))


def restore(store: Store, ids: Iterable[str]) -> list[tuple[Record, bool]]:
    """Bring entries back, which may undo a consolidation. Also says of each whether anything was written."""
    live = {"superseded_by": None, "archived": None, "withdrawn": None}
    with editing.saving_each(store, ids) as found:
        restored = [editing.change(save, record.id, {"deprecated": False}, live) for record, save in found]
        for successor, save in {record.superseded_by: save for record, save in found}.items():
            if successor:
                store.notices += [Notice("warning", text) for text in undo(save, successor)]
    return restored
