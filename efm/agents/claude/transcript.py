"""Reading a Claude Code transcript as turns: by allow-list, a line at a time, whatever the lines hold."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, BinaryIO

from efm.agents.claude import vocabulary
from efm.core.errors import InvalidError
from efm.core.secrets import strip_private
from efm.core.text import well_formed
from efm.drafts.transcript import Tool, Turn

LONGEST_RECORD = 8_000_000  # bytes: room for a prompt with a screenshot
_LONGEST_TEXT = 200_000
_REMEMBERED = 20_000
# What stands before the words with which the user turned a tool call down.
_REFUSAL = "The user doesn't want to proceed with this tool use."
_FEEDBACK = "the user said:\n"
_PLAN = "Implement the following plan:"
# What the client and editors add to a prompt.
_WRAPPED = re.compile(r"<(ide_\w+|system[-_](?:reminder|instruction))>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>.{0,300}?<command-args>", re.DOTALL)
_ANSWER = re.compile(r'(?:"([^"]*))?"="(.*?)"(?=, "|\.\s|\.?\Z| [a-z ]+:)', re.DOTALL)


class Transcript:
    def __init__(self, file: BinaryIO, start: int = 0) -> None:
        self._file = file
        self.end = start
        self.session = ""
        self.records = 0
        self.skipped = 0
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
            self.skipped += record is None and not line.isspace()
            if record and self._is_new(record):
                for turn in self._turns(record):
                    yield replace(turn, text=_clean(turn.text), target=_clean(turn.target), end=self.end)

    def name(self, path: str) -> str:
        return re.sub(r"[^\w.-]+", "_", self.session or os.path.splitext(os.path.basename(path))[0])[:100]

    def check(self, path: str) -> None:
        if self.end and not self.records:
            raise InvalidError(f"{path} is not a Claude Code transcript. For a document, use `efm import`.")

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
                if part.get("name") == "ExitPlanMode" and (plan := _text(given.get("plan"))):
                    yield Turn("plan", plan)
                target = _text(given.get("command")) or vocabulary.file_of(given)
                if len(self._calls) > 200:  # calls that were never answered
                    self._calls.clear()
                self._calls[_text(part.get("id"))] = (_text(part.get("name")), target[:_LONGEST_TEXT])

    def _input(self, record: dict[str, Any], parts: list[dict[str, Any]]) -> Iterator[Turn]:
        results = [part for part in parts if part.get("type") == "tool_result"]
        for result in results:
            name, target = self._calls.pop(_text(result.get("tool_use_id")), ("", ""))
            text = _strings(result.get("content"))
            denied = record.get("toolDenialKind") or result.get("toolDenialKind")
            # Older clients do not flag a refusal. Only another program's tool could forge its wording.
            may_refuse = denied or (result.get("is_error") and not name.startswith("mcp__"))
            refused = may_refuse and text.startswith(_REFUSAL)
            if refused and _FEEDBACK in text:
                yield from _prompt([text.partition(_FEEDBACK)[2]])
            elif refused or denied or "<tool_use_error>" in text[:40]:
                yield Turn("context", text)  # the tool never ran
            elif name == "AskUserQuestion" and not result.get("is_error"):
                yield from _answers(record, text)
            else:
                yield Turn("tool", text, _tool(name), target, bool(result.get("is_error")))
        said = [_text(part.get("text")) for part in parts if part.get("type") == "text"]
        if results or not _is_human(record):
            yield from (Turn("context", text) for text in said if text)
        elif record.get("planContent") or "".join(said).startswith(_PLAN):
            yield Turn("plan", "\n".join(said).removeprefix(_PLAN).strip())
        else:
            yield from _prompt(said)


def _tool(name: str) -> Tool:
    if name in ("Bash", "PowerShell"):
        return "command"
    if name in vocabulary.EDITORS:
        return "edit"
    return "fetch" if name.startswith(("Web", "mcp__")) else ""


def _prompt(texts: list[str]) -> Iterator[Turn]:
    """The person's words, apart from what was added in their name."""
    own = []
    for text in texts:
        yield from (Turn("context", added[0]) for added in _WRAPPED.finditer(text))
        text = _WRAPPED.sub("", text).strip()
        if text and not text.startswith(vocabulary.MACHINE_TEXT):
            own.append(text)
        elif text.startswith("<command-") and (command := _COMMAND.search(text)):
            if arguments := text[command.end() :].partition("</command-args>")[0].strip():
                own.append(f"{command[1]} {arguments}")
        elif text:
            yield Turn("context", text)
    if own:
        yield Turn("user", "\n\n".join(own))


def _answers(record: dict[str, Any], text: str) -> Iterator[Turn]:
    """The question is the agent's, and only the answer the person's."""
    answers = _object(_object(record.get("toolUseResult")).get("answers"))
    for question, answer in answers.items() or _ANSWER.findall(text):
        if question:
            yield Turn("assistant", question)
        if answer := _strings(answer):
            yield Turn("user", answer)


def _attached(attachment: dict[str, Any]) -> Iterator[Turn]:
    kind = _text(attachment.get("type"))
    if kind.startswith("hook_") or kind in ("instructions", "nested_memory", "file"):
        yield Turn("context", _strings(attachment))
    elif kind == "queued_command" and attachment.get("commandMode") == "prompt":  # typed during a reply
        text = _strings(attachment.get("prompt"))
        if _is_human(attachment):
            yield from _prompt([text])


def _is_human(record: dict[str, Any]) -> bool:
    origin = _object(record.get("origin")).get("kind")
    return origin in (None, "human", "user") and not (record.get("isMeta") or record.get("isCompactSummary"))


def _parse(line: bytes) -> dict[str, Any] | None:
    try:
        return _object(json.loads(line))
    except (ValueError, RecursionError):
        return None


def _clean(text: str) -> str:
    text = strip_private(text)
    if len(text) > _LONGEST_TEXT:  # an error is at the end of a long output
        text = text[: _LONGEST_TEXT // 2] + "\n" + text[-_LONGEST_TEXT // 2 :]
    return well_formed(text)  # JSON allows lone surrogates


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
