"""How each entry has been used in this checkout. It is only shown to people: no ranking reads it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from statistics import median
from typing import TYPE_CHECKING

from efm.core import quick
from efm.core.project import Project
from efm.delivery import ledger

if TYPE_CHECKING:
    from efm.core.record import Json, Record

# An entry that comes in most conversations is no longer about the moment. Fewer than ten show nothing.
_NOISY_SHARE, _FEWEST_CONVERSATIONS = 0.5, 10


@dataclass
class Usage:
    """`delivered` includes rule files and a guard's warnings. `last` is the time of any use."""

    delivered: int = 0
    denied: int = 0
    waived: int = 0
    conversations: int = 0
    last: str | None = None
    is_noisy: bool = False


class _Tally:
    def __init__(self, project: Project) -> None:
        self.since: str | None = None
        self.latest: dict[str, str] = {}  # by conversation
        self.characters: Counter[str] = Counter()
        self.entries: defaultdict[str, Usage] = defaultdict(Usage)
        sessions, by_choice = defaultdict(set), defaultdict(set)
        for time, session, characters, uses in _lines(project):
            self.since = self.since or time
            self.latest[session] = time
            self.characters[session] += characters
            for entry_id, use in uses.items():
                usage = self.entries[entry_id]
                usage.delivered += use in ("delivered", "always")
                usage.denied += use == "denied"
                usage.waived += use == "waived"
                usage.last = time
                sessions[entry_id].add(session)
                if use != "always":
                    by_choice[entry_id].add(session)
        enough = len(self.characters) >= _FEWEST_CONVERSATIONS
        for entry_id, usage in self.entries.items():
            usage.conversations = len(sessions[entry_id])
            usage.is_noisy = enough and len(by_choice[entry_id]) > _NOISY_SHARE * len(self.characters)


def by_entry(project: Project) -> dict[str, Usage]:
    """Only the entries that have been used."""
    return dict(_Tally(project).entries)


def stats(project: Project, records: list[Record]) -> Json:
    """The use of those entries, the most used first."""
    tally = _Tally(project)
    rows = [{"id": each.id, "title": each.title, **asdict(tally.entries[each.id])} for each in records]
    # What was saved by this time has been through enough conversations to judge by.
    tried_by = ["", *sorted(tally.latest.values())[: 1 - _FEWEST_CONVERSATIONS]][-1]
    new = {each.id for each in records if not tried_by or (each.created_at or "") > tried_by}
    rows.sort(key=lambda row: (-row["delivered"] - row["denied"] - row["waived"], row["id"]))
    sizes = list(tally.characters.values()) or [0]
    return {
        "since": tally.since,
        "conversations": len(tally.characters),
        "characters": {"median": round(median(sizes)), "most": max(sizes), "total": sum(sizes)},
        "entries": rows,
        "never_fired": [row["id"] for row in rows if not row["last"]],
        "too_new": [row["id"] for row in rows if not row["last"] and row["id"] in new],
        "noisy": [row["id"] for row in rows if row["is_noisy"]],
    }


def _lines(project: Project) -> Iterator[tuple[str, str, int, dict[str, str]]]:
    for path in ledger.use_files(project):
        with suppress(OSError), open(path, "rb") as file:
            for line in file:
                with suppress(ValueError, TypeError):  # torn by a crash
                    time, session, characters, uses = quick.loads(line.decode())
                    yield str(time), str(session), int(characters), dict(uses)
