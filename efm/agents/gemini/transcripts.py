"""Where Gemini CLI keeps its conversations, and their records as turns."""

from __future__ import annotations

import html
import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import BinaryIO

from efm.agents.checkouts import Checkouts, latest_first, listing, transcripts_in
from efm.agents.gemini import ATTACHED_FILES
from efm.core import files
from efm.core.agent_env import client_folder
from efm.drafts.transcript import (
    Fields,
    Transcript,
    Turn,
    as_object,
    as_objects,
    as_text,
    head,
    said,
    strings,
)

_HOOK = re.compile(r"<hook_context>(.*?)(?:</hook_context>|\Z)", re.DOTALL)
_EXIT = re.compile(r"^Exit Code: -?[1-9]", re.MULTILINE)
# How text starts that the client, and no person, puts into a prompt.
_MACHINE_TEXT = (
    *("<session_context>", "<scratchpad>", "System: Potential loop", "[System: ", "Please continue."),
    *(
        "I ran the following shell command:",
        "Here is the user's editor context",
        "Here is a summary of changes",
    ),
    "User steering update:",
)
_MOST_RUNNING = 5
_TAIL = 200_000  # bytes


def wrote(record: Fields) -> bool:
    return "projectHash" in record or "$set" in record or record.get("type") == "gemini"


def of_project(checkouts: Checkouts) -> list[str]:
    return _files(checkouts.hold)


def of_session(session: str) -> str | None:
    """A file's name has only the start of the id."""
    paths = latest_first([path for path in _files(bool) if session[:8] in os.path.basename(path)])
    return next((path for path in paths if _name(path) == session), None)


def running(checkouts: Checkouts) -> str:
    """The client does not say which conversation runs a command, but it has just written the call down."""

    def is_near(folder: str) -> bool:
        above = os.path.join(os.path.realpath(folder), "")
        return checkouts.hold(folder) or any(root.startswith(above) for root in checkouts.roots)

    latest = latest_first(_files(is_near))[:_MOST_RUNNING]
    return _name(next(filter(_awaits_efm, latest), latest[0])) if latest else ""


class _Chat(Transcript):
    """A message is written again under its id as it changes, and under a new one by a compaction."""

    look_back = 8_000_000

    def __init__(self, file: BinaryIO, start: int) -> None:
        super().__init__(file, start)
        header = head(file)[0]
        self.session, self._is_main = as_text(header.get("sessionId")), header.get("kind") != "subagent"
        self._typed = ""
        self._is_answered = False  # the last message is one that the model has just sent
        self._is_headless = False  # and has had its one prompt

    def _turns(self, record: Fields) -> Iterator[Turn]:
        kind, content = record.get("type") if self._is_main else None, record.get("content")
        if "sessionId" in as_object(record.get("$set")):  # resumed
            self._is_headless, self._typed = False, ""
        elif kind == "user" and self._is_new(as_text(record.get("id"))):
            yield from self._prompt(_texts(content), record.get("displayContent"))
            self._is_answered = False
        elif kind == "gemini":
            self._is_answered = isinstance(content, str)  # what the client makes up or copies is a list
            if self._is_answered and self._is_new((as_text(record.get("id")), hash(content))):
                yield from said("assistant", content)
            for call in as_objects(record.get("toolCalls")):
                if call.get("result") and self._is_new((as_text(call.get("id")), "call")):
                    yield from _result(call)

    def _prompt(self, parts: list[str], displayed: object) -> Iterator[Turn]:
        """`displayed` is what was typed, where the model got something else. A hook's retry repeats it."""
        whole = "\n".join(parts)
        sent = _HOOK.sub("", whole).partition(ATTACHED_FILES)[0].strip()
        typed = _HOOK.sub("", "\n".join(_texts(displayed))).strip() if displayed else sent
        is_copy = not self._is_new(hash(whole)) and not (displayed or self._is_answered)
        is_retry = self._is_headless or (typed == self._typed != sent and self._is_answered)
        is_machine = sent.startswith(_MACHINE_TEXT) or "<state_snapshot>" in sent
        if typed and not (is_copy or is_retry or is_machine):
            self._typed = typed
            # Only a headless run puts what hooks said at its start before the prompt.
            self._is_headless = whole.startswith("<hook_context>")
            yield Turn("user", typed)
        yield from said(
            "context", html.unescape(whole.replace(typed, "", 1) if typed == self._typed else whole)
        )


read = _Chat


def _result(call: Fields) -> Iterator[Turn]:
    name, given, shown = as_text(call.get("name")), as_object(call.get("args")), call.get("resultDisplay")
    results = as_objects(call.get("result"))
    whole = strings([as_object(part.get("functionResponse")).get("response") for part in results])
    text = _HOOK.sub("", whole).strip()
    if call.get("status") != "success":
        yield from said("context", text)
    elif name == "ask_user":
        yield from _answers(as_objects(given.get("questions")), text)
    elif name == "exit_plan_mode" and as_text(shown).startswith("Feedback: "):
        yield from said("user", as_text(shown).removeprefix("Feedback: "))
    elif name == "run_shell_command":
        yield Turn("tool", text, "command", as_text(given.get("command")), bool(_EXIT.search(text[-200:])))
    elif name in ("replace", "write_file"):
        yield Turn("tool", text, "edit", as_text(as_object(shown).get("filePath") or given.get("file_path")))
    else:
        yield Turn("tool", text, "fetch" if name.startswith(("web_", "google_web", "mcp_")) else "")
    yield from said("context", [html.unescape(added) for added in _HOOK.findall(whole)])


def _answers(questions: list[Fields], text: str) -> Iterator[Turn]:
    with suppress(ValueError, RecursionError):  # the questions were dismissed
        answers = as_object(as_object(json.loads(text)).get("answers"))
        for number, asked in enumerate(questions):
            yield from said("assistant", asked.get("question"))
            yield from said("user", answers.get(str(number)))


def _texts(content: object) -> list[str]:
    return (
        [content] if isinstance(content, str) else [as_text(part.get("text")) for part in as_objects(content)]
    )


def _files(is_wanted: Callable[[str], bool]) -> list[str]:
    """Those of each working folder that is wanted. A subagent's lie a level deeper."""
    found = []
    for place in listing(client_folder("gemini"), "tmp"):
        with suppress(OSError, ValueError):
            if is_wanted(files.read_text(os.path.join(place.path, ".project_root"), lossless=True).strip()):
                found += transcripts_in(place.path, "chats")
    return found


def _name(path: str) -> str:
    with suppress(OSError), open(path, "rb") as file:
        return _Chat(file, 0).name(path)
    return ""


def _awaits_efm(path: str) -> bool:
    last = files.tail(path, _TAIL).rpartition(b'"toolCalls":')[2].partition(b"\n")[0]
    return b'"status":"scheduled"' in last and b"efm" in last
