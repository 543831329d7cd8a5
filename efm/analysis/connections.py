"""`efm graph`: what an id, a title, a tag, a file or a search connects to."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.capture.plans.harvest import open_notes
from efm.search.graph import Graph, notes_on
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_KEY_FACTS = 10


def connections(store: Store, term: str) -> Json:
    graph = Graph(store.records(retired=True, all_scopes=True))
    tag, topic = term.strip().removeprefix("#").lower(), None
    members = graph.topics.get(tag) or graph.citing(store.project.relative(term) or "")
    if named := graph.names.resolve(term):
        ids = [named]
    else:
        ids = [found.id for found in members[: store.config.search.max_results] or store.search(term)]
    if tag in graph.topics:
        topic = {
            "name": tag,
            "entries": len(members),
            "key_facts": [{**graph.brief(r.id), "rule": r.rule} for r in members[:_KEY_FACTS]],
            "connected": [{"name": name, "entries": n} for name, n in graph.connected_topics(tag)],
            "open_notes": notes_on(tag, open_notes(store)),
        }
    return {"term": term, **graph.around([name for name in ids if name in graph.records]), "topic": topic}
