"""Claude Code's `efm.drafts.transcript.Transcripts`. Standard library only, for SessionStart."""

from __future__ import annotations

import os

from efm.core import agent_env, files, quick
from efm.core.errors import StorageError
from efm.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import BinaryIO

    from efm.drafts.transcript import Transcript

_LONGEST_FOLDER_NAME = 200  # the client cuts a longer one, and adds a hash
_HEAD_BYTES = 256 * 1024


def read(file: BinaryIO, start: int = 0) -> Transcript:
    from efm.agents.claude import transcript

    return transcript.Transcript(file, start)


def of_project(project: Project) -> list[str]:
    starts = tuple(_slug(root) for root in _checkouts(project))
    found = [
        (file.stat().st_mtime, file.path)
        for folder in _listing(_projects())
        if _slug(folder.name).startswith(starts)
        for file in _listing(folder.path)
        if file.name.endswith(".jsonl") and file.is_file()
    ]
    return [path for _, path in sorted(found, reverse=True)]


def belongs(project: Project, path: str) -> bool:
    """A folder's name does not tell `shop/api` from `shop-api`, but the records say where they were made."""
    roots = _checkouts(project)
    try:
        with open(path, "rb") as file:
            rows = file.read(_HEAD_BYTES).split(b"\n")
    except OSError:
        return False
    for row in rows:
        try:
            folder = quick.loads(row.decode())["cwd"] if b'"cwd"' in row else None
        except (ValueError, LookupError, TypeError, RecursionError):
            continue
        if isinstance(folder, str) and "\0" not in folder:
            nearest = Project.nearest(folder)
            return nearest is not None and nearest.root in roots
    return _slug(os.path.basename(os.path.dirname(path))) in map(_slug, roots)


def of_session(project: Project, session: str) -> str | None:
    if not session.replace("-", "a").replace("_", "a").replace(".", "a").isalnum() or len(session) > 100:
        return None
    places = [os.path.join(folder.path, f"{session}.jsonl") for folder in _listing(_projects())]
    if os.path.isfile(note := _note(project, session)):
        places.insert(0, files.read_text(note, lossless=True))
    return next(filter(os.path.isfile, places), None)


def remember(project: Project, session: str, path: str) -> None:
    if of_session(project, session) != path:
        try:
            project.make_cache()
            files.write_atomic(_note(project, session), path)
        except StorageError:
            pass  # where nothing can be written, no draft will be either


def _note(project: Project, session: str) -> str:
    return project.cache("transcripts", f"{session}.txt")


def _projects() -> str:
    return os.path.join(agent_env.claude_folder(), "projects")


def _checkouts(project: Project) -> set[str]:
    """The project's folder here, in the main checkout and in each linked worktree."""
    main = Project(os.path.dirname(project.main_store()))
    roots = {project.root, main.root}
    if git_dir := main.git_dir():
        inner = os.path.relpath(main.root, os.path.dirname(git_dir))
        for worktree in _listing(os.path.join(git_dir, "worktrees")):
            if os.path.isfile(pointer := os.path.join(worktree.path, "gitdir")):
                top = os.path.dirname(
                    os.path.join(worktree.path, files.read_text(pointer, lossless=True).strip())
                )
                roots.add(os.path.realpath(os.path.join(top, inner)))
    return roots


def _slug(path: str) -> str:
    return "".join(c if c.isascii() and c.isalnum() else "-" for c in path)[:_LONGEST_FOLDER_NAME]


def _listing(folder: str) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))
    except OSError:
        return []
