"""Looking through the rest of the project for evidence that left its file."""

from __future__ import annotations

import os
from collections import Counter, defaultdict
from functools import cached_property
from zlib import crc32

from efm.core.git import project_files
from efm.core.project import RULES, STORE
from efm.evidence import hashes
from efm.evidence.alignment import shared_start, similarity
from efm.evidence.document import Document, Documents, read
from efm.evidence.matching import Match, Search, is_unchanged
from efm.evidence.pin_format import Pin
from efm.evidence.syntax.dialects import dialect_of

_MOST_FOR_A_COPY = 40
_MOST_FOR_AN_EDIT = 6


class Elsewhere:
    """Only files that git tracks or would track are searched, and only those in a like language."""

    def __init__(self, documents: Documents) -> None:
        self._documents = documents
        self._project = documents.project
        self._holders: dict[str, dict[int, list[str]]] = {}

    def copy(self, home: str, pin: Pin, *, whole_file: bool) -> Match | None:
        """The pinned text in another file, unchanged unless it is a function that has grown."""
        inside = None
        for document in self._candidates(home, pin, 1, _MOST_FOR_A_COPY):
            everything = (0, len(document.trace))
            if whole_file and is_unchanged(document, everything, pin):
                return Match(document, everything, exact=True)
            match = Search(document, pin).copy_abroad()
            if match and match.sure and not whole_file:
                return match
            inside = inside or match
        return None if whole_file else inside

    def edit(self, home: str, pin: Pin, *, whole_file: bool) -> Match | None:
        """The text in another file that is most like the pinned text, if any is much like it."""
        scored = []
        for document in self._candidates(home, pin, 0.5, _MOST_FOR_AN_EDIT):
            if whole_file and (score := similarity(pin, document.trace)) >= 0.5:
                scored.append((score, Match(document, (0, len(document.trace)))))
            elif not whole_file and (found := Search(document, pin).edit_abroad()):
                scored.append(found)
        return max(scored, key=lambda pair: pair[0])[1] if scored else None

    def path(self, home: str, pin: Pin) -> str | None:
        """The new name of a folder, or of a file that is not text."""
        return self._folder(home, pin) if pin.kind == "folder" else self._bytes(home, pin)

    def _bytes(self, home: str, pin: Pin) -> str | None:
        for path in sorted(self._sizes.get(pin.size, []), key=lambda path: _distance(home, path)):
            try:
                if hashes.file_digest(self._project.absolute(path)) == pin.digest:
                    return path
            except OSError:
                continue
        return None

    def _folder(self, home: str, pin: Pin) -> str | None:
        """The one folder whose longest names are nearly those that were pinned."""
        wanted = set(hashes.values(pin.words))
        overlap = {path: len(wanted & names) / len(wanted | names) for path, names in self._folders.items()}
        best = max(overlap.values(), default=0)
        found = [path for path, share in overlap.items() if share == best >= 0.6]
        if len(found) > 1:
            found = [path for path in found if not _distance(home, path)[0]]
        return found[0] if len(found) == 1 else None

    def _candidates(self, home: str, pin: Pin, share: float, most: int) -> list[Document]:
        """The files that hold this share of the pin's words, or the name of the definition that it pins.

        Those with the most words come first, then the nearest.
        """
        holders, wanted = self._words(dialect_of(home).family), hashes.values(pin.words)
        held = Counter(path for word in set(wanted) for path in holders.get(word, []))
        # One word is spared, since a formatter may have joined two strings in the middle of it.
        least = max(1, min(share * len(wanted), len(wanted) - 1))
        named = holders.get(hashes.values(pin.scope)[0], []) if pin.whole and pin.scope and share < 1 else []
        paths = [path for path in named or held if (named or held[path] >= least) and path != home]
        paths.sort(key=lambda path: (-held[path], _distance(home, path)))
        opened = map(self._documents.open, paths[:most] if pin.size else [])
        return [document.as_read_for(pin) for document in opened if isinstance(document, Document)]

    def _words(self, family: str) -> dict[int, list[str]]:
        """The files that hold each word, by the word's hash."""
        if family not in self._holders:
            holders = self._holders[family] = defaultdict(list)
            for path in self._files:
                found = read(self._project, path) if dialect_of(path).family == family else None
                if isinstance(found, Document) and found.path == path:
                    for word in {crc32(word) & hashes.WORD_MASK for word in hashes.words(found.text)}:
                        holders[word].append(path)
        return self._holders[family]

    @cached_property
    def _files(self) -> list[str]:
        """EFM's own files quote the entries, which are no evidence for themselves."""
        return [
            path for path in project_files(self._project.root) if not path.startswith((f"{STORE}/", RULES))
        ]

    @cached_property
    def _present(self) -> list[str]:
        real = [path for path in self._files if self._project.relative(path) == path]
        return [path for path in real if os.path.isfile(self._project.absolute(path))]

    @cached_property
    def _sizes(self) -> dict[int, list[str]]:
        sizes = defaultdict(list)
        for path in self._present:
            sizes[os.path.getsize(self._project.absolute(path))].append(path)
        return sizes

    @cached_property
    def _folders(self) -> dict[str, set[int]]:
        children = defaultdict(set)
        for path in self._present:
            while "/" in path:
                path, _, name = path.rpartition("/")
                children[path].add(name)
        samples = {path: hashes.folder_sample(names) for path, names in children.items()}
        return {path: set(hashes.values(sample)) for path, sample in samples.items() if sample}


def _distance(home: str, path: str) -> tuple[bool, int, str]:
    """Sorts a file of the same name first, then those in the nearest folders."""
    renamed = home.rpartition("/")[2] != path.rpartition("/")[2]
    return renamed, -shared_start(home, path), path
