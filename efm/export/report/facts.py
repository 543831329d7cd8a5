"""All that the report shows, as plain data."""

from __future__ import annotations

import os
from collections import Counter
from itertools import accumulate
from typing import TYPE_CHECKING

from efm.analysis import evolution, reasoning
from efm.checks import verify
from efm.core import times
from efm.core.record import Record
from efm.core.screening import allowed_in, cleaned
from efm.drafts.pending import Drafts
from efm.log.history import histories
from efm.search.graph import Graph
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_SHOWN = (
    "id",
    "type",
    "severity",
    "title",
    "content",
    "rule",
    "implication",
    "source",
    "tags",
    "paths",
    "guard",
)
_TOPICS = 40


def gather(store: Store, *, all_scopes: bool) -> Json:
    records = [record for record in store.records(retired=True, all_scopes=all_scopes) if record.title]
    records.sort(key=lambda record: (record.deprecated, record.archived, record.urgency, record.id))
    known = {record.id for record in records}
    graph = Graph(records)
    evolved = evolution.report(store, ["confidence"])
    confidence = {part.id: part.score for part in evolved.confidence or []}
    pasts = {
        name: past for log in store.logs if all_scopes or log is store.log for name, past in histories(log)
    }
    contradictions = reasoning.report(store, ["contradictions"], llm=False).contradictions or []
    topics = sorted(graph.topics, key=lambda tag: (-len(graph.topics[tag]), tag))[:_TOPICS]
    return {
        "project": os.path.basename(store.project.root),
        "generated": times.stamp(),
        "health": vars(evolved.health),
        "entries": [
            {
                **_shown(record),
                "confidence": confidence.get(record.id),
                "links": graph.links.get(record.id, []),
                "history": [_version(version) for version in pasts.get(record.id, [])],
            }
            for record in records
        ],
        "drafts": [_shown(draft) for draft in Drafts(store).pending()],
        "evidence": [
            {
                "id": verdict.id,
                "source": each.source,
                "state": each.state,
                "now": each.now,
                "detail": each.detail,
            }
            for verdict in verify.verify(store).entries
            for each in verdict.evidence
            if verdict.id in known and each.state in ("changed", "gone")
        ],
        "conflicts": [
            conflict for conflict in store.read(lambda index: index.conflicts()) if conflict["id"] in known
        ],
        "contradictions": [vars(pair) for pair in contradictions if known.issuperset(pair.ids)],
        "topics": [
            {"name": tag, "entries": len(graph.topics[tag]), "connected": graph.connected_topics(tag)[:3]}
            for tag in topics
        ],
        "growth": _growth(records, pasts),
    }


def _shown(record: Record) -> Json:
    state = "deprecated" if record.deprecated else "archived" if record.archived else "live"
    about: Json = {"hard": record.hard, "state": state, "scope": record.scope, "created": record.created_at}
    about["situations"] = record.situations
    return {**{key: record.data.get(key) for key in _SHOWN}, **about, "quote": record.meta.get("quote")}


def _version(version: Json) -> Json:
    changes = cleaned(version["changes"], allowed_in(version))
    return {"at": version["at"], "by": version["by"], "changes": changes}


def _growth(records: list[Record], pasts: dict[str, list[Json]]) -> list[tuple[str, int]]:
    """The number of entries in force at the end of each day on which it changed."""
    steps: Counter[str] = Counter()
    for record in records:
        in_force, day = False, None
        for version in pasts.get(record.id) or [{"at": record.created_at, "deprecated": record.deprecated}]:
            day = f"{moment:%Y-%m-%d}" if (moment := times.parse_or_none(version["at"])) else day
            if day and in_force == bool(version["deprecated"]):
                in_force = not in_force
                steps[day] += 1 if in_force else -1
    days = sorted(steps)
    return list(zip(days, accumulate(steps[day] for day in days), strict=True))
