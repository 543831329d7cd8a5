"""Giving every entry a vector, and taking vectors away again."""

from __future__ import annotations

import math
import os
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from efm.core import files
from efm.core.lock import BusyError, FileLock
from efm.core.record import Record
from efm.core.text import count
from efm.index import listings
from efm.index.reader import Index
from efm.index.vectors import FOLDER, Space, VectorFile, usable
from efm.providers import ProviderError
from efm.providers.chain import embedders
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.providers.embedding import Vectors

Progress = Callable[[int, int], None]

_MOST_LINES = 200  # more than any model reads
# Texts that no entry has now are kept for other branches, up to this or the store's size.
_SPARE_ROWS = 10_000


def fill(
    store: Store, *, download: bool, progress: Progress | None = None, deadline: float | None = None
) -> str:
    """Embed what lacks a vector, with the first embedder that works. Says what was done, if anything.

    Each batch is kept as it arrives, so a run that is stopped resumes. `deadline` is a `time.monotonic()`.
    """
    if not store.config.embedding.enabled:
        return ""
    chain, reasons = embedders(store.project, store.config, _announce if download else None)
    if not chain:
        return f"no vectors, so search is by keyword ({'; '.join(reasons)})"
    if unusable := store.read(lambda index: index.unusable):
        return f"no new vectors, because {unusable}"
    wait = math.inf if deadline is None else max(deadline - time.monotonic(), 0)
    try:
        with FileLock(os.path.join(store.project.make_cache(FOLDER), "fill.lock"), wait):
            for embedder in chain:
                try:
                    done = _fill(store, Space(store.project, embedder), progress, deadline)
                    if not reasons:
                        return done
                    return f"{done or f'using {embedder.name}'} ({'; '.join(reasons)})"
                except ProviderError as error:
                    reasons.append(str(error))
    except BusyError:
        return "another efm process is making the vectors"
    return f"vectors incomplete ({'; '.join(reasons)}); entries without one are found by keyword"


def pending(store: Store) -> int:
    """How many entries wait for a vector. 0 if no embedder could make one."""
    chain, _ = embedders(store.project, store.config)
    if not chain:
        return 0
    space = (usable(store.project, chain) or [Space(store.project, chain[0])])[0]
    return len(store.read(lambda index: _missing(index, space)))


def matrix(store: Store) -> tuple[list[str], Vectors] | None:
    """The ids of the live entries that have a vector, and their unit rows. No model is loaded."""
    if not (spaces := usable(store.project, embedders(store.project, store.config)[0])):
        return None
    live = store.read(listings.live_text_keys)
    found, rows = spaces[0].file.vectors([key for _, key in live])
    return ([live[position][0] for position in found], rows) if found else None


def forget(store: Store) -> None:
    """Drop every model's vectors of text that no entry has any more, and all cached answers."""
    from efm.providers.language import forget_replies

    forget_replies(store.project)
    if stored := VectorFile.every(store.project):
        current = store.read(listings.texts)
        for file in stored:
            file.drop(set(file.keys()) - current.keys())


def _fill(store: Store, space: Space, progress: Progress | None, deadline: float | None) -> str:
    def look(index: Index) -> tuple[object, list[str]]:
        return index.meta["signature"], _missing(index, space)

    done, size = 0, space.embedder.batch_size
    logs, missing = store.read(look)
    for _ in range(3):  # again if entries were saved meanwhile, or the model's size turned out different
        total = done + len(missing)
        for start in range(0, len(missing), size):
            if deadline is not None and time.monotonic() >= deadline:
                break
            resized = _embed(store, space, batch := missing[start : start + size], deadline)
            done += len(batch)
            if progress:
                progress(done, total)
            if resized:
                break
        if missing:
            logs, missing = store.read(look)
    summary = f"{count(done, 'entry')} embedded with {space.embedder.name}"
    if missing:
        return f"{summary}, {len(missing):,} left for `efm sync`"
    _finish(store, space, logs)
    return summary if done else ""


def _embed(store: Store, space: Space, ids: list[str], deadline: float | None) -> bool:
    """Returns whether the vectors were of another length than those stored so far."""
    if not (batch := store.read(lambda index: listings.by_text_key(index, ids))):  # in one view of the index
        return False
    vectors = space.embedder.documents(list(map(_text, batch.values())), deadline)
    before = space.file.dimensions
    if vectors.shape[1] != before:
        space.resize(vectors.shape[1])
    if space.baseline is None:
        space.baseline = space.embedder.baseline(deadline)
        space.save()
    space.file.append(list(batch), vectors)
    return before not in (0, space.file.dimensions)


def _text(record: Record) -> str:
    """What is embedded. A line that only repeats the start of another, as titles do, would count twice."""
    lines = list(dict.fromkeys(record.text.split("\n")[:_MOST_LINES]))
    kept = [
        line
        for line in lines
        if not any(len(other) > len(line) and other.startswith(line.rstrip("…")) for other in lines)
    ]
    return "\n".join([*kept, *record.situations, ", ".join(record.tags)]).strip()


def _missing(index: Index, space: Space) -> list[str]:
    if space.filled == _state(index.meta["signature"], space):
        return []
    stored = set(space.file.keys())
    return [name for key, name in listings.texts(index).items() if key not in stored]


def _finish(store: Store, space: Space, logs: object) -> None:
    if space.filled == _state(logs, space):
        return
    if len(space.file) > _SPARE_ROWS:
        current = store.read(listings.texts)
        spare = [key for key in space.file.keys() if key not in current]  # noqa: SIM118
        if len(spare) > (allowed := max(_SPARE_ROWS, len(current))):
            space.file.drop(set(spare[: -allowed // 2]))
    space.filled = _state(logs, space)
    space.save()


def _state(logs: object, space: Space) -> str:
    return f"{logs} {files.signature(space.file.path)}"


def _announce(message: str) -> None:
    print(message, file=sys.stderr)
