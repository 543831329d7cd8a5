"""The entries that a diff puts in doubt."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, NamedTuple

from efm.checks.check_report import Doubt
from efm.checks.git_diff import SIDES, Diff
from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.core.sources import parse_source
from efm.evidence.locate import Evidence, Locator
from efm.evidence.pins import Pinner
from efm.guards.changes import is_guarded
from efm.index import listings
from efm.index.reader import Index
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_DOUBTFUL = ("changed", "gone")
_SOUND = ("intact", "moved")
_LARGEST_COPY = 64 << 20


class _Citation(NamedTuple):
    id: str
    title: str
    source: str
    path: str
    pin: Json | None


def all_doubts(store: Store) -> list[Doubt]:
    citations = store.read(lambda index: list(_citations(index)))
    found = Locator(store.project).locate_all((cited.source, cited.pin) for cited in citations)
    return [_doubt(*pair) for pair in zip(citations, found, strict=True) if pair[1].state in _DOUBTFUL]


def doubts(store: Store, diff: Diff) -> list[Doubt]:
    """Sources that this diff changes or removes. One that went stale earlier is `efm verify`'s to report.

    Each side of the diff is laid out in a scratch folder, since neither need be what is on the disk.
    """
    files = [file for file in diff.files if is_guarded(file.path)]
    paths = {file.old_path for file in files if file.before}
    if not paths or not (citations := store.read(lambda index: _touched(index, paths))):
        return []
    with TemporaryDirectory() as scratch:
        for side in SIDES:
            os.mkdir(folder := Path(scratch, side))
            diff.copy(files, side, folder, _LARGEST_COPY)
        sides = _Sides(*(Project(Path(scratch, side)) for side in SIDES))
        harmed = [(cited, harm) for cited in citations if (harm := sides.harm(cited.source, cited.pin))]
    # The checkout has the history that tells what differs, so its answer is taken wherever it agrees.
    explained = Locator(store.project).locate_all((cited.source, cited.pin) for cited, _ in harmed)
    return [
        _doubt(cited, local if (local.state, local.now) == (harm.state, harm.now) else harm)
        for (cited, harm), local in zip(harmed, explained, strict=True)
    ]


class _Sides:
    def __init__(self, before: Project, after: Project) -> None:
        self._pinner = Pinner(before)
        self._before, self._after = Locator(before, explain=False), Locator(after, explain=False)

    def harm(self, source: str, pin: Json | None) -> Evidence | None:
        """The source's state afterwards, if the diff is to blame for it."""
        if (after := self._after.locate(source, pin)).state in _SOUND:
            return None
        before = self._before.locate(source, pin)
        if before.state in ("changed", "unpinned"):  # its own pin cannot tell what this diff did
            try:
                after = self._after.locate(*self._pinner.pin(before.now or source))
            except InvalidError:
                return None
        return after if after.state in _DOUBTFUL and before.state not in ("gone", "unverifiable") else None


def _citations(index: Index) -> Iterator[_Citation]:
    """Each source of a live entry that names a file or folder. Only this much of the entry is kept."""
    for record in index.records():
        for source in [] if record.archived else record.source:
            if path := parse_source(source).path:
                yield _Citation(record.id, record.title, source, path, record.pins.get(source))


def _touched(index: Index, paths: set[str]) -> list[_Citation]:
    """The sources that may lie in these files, if only because they have moved there."""
    arrived = {
        (name, source) for name, source, now in listings.moves(index) if parse_source(now).path in paths
    }
    exists = cache(lambda path: os.path.lexists(index.project.absolute(path)))
    return [
        c for c in _citations(index) if c.path in paths or (c.id, c.source) in arrived or not exists(c.path)
    ]


def _doubt(cited: _Citation, evidence: Evidence) -> Doubt:
    return Doubt(cited.id, cited.title, cited.source, evidence.state, evidence.now, evidence.detail or None)
