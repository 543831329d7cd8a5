"""What to beware of in the entries that a search or a task brings up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from efm.analysis.confidence import days_since
from efm.core import times
from efm.core.record import Record
from efm.core.text import one_line
from efm.evidence.locate import Locator
from efm.index.reader import Index
from efm.store import Store, alike

LEVELS = ("high", "medium", "low")

Note = tuple[str, str]  # its level, and its words


@dataclass(frozen=True)
class Risk:
    id: str
    title: str
    level: str
    notes: list[str]


def annotate(store: Store, ids: Iterable[str]) -> dict[str, list[str]]:
    """The reasons to doubt each entry; an empty list if there are none."""
    return {record.id: [words for _, words in notes] for record, notes in _doubted(store, ids)}


def for_task(store: Store, task: str) -> list[Risk]:
    """The entries that bear on a task, with what is at stake and what is in doubt, the gravest first."""
    risks = []
    for record, doubts in _doubted(store, [hit.id for hit in store.search(task)]):
        notes = [_stake(record), *doubts]
        level = min((level for level, _ in notes), key=LEVELS.index)
        risks.append(Risk(record.id, record.title, level, [words for _, words in notes]))
    return sorted(risks, key=lambda risk: LEVELS.index(risk.level))


def _doubted(store: Store, ids: Iterable[str]) -> list[tuple[Record, list[Note]]]:
    locator, wanted = Locator(store.project), list(ids)
    return store.read(
        lambda index: [
            (record, list(_doubts(store, index, locator, record))) for record in index.many(wanted)
        ]
    )


def _stake(record: Record) -> Note:
    grave = record.hard and record.severity == "S1"
    level = "high" if grave else "medium" if record.hard or record.type == "risk" else "low"
    kind = " ".join(filter(None, ["hard" if record.hard else "soft", record.severity, record.type]))
    ignored = f" If ignored: {record.implication}" if record.rule and record.implication else ""
    says = (record.rule or record.implication or record.title).rstrip(".")
    return level, one_line(f"{kind}: {says}.{ignored}", 400)


def _doubts(store: Store, index: Index, locator: Locator, record: Record) -> Iterator[Note]:
    if record.superseded_by or record.deprecated:
        yield "high", f"superseded by {record.superseded_by}" if record.superseded_by else "deprecated"
        return
    if store.config.reasoning.contradiction_detection:
        for other, verdict in alike.compare(store, index, record):
            if verdict.kind == "contradiction":
                yield "high", f"seems to contradict {other.id} ({one_line(verdict.reason, 80)})"
    for source in [] if record.elsewhere else record.source:
        state = locator.locate(source, record.pins.get(source)).state
        if state == "gone":
            yield "high", f"its evidence is gone: {source}"
        elif state == "changed":
            yield "medium", f"its evidence has changed: {source}"
    age = days_since(record.last_verified or record.created_at, times.now())
    limit = store.config.verify.staleness_threshold_days
    if age is not None and age > limit:
        yield "medium" if age > 2 * limit else "low", f"not confirmed for {age} days"
