"""A conversation as turns, whichever client held it. Its place and its records are the client's part."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Literal, Protocol

from efm.core.errors import InvalidError, NotFoundError
from efm.core.project import Project
from efm.core.secrets import strip_private
from efm.core.text import well_formed

LONGEST_RECORD = 8_000_000  # bytes: room for a prompt with a screenshot
LONGEST_TEXT = 200_000
_HEAD_BYTES = 256 * 1024
_HEAD_RECORDS = 5
_REMEMBERED = 20_000

Fields = dict[str, Any]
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
            f"There is no transcript file {path}. `efm digest` finds this project's by itself."
        )
    try:
        with open(path, "rb") as file:
            yield file
    except OSError as error:
        raise InvalidError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None


class Transcript:
    """The turns from a byte position on, a line at a time, whatever the lines hold.

    Afterwards `end` is the position to go on from. `skipped` counts the damaged or overlong lines.
    """

    look_back = 0  # bytes before the start that are read as well, where a record's meaning depends on them

    def __init__(self, file: BinaryIO, start: int = 0) -> None:
        self._file = file
        self.end = start
        self.session = ""
        self.skipped = 0
        self._is_typed = False
        self._seen: set[object] = set()

    def __iter__(self) -> Iterator[Turn]:
        start = self.end
        self._file.seek(max(0, start - self.look_back))
        while line := self._file.readline(LONGEST_RECORD):
            record = _parse(line)
            while len(line) == LONGEST_RECORD and not line.endswith(b"\n"):
                line = self._file.readline(LONGEST_RECORD)
            if record is None and not line.endswith(b"\n"):
                return  # still being written
            self._is_typed |= "type" in (record or ())
            turns = list(self._turns(record)) if record else []
            if self._file.tell() > start:
                self.end = self._file.tell()
                self.skipped += record is None and not line.isspace()
                for turn in turns:
                    yield replace(turn, text=_clean(turn.text), target=_clean(turn.target), end=self.end)

    def name(self, path: str) -> str:
        """The conversation's id, as a source spells it."""
        return re.sub(r"[^\w.-]+", "_", self.session or os.path.splitext(os.path.basename(path))[0])[:100]

    def check(self, path: str) -> None:
        """After reading from the start: InvalidError if the file was something else."""
        if self.end and not self._is_typed:
            raise InvalidError(
                f"{path} is not a transcript of Claude Code, Codex, Copilot CLI or Gemini CLI. "
                "For a document, use `efm import`."
            )

    def _turns(self, record: Fields) -> Iterator[Turn]:
        """By allow-list: a record of an unknown kind has none."""
        raise NotImplementedError

    def _is_new(self, key: object) -> bool:
        if key in self._seen:
            return False
        if len(self._seen) > _REMEMBERED:
            self._seen.clear()
        self._seen.add(key)
        return True


Reader = Callable[[BinaryIO, int], Transcript]


class Transcripts(Protocol):
    """The conversations on this machine."""

    def read(self, file: BinaryIO, start: int = 0) -> Transcript: ...

    def of_project(
        self, project: Project, wanted: Callable[[str], bool], *, search: bool = True
    ) -> Iterator[str]:
        """Its files, the latest first. Without `search`, only those that take no time to find."""

    def of_session(self, project: Project, session: str) -> str | None: ...

    def current(self, project: Project) -> str:
        """The id of the conversation whose agent is running this command, or empty."""

    def remember(self, project: Project, session: str, path: str) -> None:
        """Let `of_session` find a file that lies outside its client's folder."""


def latest_turns(read: Reader, path: str, reach: int | None) -> Iterator[Turn]:
    """Those in the last `reach` bytes, or all. An unreadable file has none."""
    with suppress(InvalidError, NotFoundError), opened(path) as file:
        yield from read(file, max(0, os.path.getsize(path) - reach) if reach else 0)


def last_prompt(read: Reader, path: str, reach: int) -> str:
    return ["", *(turn.text for turn in latest_turns(read, path, reach) if turn.role == "user")][-1]


def head(file: BinaryIO) -> list[Fields]:
    """The first few records, with an empty one for a line that is damaged."""
    file.seek(0)
    return [_parse(line) or {} for line in file.read(_HEAD_BYTES).split(b"\n", _HEAD_RECORDS)[:_HEAD_RECORDS]]


def said(role: Literal["user", "assistant", "plan", "context"], value: object) -> Iterator[Turn]:
    """A turn of all the text in a value, if it has any."""
    if text := strings(value).strip():
        yield Turn(role, text)


def strings(value: object, depth: int = 6) -> str:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("type", "source")]
    if isinstance(value, list) and depth:
        return "\n".join(filter(None, (strings(item, depth - 1) for item in value)))
    return as_text(value)


def as_object(value: object) -> Fields:
    return value if isinstance(value, dict) else {}


def as_objects(value: object) -> list[Fields]:
    return list(map(as_object, value)) if isinstance(value, list) else []


def as_text(value: object) -> str:
    return value if isinstance(value, str) else ""


def _parse(line: bytes) -> Fields | None:
    try:
        return as_object(json.loads(line))
    except (ValueError, RecursionError):
        return None


def _clean(text: str) -> str:
    text = strip_private(text)
    if len(text) > LONGEST_TEXT:  # an error is at the end of a long output
        text = text[: LONGEST_TEXT // 2] + "\n" + text[-LONGEST_TEXT // 2 :]
    return well_formed(text)  # JSON allows lone surrogates
