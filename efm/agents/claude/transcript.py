"""The records of a Claude Code transcript as turns."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import BinaryIO

from efm.agents.claude import vocabulary
from efm.drafts import transcript
from efm.drafts.transcript import LONGEST_TEXT, Fields, Tool, Turn, as_object, as_text, strings

# What stands before the words with which the user turned a tool call down.
_REFUSAL = "The user doesn't want to proceed with this tool use."
_FEEDBACK = "the user said:\n"
_PLAN = "Implement the following plan:"
# What the client and editors add to a prompt.
_WRAPPED = re.compile(r"<(ide_\w+|system[-_](?:reminder|instruction))>.*?(?:</\1>|\Z)", re.DOTALL)
_COMMAND = re.compile(r"<command-name>([^<]*)</command-name>(?:.{0,300}?<command-args>|\s*\Z)", re.DOTALL)
_ANSWER = re.compile(r'(?:"([^"]*))?"="(.*?)"(?=, "|\.\s|\.?\Z| [a-z ]+:)', re.DOTALL)


class Transcript(transcript.Transcript):
    def __init__(self, file: BinaryIO, start: int = 0) -> None:
        super().__init__(file, start)
        self._calls: dict[str, tuple[str, str]] = {}

    def _turns(self, record: Fields) -> Iterator[Turn]:
        self.session = as_text(record.get("sessionId")) or self.session
        uuid = as_text(record.get("uuid"))
        if (uuid and not self._is_new(uuid)) or record.get("isSidechain"):
            return
        kind = record.get("type")
        content = as_object(record.get("message")).get("content")
        parts = content if isinstance(content, list) else [{"type": "text", "text": content}]
        if kind == "attachment":
            yield from _attached(as_object(record.get("attachment")))
        elif kind == "assistant" and not record.get("isApiErrorMessage"):
            yield from self._reply(map(as_object, parts))
        elif kind == "user":
            yield from self._input(record, [as_object(part) for part in parts])

    def _reply(self, parts: Iterator[Fields]) -> Iterator[Turn]:
        for part in parts:
            if part.get("type") == "text" and (text := as_text(part.get("text"))):
                yield Turn("assistant", text)
            elif part.get("type") == "tool_use":
                given = as_object(part.get("input"))
                if part.get("name") == "ExitPlanMode" and (plan := as_text(given.get("plan"))):
                    yield Turn("plan", plan)
                target = as_text(given.get("command")) or vocabulary.file_of(given)
                if len(self._calls) > 200:  # calls that were never answered
                    self._calls.clear()
                self._calls[as_text(part.get("id"))] = (as_text(part.get("name")), target[:LONGEST_TEXT])

    def _input(self, record: Fields, parts: list[Fields]) -> Iterator[Turn]:
        results = [part for part in parts if part.get("type") == "tool_result"]
        for result in results:
            name, target = self._calls.pop(as_text(result.get("tool_use_id")), ("", ""))
            text = strings(result.get("content"))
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
        said = [as_text(part.get("text")) for part in parts if part.get("type") == "text"]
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
            else:
                yield Turn("context", command[1])
        elif text:
            yield Turn("context", text)
    if own:
        yield Turn("user", "\n\n".join(own))


def _answers(record: Fields, text: str) -> Iterator[Turn]:
    """The question is the agent's, and only the answer the person's."""
    answers = as_object(as_object(record.get("toolUseResult")).get("answers"))
    for question, answer in answers.items() or _ANSWER.findall(text):
        if question:
            yield Turn("assistant", question)
        if answer := strings(answer):
            yield Turn("user", answer)


def _attached(attachment: Fields) -> Iterator[Turn]:
    kind = as_text(attachment.get("type"))
    if kind.startswith("hook_") or kind in ("instructions", "nested_memory", "file"):
        yield Turn("context", strings(attachment))
    elif kind == "queued_command" and attachment.get("commandMode") == "prompt":  # typed during a reply
        text = strings(attachment.get("prompt"))
        if _is_human(attachment):
            yield from _prompt([text])


def _is_human(record: Fields) -> bool:
    origin = as_object(record.get("origin")).get("kind")
    return origin in (None, "human", "user") and not (record.get("isMeta") or record.get("isCompactSummary"))
