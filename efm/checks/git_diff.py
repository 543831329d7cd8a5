"""Which files a commit, a branch or the working tree changes, and their contents on either side."""

from __future__ import annotations

import subprocess
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Literal

from efm.core.errors import InvalidError, StorageError
from efm.core.files import read_text
from efm.core.git import git, project_files
from efm.core.project import Project
from efm.guards.changes import read_file

Side = Literal["before", "after"]
SIDES: tuple[Side, Side] = ("before", "after")

_ON_DISK = "on disk"
_CHUNK = 1 << 20
_FETCH = "In CI, fetch the history first (`fetch-depth: 0`), and name the branch as `origin/NAME`."


@dataclass(frozen=True)
class FileChange:
    """Each side is a blob's id, or None where there is no plain file. `old_path` differs after a rename."""

    path: str
    old_path: str
    before: str | None
    after: str | None

    def path_on(self, side: Side) -> str:
        return self.old_path if side == "before" else self.path


@dataclass(frozen=True)
class Diff:
    project: Project
    files: list[FileChange]

    def read(
        self, files: Iterable[FileChange], side: Side, limit: Callable[[str], int]
    ) -> Iterator[bytes | None]:
        """The contents of each file. One that is past its limit is cut a byte after it."""
        with _Blobs(self.project.root) as blobs:
            for file in files:
                blob = file.before if side == "before" else file.after
                if blob != _ON_DISK:
                    yield blobs.read(blob, limit(file.path)) if blob else None
                elif self.project.relative(file.path):
                    yield read_file(self.project.absolute(file.path), limit(file.path))
                else:  # behind a symlinked folder that leaves the project
                    yield None

    def copy(self, files: list[FileChange], side: Side, folder: Path, limit: int) -> None:
        """Lay out one side of some files below a scratch folder."""
        for file, data in zip(files, self.read(files, side, lambda _: limit), strict=True):
            if data is not None and ".." not in file.path_on(side).split("/"):
                target = folder / file.path_on(side)
                target.parent.mkdir(parents=True, exist_ok=True)
                target.write_bytes(data)


def whole_tree(project: Project, only: Iterable[str] | None = None) -> Diff:
    """Every file, or `only` these, as if it were new. This needs no repository."""
    paths = project_files(project.root) if only is None else filter(None, map(project.relative, only))
    return Diff(project, [FileChange(path, path, None, _ON_DISK) for path in dict.fromkeys(paths)])


def parents(project: Project) -> list[str]:
    """Those of the next commit: the last one, and the commits that are being merged into it."""
    head, merging = _head(project), Path(project.git_dir() or project.root, "MERGE_HEAD")
    return [head, *(read_text(merging).split() if merging.is_file() else [])]


def staged(project: Project, parent: str) -> Diff:
    return Diff(project, _changes(project, "--cached", parent))


def uncommitted(project: Project, parent: str) -> Diff:
    """From a commit to the working tree, untracked files included."""
    changed = {file.path: file for file in _changes(project, parent)}
    for path in _ask(project, "ls-files", "-z", "--others", "--exclude-standard").split("\0")[:-1]:
        changed[path] = FileChange(path, path, changed[path].before if path in changed else None, _ON_DISK)
    return Diff(project, [changed[path] for path in sorted(changed)])


def branch(project: Project, base: str, tip: str | None = None) -> Diff:
    """From where the branch left `base` to the commit `tip`, or else to the working tree's tracked files."""
    ends = parents(project) if tip is None else [_commit(project, tip)]
    if (fork := git(project.root, "merge-base", _commit(project, base), *ends)) is None:
        raise InvalidError(f"{base!r} and {tip or 'HEAD'} have no common commit in this clone. {_FETCH}")
    return Diff(project, _changes(project, fork.strip(), *(ends if tip else [])))


def _commit(project: Project, name: str) -> str:
    commit = git(project.root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{name}^{{commit}}")
    if commit is None:
        raise InvalidError(f"git knows no revision {name!r}. Check its name. {_FETCH}")
    return commit.strip()


def _head(project: Project) -> str:
    """The last commit, or the empty tree before the first."""
    if git(project.root, "rev-parse", "--git-dir") is None:
        if project.git_dir():
            raise InvalidError("git is missing, or refuses to read this repository. `git status` says why.")
        raise InvalidError("git finds no repository here, so there is no diff. Use `efm check --all`.")
    commit = git(project.root, "rev-parse", "--verify", "--quiet", "HEAD")
    return (commit or _ask(project, "hash-object", "-t", "tree", "--stdin")).strip()


def _changes(project: Project, *sides: str) -> list[FileChange]:
    listing = _ask(
        project, "diff", "--raw", "-z", "--no-abbrev", "--find-renames", "--relative", *sides, "--"
    )
    fields, changes = iter(listing.split("\0")[:-1]), []
    for header in fields:
        old_mode, new_mode, old_blob, new_blob, status = header.lstrip(":").split()
        old_path = next(fields)
        path = next(fields) if status[0] in "RC" else old_path
        after = new_blob if sides[1:] else _ON_DISK  # with one side, git compares it to the working tree
        changes.append(FileChange(path, old_path, _plain(old_mode, old_blob), _plain(new_mode, after)))
    return changes


def _plain(mode: str, content: str) -> str | None:
    """Absent files, symlinks and submodules have other modes."""
    return content if mode.startswith("100") else None


def _ask(project: Project, *args: str) -> str:
    if (output := git(project.root, *args)) is None:
        raise StorageError(f"`git {args[0]}` failed in {project.root}. Run `git status` to see why.")
    return output


class _Blobs:
    """One `git cat-file` for any number of blobs, started when the first is wanted."""

    def __init__(self, root: str) -> None:
        self._root = root
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> _Blobs:
        return self

    def __exit__(self, *_: object) -> None:
        if self._process:
            self._process.communicate()

    def read(self, blob: str, limit: int) -> bytes:
        requests, replies = self._pipes()
        requests.write(blob.encode() + b"\n")
        requests.flush()
        header = replies.readline().split()
        if len(header) != 3:
            raise StorageError(f"git cannot read the object {blob}. Run `git fsck` to see why.")
        data = replies.read(min(int(header[2]), limit + 1))
        rest = int(header[2]) - len(data) + 1  # a line end follows the content
        while rest and (skipped := replies.read(min(rest, _CHUNK))):
            rest -= len(skipped)
        return data

    def _pipes(self) -> tuple[IO[bytes], IO[bytes]]:
        if self._process is None:
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(
                ["git", "cat-file", "--batch"], cwd=self._root, stdin=pipe, stdout=pipe
            )
        assert self._process.stdin and self._process.stdout
        return self._process.stdin, self._process.stdout
