"""Whether path patterns cover so much of the repository that they say little about any one file."""

from __future__ import annotations

import os
from bisect import bisect_left
from functools import cached_property

from efm.core import globs
from efm.core.git import project_files
from efm.core.sources import PROSE, extension

_BROAD_SHARE = 0.2
_HANDFUL = 10  # files: a folder of so few is one subject, even if it is all there is
_MOST_FILES = 5000  # of a larger repository, an even sample is taken
# Fixtures, pictures and pages can outnumber the code many times over.
_NOT_CODE = {*PROSE, "", "csv", "json", "jsonl", "po", "snap", "xml", "yaml", "yml", "jpg", "png", "svg"}


class Repository:
    """Its files are listed when a pattern first needs them. A `hurried` one gives up if that is slow."""

    def __init__(self, root: str, *, hurried: bool = False) -> None:
        self._root = root
        self._hurried = hurried
        self._one_file: dict[tuple[str, bool], bool] = {}
        self._covered: dict[str, frozenset[str]] = {}
        self._broad: dict[tuple[str, ...], bool] = {}

    def is_one_file(self, pattern: str, *, stated: bool) -> bool:
        """A stated path that does not exist may become a folder. Any other was a file, or is a mere word."""
        if (pattern, stated) not in self._one_file:
            path = os.path.join(self._root, pattern)
            found = globs.is_literal(pattern) and (
                os.path.isfile(path) if stated else not os.path.isdir(path)
            )
            self._one_file[pattern, stated] = found
        return self._one_file[pattern, stated]

    def is_broad(self, patterns: tuple[str, ...]) -> bool:
        """Of expanded patterns, taken together."""
        if patterns not in self._broad:
            self._broad[patterns] = "**" in patterns or self._judge(patterns)
        return self._broad[patterns]

    def _judge(self, patterns: tuple[str, ...]) -> bool:
        covered = frozenset[str]().union(*map(self._files_of, patterns))
        anywhere = any(map(_names_no_place, patterns))
        if not covered:  # with next to no code to go by, `**/*.py` is taken for most of it
            return anywhere and len(self._code) <= _HANDFUL
        least = 0 if anywhere else _HANDFUL
        shares = ((covered, self._files), (covered & self._code, self._code))
        return any(least < len(part) >= _BROAD_SHARE * len(whole) for part, whole in shares)

    def _files_of(self, pattern: str) -> frozenset[str]:
        if pattern not in self._covered:
            prefix, paths = globs.fixed_prefix(pattern), self._files
            below = paths[bisect_left(paths, prefix) : bisect_left(paths, prefix + "\U0010ffff")]
            # Matching is slow, and a path that matches holds each stretch between the wildcards.
            stretch = max(pattern.replace("?", "/").replace("*", "/").split("/"), key=len)
            self._covered[pattern] = frozenset(p for p in below if stretch in p and globs.matches(pattern, p))
        return self._covered[pattern]

    @cached_property
    def _files(self) -> list[str]:
        """Sorted, and without what tools keep in hidden files and folders."""
        paths = [path for path in project_files(self._root, hurried=self._hurried) if "/." not in f"/{path}"]
        return paths[:: len(paths) // _MOST_FILES + 1]

    @cached_property
    def _code(self) -> frozenset[str]:
        return frozenset(path for path in self._files if extension(path) not in _NOT_CODE)


def _names_no_place(pattern: str) -> bool:
    """Whether it means every file, or every file of one type."""
    return pattern.removeprefix("**/").rsplit(".", 1)[0] in ("*", "**")
