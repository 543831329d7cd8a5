"""What `efm verify` finds: a verdict on each entry, and faults of the store as a whole."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple

from efm.checks import verify_command
from efm.checks.coverage import Coverage
from efm.checks.schemas import EntrySchema, config_problems
from efm.checks.verification import DOUBTFUL, check_evidence
from efm.core import links, times
from efm.core.record import Record
from efm.core.text import one_line
from efm.evidence.examination import OUTSIDE
from efm.evidence.locate import Evidence
from efm.guards import rulesets
from efm.guards.engine import Guard
from efm.index import listings
from efm.index.reader import Index
from efm.log.history import left_in_archive
from efm.schema.settings import read_config
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

Status = Literal["ok", "warn", "fail"]


class Problem(NamedTuple):
    """`check` is schema, paths, command, staleness, link, supersession, conflict, log, config or ruleset."""

    check: str
    status: str
    message: str


@dataclass
class Verdict:
    """One entry, checked. `recorded` says what `fix` or `confirm` wrote for it."""

    id: str
    title: str
    evidence: list[Evidence]
    problems: list[Problem]
    recorded: list[str] = field(default_factory=list)

    @property
    def status(self) -> Status:
        return worst([*map(status_of, self.evidence), *(problem.status for problem in self.problems)])

    def to_dict(self) -> Json:
        """As `efm verify --json` prints it."""
        return {
            "id": self.id,
            "title": self.title,
            "status": self.status,
            "evidence": [
                {"source": e.source, "state": e.state, "now": e.now, "detail": e.detail}
                for e in self.evidence
            ],
            "problems": [problem._asdict() for problem in self.problems],
            "recorded": self.recorded,
        }


@dataclass
class Verification:
    """`problems` are those of the store as a whole: damaged lines, config.json and rulesets."""

    entries: list[Verdict]
    problems: list[Problem]

    @property
    def status(self) -> Status:
        return worst(
            [verdict.status for verdict in self.entries] + [problem.status for problem in self.problems]
        )


def worst(statuses: Iterable[str]) -> Status:
    found = set(statuses)
    return "fail" if "fail" in found else "warn" if "warn" in found else "ok"


def status_of(evidence: Evidence) -> Status:
    if evidence.state in DOUBTFUL or evidence.detail == OUTSIDE:
        return "fail"
    return "warn" if evidence.state == "unpinned" else "ok"


def chosen(store: Store, everything: Iterable[Record], entry_id: str | None) -> list[Record]:
    """One entry of any kind, or the live ones of the project and of this clone."""
    if entry_id is not None:
        return [store.get(entry_id)]
    return [r for r in everything if not (r.deprecated or r.archived) and r.scope in ("project", "local")]


def verify(store: Store, entry_id: str | None = None) -> Verification:
    with store.reading() as index:
        everything, versions = list(index.records(retired=True, all_scopes=True)), listings.digests(index)
        checks, damage = _Checks(store, everything, index.conflicts()), list(_damage(index))
    records = chosen(store, everything, entry_id)
    found = check_evidence(store, records, versions, explain=True)
    verdicts = [Verdict(r.id, r.title, found[r.id], list(checks.problems(r))) for r in records]
    if entry_id is not None:
        return Verification(verdicts, [])
    for record in everything:  # all that can be wrong with a retired entry is where it points
        if record.deprecated and record.scope == "project" and (problems := list(checks.succession(record))):
            verdicts.append(Verdict(record.id, record.title, [], problems))
    settings = [Problem("config", *finding) for finding in config_problems(read_config(store.project))]
    rules = [Problem("ruleset", *finding) for finding in rulesets.problems(store.project, store.config)]
    moved = checks.coverage.ruleset_gaps(rulesets.load(store.project, store.config).records)
    rules += [Problem("ruleset", "warn", message) for message in moved]
    return Verification(verdicts, damage + settings + rules)


def _damage(index: Index) -> Iterator[Problem]:
    listed = index.meta["problems"]
    for problem in listed:
        where = f"{problem['file']}:{problem['line']}"
        if problem["skipped"]:
            yield Problem("log", "fail", f"{where} is skipped: {problem['problem']}. Run `efm repair`.")
        else:
            yield Problem("log", "warn", f"{where}: {problem['problem']}")
    if (more := index.meta["problem_count"] - len(listed)) > 0:
        yield Problem(
            "log", "warn", f"The log has {more:,} more such lines. `efm repair --dry-run` lists them."
        )


class _Checks:
    """All that is checked of an entry besides its evidence."""

    def __init__(self, store: Store, everything: list[Record], conflicts: list[Json]) -> None:
        self._store = store
        self._everything = everything
        self._conflicted = {conflict["id"] for conflict in conflicts}
        self._schema = EntrySchema()
        self.coverage = Coverage(store.project)
        self._now = times.now()
        allowed = frozenset(store.config.verify.allowed_commands)
        self._analyse = lru_cache(1024)(lambda command: verify_command.analyse(command, allowed))

    def problems(self, record: Record) -> Iterator[Problem]:
        for finding in self._schema.problems(record.data) if record.title or not record.deprecated else ():
            yield Problem("schema", *finding)
        if record.guard and (fault := Guard(record).fault):
            yield Problem("schema", "fail", f"its guard is not enforced: {fault}")
        yield from (Problem("paths", *gap) for gap in self.coverage.gaps(record))
        if record.verify and (judged := self._analyse(record.verify)):
            yield Problem("command", *judged)
        if record.id in self._conflicted:
            step = f"`efm show {record.id}` has both, and `efm update` settles it"
            yield Problem("conflict", "warn", f"two branches changed it differently; {step}")
        yield from self._staleness(record)
        for target in links.targets(record):
            if not self._exists(target):
                yield Problem("link", "warn", f"it links to '{one_line(target, 120)}', which is no entry")
        yield from self.succession(record)

    def succession(self, record: Record) -> Iterator[Problem]:
        if not (successor := record.superseded_by):
            return
        name = one_line(successor, 120)
        if successor == record.id or not self._exists(successor):
            yield Problem("supersession", "warn", f"it is superseded by '{name}', which is no other entry")
        elif not record.deprecated:
            step = f"run `efm deprecate {record.id} --by {name}`"
            yield Problem("supersession", "warn", f"it is superseded, yet still live; {step}")

    def _staleness(self, record: Record) -> Iterator[Problem]:
        since = times.parse_or_none(record.last_verified) or times.parse_or_none(record.created_at)
        limit = self._store.config.verify.staleness_threshold_days
        if since and (days := (self._now - since).days) > limit:
            yield Problem(
                "staleness", "warn", f"stale: not verified for {days:,} days (the limit is {limit})"
            )

    def _exists(self, target: str) -> bool:
        return self._names.resolve(target) is not None or target in self._archived

    @cached_property
    def _names(self) -> links.Names:
        return links.Names(self._everything)

    @cached_property
    def _archived(self) -> set[str]:
        """EFM 3.2 moved retired entries to the archive and left no trace of them in the log."""
        named = {name for r in self._everything for name in [*links.targets(r), r.superseded_by or ""]}
        return set(
            left_in_archive(self._store.log, {name for name in named if not self._names.resolve(name)})
        )
