"""Checking entries' evidence, and keeping what was found in the index, where delivery reads it."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING
from zlib import crc32

from efm.core.errors import StorageError
from efm.core.git import project_files
from efm.core.project import STORE, Project
from efm.core.record import Record
from efm.core.sources import parse_source
from efm.core.text import count, one_line
from efm.evidence.glance import Signatures
from efm.index import listings
from efm.index.reader import Index
from efm.store.indexing import writing
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.evidence.locate import Evidence

Row = tuple[str, str, str | None, str]
DOUBTFUL = ("changed", "gone")
_MOST_NOTICES = 3
_AT_ONCE = 20_000  # entries; as records, that many take 150 MB


def refresh(store: Store) -> list[str]:
    """Verify again the entries whose cited files have changed. Returns notices of new doubts."""
    with store.reading() as index:
        due, known, tree = _due(store.project, index)
    names, doubts = sorted(due), []
    for start in range(0, len(names), _AT_ONCE):
        with store.reading() as index:
            records, versions = index.many(names[start : start + _AT_ONCE]), listings.digests(index)
        last = start + _AT_ONCE >= len(names)
        found = check_evidence(store, records, versions, explain=False, tree=tree if last else None)
        doubts += [
            (record.id, evidence)
            for record in records
            for evidence in found[record.id]
            if evidence.state in DOUBTFUL and (record.id, evidence.source) not in known
            if not record.archived
        ]
    notices = [
        f"The evidence of {name} {'has changed' if evidence.state == 'changed' else 'is gone'}: "
        f"{one_line(evidence.now or evidence.source, 120)}. See `efm verify {name}`."
        for name, evidence in doubts[:_MOST_NOTICES]
    ]
    if more := len(doubts) - len(notices):
        notices.append(f"The same holds for {count(more, 'more source')}. See `efm verify`.")
    return notices


def evidence_of(project: Project, records: list[Record], *, explain: bool) -> dict[str, list[Evidence]]:
    """Each record's evidence as it is now, by id. `explain` adds what differs."""
    from efm.evidence.locate import Evidence, Locator

    here = [(record.source, record.pins) for record in records if not record.elsewhere]
    cited = [(source, pins.get(source)) for sources, pins in here for source in sources]
    located = iter(Locator(project, explain=explain).locate_all(cited))
    away = partial(Evidence, state="unverifiable", detail="it is in another repository")
    return {r.id: [away(source) if r.elsewhere else next(located) for source in r.source] for r in records}


def check_evidence(
    store: Store, records: list[Record], versions: dict[str, str], *, explain: bool, tree: int | None = None
) -> dict[str, list[Evidence]]:
    """As `evidence_of`, and the index learns of it, unless it cannot be written.

    `versions` are the digests, from the same view of the index as the records.
    """
    signatures = Signatures(store.project)
    for record in records:  # taken first, so that a file edited during the run is looked at again
        for source in record.source:
            signatures.of(source, None)
    found = evidence_of(store.project, records, explain=explain)
    rows: dict[str, list[Row]] = {
        name: [(e.source, e.state, e.now, signatures.of(e.source, e.now)) for e in listed]
        for name, listed in found.items()
    }
    _remember(store, rows, versions, tree)
    return found


def _remember(store: Store, rows: dict[str, list[Row]], versions: dict[str, str], tree: int | None) -> None:
    with suppress(StorageError), writing(store, timeout=2) as writer:
        current = listings.digests(writer)
        stored = set(listings.findings(writer))
        for name, listed in rows.items():
            unsaved = any((name, *row) not in stored for row in listed)
            if (
                unsaved and name in current and current[name] == versions.get(name)
            ):  # not saved anew meanwhile
                writer.set_evidence(name, listed)
        if tree is not None:
            writer.meta["evidence_tree"] = tree


def _due(project: Project, index: Index) -> tuple[set[str], set[tuple[str, str]], int | None]:
    """The ids to verify, the sources already in doubt, and the state of the tree if any evidence is gone."""
    signatures = Signatures(project)
    due, known, lost = set[str](), set[tuple[str, str]](), set[str]()
    for name, source, state, now, then in listings.findings_or_none(index):
        if source is None or signatures.of(source, now) != then:
            due.add(name)
        if state in DOUBTFUL:
            known.add((name, source))
        if state == "gone" and parse_source(source).path:
            lost.add(name)
    # Code is often moved in two steps, so what is gone may turn up when any other file changes.
    tree = _tree(project, signatures) if lost else None
    return due | lost if tree != index.meta.get("evidence_tree") else due, known, tree


def _tree(project: Project, signatures: Signatures) -> int:
    paths = [path for path in project_files(project.root) if not path.startswith(f"{STORE}/")]
    return crc32(" ".join(map(signatures.of_path, paths)).encode())
