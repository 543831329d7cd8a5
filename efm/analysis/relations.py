"""What ties entries together: shared tags and files, links and supersession."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import NamedTuple

from efm.analysis.clusters import importance
from efm.analysis.live import Live
from efm.core import links
from efm.core.record import Record
from efm.core.text import one_line
from efm.index.reader import Index

MOST_GROUPS = 100
_TAGS = 8  # of one entry, the rarest; the number of their combinations grows fast
_QUOTED = 5


@dataclass(frozen=True)
class Correlation:
    ids: list[str]
    reason: str


@dataclass(frozen=True)
class Synthesis:
    """Entries that one principle might sum up. `summary` is a language model's, if one was asked."""

    ids: list[str]
    theme: str
    rules: list[str]
    summary: str | None = None


class Member(NamedTuple):
    """All of an entry that grouping needs."""

    id: str
    topics: list[str]
    files: list[str]


def members(records: Iterable[Record]) -> list[Member]:
    """The most important first."""
    ranked = sorted((importance(r), Member(r.id, r.topics, list(_files(r)))) for r in records)
    return [member for _, member in ranked]


def correlations(entries: Sequence[Member], shared_tags: int) -> list[Correlation]:
    """The largest groups that cite one file or share that many tags."""
    return [Correlation(ids, f"share {what}") for ids, what in _groups(entries, shared_tags, 2)]


def syntheses(entries: Sequence[Member], records: Live, smallest: int) -> list[Synthesis]:
    """The largest groups around one tag or file, the most important entries first."""
    found = []
    for ids, what in _groups(entries, 1, smallest):
        quoted = (records[name] for name in ids[:_QUOTED])
        found.append(Synthesis(ids, what, [one_line(record.rule or record.title, 200) for record in quoted]))
    return found


def orphans(index: Index) -> list[Record]:
    """The live entries with no link, supersession, file or tag in common with another."""
    alone: dict[str, None] = {}
    holders: dict[tuple[str, str], str] = {}
    pointers: list[tuple[str, str]] = []
    for record in index.records(retired=True):
        targets = [] if record.deprecated else links.targets(record)
        pointers += [(record.id, target) for target in (*targets, record.superseded_by) if target]
        if record.deprecated or record.archived:
            continue
        alone[record.id] = None
        for mark in (*(("file", f) for f in _files(record)), *(("tag", t) for t in record.topics)):
            if (first := holders.setdefault(mark, record.id)) != record.id:
                alone.pop(first, None)
                alone.pop(record.id, None)
    names = links.Names(index.records(retired=True) if alone and pointers else [])
    for name, target in pointers:
        if (other := names.resolve(target)) and other != name:
            alone.pop(name, None)
            alone.pop(other, None)
    return index.many(alone)


def _groups(entries: Sequence[Member], shared_tags: int, smallest: int) -> list[tuple[list[str], str]]:
    counts = Counter(tag for entry in entries for tag in entry.topics)
    groups: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for entry in entries:
        tags = sorted((tag for tag in entry.topics if counts[tag] > 1), key=lambda tag: (counts[tag], tag))
        for chosen in combinations(tags[:_TAGS], shared_tags):
            groups[tuple(f"tag {tag}" for tag in chosen)].append(entry.id)
        for path in entry.files:
            groups[(path,)].append(entry.id)
    shared: dict[tuple[str, ...], set[str]] = defaultdict(set)
    for key, group in groups.items():
        if len(group) >= smallest:
            shared[tuple(group)].update(key)
    named = [(list(group), ", ".join(sorted(keys))) for group, keys in shared.items()]
    return sorted(named, key=lambda item: (-len(item[0]), item[1]))[:MOST_GROUPS]


def _files(record: Record) -> set[str]:
    return {*record.paths, *record.cited_files()}
