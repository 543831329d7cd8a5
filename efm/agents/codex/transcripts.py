"""Where Codex keeps its conversations, and their records as turns."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from typing import BinaryIO

from efm.agents.checkouts import Checkouts, folder_in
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

_ID_LENGTH = 36
_SHOWN = ("hooks.", "agents_md.", "skills.selected")  # kinds of injected text that a reply may repeat
_REQUEST = "## My request for Codex:"  # an editor puts its context before this
# How the prompts start that the client writes for `/init` and for a plan.
_MACHINE_TEXT = ("Generate a file named AGENTS.md that serves as", "Read the approved plan at ")
_REPLY = re.compile(
    r"\s*<send_user_message_question_reply>(.*)</send_user_message_question_reply>", re.DOTALL
)


def wrote(record: Fields) -> bool:
    return "type" in record and "payload" in record


def of_project(checkouts: Checkouts) -> list[str]:
    held = (path for path in _files("sessions") if os.path.isfile(path) and checkouts.hold(folder_in(path)))
    return [path for path in held if _is_main(_header_of(path))]


def of_session(session: str) -> str | None:
    """A file's name ends in the id."""
    if len(session) < _ID_LENGTH:
        return None
    paths = (path for place in ("sessions", "archived_sessions") for path in _files(place))
    return next((path for path in paths if path.endswith(f"{session}.jsonl")), None)


def root_of(session: str) -> str:
    """The conversation with the person, if this one is a subagent's."""
    header = _header_of(of_session(session) or "")
    return session if _is_main(header) else as_text(header.get("session_id")) or session


class _Rollout(Transcript):
    def __init__(self, file: BinaryIO, start: int) -> None:
        super().__init__(file, start)
        header = _header(file)
        self.session, self._is_main = as_text(header.get("id")), _is_main(header)

    def _turns(self, record: Fields) -> Iterator[Turn]:
        """What the model was sent in the user's name holds injected text too. Only the events do not."""
        payload = as_object(record.get("payload"))
        kind = payload.get("type") if self._is_main else None
        if kind == "item_completed":
            yield from _item(as_object(payload.get("item")))
        elif kind == "user_message":  # this and the next are from older releases
            yield from _prompt(as_text(payload.get("message")))
        elif kind == "agent_message" and record.get("type") == "event_msg":
            yield from said("assistant", payload.get("message"))
        elif kind == "verified_answer":
            for asked in as_objects(payload.get("questions")):
                yield from said("assistant", as_text(asked.get("question")).partition("\n")[0])
                yield from said("user", as_text(asked.get("answer")).replace("user_note: ", "\n"))
        elif kind == "message":
            kinds = as_object(payload.get("internal_chat_message_metadata_passthrough"))
            if any(each.startswith(_SHOWN) for each in strings(kinds.get("content_item_kinds")).split()):
                yield from said("context", payload.get("content"))


read = _Rollout


def _item(item: Fields) -> Iterator[Turn]:
    kind, status = item.get("type"), item.get("status")
    text = "\n".join(as_text(part.get("text")) for part in as_objects(item.get("content")))
    if kind == "UserMessage":
        yield from _prompt(text)
    elif kind == "AgentMessage":
        yield from said("assistant", text)
    elif kind == "Plan":
        yield from said("plan", item.get("text"))
    elif kind == "HookPrompt":
        yield from said("context", item.get("fragments"))
    elif kind == "CommandExecution" and status != "declined":
        output, command = as_text(item.get("aggregated_output")), _command(item.get("command"))
        yield Turn("tool", output, "command", command, status == "failed")
    elif kind == "FileChange":
        for path, change in as_object(item.get("changes")).items():
            moved = as_text(as_object(change).get("move_path"))
            yield Turn("tool", "", "edit", moved or path, status != "completed")
    elif kind in ("McpToolCall", "WebSearch"):
        yield Turn("tool", strings(item.get("result") or item.get("results")), "fetch")


def _prompt(text: str) -> Iterator[Turn]:
    if reply := _REPLY.match(text):  # it repeats the agent's question
        with suppress(ValueError, RecursionError):
            yield from said("user", [asked.get("answer") for asked in as_objects(json.loads(reply[1]))])
    elif not text.startswith(_MACHINE_TEXT):
        added, _, own = text.rpartition(_REQUEST)
        yield from said("context", added)
        yield from said("user", own)


def _command(words: object) -> str:
    """Without the shell that the client runs it in."""
    given = list(map(as_text, words)) if isinstance(words, list) else []
    return given[-1] if given[-2:-1] in (["-lc"], ["-c"], ["-Command"]) else shlex.join(given)


def _files(place: str) -> Iterator[str]:
    for folder, _, names in os.walk(os.path.join(client_folder("codex"), place)):
        yield from (os.path.join(folder, name) for name in names if name.endswith(".jsonl"))


def _header(file: BinaryIO) -> Fields:
    first = head(file)[0]
    return as_object(first.get("payload")) if first.get("type") == "session_meta" else {}


def _header_of(path: str) -> Fields:
    try:
        with open(path, "rb") as file:
            return _header(file)
    except OSError:
        return {}


def _is_main(header: Fields) -> bool:
    return not as_object(header.get("source")).keys() & {"subagent", "internal"}
