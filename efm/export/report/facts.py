"""All that the report shows, as plain data."""

from __future__ import annotations

import os
import re
from collections import Counter
from itertools import accumulate
from typing import TYPE_CHECKING

from efm.analysis import evolution
from efm.core import globs, times
from efm.core.record import Record
from efm.delivery import usage
from efm.export.report.attention import cards
from efm.export.report.story import in_words, story
from efm.log.history import histories
from efm.search.graph import Graph
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_SHOWN = (
    "id",
    "type",
    "hard",
    "severity",
    "scope",
    "title",
    "content",
    "rule",
    "implication",
    "source",
    "paths",
    "triggers",
    "situations",
    "topics",
)


def gather(store: Store, *, all_scopes: bool) -> Json:
    records = [record for record in store.records(retired=True, all_scopes=all_scopes) if record.title]
    records.sort(key=lambda record: (record.deprecated, record.archived, record.urgency, record.id))
    graph = Graph(records)
    evolved = evolution.report(store, ["confidence"])
    confidence = {part.id: part.score for part in evolved.confidence or []}
    pasts = {
        name: past for log in store.logs if all_scopes or log is store.log for name, past in histories(log)
    }
    used = usage.by_entry(store.project)
    return {
        "project": os.path.basename(store.project.root),
        "generated": times.stamp(),
        "health": evolved.health.score,
        "entries": [
            {
                **{key: getattr(record, key) for key in _SHOWN},
                "state": _state(record),
                "quote": record.meta.get("quote"),
                "guard": record.guard and in_words(record.guard),
                "files": record.cited_files(),
                "confidence": confidence.get(record.id),
                "links": graph.links.get(record.id, []),
                "history": story(record, pasts.get(record.id, [])),
                "use": vars(used[record.id]) if record.id in used else None,
            }
            for record in records
        ],
        "cards": [vars(card) for card in cards(store, graph.records)],
        "connected": [(tag, [name for name, _ in graph.connected_topics(tag)]) for tag in graph.topics],
        "globs": [(glob, _as_regex(glob)) for glob in sorted({p for each in records for p in each.paths})],
        "growth": _growth(records, pasts),
    }


def _state(record: Record) -> str:
    return "deprecated" if record.deprecated else "archived" if record.archived else "live"


def _as_regex(glob: str) -> str:
    """For the page's search, which tries it on a typed path with a `/` added."""
    wildcards = {"**/": "(?:[^/]+/)*", "*": "[^/]*", "?": "[^/]"}
    options = [re.findall(r"\*\*/|.", option + "/") for option in globs.expand(glob)]
    return "|".join(
        "^" + "".join(wildcards.get(sign) or re.escape(sign) for sign in each) for each in options
    )


def _growth(records: list[Record], pasts: dict[str, list[Json]]) -> list[tuple[str, int]]:
    """The number of live entries at the end of each day on which it changed. An undated one counts today."""
    steps: Counter[str] = Counter()
    today = f"{times.now():%Y-%m-%d}"
    for record in records:
        versions = [(version["at"], Record(version)) for version in pasts.get(record.id, [])]
        live, day = False, ""
        for at, version in [*versions, (record.created_at, record)]:  # a merge may end on neither branch
            day = max(day, f"{moment:%Y-%m-%d}") if (moment := times.parse_or_none(at)) else day
            if live != (_state(version) == "live"):
                live = not live
                steps[day or today] += 1 if live else -1
    days = sorted(steps)
    return list(zip(days, accumulate(steps[day] for day in days), strict=True))
