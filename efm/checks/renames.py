"""Where the files of a path pattern went, as git shows it: in the staged changes, or in the history."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from efm.core import globs
from efm.core.git import git

_MOST_STEPS = 10  # renames of what was renamed before
_MOST_STRAYS = 20  # files that left for other places than the rest, and are then named one by one
_MOST_COMMITS = 200  # of those that took files out of one folder
_PATIENCE = 10  # seconds for one question to git


class Move(NamedTuple):
    """`patterns` match the files at their new place; none if they scattered. `when` is in Unix seconds."""

    patterns: list[str]
    when: float


class Renames:
    """Remembers git's answers, so use one for a run."""

    def __init__(self, root: str, is_live: Callable[[str], bool]) -> None:
        self._root = root
        self._is_live = is_live
        self._renamed = cache(self._ask_renamed)
        self._removals = cache(self._ask_removals)

    def follow(self, pattern: str, steps: int = _MOST_STEPS) -> Move | None:
        """For a pattern that matches no file today. None unless its last files left by a rename."""
        pairs, when = self._last_renames(pattern)
        if not pairs or not steps:
            return None
        patterns = []
        for new in _rewritten(pattern, pairs):
            if self._is_live(new):
                patterns.append(new)
            elif further := self.follow(new, steps - 1):
                patterns += further.patterns
        return Move(list(dict.fromkeys(patterns)), when)

    def _last_renames(self, pattern: str) -> tuple[list[tuple[str, str]], float]:
        def within(*sides: str) -> list[tuple[str, str]]:
            return [(old, new) for old, new in self._renamed(*sides) if globs.matches(pattern, old)]

        if uncommitted := within("--cached") or within("HEAD"):
            return uncommitted, time.time()
        # With no name in it, as in `**/*.pem`, a pattern follows its files by itself.
        if any(map(globs.is_literal, pattern.split("/"))):
            for commit, when, paths in self._removals(globs.fixed_prefix(pattern)):
                if any(globs.matches(pattern, path) for path in paths):
                    return within(f"{commit}^", commit), when
        return [], 0

    def _ask_renamed(self, *sides: str) -> list[tuple[str, str]]:
        fields = self._ask("diff", "--name-status", "--find-renames", "--diff-filter=R", *sides, "--").split(
            "\0"
        )
        return list(zip(fields[1::3], fields[2::3], strict=True))

    def _ask_removals(self, folder: str) -> list[tuple[str, int, list[str]]]:
        """The commits that took files out of a folder, newest first, with their times and those files."""
        listing = self._ask(
            *("log", f"-{_MOST_COMMITS}", "--no-renames", "--no-follow", "--no-show-signature"),
            *("--diff-filter=D", "--name-only", "--format=%x01%H %ct", "--", f":(literal){folder or '.'}"),
        )
        commits = []
        for part in listing.split("\x01")[1:]:
            header, _, paths = part.partition("\0")
            commit, _, when = header.partition(" ")
            if when.isdigit():
                commits.append((commit, int(when), paths.removeprefix("\n").split("\0")[:-1]))
        return commits

    def _ask(self, command: str, *args: str) -> str:
        return git(self._root, command, "-z", "--relative", *args, timeout=_PATIENCE) or ""


def _rewritten(pattern: str, pairs: list[tuple[str, str]]) -> list[str]:
    """The pattern for where most of the files went, and the names of the others."""
    votes = Counter(new for pair in pairs if (new := _carried(pattern, *pair)))
    main = [new for new, files in votes.most_common(1) if 2 * files > len(pairs)]
    strays = [path for _, path in pairs if not any(globs.matches(new, path) for new in main)]
    return main + strays if len(strays) <= _MOST_STRAYS else []


def _carried(pattern: str, old: str, new: str) -> str | None:
    """The pattern, changed as one file's path was. Never one that would take in the whole project."""
    prefix = globs.fixed_prefix(pattern)
    below, candidates = old[len(prefix) :], []
    if prefix and new.endswith(below):
        candidates.append(new.removesuffix(below) + pattern[len(prefix) :])
    if old.count("/") == new.count("/"):  # a folder behind a wildcard, as in `packages/*/app/**`
        names = dict(zip(old.split("/"), new.split("/"), strict=True))
        candidates.append("/".join(names.get(part, part) for part in pattern.split("/")))
    return next((candidate for candidate in candidates if globs.matches(candidate, new)), None)
