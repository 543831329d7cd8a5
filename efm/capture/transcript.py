"""Reading a Claude Code transcript as turns: by allow-list, a line at a time, whatever the lines hold."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, BinaryIO, Literal

from efm.core.secrets import strip_private

LONGEST_RECORD = 2_000_000  # bytes; larger records hold images and dumps
_LONGEST_TEXT = 200_000
_REMEMBERED = 20_000
_MACHINE_TEXT = (
    "<command-",
    "<local-command-",
    "<task-notification",
    "<bash-",
    "[Request interrupted",
    "Stop hook feedback",
    "Caveat: The messages below",
    "This session is being continued",
)
# What stands before the words with which the user turned a tool call down.
_REFUSAL = "The user doesn't want to proceed with this tool use."
_FEEDBACK = "the user said:\n"


@dataclass(frozen=True)
class Turn:
    """`context` is what the client or a hook put before the model. A `tool` turn's text is the result."""

    role: Literal["user", "assistant", "tool", "context"]
    text: str
    tool: str = ""
    target: str = ""  # the command, or the file
    failed: bool = False
    end: int = 0  # the byte after its record


class Transcript:
    """The turns from a byte position on. Afterwards `end` is the position to go on from."""

    def __init__(self, file: BinaryIO, start: int = 0) -> None:
        self._file = file
        self.end = start
        self.session = ""
        self.records = 0
        self._calls: dict[str, tuple[str, str]] = {}
        self._seen: set[str] = set()

    def __iter__(self) -> Iterator[Turn]:
        self._file.seek(self.end)
        while line := self._file.readline(LONGEST_RECORD):
            record = _parse(line)
            while len(line) == LONGEST_RECORD and not line.endswith(b"\n"):
                line = self._file.readline(LONGEST_RECORD)
            if record is None and not line.endswith(b"\n"):
                return  # still being written
            self.end = self._file.tell()
            if record and self._is_new(record):
                for turn in self._turns(record):
                    yield replace(turn, text=_clean(turn.text), target=_clean(turn.target), end=self.end)

    def _is_new(self, record: dict[str, Any]) -> bool:
        self.records += "type" in record
        self.session = _text(record.get("sessionId")) or self.session
        uuid = _text(record.get("uuid"))
        if uuid and uuid in self._seen:
            return False
        if len(self._seen) > _REMEMBERED:
            self._seen.clear()
        self._seen.add(uuid)
        return not record.get("isSidechain")

    def _turns(self, record: dict[str, Any]) -> Iterator[Turn]:
        kind = record.get("type")
        content = _object(record.get("message")).get("content")
        parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
        if kind == "attachment":
            yield from _attached(_object(record.get("attachment")))
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            yield from self._reply(map(_object, parts))
        elif kind == "user":
            yield from self._input(record, [_object(part) for part in parts])

    def _reply(self, parts: Iterator[dict[str, Any]]) -> Iterator[Turn]:
        for part in parts:
            if part.get("type") == "text" and (text := _text(part.get("text"))):
                yield Turn("assistant", text)
            elif part.get("type") == "tool_use":
                given = _object(part.get("input"))
                target = _text(given.get("command") or given.get("file_path") or given.get("notebook_path"))
                if len(self._calls) > 200:  # calls that were never answered
                    self._calls.clear()
                self._calls[_text(part.get("id"))] = (_text(part.get("name")), target[:_LONGEST_TEXT])

    def _input(self, record: dict[str, Any], parts: list[dict[str, Any]]) -> Iterator[Turn]:
        results = [part for part in parts if part.get("type") == "tool_result"]
        for result in results:
            name, target = self._calls.pop(_text(result.get("tool_use_id")), ("", ""))
            text = _strings(result.get("content"))
            denied = record.get("toolDenialKind") or result.get("toolDenialKind")
            if denied and text.startswith(_REFUSAL) and _FEEDBACK in text:
                yield Turn("user", text.partition(_FEEDBACK)[2])
            elif denied or "<tool_use_error>" in text[:40]:
                yield Turn("context", text)  # the tool never ran
            else:
                yield Turn("tool", text, name, target, bool(result.get("is_error")))
        said = [_text(part.get("text")) for part in parts if part.get("type") == "text"]
        own = [] if results or not _is_human(record) else list(filter(is_typed, said))
        yield from (Turn("context", text) for text in said if text and text not in own)
        if own:
            yield Turn("user", "\n\n".join(own))


def is_typed(text: str) -> bool:
    """Whether a person wrote it, and not the client in their name."""
    return bool(text) and not text.lstrip().startswith(_MACHINE_TEXT)


def _attached(attachment: dict[str, Any]) -> Iterator[Turn]:
    kind = _text(attachment.get("type"))
    if kind.startswith("hook_") or kind in ("instructions", "nested_memory", "file"):
        yield Turn("context", _strings(attachment))
    elif kind == "queued_command" and attachment.get("commandMode") == "prompt":  # typed during a reply
        text = _strings(attachment.get("prompt"))
        if _is_human(attachment) and is_typed(text):
            yield Turn("user", text)


def _is_human(record: dict[str, Any]) -> bool:
    origin = _object(record.get("origin")).get("kind")
    return origin in (None, "human", "user") and not (record.get("isMeta") or record.get("isCompactSummary"))


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        return _object(json.loads(line.decode("utf-8-sig", "replace")))
    except (ValueError, RecursionError):
        return None


def _clean(text: str) -> str:
    text = strip_private(text)
    if len(text) > _LONGEST_TEXT:  # an error is at the end of a long output
        text = text[: _LONGEST_TEXT // 2] + "\n" + text[-_LONGEST_TEXT // 2 :]
    return text if text.isascii() else text.encode("utf-8", "replace").decode()  # JSON allows lone surrogates


def _strings(value: object, depth: int = 6) -> str:
    if isinstance(value, dict):
        value = [item for key, item in value.items() if key not in ("type", "source")]
    if isinstance(value, list) and depth:
        return "\n".join(filter(None, (_strings(item, depth - 1) for item in value)))
    return _text(value)


def _object(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
