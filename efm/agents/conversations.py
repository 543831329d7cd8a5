"""The `efm.drafts.transcript.Transcripts` of every client. Standard library only, for SessionStart."""

from __future__ import annotations

import os

from efm.agents.checkouts import Checkouts, latest_first
from efm.agents.claude import transcripts as claude
from efm.core import agent_env, cache, files, quick
from efm.core.errors import StorageError
from efm.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import BinaryIO, Protocol

    from efm.drafts.transcript import Fields, Transcript

    class _Client(Protocol):
        def wrote(self, record: Fields) -> bool: ...
        def read(self, file: BinaryIO, start: int) -> Transcript: ...
        def of_project(self, checkouts: Checkouts) -> list[str]: ...
        def of_session(self, session: str) -> str | None: ...


_FOUND = "found.json"  # what the last search gave


def read(file: BinaryIO, start: int = 0) -> Transcript:
    from efm.agents.claude.transcript import Transcript
    from efm.drafts.transcript import head

    writers = (client.read for record in head(file) for client in _others() if client.wrote(record))
    return next(writers, Transcript)(file, start)


def of_project(project: Project, wanted: Callable[[str], bool], *, search: bool = True) -> Iterator[str]:
    """Only Claude Code files its conversations by project. Finding the others means opening them all."""
    checkouts = Checkouts(project)
    others = _search(project, checkouts) if search else _found(project)
    for path in latest_first([*claude.candidates(checkouts), *others]):
        if wanted(path) and (path in others or claude.belongs(checkouts, path)):
            yield path


def take_note(project: Project, path: str) -> None:
    """Have a conversation that a hook has named found without a search."""
    if not path.startswith(claude.projects()) and path not in _found(project):
        _search(project, Checkouts(project))


def of_session(project: Project, session: str) -> str | None:
    if not session.replace("-", "a").replace("_", "a").replace(".", "a").isalnum() or len(session) > 100:
        return None
    note = project.cache("transcripts", f"{session}.txt")
    if os.path.isfile(note) and os.path.isfile(path := files.read_text(note, lossless=True)):
        return path
    elsewhere = (client.of_session(session) for client in _others())
    return claude.of_session(session) or next(filter(None, elsewhere), None)


def current(project: Project) -> str:
    agent, session = agent_env.current_agent(), agent_env.current_session()
    if agent == "gemini":
        from efm.agents.gemini.transcripts import running

        return running(Checkouts(project)) or session
    if agent == "codex":
        from efm.agents.codex.transcripts import root_of

        return root_of(session)
    return session


def remember(project: Project, session: str, path: str) -> None:
    if of_session(project, session) != path:
        _keep(project, f"{session}.txt", path)


def _others() -> list[_Client]:
    from efm.agents.codex import transcripts as codex
    from efm.agents.copilot import transcripts as copilot
    from efm.agents.gemini import transcripts as gemini

    return [codex, copilot, gemini]


def _search(project: Project, checkouts: Checkouts) -> set[str]:
    found = {path for client in _others() for path in client.of_project(checkouts)}
    if found != _found(project):
        _keep(project, _FOUND, quick.dumps(sorted(found)))
    return found


def _found(project: Project) -> set[str]:
    return cache.load(project.cache("transcripts", _FOUND), lambda paths: set(map(str, paths))) or set()


def _keep(project: Project, name: str, text: str) -> None:
    try:
        files.write_atomic(os.path.join(project.make_cache("transcripts"), name), text)
    except (StorageError, OSError):
        return  # a store that cannot be written can still be read
