"""Passages of documents and comments, those that a maintainer would most want remembered first."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import astuple
from itertools import accumulate
from typing import TYPE_CHECKING, Any

from efm import __version__
from efm.capture.digest import passages
from efm.capture.digest.item import Item
from efm.capture.digest.passages import Passage
from efm.capture.documents import discovery, extract, rule_files
from efm.capture.documents.genres import Genre, genre
from efm.core import cache, files, globs
from efm.core.errors import InvalidError, StorageError
from efm.core.sources import Source, parse_source
from efm.core.text import one_line
from efm.evidence.locate import Locator

if TYPE_CHECKING:
    from efm.store import Store

_WORTH = {
    Genre.INCIDENTS: 7.0,
    Genre.DECISIONS: 7.0,
    Genre.INSTRUCTIONS: 6.0,
    Genre.INTERNAL: 4.0,
    Genre.CODE: 2.5,
    Genre.GENERAL: 2.0,
}
"""What a passage starts with, by the kind of its file. A manual for the product's users starts with none."""
_FAVOUR = 2.0
_CROWDING = 0.2  # what each further passage of a file loses, so that no file fills the first pages
_MOST_CROWDING = 2.0
_MOST_BYTES = 12_000_000  # the rest of a larger project is read when its folder is named
_SKILLS = "**/.*/skills"  # a client loads these too, when they are needed
_EXAMPLE = re.compile(r"(?m)^ *``` ?(?!(?:ba|z)?sh|console|te?xt|mermaid)\w")
# For the product's users, or, in a hidden folder, for a tool.
_FOR_OTHERS = re.compile(r"(?i)(?:^|/)(?:\.|docs?/|documentation/|(?:web)?site/|readme[^/]*$)|\.txt$")


def items(store: Store, judged: Container[str], path: str | None = None) -> Iterator[Item]:
    """The project's passages, ranked; or all of those in one file or folder, in order.

    A `path` that cannot be read is refused at once, and not when the first item is asked for.
    """
    return _unjudged(_ranked(store) if path is None else _named(store, path), judged)


def _unjudged(found: Iterator[Passage], judged: Container[str]) -> Iterator[Item]:
    shown = set()
    for passage in found:
        words = " ".join(passage.said.split())
        key = "passage:" + hashlib.sha256(words.encode("utf-8", "replace")).hexdigest()[:16]
        if key not in judged and key not in shown:
            shown.add(key)
            source = Source("lines", passage.path, lines=(passage.first, passage.last))
            yield Item(key, str(source), passage.text)


def _named(store: Store, given: str) -> Iterator[Passage]:
    project, config = store.project, store.config
    folder = project.relative(given)
    if folder is None or discovery.is_own(folder, config) or not os.path.isdir(project.absolute(folder)):
        return passages.of_file(*discovery.named_file(project, config, given))
    if not (paths := discovery.below(project, config, folder)):
        raise InvalidError(
            f"{one_line(given)} holds no document or source file that EFM reads. Check the path."
        )
    texts = ((path, discovery.text_of(project, config, path, [])) for path in paths)
    return (passage for path, text in texts for passage in passages.of_file(path, text))


def _ranked(store: Store) -> Iterator[Passage]:
    def worth(path: str, kind: Genre) -> float:
        return _WORTH.get(kind, 0) + _FAVOUR * discovery.is_favoured(path, store.config)

    paths = list(discovery.discover(store.project, store.config))
    loaded = rule_files.loaded_by_client(store.project, paths)
    paths = [path for path in paths if path not in loaded and not globs.matches(_SKILLS, path)]
    paths.sort(key=lambda path: (-worth(path, genre(path)), path.count("/")))
    sizes = accumulate(os.path.getsize(store.project.absolute(path)) for path in paths)
    paths = [path for path, size in zip(paths, sizes, strict=True) if size <= _MOST_BYTES]
    scored = []
    for path, (_, kind, rows) in _read(store, paths).items():
        found = sorted((Passage(*row) for row in rows), key=lambda passage: -passage.weight)
        start = worth(path, Genre[kind])
        scored += [
            (start + passage.weight - min(_CROWDING * place, _MOST_CROWDING), passage)
            for place, passage in enumerate(found)
        ]
    cited = _cited(store)
    for _, passage in sorted(scored, key=lambda each: -each[0]):
        spans = cited.get(passage.path, ())
        if not any(first <= passage.last and passage.first <= last for first, last in spans):
            yield passage


def _read(store: Store, paths: list[str]) -> dict[str, Any]:
    """Each file's signature, kind and passages. They are cached: lexing is slow, and every page needs all."""
    project, kept = store.project, store.project.cache(f"passages-{__version__}.json")
    known: dict[str, Any] = cache.load(kept, dict) or {}
    read = {}
    for path in paths:
        signature = f"{files.signature(project.absolute(path))} {store.config.scan.max_file_size_bytes}"
        if path in known and known[path][0] == signature:
            read[path] = known[path]
            continue
        text = discovery.text_of(project, store.config, path, [])
        found = () if extract.is_generated(text) else passages.of_file(path, text)
        read[path] = [signature, _kind(path, text).name, [astuple(one) for one in found if not one.slight]]
    if read != known:
        with suppress(OSError, StorageError):  # a read-only checkout is merely slower
            project.make_cache()
            files.write_atomic(kept, json.dumps(read))
    return read


def _kind(path: str, text: str) -> Genre:
    """A name can mislead. A page full of programs is a manual, and one kept beside the code is not."""
    kind, examples = genre(path), len(_EXAMPLE.findall(text))
    if kind not in (Genre.CODE, Genre.INCIDENTS) and examples >= max(len(text) / 3000, 5):
        return Genre.TUTORIAL
    return Genre.INTERNAL if kind is Genre.GENERAL and not _FOR_OTHERS.search(path) else kind


def _cited(store: Store) -> dict[str, list[tuple[int, int]]]:
    """The lines that saved entries cite, where those are today. Text that has changed is worth a new look."""
    sources = [(text, record.pins.get(text)) for record in store.records() for text in record.source]
    spans: dict[str, list[tuple[int, int]]] = {}
    for evidence in Locator(store.project, explain=False).locate_all(sources):
        if evidence.now and evidence.state != "changed" and (place := parse_source(evidence.now)).lines:
            spans.setdefault(place.path, []).append(place.lines)
    return spans
