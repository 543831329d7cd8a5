"""Vectors on disk: for each model one file of fixed-size rows, which a save only appends to.

A row is the key of a text, a scale, and the vector as 8-bit integers. Rows know nothing of entries, so they
outlive rebuilds of the index and switches of branch.
"""

from __future__ import annotations

import json
import os
from hashlib import sha256
from typing import Any

from efm.core import cache, files
from efm.core.lock import FileLock
from efm.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator, Sequence
    from typing import Any

    from numpy.typing import NDArray

    from efm.providers.embedding import Embedder, Vectors

    Array = NDArray[Any]

FOLDER = "vectors"
_FORMAT = 1  # of the rows, and of the text that is made of an entry
_KEY = 20  # characters in `entries.text_key`
_CHUNK = 1024  # rows read at a time, so that memory does not grow with the store


class VectorFile:
    def __init__(self, project: Project, name: str) -> None:
        self._project = project
        self.path = project.cache(FOLDER, name)
        self.dimensions = int(name.split(".")[1])
        self._width = _KEY + 4 + self.dimensions

    @classmethod
    def every(cls, project: Project) -> list[VectorFile]:
        folder = project.cache(FOLDER)
        names = os.listdir(folder) if os.path.isdir(folder) else []
        return [
            cls(project, name) for name in names if name.endswith(".vec") and name.split(".")[1].isdecimal()
        ]

    def __len__(self) -> int:
        return os.path.getsize(self.path) // self._width if os.path.isfile(self.path) else 0

    def keys(self) -> list[str]:
        """Oldest first."""
        return [row[:_KEY].decode("latin-1") for row in self._rows()]

    def cosines(self, query: Vectors) -> tuple[Array, Array]:
        """Every key, as bytes, and its vector's cosine with a unit vector."""
        import numpy as np

        keys, scores = [np.empty(0, f"S{_KEY}")], [np.empty(0, np.float32)]
        with np.errstate(all="ignore"):  # a damaged row may hold any scale
            for rows in self._tables():
                keys.append(rows["key"].copy())
                # Not `@`: waking the BLAS threads for each chunk costs more than they save.
                scores.append(np.einsum("ij,j->i", rows["vector"].astype(np.float32), query) * rows["scale"])
            return np.concatenate(keys), np.nan_to_num(np.concatenate(scores)).clip(-1, 1)

    def vectors(self, keys: Sequence[str]) -> tuple[list[int], Vectors]:
        """The positions in `keys` of those that have a vector, and their unit rows."""
        import numpy as np

        wanted: dict[bytes, list[int]] = {}
        for position, key in enumerate(keys):
            wanted.setdefault(key.encode(), []).append(position)
        matrix = np.zeros((len(keys), self.dimensions), np.float32)
        for rows in self._tables():
            pairs = [(at, row) for row, key in enumerate(rows["key"].tolist()) for at in wanted.get(key, ())]
            matrix[[at for at, _ in pairs]] = rows["vector"][[row for _, row in pairs]]
        lengths = np.sqrt(np.einsum("ij,ij->i", matrix, matrix))
        found = np.flatnonzero(lengths)
        if len(found) < len(keys):
            matrix = matrix[found]
        matrix /= lengths[found, None]
        return found.tolist(), matrix

    def append(self, keys: Sequence[str], vectors: Vectors) -> None:
        import numpy as np

        rows = np.empty(len(keys), self._layout())
        steps = np.rint(vectors * (127 / np.abs(vectors).max(axis=1, keepdims=True)))
        rows["key"], rows["vector"], rows["scale"] = keys, steps, 1 / np.linalg.norm(steps, axis=1)
        try:
            with self._lock(), open(self.path, "ab") as file:
                file.truncate(len(self) * self._width)  # a crash may have left part of a row
                file.write(rows.tobytes())
        except OSError as error:
            raise files.storage_error(self.path, error) from error

    def drop(self, keys: Collection[str]) -> None:
        if keys:
            with self._lock():
                kept = (row for row in self._rows() if row[:_KEY].decode("latin-1") not in keys)
                files.write_atomic(self.path, kept)

    def _lock(self) -> FileLock:
        return FileLock(os.path.join(self._project.make_cache(FOLDER), "write.lock"))

    def _layout(self) -> list[Any]:
        return [("key", f"S{_KEY}"), ("scale", "<f4"), ("vector", "i1", (self.dimensions,))]

    def _chunks(self) -> Iterator[bytes]:
        if os.path.isfile(self.path):
            with open(self.path, "rb") as file:
                while len(chunk := file.read(_CHUNK * self._width)) >= self._width:
                    yield chunk[: len(chunk) - len(chunk) % self._width]
                    if len(chunk) % self._width:  # a writer is in the middle of this row
                        return

    def _rows(self) -> Iterator[bytes]:
        width = self._width
        return (chunk[at : at + width] for chunk in self._chunks() for at in range(0, len(chunk), width))

    def _tables(self) -> Iterator[Array]:
        import numpy as np

        return (np.frombuffer(chunk, self._layout()) for chunk in self._chunks())


class Space:
    """One embedder's vectors, and what is known about them.

    `baseline` is the embedder's cosine for unrelated texts, None until measured. `filled` names the state
    of the logs and of the file when every entry last had a vector, and is empty if that never was.
    """

    def __init__(self, project: Project, embedder: Embedder) -> None:
        self.embedder = embedder
        self._project = project
        self._stem = sha256(f"{_FORMAT} {embedder.identity}".encode(errors="replace")).hexdigest()[:16]
        self._facts = project.cache(FOLDER, self._stem + ".json")
        dimensions, self.filled, self.baseline = cache.load(self._facts, _parse_facts) or (0, "", None)
        self.file = self._file(dimensions)

    def resize(self, dimensions: int) -> None:
        """The embedder answers with this length, so vectors of any other are no longer its own."""
        self.file, self.filled, self.baseline = self._file(dimensions), "", None
        self.save()

    def save(self) -> None:
        facts = {"dimensions": self.file.dimensions, "baseline": self.baseline, "filled": self.filled}
        self._project.make_cache()
        files.write_atomic(self._facts, json.dumps({"model": self.embedder.name, **facts}))

    def _file(self, dimensions: int) -> VectorFile:
        return VectorFile(self._project, f"{self._stem}.{dimensions}.vec")


def usable(project: Project, embedders: list[Embedder]) -> list[Space]:
    """The spaces that hold vectors, in the chain's order, except that one never finished comes last."""
    spaces = [Space(project, embedder) for embedder in embedders]
    return sorted((space for space in spaces if len(space.file)), key=lambda space: not space.filled)


def _parse_facts(facts: dict[str, Any]) -> tuple[int, str, float | None]:
    baseline = None if facts["baseline"] is None else float(facts["baseline"])
    return max(int(facts["dimensions"]), 0), str(facts["filled"]), baseline
