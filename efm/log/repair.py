"""Repair: damaged lines are set aside, byte for byte, and whatever is whole in them is kept."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain
from typing import TYPE_CHECKING

from efm.core import files, limits, times
from efm.core.errors import StorageError
from efm.log.files import Log
from efm.log.reader import Snapshot, pieces, trim
from efm.log.versions import Version, plain_line

if TYPE_CHECKING:
    from efm.core.record import Json

_LONGEST_PASSAGE = 2000  # lines


@dataclass
class Repaired:
    """The `damaged` lines (file, line, problem), where they were `set_aside`, and the ids `recovered`."""

    damaged: list[Json] = field(default_factory=list)
    set_aside: list[str] = field(default_factory=list)
    recovered: list[str] = field(default_factory=list)


def repair(log: Log, *, dry_run: bool = False) -> Repaired:
    """Hold the lock. The damaged bytes reach the disk before the file that held them is replaced."""
    result = Repaired()
    for path in [*log.parts(), *log.shards()]:
        signature = files.signature(path)
        with Snapshot([path]) as snapshot:
            damaged = {place[1] for name in snapshot.places for place in snapshot.parse(name)[1]}
        if not damaged:
            continue
        result.damaged += sorted((p for p in snapshot.problems if p["skipped"]), key=lambda p: p["line"])
        salvaged: dict[int, list[Version]] = {number: [] for number in sorted(damaged)}
        for numbers, text in passages(_only(path, damaged)):
            salvaged[numbers[0]] += salvage(text)
        result.recovered += [version.id for versions in salvaged.values() for version in versions]
        if dry_run:
            continue
        name = f"{times.now():%Y%m%d-%H%M%S}-{os.path.basename(path)}.txt"
        aside = log.own(os.path.join(files.private_folder(log.damaged), name))
        files.remove_leftovers(log.damaged)
        kept = chain(pieces(aside), _only(path, damaged))
        files.write_atomic(aside, (piece for _, piece in kept), durable=True)
        files.write_atomic(log.own(path), mended(path, salvaged, signature), durable=True)
        result.set_aside.append(aside)
    return result


def _only(path: str, numbers: set[int]) -> Iterator[tuple[int, bytes]]:
    return ((number, piece) for number, piece in pieces(path) if number in numbers)


def mended(path: str, replaced: dict[int, list[Version]], signature: str) -> Iterator[bytes]:
    """A file with these versions in the place of the lines of these numbers.

    `signature` is the file's from before its lines were counted.
    """
    last = 0
    for number, piece in pieces(path):
        if number not in replaced:
            yield piece
        elif number != last:
            yield from (version.raw + b"\n" for version in replaced[number])
        last = number
    if files.signature(path) != signature:  # git and editors do not take the lock
        raise StorageError(f"{path} changed meanwhile, and was left as it is. Run the command again.")


def passages(lines: Iterable[tuple[int, bytes]]) -> Iterator[tuple[list[int], bytes]]:
    """Each of the `pieces` alone, except that the lines of a pretty-printed entry stay together."""
    held: list[tuple[int, bytes]] = []
    size = 0
    for number, line in lines:
        if not held and trim(line) != b"{":
            yield [number], line
            continue
        if held and line.rstrip() == b"{":  # the one before was never closed
            yield from _singly(held)
            held, size = [], 0
        held.append((number, line))
        size += len(line)
        if trim(line).startswith(b"}") and _whole(text := b"".join(part for _, part in held)):
            yield [number for number, _ in held], text
            held, size = [], 0
        elif size > limits.LINE_BYTES or len(held) > _LONGEST_PASSAGE:
            yield from _singly(held)
            held, size = [], 0
    yield from _singly(held)


def _singly(lines: list[tuple[int, bytes]]) -> Iterator[tuple[list[int], bytes]]:
    return (([number], line) for number, line in lines)


def salvage(text: bytes) -> list[Version]:
    """The whole versions in a pretty-printed passage, or in a line that a tool appended to a torn one."""
    if whole := _whole(text):
        return [whole]
    if len(text) > 2 * limits.LINE_BYTES:
        return []
    return list(filter(None, map(_whole, re.split(rb'(?=\{"id":)', trim(text)))))


def _whole(text: bytes) -> Version | None:
    raw = trim(text).rstrip(b",] ")  # as an item of a JSON array ends
    try:
        version = Version(raw)
        if b"\n" in raw:
            version = Version(plain_line(limits.parse_json(raw.decode())))
    except ValueError:
        return None
    return version if version.data.get("title") or version.data.get("deprecated") else None
