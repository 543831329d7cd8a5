"""What ties entries together: shared tags and files, links and supersession."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from efm.analysis.clusters import importance
from efm.core import links
from efm.core.record import Record
from efm.core.text import one_line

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


def correlations(records: Sequence[Record], shared_tags: int) -> list[Correlation]:
    """The largest groups that cite one file or share that many tags."""
    groups = _groups(records, shared_tags, 2)
    return [Correlation([r.id for r in group], f"share {what}") for group, what in groups]


def syntheses(records: Sequence[Record], smallest: int) -> list[Synthesis]:
    """The largest groups around one tag or file, the most important entries first."""
    return [
        Synthesis([r.id for r in group], what, [one_line(r.rule or r.title, 200) for r in group[:_QUOTED]])
        for group, what in _groups(records, 1, smallest)
    ]


def orphans(live: Sequence[Record], everything: Sequence[Record]) -> list[Record]:
    """The live entries with no link, supersession, file or tag in common with another."""
    names = links.Names(everything)
    tied: set[str] = set()
    for record in everything:
        targets = [] if record.deprecated else links.targets(record)
        others = {names.resolve(target) for target in (*targets, record.superseded_by or "") if target}
        if ends := {name for name in others if name and name != record.id}:
            tied |= {record.id, *ends}
    marks = [{*(("file", f) for f in _files(r)), *(("tag", t) for t in r.topics)} for r in live]
    counts = Counter(mark for own in marks for mark in own)
    alone = (record for record, own in zip(live, marks, strict=True) if all(counts[m] == 1 for m in own))
    return [record for record in alone if record.id not in tied]


def _groups(records: Sequence[Record], shared_tags: int, smallest: int) -> list[tuple[list[Record], str]]:
    counts = Counter(tag for record in records for tag in record.topics)
    members: dict[tuple[str, ...], list[Record]] = defaultdict(list)
    for record in sorted(records, key=importance):
        tags = sorted((tag for tag in record.topics if counts[tag] > 1), key=lambda tag: (counts[tag], tag))
        for chosen in combinations(tags[:_TAGS], shared_tags):
            members[tuple(f"tag {tag}" for tag in chosen)].append(record)
        for path in _files(record):
            members[(path,)].append(record)
    shared: dict[tuple[Record, ...], set[str]] = defaultdict(set)
    for key, group in members.items():
        if len(group) >= smallest:
            shared[tuple(group)].update(key)
    named = [(list(group), ", ".join(sorted(keys))) for group, keys in shared.items()]
    return sorted(named, key=lambda item: (-len(item[0]), item[1]))[:MOST_GROUPS]


def _files(record: Record) -> set[str]:
    return {*record.paths, *record.cited_files()}
