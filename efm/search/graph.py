"""How entries connect: by links, by supersession, and through the files and tags that they share."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from efm.core import links
from efm.core.record import Record
from efm.text.terms import words
from efm.text.words import stem

if TYPE_CHECKING:
    from efm.core.record import Json

_MOST_SHARING = 8  # neighbours through files and tags; a link is deliberate, so all of those are shown
_MOST_SECOND = 12
_HUB = 50  # a file or tag with more entries than this is a topic, and says little about any two of them


class Edge(NamedTuple):
    """`via` completes the sentence "this entry ... that one"."""

    id: str
    via: str


class Graph:
    def __init__(self, records: Iterable[Record]) -> None:
        self.records = {record.id: record for record in records}
        self.names = links.Names(self.records.values())
        self.links: defaultdict[str, list[Edge]] = defaultdict(list)
        self.backlinks: defaultdict[str, list[Edge]] = defaultdict(list)
        self.topics: defaultdict[str, list[Record]] = defaultdict(list)
        self._citing: defaultdict[str, list[Record]] = defaultdict(list)
        for record in sorted(self.records.values(), key=lambda record: (record.urgency, record.id)):
            for target in dict.fromkeys(map(self.names.resolve, links.targets(record))):
                self._connect(record.id, target, "links to", "is linked from")
            self._connect(record.id, record.superseded_by, "is replaced by", "replaces")
            if not record.deprecated:
                for tag in record.topics:
                    self.topics[tag].append(record)
                for path in record.cited_files():
                    self._citing[path].append(record)

    def _connect(self, source: str, target: str | None, forward: str, back: str) -> None:
        if target and target != source and target in self.records:
            self.links[source].append(Edge(target, forward))
            self.backlinks[target].append(Edge(source, back))

    def citing(self, path: str) -> list[Record]:
        return self._citing.get(path, [])

    def sharing(self, entry_id: str) -> list[Edge]:
        """Live entries with a file or a tag in common; the rarer those are, the earlier."""
        record = self.records[entry_id]
        groups = [(f"file {path}", self.citing(path)) for path in record.cited_files()]
        groups += [(f"tag {tag}", self.topics.get(tag, [])) for tag in record.topics]
        weights: defaultdict[str, float] = defaultdict(float)
        shared = defaultdict(list)
        for name, members in groups:
            for other in members[:_HUB]:
                if other.id != entry_id:
                    weights[other.id] += 1 / len(members)
                    shared[other.id].append(name)
        nearest = sorted(weights, key=lambda name: (-weights[name], name))[:_MOST_SHARING]
        return [Edge(name, f"shares {' and '.join(shared[name][:3])} with") for name in nearest]

    def neighbours(self, entry_id: str) -> Iterator[Edge]:
        yield from self.links.get(entry_id, [])
        yield from self.backlinks.get(entry_id, [])
        yield from self.sharing(entry_id)

    def around(self, ids: list[str]) -> Json:
        """The entries, what they link to, what links to them, what they share with, and one step further."""
        seen = set(ids)
        first: dict[str, list[Json]] = {"links": [], "backlinks": [], "related": []}
        for start in ids:
            first["links"] += [self._way(start, edge) for edge in self.links.get(start, [])]
            first["backlinks"] += [self._way(start, edge) for edge in self.backlinks.get(start, [])]
        seen.update(found["id"] for found in first["links"] + first["backlinks"])
        shared = (self._way(start, edge) for start in ids for edge in self.sharing(start))
        first["related"] = list(islice(_unseen(shared, seen), _MOST_SHARING))
        further = (
            self._way(near["path"][0], Edge(near["id"], near["via"][0]), edge)
            for group in first.values()
            for near in group
            for edge in self.neighbours(near["id"])
        )
        second = list(islice(_unseen(further, seen), _MOST_SECOND))
        return {"matches": [self.brief(name) for name in ids], **first, "second_degree": second}

    def connected_topics(self, tag: str) -> list[tuple[str, int]]:
        """Other tags, by how many of this topic's entries have them or link to an entry that does."""
        counts: Counter[str] = Counter()
        for record in self.topics.get(tag, []):
            linked = [*self.links.get(record.id, []), *self.backlinks.get(record.id, [])]
            near = [record, *(self.records[edge.id] for edge in linked)]
            counts.update({other for each in near for other in each.topics if other in self.topics} - {tag})
        return sorted(counts.items(), key=lambda item: (-item[1], item[0]))[:10]

    def brief(self, entry_id: str) -> Json:
        record = self.records[entry_id]
        return {
            "id": record.id,
            "title": record.title,
            "scope": record.scope,
            "deprecated": record.deprecated,
        }

    def _way(self, start: str, *edges: Edge) -> Json:
        way = {"path": [start, *(edge.id for edge in edges)], "via": [edge.via for edge in edges]}
        return {**self.brief(edges[-1].id), **way}


def notes_on(tag: str, notes: list[str]) -> list[str]:
    """The open notes of plans that mention a topic."""
    wanted = set(map(stem, words(tag)))
    return [note for note in notes if wanted and wanted <= set(map(stem, words(note)))]


def _unseen(ways: Iterable[Json], seen: set[str]) -> Iterator[Json]:
    for way in ways:
        if way["id"] not in seen:
            seen.add(way["id"])
            yield way
