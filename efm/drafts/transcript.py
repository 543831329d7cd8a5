"""A conversation as turns, whichever client held it. Finding and reading its file is the client's part."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import BinaryIO, Literal, Protocol

from efm.core.errors import InvalidError, NotFoundError
from efm.core.project import Project

Tool = Literal["command", "edit", "fetch", ""]  # a fetch brings text from outside the project


@dataclass(frozen=True)
class Turn:
    """`context` is what the client or a hook put before the model. A `tool` turn's text is the result.

    A `plan` is the model's writing, though the client may hand it back in the user's name.
    """

    role: Literal["user", "assistant", "plan", "tool", "context"]
    text: str
    tool: Tool = ""
    target: str = ""  # the command, or the file
    failed: bool = False
    end: int = 0  # the byte after its record

    @property
    def own_words(self) -> str:
        """What the person or the agent wrote, as against what either was shown."""
        if self.role == "tool":  # a proposal that was refused must not bear out its own quote the second time
            return self.target if self.tool == "command" and "efm " not in self.target else ""
        return "" if self.role == "context" else self.text


@contextmanager
def opened(path: str) -> Iterator[BinaryIO]:
    if not os.path.isfile(path):
        raise NotFoundError(
            f"There is no transcript file {path}. Claude Code keeps them in ~/.claude/projects/."
        )
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


class Transcript(Protocol):
    """The turns from a byte position on. Afterwards `end` is the position to go on from."""

    end: int
    skipped: int  # lines that are damaged or too long

    def __iter__(self) -> Iterator[Turn]: ...

    def name(self, path: str) -> str:
        """The conversation's id, as a source spells it."""

    def check(self, path: str) -> None:
        """After reading from the start: InvalidError if the file was something else."""


class Transcripts(Protocol):
    """A client's conversations on this machine."""

    def read(self, file: BinaryIO, start: int = 0) -> Transcript: ...

    def of_project(self, project: Project) -> list[str]:
        """The files that may be the project's, the latest first. `belongs` tells which are."""

    def belongs(self, project: Project, path: str) -> bool: ...

    def of_session(self, project: Project, session: str) -> str | None: ...

    def remember(self, project: Project, session: str, path: str) -> None:
        """Let `of_session` find a file that lies outside the client's folder."""


def latest_turns(transcripts: Transcripts, path: str, reach: int | None) -> Iterator[Turn]:
    """Those in the last `reach` bytes, or all. An unreadable file has none."""
    with suppress(InvalidError, NotFoundError), opened(path) as file:
        yield from transcripts.read(file, max(0, os.path.getsize(path) - reach) if reach else 0)


def last_prompt(transcripts: Transcripts, path: str, reach: int) -> str:
    return ["", *(turn.text for turn in latest_turns(transcripts, path, reach) if turn.role == "user")][-1]
