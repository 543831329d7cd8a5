"""What has become of an old change in the working tree."""

from __future__ import annotations

import os
import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING

from efm.capture.digest.patches import Commit, Hunk
from efm.capture.documents import discovery
from efm.capture.documents.genres import Genre, genre
from efm.core import globs
from efm.core.errors import InvalidError
from efm.core.secrets import strip_private
from efm.core.sources import PROSE, extension

if TYPE_CHECKING:
    from efm.store import Store

_MOST_SEARCHED = 1000  # files in which moved code is looked for
_SHORTEST_TELLING = 12  # a shorter line, such as `else:`, could be anywhere
_SHORTEST_MOVED = 60
_DERIVED = re.compile(r"[.-]lock(?:\.\w+)?$|\.(?:sum|snap|svg|map|pot?)$")


@dataclass(frozen=True)
class Change:
    """A hunk and what became of it. `path` is where it is today, `kept` the share of it that is there."""

    hunk: Hunk
    path: str
    kept: float
    undone: bool


def telling(hunk: Hunk, sign: str) -> set[str]:
    """The lines by which one side of a hunk is known again. Short ones serve only if there are no others."""
    rows = set(hunk.marked(sign)).difference(*(hunk.marked(other) for other in "+-" if other != sign))
    return {row for row in rows if len(row) >= _SHORTEST_TELLING} or rows


class Today:
    """The working tree's code, each file read once."""

    def __init__(self, store: Store, commits: list[Commit]) -> None:
        self._store = store
        self._texts: dict[str, str] = {}
        self._lines: dict[str, set[str]] = {}
        # Code can only have moved to a file that one of these commits touched.
        touched = dict.fromkeys(path for commit in commits for path in commit.files)
        self._searched = list(islice(filter(self.is_code, touched), _MOST_SEARCHED))

    def is_code(self, path: str) -> bool:
        """Whatever the language, settings and build scripts included."""
        config = self._store.config
        return not (
            extension(path) in PROSE
            or _DERIVED.search(path)
            or genre(path) in (Genre.SAMPLE, Genre.BOILERPLATE)
            or discovery.is_own(path, config)
            or any(globs.matches(pattern, path) for pattern in config.scan.exclude_patterns)
        )

    def is_withheld(self, path: str) -> bool:
        """A hunk can lie between `<private>` tags without showing either."""
        return len(strip_private(self._text(path))) < len(self._text(path))

    def rows(self, path: str) -> list[str]:
        return self._text(path).removesuffix("\n").split("\n") if self._text(path) else []

    def follow(self, hunk: Hunk) -> Change:
        added, removed, path = telling(hunk, "+"), telling(hunk, "-"), hunk.path
        if not (added or telling(hunk, " ")) & self._held(path):
            path = self._moved(added or telling(hunk, " ")) or path
        held = self._held(path)
        if not added:
            undone = bool(removed) and self._holds_in_order(path, hunk)
            return Change(hunk, path, float(bool(held) and not undone), undone)
        kept = len(added & held) / len(added)
        undone = not kept and (removed <= held if removed else self._holds_in_order(path, hunk))
        return Change(hunk, path, kept, undone)

    def _holds_in_order(self, path: str, hunk: Hunk) -> bool:
        """Whether the file reads as it did before the hunk."""
        before = [text for row in hunk.rows if row[0] != "+" and (text := row[1:].strip())]
        if not before or not self._held(path).issuperset(before):
            return False
        return "".join("".join(before).split()) in "".join(self._text(path).split())

    def _moved(self, lines: set[str]) -> str | None:
        shared = Counter[str]()
        for line in sorted(lines):
            shared.update(dict.fromkeys(self._homes.get(line, ()), len(line)))
        enough = max(_SHORTEST_MOVED, sum(map(len, lines)) / 2)
        return next((path for path, size in shared.most_common(1) if size >= enough), None)

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        homes: dict[str, list[str]] = {}
        for path in self._searched:
            for line in () if self.is_withheld(path) else self._held(path):
                homes.setdefault(line, []).append(path)
        return homes

    def _held(self, path: str) -> set[str]:
        if path not in self._lines:
            self._lines[path] = {row.strip() for row in self.rows(path)}
        return self._lines[path]

    def _text(self, path: str) -> str:
        if path not in self._texts:
            project, self._texts[path] = self._store.project, ""
            if project.relative(path) == path and os.path.isfile(project.absolute(path)):
                with suppress(InvalidError):
                    self._texts[path] = discovery.read(project.absolute(path), path, self._store.config)
        return self._texts[path]
