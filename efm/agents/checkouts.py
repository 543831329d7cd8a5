"""Whether a conversation was held in a project. Standard library only, for SessionStart."""

from __future__ import annotations

import os

from efm.core import files, quick
from efm.core.project import Project

_HEAD_BYTES = 256 * 1024
_FIELD = b'"cwd":'


class Checkouts:
    """`roots` has the project's folder here, in the main checkout and in each linked worktree."""

    def __init__(self, project: Project) -> None:
        main = Project(os.path.dirname(project.main_store()))
        self.roots = {project.root, main.root}
        self._held: dict[str, bool] = {}
        if git_dir := main.git_dir():
            inner = os.path.relpath(main.root, os.path.dirname(git_dir))
            for worktree in listing(git_dir, "worktrees"):
                if os.path.isfile(pointer := os.path.join(worktree.path, "gitdir")):
                    marker = os.path.join(worktree.path, files.read_text(pointer, lossless=True).strip())
                    self.roots.add(os.path.realpath(os.path.join(os.path.dirname(marker), inner)))

    def hold(self, folder: str) -> bool:
        """A subfolder counts, unless it has a memory of its own."""
        if folder not in self._held:
            nearest = Project.nearest(folder) if folder and "\0" not in folder else None
            self._held[folder] = nearest is not None and nearest.root in self.roots
        return self._held[folder]


def folder_in(transcript: str) -> str:
    """The first working folder that it names. No record is parsed: there may be thousands of files."""
    try:
        with open(transcript, "rb") as file:
            head = file.read(4096)
            if _FIELD not in head[:2048]:
                head += file.read(_HEAD_BYTES)
        value = head.partition(_FIELD)[2][:2048].lstrip()
        end = value.replace(b"\\\\", b"--").replace(b'\\"', b"--").index(b'"', 1)  # one that is not escaped
        folder = quick.loads(value[: end + 1].decode())
    except (OSError, ValueError, RecursionError):
        return ""
    return folder if isinstance(folder, str) else ""


def listing(*names: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(os.path.join(*names)))
    except OSError:
        return []


def transcripts_in(*names: str) -> list[str]:
    return [file.path for file in listing(*names) if file.name.endswith(".jsonl") and file.is_file()]


def latest_first(paths: list[str]) -> list[str]:
    """Without those that are gone."""
    found = []
    for path in paths:
        try:
            found.append((os.path.getmtime(path), path))
        except OSError:
            continue
    return [path for _, path in sorted(found, reverse=True)]
