"""An entry as the agent is told it, with what has become of its evidence."""

from __future__ import annotations

from efm.core.record import Record
from efm.core.sources import parse_source
from efm.core.text import one_line
from efm.evidence.glance import Signatures, glance
from efm.index.reader import LIVE, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.record import Json

_MOST_SOURCES = 3
_MOST_CHECKED = 8
_DOUBTS = {"changed": "has changed", "gone": "is gone from its file"}


class Standing:
    """Where an entry's sources are now. It is `news` if the index does not know this yet."""

    def __init__(self, index: Index, record: Record) -> None:
        self.states: dict[str, tuple[str, str | None]] = {}
        self.news = False
        if record.elsewhere:
            return
        known = {source: rest for source, *rest in index.evidence(record.id)}
        signatures = Signatures(index.project)
        for source in record.source[:_MOST_CHECKED]:
            if not parse_source(source).path:
                continue
            earlier, now, signature = known.get(source) or (None, None, None)
            state = earlier
            if state is None or signature != signatures.of(source, now):
                state, now = _look(index.project, source, record.pins.get(source), now)
                self.news |= earlier is not None or state in (*_DOUBTS, "moved")
            self.states[source] = (state, now)

    def place(self, source: str) -> str:
        state, now = self.states.get(source, ("", None))
        return (
            f"{source} (now {now})" if state in ("moved", "changed") and now not in (None, source) else source
        )

    @property
    def doubts(self) -> list[str]:
        return [
            f"{source} {_DOUBTS[state]}" for source, (state, _) in self.states.items() if state in _DOUBTS
        ]


def _look(project: Project, source: str, pin: Json | None, last_place: str | None) -> tuple[str, str | None]:
    """In the cited file, and failing that in the one that the evidence had moved to."""
    state, now = glance(project, source, pin)
    there = parse_source(source)
    if state == "gone" and last_place and (path := parse_source(last_place).path) not in ("", there.path):
        there.path = path
        state, now = glance(project, str(there), pin)
        return "moved" if state == "intact" else state, now
    return state, now


def describe(record: Record, standing: Standing, room: int) -> str:
    """A few lines, of about `room` characters at most. Each is one line whatever the entry holds."""
    lines = [f"[{one_line(record.id, 200)}] {one_line(record.title, 130)} ({label(record)})"]
    if record.rule or record.implication:
        name = "Rule" if record.rule else "Consequence"
        lines.append(f"{name}: {one_line(record.rule or record.implication or '', room * 2 // 5)}")
    if why := "; ".join(filter(None, [*record.content, record.implication if record.rule else None])):
        lines.append(f"Why: {one_line(why, room // 4)}")
    if sources := ", ".join(map(standing.place, record.source[:_MOST_SOURCES])):
        where = " (in another repository)" if record.elsewhere else ""
        lines.append(f"Source: {one_line(sources, room // 6)}{where}")
    if doubts := standing.doubts:
        found = one_line("; ".join(doubts), room // 6)
        lines.append(f"Evidence: {found}. Either the entry is out of date, or the change broke its rule.")
    return "\n  ".join(lines)


def correction(index: Index, entry_id: str, state: int) -> str:
    """One line about an entry that is no longer as it was told."""
    record, name = index.get(entry_id), one_line(entry_id, 200)
    if record is None:
        return f"Correction: [{name}] is no longer in the memory. Do not rely on it."
    if record.deprecated:
        successor = index.get(record.superseded_by) if record.superseded_by else None
        instead = ""
        if successor and not successor.deprecated:
            instead = f" It is replaced by [{one_line(successor.id, 200)}]: {_gist(successor)}"
        return f"Correction: [{name}] is deprecated. Do not follow it.{instead}"
    return (
        f"Correction: [{name}] has changed{'' if state == LIVE else ' and is archived'}. Now: {_gist(record)}"
    )


def _gist(record: Record) -> str:
    return one_line(f"{record.title}. {record.rule or record.implication or ''}", 400)


def label(record: Record) -> str:
    kind = " ".join(filter(None, ["hard" if record.hard else "soft", record.severity, record.type]))
    origin = [] if record.scope == "project" else [f"from the {record.scope} memory"]
    return one_line(", ".join([kind, *origin, *(["archived"] if record.archived else [])]), 100)
