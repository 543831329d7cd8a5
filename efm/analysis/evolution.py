"""The health of the memory: confidence, duplicates, and entries that need care. It only advises."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass
from hashlib import sha256
from typing import TYPE_CHECKING

from efm.analysis import advice, relations, watch
from efm.analysis.advice import Merge, Suggestion
from efm.analysis.clusters import clusters
from efm.analysis.confidence import Confidence, assess, level
from efm.analysis.live import Live
from efm.analysis.progress import Progress
from efm.analysis.survey import survey
from efm.core import times
from efm.core.errors import InvalidError, StorageError
from efm.core.record import Record
from efm.core.text import count
from efm.index import listings
from efm.index.reader import Index
from efm.store import Store
from efm.store.indexing import writing
from efm.text.claims.claim import Claim

if TYPE_CHECKING:
    from efm.core.record import Json

PARTS = ("confidence", "duplicates", "deprecations", "orphans", "untaught")

States = dict[str, dict[str, str]]


@dataclass(frozen=True)
class Health:
    """`score` is the mean confidence of the live entries, and None if there are none."""

    score: float | None
    entries: int
    high: int
    medium: int
    low: int


@dataclass(frozen=True)
class Evolution:
    """A part that was not asked for is None. `confidence` has the weakest entry first."""

    health: Health
    confidence: list[Confidence] | None
    duplicates: list[list[str]] | None
    merges: list[Merge] | None
    deprecations: list[Suggestion] | None
    reverify: list[Suggestion] | None
    orphans: list[Suggestion] | None
    untaught: list[Suggestion] | None = None

    def to_dict(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value is not None}


def report(store: Store, parts: Collection[str] = PARTS, entry_id: str | None = None) -> Evolution:
    """Looks at the evidence as it is now. With `entry_id`, the lists hold only what concerns that entry."""
    from efm.checks import verification

    if unknown := set(parts) - set(PARTS):
        raise InvalidError(f"{min(unknown)!r} is no part of the report. Choose from {', '.join(PARTS)}.")
    chosen = store.get(entry_id) if entry_id else None
    verification.refresh(store)
    asked, scores = store.read(lambda index: _judge(store, index, parts, chosen))
    with suppress(StorageError):  # a store that cannot be written can still be judged
        _rank(store, scores)
    return asked


def _judge(
    store: Store, index: Index, parts: Collection[str], chosen: Record | None
) -> tuple[Evolution, dict[str, float]]:
    """The report, and the scores that ranking should use."""
    live = Live(index)
    groups = _duplicates(store, live, chosen) if "duplicates" in parts else []
    alone = relations.orphans(index) if "orphans" in parts else []
    states, scores, computed = _states(index), [], {}
    worn: list[Suggestion | None] = []
    untaught: list[tuple[int, Suggestion]] = []
    for record, confidence, suggestion in _assess(store, live, states):
        scores.append(confidence)
        worn.append(suggestion)
        if not _stated(record):
            computed[record.id] = confidence.score
        if "untaught" in parts and not record.situations and (not chosen or record.id == chosen.id):
            untaught.append((record.urgency, advice.teach(record)))
    health = _health([confidence.score for confidence in scores])
    if chosen:
        ((_, confidence, suggestion),) = _assess(store, [chosen], states)
        scores, worn = [confidence], [] if chosen.deprecated else [suggestion]
    scores.sort(key=lambda confidence: (confidence.score, confidence.id))
    untaught.sort(key=lambda item: item[0])  # the most urgent first, since a missed rule costs the most
    return Evolution(
        health,
        scores if "confidence" in parts else None,
        [[r.id for r in group] for group in groups] if "duplicates" in parts else None,
        [advice.merge(group) for group in groups] if "duplicates" in parts else None,
        [s for s in worn if s and s.action == "deprecate"] if "deprecations" in parts else None,
        [s for s in worn if s and s.action == "reverify"] if "deprecations" in parts else None,
        [advice.link(r) for r in alone if not chosen or r.id == chosen.id] if "orphans" in parts else None,
        [s for _, s in untaught] if "untaught" in parts else None,
    ), computed


def step(store: Store) -> tuple[str, list[str]]:
    """The pipeline's step: a summary, empty if nothing had changed, and one line on what is newly found."""
    scored, retired = _rescore(store)
    duplicates = watch.news(store, "duplicate")
    summary = [f"{count(scored, 'entry')} scored"] * bool(scored)
    new = [f"{count(len(retired), 'entry')} to deprecate"] * bool(retired)
    if duplicates:
        summary.append(f"{count(len(duplicates.pairs), 'pair')} of duplicates")
        new += [f"{count(len(duplicates.new), 'new pair')} of duplicates"] * bool(duplicates.new)
    notices = [f"Evolution found {' and '.join(new)}; see `efm evolve`."] if new else []
    if store.config.consolidation.auto_consolidate:
        from efm.analysis import consolidation

        drafted = consolidation.draft_if_due(store, new_duplicates=bool(duplicates and duplicates.new))
        summary += ["consolidation drafted"] * bool(drafted)
        notices += drafted
    return ", ".join(summary), notices


def _rescore(store: Store) -> tuple[int, list[str]]:
    """Score what has changed, or all on a new day. Returns how many, and the ids newly due to retire."""
    progress = Progress.load(store.project, "confidence")
    with store.reading() as index:
        settings = f"{store.config.evolution!r} {store.config.verify.staleness_threshold_days}"
        basis = f"{times.now():%F} {index.meta['born']} {sha256(settings.encode()).hexdigest()[:12]}"
        evidence = listings.finding_marks(index)
        marks = {
            name: digest + evidence.get(name, "") for name, digest in listings.short_digests(index).items()
        }
        changed = progress.changed(basis, marks)
        # An entry that left the log and came back, as on a branch switch, has its old mark and no score.
        changed |= marks.keys() & listings.unscored(index)
        if not changed and len(marks) == len(progress.seen):
            return 0, []
        scores, due = {}, set()
        for name in changed:
            states = {name: {source: state for source, state, *_ in index.evidence(name)}}
            for record, confidence, suggestion in _assess(store, index.many([name]), states):
                if not _stated(record):
                    scores[name] = confidence.score
                if suggestion and suggestion.action == "deprecate":
                    due.add(name)
    _rank(store, scores)
    before = {name for ids in progress.found.get("deprecate", []) for name in ids}
    standing = due | ((before & marks.keys()) - changed)
    Progress(basis, marks, {"deprecate": [sorted(standing)]}).save(store.project, "confidence")
    return len(changed), sorted(due - before)


def _assess(
    store: Store, records: Iterable[Record], states: States
) -> Iterator[tuple[Record, Confidence, Suggestion | None]]:
    now = times.now()
    for record in records:
        own = states.get(record.id, {})
        confidence = assess(record, own, store.config.evolution, now)
        yield record, confidence, advice.wear(record, own, confidence, store.config)


def _states(index: Index) -> States:
    states: States = defaultdict(dict)
    for name, source, state, *_ in listings.findings(index):
        states[name][source] = state
    return states


def _rank(store: Store, scores: dict[str, float]) -> None:
    if scores:
        with writing(store) as writer:
            writer.set_confidence(scores)


def _health(scores: list[float]) -> Health:
    levels = [level(score) for score in scores]
    mean = round(sum(scores) / len(scores), 3) if scores else None
    return Health(mean, len(scores), levels.count("high"), levels.count("medium"), levels.count("low"))


def _duplicates(store: Store, live: Live, chosen: Record | None) -> list[list[Record]]:
    groups = clusters(live, survey(store, [Claim(record) for record in live], vectors=True))
    return [group for group in groups if not chosen or any(record.id == chosen.id for record in group)]


def _stated(record: Record) -> bool:
    """Whether a person has set the entry's confidence, which then counts in ranking."""
    return isinstance(record.meta.get("confidence"), int | float)
