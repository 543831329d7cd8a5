"""The fixes most likely to hold a lesson, each beside the code as it is today."""

from __future__ import annotations

import os
import re
import textwrap
from collections.abc import Container, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from efm.capture.digest import patches
from efm.capture.digest.item import Item
from efm.capture.digest.patches import Commit, Hunk
from efm.capture.documents import discovery
from efm.capture.documents.genres import Genre, extension, genre
from efm.core import globs
from efm.core.errors import InvalidError
from efm.core.secrets import redact, strip_private
from efm.core.sources import Source

if TYPE_CHECKING:
    from efm.store import Store

_MOST_FILES = 6  # a commit that changes more code is a feature or a sweep
_MOST_SEARCHED = 1000  # files in which moved code is looked for
_SHORTEST_TELLING = 12  # a shorter line, such as `else:`, could be anywhere
_SHORTEST_MOVED = 60
_MESSAGE, _DIFF, _TODAY, _ROW = 550, 700, 450, 160  # characters

_PROSE = ("md", "markdown", "mdx", "mdc", "rst", "adoc", "txt")
_DERIVED = re.compile(r"[.-]lock(?:\.\w+)?$|\.(?:sum|snap|svg|map|pot?)$")
_COMMENT = re.compile(r"(?:^|\s)(?:#|//+|/\*+|^--|^\*) +\w\S* \S+ \S+ \S")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,})")
_TYPE = re.compile(r"(\w+)(?:\([^)]*\))?!?: ")
_TYPES = {"fix": 3, "revert": 3, "feat": -3, "docs": -3, "style": -3, "refactor": -2, "test": -2}
"""What a commit gains by its type in the Conventional Commits format."""
_ISSUE = re.compile(r"(?<!\()#\d+|/issues/\d+")  # `(#12)` is what a host adds to every merged request
_TRAILER = re.compile(r"(?im)^(?:[a-z]+(?:-[a-z]+)+: .*|-{3,})$")


@dataclass(frozen=True)
class _Change:
    """A hunk and what became of it. `path` is where it is today, `kept` the share of it that is there."""

    hunk: Hunk
    path: str
    kept: float
    undone: bool

    @property
    def explained(self) -> bool:
        before = self.hunk.marked("-")
        return any(_COMMENT.search(row) for row in self.hunk.marked("+") if row not in before)

    @property
    def weight(self) -> float:
        """How likely it is to be the heart of its commit. An indented line is logic, and not an import."""
        changed = [row for row in self.hunk.rows if row[0] != " "]
        nested = any(row[1:2].isspace() for row in changed)
        return 2 * self.explained + 2 * nested + self.kept + min(len(changed), 8) / 8


def items(store: Store, judged: Container[str]) -> Iterator[Item]:
    """The best first. A commit that a saved entry cites is left out."""
    root = store.project.root
    commits = patches.commits(root, store.config.scan.max_commits)
    today = _Today(store, commits)
    reverts = {name[:7]: commit for commit in commits for name in _REVERTS.findall(commit.message)}
    sources = (source for record in store.records(retired=True) for source in record.sources())
    cited = {source.name[:7] for source in sources if source.kind == "commit"}
    fixes = []
    for commit in commits:
        if _key(commit) in judged or commit.hash[:7] in cited:
            continue
        code = [path for path in commit.files if today.is_code(path)]
        modified = [path for path in code if commit.files[path] == "M" and not today.is_withheld(path)]
        if not modified or len(code) > _MOST_FILES:
            continue
        if changes := [today.follow(hunk) for hunk in patches.hunks(root, commit, modified)]:
            best = sorted(changes, key=lambda change: -change.weight)[:3]
            fixes.append((_promise(commit, code, changes), commit, best))
    for _, commit, best in sorted(fixes, key=lambda fix: -fix[0]):
        text = _text(commit, best, today, reverts.get(commit.hash[:7]))
        yield Item(_key(commit), f"commit {commit.hash[:12]}", text)


def _key(commit: Commit) -> str:
    return f"commit:{commit.hash[:12]}"


def _promise(commit: Commit, code: list[str], changes: list[_Change]) -> float:
    """A fix alters logic that exists, and is tested and explained. A feature adds names, files and pages."""
    added = [row for change in changes for row in change.hunk.marked("+")]
    kind = _TYPE.match(commit.message)
    others = [path for path in commit.files if path not in code]
    documented = any(extension(path) in _PROSE and genre(path) is not Genre.BOILERPLATE for path in others)
    return (
        2 * bool(_tests(commit))
        + 2 * any(change.explained and change.kept > 0 for change in changes)
        + 2 * sum(change.kept for change in changes) / len(changes)
        + 3 * bool(_REVERTS.search(commit.message))
        + bool(_ISSUE.search(commit.message))
        + min(len(_message(commit).partition("\n")[2]) / 300, 1)
        + (_TYPES.get(kind[1].lower(), 0) if kind else 0)
        - 1.5 * documented
        - 2 * any(commit.files[path] != "M" for path in code)
        - min(len(added) / 40, 3)
        - min(len(changes) / 6, 2)
    )


def _tests(commit: Commit) -> list[str]:
    paths = (path for path, status in commit.files.items() if status != "D" and genre(path) is Genre.SAMPLE)
    return sorted((path for path in paths if re.search(r"(?i)test|spec", path)), key=len)


def _message(commit: Commit) -> str:
    rows = _TRAILER.sub("", redact(strip_private(commit.message))).splitlines()
    return "\n".join(dict.fromkeys(row.strip() for row in rows if row.strip()))


def _text(commit: Commit, changes: list[_Change], today: _Today, revert: Commit | None) -> str:
    message = _message(commit)
    parts = [f"{commit.date}: {message[:_MESSAGE]}{'…' * (len(message) > _MESSAGE)}"]
    if tests := _tests(commit):
        parts.append(f"Tested in {tests[0]}")
    room = _DIFF
    for hunk in (change.hunk for change in changes):
        diff = _fitted(_heart(hunk), _DIFF)
        if len(diff) <= room:
            parts.append(f"Changed {hunk.path}{f', below `{hunk.inside}`' if hunk.inside else ''}:\n{diff}")
            room -= len(diff) + len(hunk.path)
    if revert:
        parts.append(f"REVERTED by commit {revert.hash[:12]} on {revert.date}.")
    return "\n".join([*parts, _present(changes[0], today.rows(changes[0].path))])


def _heart(hunk: Hunk) -> list[str]:
    """Without the common indentation. A long hunk is shown from the comment that it adds."""
    texts = textwrap.dedent("\n".join(row[1:] for row in hunk.rows)).split("\n")
    rows = [row[0] + text for row, text in zip(hunk.rows, texts, strict=True) if text]
    start = next((at for at, row in enumerate(rows) if row[0] == "+" and _COMMENT.search(row[1:])), 0)
    return ["…", *rows[start - 1 :]] if len("".join(rows[:start])) > _DIFF / 2 and start > 1 else rows


def _present(change: _Change, rows: list[str]) -> str:
    hunk = change.hunk
    if not rows:
        return f"Today: GONE. {hunk.path} no longer exists, and these lines were not found elsewhere."
    state = "still there" if change.kept == 1 else "partly rewritten" if change.kept else "GONE or rewritten"
    state = "REVERSED, the old lines are back" if change.undone else state
    wanted = _telling(hunk, "-" if change.undone else "+") or _telling(hunk, " ")
    hits = [at for at, row in enumerate(rows) if row.strip() in wanted]
    if not hits:
        return f"Today: {state}. Nothing like its surroundings is left in {change.path}."
    size = len(hunk.rows)
    around = wanted | _telling(hunk, " ")

    def fit(at: int) -> tuple[int, int]:
        near = {row.strip() for row in rows[max(at - size, 0) : at + size]}
        return len(around & near), -abs(at - hunk.start) // (2 * size)

    best = max(hits, key=fit)
    near = [at for at in hits if abs(at - best) <= size]
    start = next((at for at in near if _COMMENT.search(rows[at])), near[0])
    first = max(start - 1, 0)
    shown = textwrap.dedent(redact("\n".join(rows[first : near[-1] + 3]))).split("\n")
    code = _fitted(shown, _TODAY).removesuffix("\n…").rstrip()
    place = Source("lines", change.path, lines=(first + 1, first + 1 + code.count("\n")))
    return f"Today: {state}. {place}\n{code}"


def _fitted(rows: list[str], room: int) -> str:
    kept = []
    for row in rows:
        kept.append(row if len(row) <= _ROW else row[:_ROW] + " …")
        if (room := room - len(kept[-1]) - 1) < 1:
            kept[-1] = "…"
            break
    return "\n".join(kept)


def _telling(hunk: Hunk, sign: str) -> set[str]:
    """The lines by which one side of a hunk is known again. Short ones serve only if there are no others."""
    rows = set(hunk.marked(sign)).difference(*(hunk.marked(other) for other in "+-" if other != sign))
    return {row for row in rows if len(row) >= _SHORTEST_TELLING} or rows


class _Today:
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
            extension(path) in _PROSE
            or _DERIVED.search(path)
            or genre(path) in (Genre.SAMPLE, Genre.BOILERPLATE)
            or discovery.is_own(path, config)
            or any(globs.matches(pattern, path) for pattern in config.scan.exclude_patterns)
        )

    def is_withheld(self, path: str) -> bool:
        """A hunk can lie between `<private>` tags without showing either."""
        return strip_private(self._text(path)) != self._text(path)

    def rows(self, path: str) -> list[str]:
        return self._text(path).removesuffix("\n").split("\n") if self._text(path) else []

    def follow(self, hunk: Hunk) -> _Change:
        added, removed, path = _telling(hunk, "+"), _telling(hunk, "-"), hunk.path
        if not (added or _telling(hunk, " ")) & self._held(path):
            path = self._moved(added or _telling(hunk, " ")) or path
        held = self._held(path)
        if not added:
            undone = bool(removed) and self._holds_in_order(path, hunk)
            return _Change(hunk, path, float(bool(held) and not undone), undone)
        kept = len(added & held) / len(added)
        undone = not kept and (removed <= held if removed else self._holds_in_order(path, hunk))
        return _Change(hunk, path, kept, undone)

    def _holds_in_order(self, path: str, hunk: Hunk) -> bool:
        """Whether the file reads as it did before the hunk."""
        before = "".join("".join(row[1:].split()) for row in hunk.rows if row[0] != "+")
        return bool(before) and before in "".join(self._text(path).split())

    def _moved(self, lines: set[str]) -> str | None:
        def shared(path: str) -> int:
            return sum(map(len, lines & self._held(path)))

        path = max(self._searched, key=shared, default="")
        enough = max(_SHORTEST_MOVED, sum(map(len, lines)) / 2)
        return path if path and shared(path) >= enough and not self.is_withheld(path) else None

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
