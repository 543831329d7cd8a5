"""Bringing the index up to the logs. A rebuild is a catch-up from nothing, so the two cannot differ."""

from __future__ import annotations

import json
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Any

from efm.core import files
from efm.core.project import Project
from efm.core.screening import allowed_in, cleaned, secrets_in
from efm.core.secrets import find_secret
from efm.core.text import visible
from efm.index.reader import FORMAT, Index, discard, index_path
from efm.index.writer import Folded, Writer, empty_totals
from efm.log.files import Log, signature_of
from efm.log.fold import State
from efm.log.reader import Snapshot, no_garbage_collection
from efm.log.versions import Version

if TYPE_CHECKING:
    from efm.core.record import Json

_MOST_PROBLEMS = 200  # hooks read them with the rest of `meta`
_SECONDS_PER_ENTRY = 0.0002


class TooSlowError(Exception):
    """Catching up would not finish before the deadline."""


def connect(project: Project, timeout: float = 3.0) -> sqlite3.Connection:
    db = sqlite3.connect(index_path(project), timeout=timeout, isolation_level=None)
    db.execute("PRAGMA synchronous = NORMAL")  # a power cut may lose the last update; the log has it
    return db


def blank(path: str, *, fts: bool = True) -> sqlite3.Connection:
    from efm.index import tables  # sqlite-utils is slow to import, and only a new index needs it

    db = sqlite3.connect(path, isolation_level=None)
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -32000")
    meta: Json = {"format": FORMAT, "signature": None, "born": os.urandom(8).hex(), "totals": empty_totals()}
    meta |= {"fts": tables.create(db, fts=fts), "problems": [], "problem_count": 0}
    db.execute("INSERT INTO meta VALUES (?)", (json.dumps(meta),))
    return db


def rebuild(project: Project, logs: list[Log], deadline: float | None = None) -> int:
    """Build a new index beside the old and swap it in. Hold the project log's lock."""
    building = index_path(project) + ".new"
    try:
        files.remove(building)
        with closing(blank(building)) as db:
            changed = catch_up(db, project, logs, deadline)
            _keep_intact_evidence(db, project)
            db.execute("PRAGMA journal_mode = WAL")  # so that no writer ever keeps a hook waiting
        discard(project)
        os.replace(building, index_path(project))
    finally:
        files.remove(building)
    return changed


def extended(index: Index, more: list[Folded]) -> Index:
    """A temporary copy with further entries, gone once it is closed."""
    db = sqlite3.connect("", isolation_level=None)
    index.db.backup(db)
    with Writer(db, index.project.root) as writer:
        for folded in more:
            writer.put(folded)
    return Index(db, index.project, index.unusable)


def _keep_intact_evidence(db: sqlite3.Connection, project: Project) -> None:
    """Verifying costs as much as indexing. A finding holds while its entry and its file's signature do."""
    sql = (
        "SELECT v.*, scope || digest FROM evidence v JOIN entries USING (id) "
        "WHERE id NOT IN (SELECT id FROM evidence WHERE state != 'intact' OR now IS NULL)"
    )
    if old := Index.open(project):
        with closing(old), suppress(sqlite3.DatabaseError):  # a damaged one has nothing to hand on
            found = old.db.execute(sql).fetchall()
            digests = dict(db.execute("SELECT id, scope || digest FROM entries"))
            kept = [row for *row, digest in found if digests.get(row[0]) == digest]
            with Writer(db, project.root):
                db.executemany("INSERT INTO evidence VALUES (?, ?, ?, ?, ?)", kept)


def catch_up(db: sqlite3.Connection, project: Project, logs: list[Log], deadline: float | None = None) -> int:
    """Fold again each id whose lines have changed, and return how many have."""
    signature = signature_of(logs)  # taken first: a change during the read then shows as a change
    with ExitStack() as stack, Writer(db, project.root) as writer:
        stack.enter_context(no_garbage_collection())
        known = dict(db.execute("SELECT id, scope || digest FROM entries"))
        # Lines shift, so whatever was reported is looked at again for its present line number.
        reported = {problem["id"] for problem in writer.meta["problems"]}
        everything = writer.meta["problem_count"] > _MOST_PROBLEMS
        seen: set[str] = {""}
        problems: list[Json] = []
        changed = 0
        for log in logs:
            snapshot = stack.enter_context(Snapshot(log.parts()))
            names = [name for name in snapshot.places if name not in seen]
            seen.update(names)
            stale = [name for name in names if known.get(name) != log.scope + snapshot.digests[name]]
            changed += len(stale)
            stale = names if everything else list(dict.fromkeys([*stale, *reported.intersection(names)]))
            _check(deadline, len(stale))
            for folded in _fold(project, log, snapshot, stale):
                writer.put(folded)
                _check(deadline, 0)
            snapshot.parse("")
            problems += snapshot.problems
        for name in known.keys() - seen:
            writer.drop(name)
            changed += 1
        problems.sort(key=lambda problem: (problem["file"], problem["line"]))
        for problem in problems[:_MOST_PROBLEMS]:
            problem["file"] = project.relative(problem["file"]) or problem["file"]
        writer.meta.update(
            signature=signature, problems=problems[:_MOST_PROBLEMS], problem_count=len(problems)
        )
    return changed


def project_state(project: Project, log: Log, name: str, state: State, digest: str, lines: int) -> Folded:
    """An id as the index holds it: with its scope named, and without secrets or hidden characters."""
    entry, conflicts, redacted = state.entry, state.conflicts, False
    if entry:
        meta = entry["_meta"]
        if log.scope != "project":
            meta["scope"] = log.scope
            if log.scope != "local" and meta.get("repository") != repository(project.root):
                meta["elsewhere"] = True
        prose = _prose([entry, conflicts])
        if redacted := visible(prose) != prose or bool(find_secret(prose)):
            entry, conflicts = cleaned([entry, conflicts], allowed_in(entry))
    kept = len(state.heads) + len(state.purges)
    return Folded(name, log.scope, digest, lines, kept, entry, state.ancestry, conflicts, redacted)


@cache
def repository(root: str) -> str:
    from efm.core.git import repository_name

    return repository_name(root)


def _fold(project: Project, log: Log, snapshot: Snapshot, names: list[str]) -> Iterator[Folded]:
    def finish(name: str, state: State, lines: int) -> Folded:
        folded = project_state(project, log, name, state, snapshot.digests[name], lines)
        place = snapshot.places[name][-1]
        if state.void:
            snapshot.report(name, place, "purged text has come back; run `efm compact` to remove it again")
        if folded.entry is None and state.heads:
            snapshot.report(name, place, "the entry has no title, rule or content")
        elif folded.redacted and (entry := state.entry):
            for _, kind, _ in islice(secrets_in(entry, allowed_in(entry)), 1):
                problem = f"holds a secret ({kind}); revoke it and run `efm purge {name}`"
                snapshot.report(
                    name, place, f"{problem}, or if it is none, `efm update {name} --allow-secret`"
                )
        return folded

    retired: dict[str, list[Version]] = {}
    for name in names:
        versions = snapshot.versions(name)
        state = State(versions)
        if state.tombstones():
            retired[name] = versions
        else:
            yield finish(name, state, len(versions))
    # The archive lends their text, for `show`, `restore` and `search --archive`; never their state.
    if retired:
        with Snapshot(log.shards(), retired) as archive:
            for name, versions in retired.items():
                wanted = State(versions).tombstones()
                bodies = [version for version in archive.versions(name) if version.hash in wanted]
                yield finish(name, State(versions + bodies), len(versions))


def _check(deadline: float | None, entries: int) -> None:
    if deadline is not None and time.monotonic() + entries * _SECONDS_PER_ENTRY > deadline:
        raise TooSlowError


def _prose(value: Any) -> str:
    """All the text in a value but its pins, which are hashes for the most part and screened when made."""
    if isinstance(value, dict):
        names = [key for key in value if not key.isascii()]
        value = [item for key, item in value.items() if key != "pins"] + names
    return "\n".join(
        [item if type(item) is str else _prose(item) for item in value if type(item) in _WITH_TEXT]
    )


_WITH_TEXT = (str, list, dict)
