"""Conversations cut down to what the person and the agent said, an exchange at a time."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from hashlib import sha256

from efm.capture.digest.item import LONGEST_ITEM, Item
from efm.capture.digest.judged import Judged
from efm.capture.digest.learning import without_learning
from efm.capture.digest.retries import Retries
from efm.core.secrets import redact
from efm.core.text import count
from efm.drafts.transcript import Transcript, Transcripts, Turn, opened
from efm.store import Store

_LABELS = {"user": "PERSON", "assistant": "AGENT", "plan": "PLAN (written by the model)"}
# Characters kept of one message. Its start and its end hold the point; the middle is mostly pasted or listed.
_LONGEST = {"user": 2400, "assistant": 2400, "plan": 1000}
_FULL = LONGEST_ITEM // 2  # a longer exchange goes on in another item
_DISTINCTIVE = 200  # characters from which the same text twice is a fork's copy, and no coincidence


class Conversations:
    """The items that have not been judged."""

    def __init__(
        self,
        store: Store,
        transcripts: Transcripts,
        paths: Iterable[str],
        judged: Judged | None = None,
        *,
        named: bool = False,
    ) -> None:
        """A transcript that the user has `named` may lie anywhere, and be anything."""
        self._named = named
        self._project = store.project
        self._transcripts = transcripts
        self._paths = paths
        self._judged = judged or Judged.so_far(store.project)
        self._given = set(self._judged.keys)
        self._read: dict[str, Transcript] = {}

    def __iter__(self) -> Iterator[Item]:
        for path in self._paths:
            with opened(path) as file:
                start = self._judged.position(path)
                transcript = self._read[path] = self._transcripts.read(file, start)
                for number, (text, end) in enumerate(_exchanges(transcript)):
                    session = transcript.name(path)
                    if self._named and not number:
                        if not start:
                            transcript.check(path)
                        self._transcripts.remember(self._project, session, path)
                    yield self._item(f"conversation:{session}", text, (path, end))

    @property
    def notices(self) -> list[str]:
        """What could not be read so far."""
        return [
            f"Skipped {count(transcript.skipped, 'line')} of {path}: damaged or too long."
            for path, transcript in self._read.items()
            if transcript.skipped
        ]

    def _item(self, source: str, text: str, reaches: tuple[str, int]) -> Item:
        """One without text only moves the mark on."""
        key = sha256(text.encode()).hexdigest()[:12] if len(text) >= _DISTINCTIVE else ""
        is_copy = key and key in self._given
        self._given.add(key)
        return Item(key, source, "" if is_copy else text, reaches)


def _exchanges(transcript: Transcript) -> Iterator[tuple[str, int]]:
    """The text of each, and the position from which the rest can be read."""
    retries, parts, length, end = Retries(), list[str](), 0, 0
    for turn in without_learning(transcript):
        if not (part := _part(turn, retries)):
            continue
        # One record can hold several turns, and a position lies between records.
        if length and turn.end > end and (turn.role == "user" or length > _FULL):
            yield _joined(parts), end
            parts, length = [], 0
        parts.append(part)
        length, end = length + len(part), turn.end
    yield _joined(parts), transcript.end


def _joined(parts: list[str]) -> str:
    return _cut("\n".join(parts), LONGEST_ITEM - 10)


def _part(turn: Turn, retries: Retries) -> str:
    if turn.role in _LABELS:
        return _said(_LABELS[turn.role], turn.text, _LONGEST[turn.role])
    if turn.tool == "edit" and not turn.failed:
        retries.edited()
    elif turn.tool == "command" and (pair := retries.ran(turn.target, failed=turn.failed)):
        return _said("COMMAND FAILED", pair[0], 600) + "\n" + _said("THEN WORKED", pair[1], 600)
    return ""


def _said(label: str, text: str, longest: int) -> str:
    """Only a label starts a line, so that nobody's text can pass for another's."""
    lines = filter(str.strip, _cut(redact(text), longest).splitlines())
    body = "\n ".join(lines)
    return f"{label}: {body}" if body else ""


def _cut(text: str, longest: int) -> str:
    return text if len(text) <= longest else f"{text[: longest // 2]} […] {text[-longest // 2 :]}"
