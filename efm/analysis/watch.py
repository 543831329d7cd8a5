"""The pipeline's running list of sure duplicates and contradictions, kept up one changed entry at a time."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from efm import __version__
from efm.analysis.live import Live
from efm.analysis.progress import Progress
from efm.analysis.survey import survey
from efm.index.listings import short_digests
from efm.store import Store, alike
from efm.text.claims.claim import Claim

_KINDS = ("duplicate", "contradiction")
# Looking one entry up in the index costs about as much as this many entries do in a whole survey.
_LOOKUP_COST = 20


class News(NamedTuple):
    """`pairs` are all that are known; `new` are those among them that were not reported before."""

    pairs: list[list[str]]
    new: list[list[str]]


def news(store: Store, kind: str) -> News | None:
    """None if no entry has changed since this kind was last asked for. Two steps share one comparison."""
    progress = Progress.load(store.project, "pairs")
    _catch_up(store, progress)
    if progress.found.pop(f"due {kind}", None) is None:
        return None
    pairs, told = progress.found.get(kind, []), set(map(tuple, progress.found.get(f"told {kind}", [])))
    progress.found[f"told {kind}"] = pairs
    progress.save(store.project, "pairs")
    return News(pairs, [pair for pair in pairs if tuple(pair) not in told])


def _catch_up(store: Store, progress: Progress) -> None:
    basis = f"{__version__} {store.config.automation.dedup_threshold}"
    logs = store.read(lambda index: str(index.meta["signature"] or ""))
    if logs and (logs, basis) == (progress.logs, progress.basis):
        return
    marks = store.read(short_digests)
    changed = progress.changed(basis, marks)
    if not changed and len(marks) == len(progress.seen):
        return
    if len(changed) * _LOOKUP_COST > max(len(marks), _LOOKUP_COST**2):
        compared = survey(store, store.read(lambda index: [Claim(record) for record in Live(index)]))
        found: set[tuple[str, tuple[str, str]]] = {
            (pair.verdict.kind, _ordered(*pair.ids)) for pair in compared if pair.verdict.kind in _KINDS
        }
    else:
        found = {(kind, ids) for kind, ids in _around(store, changed) if all(name in marks for name in ids)}
    for kind in _KINDS:
        standing = [
            ids for ids in progress.found.get(kind, []) if all(n in marks and n not in changed for n in ids)
        ]
        pairs = {*map(tuple, standing), *(ids for found_kind, ids in found if found_kind == kind)}
        progress.found[kind] = [list(pair) for pair in sorted(pairs)]
        progress.found[f"due {kind}"] = []
    progress.basis, progress.seen, progress.logs = basis, marks, logs


def _around(store: Store, changed: set[str]) -> Iterator[tuple[str, tuple[str, str]]]:
    with store.reading() as index:
        for record in index.many(changed):
            for other, verdict in alike.compare(store, index, record):
                yield verdict.kind, _ordered(record.id, other.id)


def _ordered(one: str, other: str) -> tuple[str, str]:
    return (one, other) if one < other else (other, one)
