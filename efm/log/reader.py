"""Reading a log's lines. A damaged line costs only itself, and is reported with its file and number."""

from __future__ import annotations

import gc
import io
import os
import sys
from codecs import BOM_UTF8
from contextlib import contextmanager
from hashlib import sha256

from efm.core import limits
from efm.core.errors import StorageError
from efm.core.migration import converted_log
from efm.log.files import Log
from efm.log.versions import Version

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection, Iterator
    from typing import BinaryIO

    from efm.core.record import Json

    Place = tuple[int, int, int, int]  # which file, the line's number, its offset and its length

_LONGEST_READ = limits.LINE_BYTES + 80  # with room for a BOM, an indent and the line end
PIECE_BYTES = 2 * _LONGEST_READ  # holds a torn line and a whole one that was appended to it
_SMALL = 64 * 1024


def open_part(path: str) -> BinaryIO:
    """Small files are read at once, so that thousands of segments do not each hold a descriptor."""
    try:
        if os.path.exists(path) and not os.path.isfile(path):
            raise StorageError(f"{path} is not a regular file. Move it away, or restore it from git.")
        with open(path, "rb") as file:
            start = file.read(_SMALL)
        if (converted := converted_log(path, start)) is not None:
            return io.BytesIO(converted)
        return io.BytesIO(start) if len(start) < _SMALL else open(path, "rb", _SMALL)
    except FileNotFoundError:
        return io.BytesIO()
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error


def lines(file: BinaryIO) -> Iterator[tuple[int, int, int, bytes]]:
    """The number, offset, length and trimmed bytes of each line that is not blank.

    Of a line past the limit, only enough is kept to show that it is.
    """
    number = offset = 0
    while line := file.readline(_LONGEST_READ):
        number += 1
        length = len(line)
        if length == _LONGEST_READ:
            rest = line
            while rest and not rest.endswith(b"\n"):
                rest = file.readline(limits.LINE_BYTES)
                length += len(rest)
            yield number, offset, length, line
        elif raw := trim(line):
            yield number, offset, length, raw
        offset += length


def pieces(path: str) -> Iterator[tuple[int, bytes]]:
    """Every line as it is, with its number and a line end. A very long one comes in several pieces."""
    number, ended = 1, True
    with open_part(path) as file:
        while piece := file.readline(PIECE_BYTES):
            if len(piece) < PIECE_BYTES and not piece.endswith(b"\n"):
                piece += b"\n"
            yield number, piece
            ended = piece.endswith(b"\n")
            number += ended
    if not ended:
        yield number, b"\n"


def trim(line: bytes) -> bytes:
    return line.strip().removeprefix(BOM_UTF8)  # a merge can leave a BOM on any line


def is_too_long(place: Place) -> bool:
    return place[3] >= _LONGEST_READ


def id_of(raw: bytes) -> str:
    """The line's id, mostly without parsing it; "" if it has none."""
    start = 7 if raw.startswith(b'{"id":"') else 8 if raw.startswith(b'{"id": "') else 0
    if start:
        name = raw[start : raw.find(b'"', start)]
        if name.isascii() and b"\\" not in name:
            return name.decode().strip()
    try:
        return Version(raw).id
    except ValueError:
        return ""


def chain(digest: str, raw: bytes) -> str:
    """The digest of an id's lines, after one more."""
    return sha256(digest.encode() + raw).hexdigest()[:16]


@contextmanager
def no_garbage_collection() -> Iterator[None]:
    """For a pass over a whole log, which makes no cycles, but many objects to search for them."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Snapshot:
    """The lines of some files, grouped by id and read again on demand, so that memory stays small.

    Lines without an id are grouped under "".
    """

    def __init__(self, paths: list[str], only: Collection[str] | None = None) -> None:
        self.paths = paths
        self.places: dict[str, list[Place]] = {}
        self.digests: dict[str, str] = {}
        self.problems: list[Json] = []
        self._files: list[BinaryIO] = []
        for part, path in enumerate(paths):
            self._files.append(open_part(path))
            for number, offset, length, raw in lines(self._files[part]):
                name = id_of(raw)
                if only is None or name in only:
                    self.places.setdefault(name, []).append((part, number, offset, length))
                    self.digests[name] = chain(self.digests.get(name, ""), raw)

    def __enter__(self) -> Snapshot:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for file in self._files:
            file.close()

    def read(self, place: Place) -> bytes:
        """A line's bytes. Of one that is too long, only the start."""
        return self._read(place[0], place[2], min(place[3], _LONGEST_READ))

    def line(self, place: Place) -> bytes:
        """As `lines` gives it."""
        return self.read(place) if is_too_long(place) else trim(self.read(place))

    def copy(self, place: Place) -> Iterator[bytes]:
        """A line of any length, in pieces, with a line end."""
        part, _, offset, length = place
        piece = b""
        for start in range(0, length, PIECE_BYTES):
            yield (piece := self._read(part, offset + start, min(length - start, PIECE_BYTES)))
        if not piece.endswith(b"\n"):
            yield b"\n"

    def _read(self, part: int, offset: int, length: int) -> bytes:
        file = self._files[part]
        if sys.platform != "win32" and not isinstance(file, io.BytesIO):  # a seek would refill the buffer
            return os.pread(file.fileno(), length, offset)
        file.seek(offset)
        return file.read(length)

    def parse(self, name: str) -> tuple[list[Version], list[Place]]:
        """An id's versions and the places of its damaged lines, which are added to `problems`."""
        versions, damaged = [], []
        for place in self.places.get(name, ()):
            try:
                version = Version(self.line(place))
                if version.id != name:
                    raise ValueError("the object has two ids")
            except ValueError as error:
                damaged.append(place)
                self.report(name, place, str(error), skipped=True)
            else:
                versions.append(version)
                for note in version.notes:
                    self.report(name, place, note)
        return versions, damaged

    def versions(self, name: str) -> list[Version]:
        return self.parse(name)[0]

    def report(self, name: str, place: Place, problem: str, *, skipped: bool = False) -> None:
        path, number = self.paths[place[0]], place[1]
        self.problems.append(
            {"file": path, "line": number, "id": name, "problem": problem, "skipped": skipped}
        )


def ids_mentioning(log: Log, word: bytes) -> set[str]:
    """Searches whole blocks, which is several times quicker than looking at each line."""
    found = set()
    for path in log.parts():
        with open_part(path) as file:
            while block := file.read(_SMALL * 4) + file.readline(limits.LINE_BYTES):
                end = 0
                while (at := block.find(word, end)) >= 0:
                    end = block.find(b"\n", at) + 1 or len(block)
                    found.add(id_of(trim(block[block.rfind(b"\n", 0, at) + 1 : end])))
    return found - {""}
