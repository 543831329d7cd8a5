"""Repair: damaged lines are set aside, byte for byte, and whatever is whole in them is kept."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from efm.core import files, limits, times
from efm.log.files import Log, append_durably
from efm.log.reader import Snapshot, open_part, trim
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
        with Snapshot([path]) as snapshot:
            places = sorted(place for name in snapshot.places for place in snapshot.parse(name)[1])
            damaged = {place[1]: snapshot.read(place) for place in places}
        if not damaged:
            continue
        result.damaged += sorted((p for p in snapshot.problems if p["skipped"]), key=lambda p: p["line"])
        salvaged: dict[int, list[Version]] = {number: [] for number in damaged}
        numbers = iter(damaged)
        for passage in passages(damaged.values()):
            first, *_ = islice(numbers, len(passage))
            salvaged[first] = salvage(b"".join(passage))
        result.recovered += [version.id for versions in salvaged.values() for version in versions]
        if dry_run:
            continue
        name = f"{times.now():%Y%m%d-%H%M%S}-{os.path.basename(path)}.txt"
        aside = log.own(os.path.join(files.private_folder(log.damaged), name))
        append_durably(
            aside, b"".join(line if line.endswith(b"\n") else line + b"\n" for line in damaged.values())
        )
        files.write_atomic(log.own(path), _mended(path, salvaged), durable=True)
        result.set_aside.append(aside)
    return result


def _mended(path: str, salvaged: dict[int, list[Version]]) -> Iterator[bytes]:
    with open_part(path) as file:
        for number, line in enumerate(file, 1):
            if number in salvaged:
                yield from (version.raw + b"\n" for version in salvaged[number])
            else:
                yield line if line.endswith(b"\n") else line + b"\n"


def passages(lines: Iterable[bytes]) -> Iterator[list[bytes]]:
    """Each line alone, except that the lines of a pretty-printed entry stay together."""
    held: list[bytes] = []
    size = 0
    for line in lines:
        if not held and trim(line) != b"{":
            yield [line]
            continue
        if held and line.rstrip() == b"{":  # the one before was never closed
            yield from ([single] for single in held)
            held, size = [], 0
        held.append(line)
        size += len(line)
        if trim(line).startswith(b"}") and _whole(b"".join(held)):
            yield held
            held, size = [], 0
        elif size > limits.LINE_BYTES or len(held) > _LONGEST_PASSAGE:
            yield from ([single] for single in held)
            held, size = [], 0
    yield from ([single] for single in held)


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
