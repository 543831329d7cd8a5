"""The live entries, read when they are needed: held all at once, 100,000 records take over 600 MB."""

from __future__ import annotations

from collections.abc import Iterator

from efm.core.record import Record
from efm.index.reader import Index


class Live:
    """Each loop reads the records anew, by id, from one view of the index."""

    def __init__(self, index: Index) -> None:
        self._index = index

    def __iter__(self) -> Iterator[Record]:
        return (record for record in self._index.records() if not record.archived)

    def __getitem__(self, name: str) -> Record:
        return self._index.many([name])[0]
