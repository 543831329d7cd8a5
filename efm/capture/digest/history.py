"""The fixes most likely to hold a lesson, each beside the code as it is today."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Container, Iterator
from typing import TYPE_CHECKING

from efm.capture.digest import patches
from efm.capture.digest.item import Item
from efm.capture.digest.patches import Commit, Hunk
from efm.capture.digest.today import Change, Today, telling
from efm.capture.documents.genres import Genre, genre
from efm.core.files import tidy
from efm.core.secrets import redact, strip_private
from efm.core.sources import PROSE, Source, extension

if TYPE_CHECKING:
    from efm.store import Store

_MOST_FILES = 6  # a commit that changes more code is a feature or a sweep
_MESSAGE, _DIFF, _TODAY, _ROW = 600, 850, 600, 160  # characters

_COMMENT = re.compile(r"(?:^|\s)(?:#|//+|/\*+|^--|^\*) +\w\S* \S+ \S+ \S")
_REVERTS = re.compile(r"This reverts commit ([0-9a-f]{7,})")
_TYPE = re.compile(r"(\w+)(?:\([^)]*\))?!?: ")
_TYPES = {"fix": 3, "revert": 3, "feat": -3, "docs": -3, "style": -3, "refactor": -2, "test": -2}
"""What a commit gains by its type in the Conventional Commits format."""
_ISSUE = re.compile(r"(?<!\()#\d+|/issues/\d+")  # `(#12)` is what a host adds to every merged request
_TRAILER = re.compile(r"(?im)^(?:[a-z]+(?:-[a-z]+)+: .*|-{3,})$")


def items(store: Store, judged: Container[str]) -> Iterator[Item]:
    """The best first. A commit that a saved entry cites is left out."""
    root = store.project.root
    commits = patches.commits(root, store.config.scan.max_commits)
    today = Today(store, commits)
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
            changes.sort(key=lambda change: -_weight(change))
            best = [change for change in changes[:3] if _weight(change) >= _weight(changes[0]) / 2]
            fixes.append((_promise(commit, code, changes), commit, best))
    for _, commit, best in sorted(fixes, key=lambda fix: -fix[0]):
        text = _text(commit, best, today, reverts.get(commit.hash[:7]))
        yield Item(_key(commit), f"commit {commit.hash[:12]}", text)


def _key(commit: Commit) -> str:
    return f"commit:{commit.hash[:12]}"


def _promise(commit: Commit, code: list[str], changes: list[Change]) -> float:
    """A fix alters logic that exists, and is tested and explained. A feature adds names, files and pages."""
    added = [row for change in changes for row in change.hunk.marked("+")]
    kind = _TYPE.match(commit.message)
    others = [path for path in commit.files if path not in code]
    documented = any(extension(path) in PROSE and genre(path) is not Genre.BOILERPLATE for path in others)
    return (
        2 * bool(_tests(commit))
        + 2 * any(_explains(change.hunk) and change.kept > 0 for change in changes)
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


def _explains(hunk: Hunk) -> bool:
    """Whether it adds a comment, and does not merely reword one."""
    after, before = (sum(bool(_COMMENT.search(row)) for row in hunk.marked(sign)) for sign in "+-")
    return after > before


def _weight(change: Change) -> float:
    """How likely it is to be the heart of its commit. An indented line is logic, and not an import."""
    changed = [row for row in change.hunk.rows if row[0] != " "]
    nested = any(row[1:2].isspace() for row in changed)
    return 2 * _explains(change.hunk) + 2 * nested + change.kept + min(len(changed), 8) / 8


def _tests(commit: Commit) -> list[str]:
    paths = (path for path, status in commit.files.items() if status != "D" and genre(path) is Genre.SAMPLE)
    return sorted((path for path in paths if re.search(r"(?i)test|spec", path)), key=len)


def _message(commit: Commit) -> str:
    rows = _TRAILER.sub("", tidy(redact(strip_private(commit.message)))).split("\n")
    return "\n".join(dict.fromkeys(row.strip() for row in rows if row.strip()))


def _text(commit: Commit, changes: list[Change], today: Today, revert: Commit | None) -> str:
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


def _present(change: Change, rows: list[str]) -> str:
    hunk = change.hunk
    if not rows:
        return f"Today: GONE. {hunk.path} no longer exists, and these lines were not found elsewhere."
    state = "still there" if change.kept == 1 else "partly rewritten" if change.kept else "GONE or rewritten"
    state = "REVERSED, the old lines are back" if change.undone else state
    wanted = telling(hunk, "-" if change.undone else "+") or telling(hunk, " ")
    hits = [at for at, row in enumerate(rows) if row.strip() in wanted]
    if not hits:
        return f"Today: {state}. Nothing like its surroundings is left in {change.path}."
    size = len(hunk.rows)
    around = wanted | telling(hunk, " ")

    def fit(at: int) -> tuple[int, int]:
        near = {row.strip() for row in rows[max(at - size, 0) : at + size]}
        return len(around & near), -abs(at - hunk.start) // (2 * size)

    best = max(hits, key=fit)
    near = [at for at in hits if abs(at - best) <= size]
    start = next((at for at in near if _COMMENT.search(rows[at])), near[0])
    first = start - 1 if start and rows[start - 1].strip() else start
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
