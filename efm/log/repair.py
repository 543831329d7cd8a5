"""Repair: damaged lines are set aside, byte for byte, and whatever is whole in them is kept."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from efm.core import files, limits, times
from efm.log.files import Log, append_durably
from efm.log.reader import Snapshot, open_part, trim
from efm.log.versions import Version

if TYPE_CHECKING:
    from efm.core.record import Json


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
        salvaged = {number: _salvage(line) for number, line in damaged.items()}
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


def _salvage(line: bytes) -> list[Version]:
    """Whole versions in a line where a tool appended to a torn or unfinished one."""
    versions = []
    if len(line) <= 2 * limits.LINE_BYTES:
        for piece in re.split(rb'(?=\{"id":)', trim(line)):
            try:
                version = Version(piece.strip())
            except ValueError:
                continue
            if version.data.get("title") or version.data.get("deprecated"):
                versions.append(version)
    return versions
