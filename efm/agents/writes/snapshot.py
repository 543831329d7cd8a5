"""The guarded files that differ from the last commit, as they are at one moment. Outside git, all of them."""

from __future__ import annotations

import os
import time

from efm.agents.writes import FOLDER
from efm.agents.writes.reflog import Reflog
from efm.core import cache, globs, quick
from efm.core.files import remove, signature, write_atomic
from efm.core.git import status, walked_files
from efm.guards.changes import as_text, is_guarded, read_file, size_limit, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.record import Json

_MOST_FILES = 20_000
_MOST_CHARACTERS = 20_000_000
_SECONDS = 5
_COPIES = f"{FOLDER}-copies"
_MOST_SPARE = 100  # copies, before those that no snapshot names are looked for


class TooMuchError(Exception):
    """Comparing these files would hold up every command."""


class Snapshot:
    """`scope` has the `ids`, `needles` and path `patterns` of the guards on edits.

    `files` has each path's signature and the length of its `text`, which is copied once to a file of its
    own, since every command loads a snapshot. `head` is None outside git, and empty before the first commit.
    `reflog` is the size of git's record of where HEAD has been, and `stashes` are commits.
    """

    def __init__(self, scope: Json) -> None:
        self.scope = scope
        self.files: dict[str, tuple[str, int | None]] = {}
        self.head: str | None = None
        self.reflog = 0
        self.stashes: list[str] = []

    @classmethod
    def load(cls, path: str) -> Snapshot | None:
        return cache.load(path, cls._parse)

    @classmethod
    def _parse(cls, saved: Json) -> Snapshot:
        snapshot = cls({})
        vars(snapshot).update({name: saved[name] for name in vars(snapshot)})
        return snapshot

    def save(self, path: str) -> None:
        write_atomic(path, quick.dumps(vars(self)))

    def covers(self, path: str) -> bool:
        return is_guarded(path) and any(globs.matches(pattern, path) for pattern in self.scope["patterns"])

    def text(self, project: Project, path: str) -> str | None:
        """What `read` gave when the snapshot was taken."""
        mark, length = self.files[path]
        if length is None:
            return None
        return cache.load(_copy(project, path, mark), str) if length else ""

    def read(self, project: Project, path: str) -> str | None:
        """The file's text now: empty if no guard could match it, and None if it is too large to judge."""
        if not self.covers(path) or project.relative(path) is None:
            return ""
        data = read_file(project.absolute(path), limit := size_limit(path))
        text = as_text(data) or ""
        if text and data and len(data) > limit:
            return None
        lowered = (visible(path, text) or "").lower()
        return text if any(needle in lowered for needle in self.scope["needles"]) else ""


def take(project: Project, scope: Json, earlier: Snapshot | None, *, use_git: bool = True) -> Snapshot:
    """Only the files that changed since the `earlier` one are read."""
    snapshot, deadline = Snapshot(scope), time.monotonic() + _SECONDS
    starts = _starts(project, scope["patterns"])
    git_dir = project.git_dir() if use_git else None
    if git_dir and (state := status(project.root, starts, timeout=_SECONDS)):
        snapshot.head, paths = state.head, list(state.files)
        reflog = Reflog(project.root, git_dir)
        snapshot.reflog, snapshot.stashes = reflog.size(), reflog.stashes()
    else:
        paths = [path for start in starts for path in walked_files(project.root, start, _MOST_FILES)]
    if len(paths) > _MOST_FILES:
        raise TooMuchError
    known, size = earlier.files if earlier and earlier.scope == scope else {}, 0
    for path in filter(is_guarded, paths):
        now, old = signature(f"{project.root}/{path}"), known.get(path)
        length = old[1] if old and old[0] == now else _keep(project, path, now, snapshot.read(project, path))
        snapshot.files[path] = now, length
        size += length or 0
        if size > _MOST_CHARACTERS or time.monotonic() > deadline:
            raise TooMuchError
    return snapshot


def sweep(project: Project, latest: Snapshot) -> None:
    """Remove the copies that no snapshot names, but not those of one that may be under way."""
    folder = project.cache(_COPIES)
    if not os.path.isdir(folder) or len(os.listdir(folder)) < len(latest.files) + _MOST_SPARE:
        return
    snapshots = filter(None, (Snapshot.load(file.path) for file in os.scandir(project.cache(FOLDER))))
    named = {_copy(project, path, mark) for each in snapshots for path, (mark, _) in each.files.items()}
    for file in os.scandir(folder):
        if file.path not in named and file.stat().st_mtime < time.time() - 2 * _SECONDS:
            remove(file.path)


def _keep(project: Project, path: str, mark: str, text: str | None) -> int | None:
    if text:
        write_atomic(_copy(project, path, mark), quick.dumps(text))
    return None if text is None else len(text)


def _copy(project: Project, path: str, mark: str) -> str:
    import zlib

    return project.cache(_COPIES, f"{zlib.crc32(os.fsencode(path))}-{mark.replace(':', '-')}.json")


def _starts(project: Project, patterns: list[str]) -> list[str]:
    """The files and folders that hold all that is guarded. Git is much faster with a folder's final slash."""
    prefixes = {globs.fixed_prefix(pattern) for pattern in patterns if ".." not in pattern.split("/")}
    if "" in prefixes or len(prefixes) > 100:
        return ["."]
    outermost = sorted(prefix for prefix in prefixes if prefixes.isdisjoint(globs.prefixes(prefix)[:-1]))
    return [prefix + "/" * os.path.isdir(project.absolute(prefix)) for prefix in outermost]
