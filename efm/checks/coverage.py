"""Whether the `paths` of entries and rulesets still match files, and what they should be if not."""

from __future__ import annotations

import os
import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import cache, cached_property
from typing import NamedTuple

from efm.checks.renames import Renames
from efm.core import globs, times
from efm.core.git import git, project_files
from efm.core.glob_spelling import misspelling
from efm.core.project import Project
from efm.core.record import Record
from efm.core.text import one_line
from efm.evidence.checkout import Checkout
from efm.guards.rulesets import NOWHERE

_ENDINGS = re.compile(r"(?<=[^/])(\.\{[^{}/]*\})$")


class Gap(NamedTuple):
    """Files that an entry means and misses. `status` is "warn" or "fail"."""

    status: str
    message: str


class Coverage:
    """Remembers the project's files, so use one for a run."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._checkout = Checkout(project)
        self._is_live = cache(self._matches_a_file)
        self._follow = cache(Renames(project.root, self._is_live).follow)

    def gaps(self, record: Record) -> list[Gap]:
        """A pattern may wait for files to come, so one that never matched counts only if all are so."""
        if record.elsewhere or record.deprecated or record.scope not in ("project", "local"):
            return []
        found = [*self._misspelled(record), *self._left_behind(record)]
        if found or not record.paths or any(self._is_live(p) or self._is_ignored(p) for p in record.paths):
            return found
        effect = "its guard covers nothing" if _guards_files(record) else "it comes up for no file"
        step = f"correct them with `efm update {record.id} --path ...`, or `git add` a rename"
        return [Gap("warn", f"no file matches {_listed(record.paths)}, so {effect}; {step}")]

    def ruleset_gaps(self, checks: list[Record]) -> list[str]:
        """Only renames: an archetype has patterns for many files that a project lacks."""
        messages = {
            (check.source[0], globs.fixed_prefix(part)): f"Ruleset {check.source[0]}, rule {check.id}: the "
            f"files of {_listed([part])} have moved{_to(move.patterns)}. Correct its `paths`, or config.json."
            for check in reversed(checks)
            for part in self._dead_parts(check)
            if (move := self._follow(part))
        }
        return sorted(messages.values())

    def followed(self, record: Record) -> dict[str, list[str]]:
        """What replaces each pattern whose files were renamed after the entry was saved."""
        replaced = {}
        for pattern in record.paths:
            parts = _parts(pattern)
            new = [new for part in parts for new in self._successors(record, part) or [part]]
            if new != parts:
                replaced[pattern] = new
        return replaced

    def new_name(self, path: str) -> str | None:
        """Of a file or folder that is no longer there."""
        move = None if self._is_live(path) else self._follow(path)
        return move.patterns[0] if move and len(move.patterns) == 1 else None

    def _successors(self, record: Record, part: str) -> list[str]:
        """An entry that was saved after the rename may mean the old place, to keep it empty."""
        move = None if self._is_live(part) else self._follow(part)
        saved = times.parse_or_none(record.created_at)
        return move.patterns if move and not (saved and saved.timestamp() > move.when) else []

    def _misspelled(self, record: Record) -> Iterator[Gap]:
        for pattern in record.paths:
            if reason := misspelling(pattern, lambda: self._files):
                yield Gap("fail" if _guards_files(record) else "warn", one_line(reason, 400))

    def _left_behind(self, record: Record) -> Iterator[Gap]:
        for part in self._dead_parts(record):
            move = self._follow(part)
            if move is None or (move.patterns and set(move.patterns) <= set(record.paths)):
                continue
            certain = bool(self._successors(record, part))
            step = "`efm verify --fix` follows" if certain else f"see `efm update {record.id} --path ...`"
            yield Gap(
                "fail" if certain and _guards_files(record) else "warn",
                f"the files of {_listed([part])} have moved{_to(move.patterns)}; {step}",
            )

    def _dead_parts(self, record: Record) -> list[str]:
        parts = (part for pattern in record.paths if pattern != NOWHERE for part in _parts(pattern))
        return [part for part in parts if not self._is_live(part)]

    def _matches_a_file(self, pattern: str) -> bool:
        for option in globs.expand(pattern):
            prefix, piece = globs.fixed_prefix(option), max(re.split(r"[*?/]", option), key=len)
            for position in range(bisect_left(self._files, prefix), len(self._files)):
                if not (path := self._files[position]).startswith(prefix):
                    break
                if piece in path and globs.matches(option, path) and self._exists(path):
                    return True
        return False

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._project.absolute(path)) or bool(self._checkout.why_absent(path))

    def _is_ignored(self, pattern: str) -> bool:
        """The agent can edit what git does not list: an ignored file, or one in a submodule."""
        folders = {folder for o in globs.expand(pattern) for folder in globs.prefixes(globs.fixed_prefix(o))}
        return any(self._exists(f"{folder}/.git") for folder in folders if folder) or any(
            path in folders or globs.matches(pattern, path) for path in self._ignored
        )

    @cached_property
    def _files(self) -> list[str]:
        return project_files(self._project.root)

    @cached_property
    def _ignored(self) -> list[str]:
        flags = ("--others", "--ignored", "--exclude-standard", "--directory")
        listed = git(self._project.root, "ls-files", "-z", *flags) or ""
        return [path.rstrip("/") for path in listed.split("\0")[:-1]]


def _parts(pattern: str) -> list[str]:
    """One pattern for each place that it names. A list of endings, as in `*.{js,ts}`, stays together."""
    stem, *ending = _ENDINGS.split(pattern)
    return [option + "".join(ending) for option in globs.expand(stem)]


def _guards_files(record: Record) -> bool:
    return bool(record.guard and record.guard.get("on") != "command")


def _listed(patterns: list[str]) -> str:
    return one_line(", ".join(patterns), 200)


def _to(patterns: list[str]) -> str:
    return f" to {_listed(patterns)}" if patterns else ""
