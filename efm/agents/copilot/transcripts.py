"""Where Copilot CLI keeps its conversations, and their records as turns."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import BinaryIO

from efm.agents.checkouts import Checkouts, folder_in, listing
from efm.agents.copilot import transcript_path
from efm.core.agent_env import client_folder
from efm.drafts.transcript import Fields, Tool, Transcript, Turn, as_object, as_objects, as_text, head, said

_MOST_CALLS = 200  # that were never answered


def wrote(record: Fields) -> bool:
    return "data" in record and "." in as_text(record.get("type"))


def of_project(checkouts: Checkouts) -> list[str]:
    paths = (of_session(folder.name) for folder in listing(client_folder("copilot"), "session-state"))
    return [path for path in paths if path and checkouts.hold(folder_in(path))]


def of_session(session: str) -> str | None:
    path = transcript_path(session)
    return path if os.path.isfile(path) else None


class _Events(Transcript):
    look_back = 1_000_000  # for the hook that asked for a retry

    def __init__(self, file: BinaryIO, start: int) -> None:
        super().__init__(file, start)
        self.session = as_text(as_object(head(file)[0].get("data")).get("sessionId"))
        self._calls: dict[str, tuple[Tool, str]] = {}
        self._retry = ""

    def name(self, path: str) -> str:
        return super().name(os.path.dirname(path) if os.path.basename(path) == "events.jsonl" else path)

    def _turns(self, record: Fields) -> Iterator[Turn]:
        kind, data = record.get("type"), as_object(record.get("data"))
        if record.get("agentId") or data.get("parentToolCallId"):
            return  # a subagent's
        if kind == "user.message":
            yield from self._prompt(data)
        elif kind in ("assistant.message", "session.task_complete"):
            yield from said("assistant", data.get("content") or data.get("summary"))
        elif kind == "hook.end":
            output = as_object(data.get("output"))
            if data.get("hookType") == "agentStop" and output.get("decision") == "block":
                self._retry = as_text(output.get("reason")).strip()
            yield from said("context", output.get("additionalContext"))
        elif kind == "skill.invoked":
            yield from said("context", data.get("content"))
        elif kind == "permission.completed" and data.get("decisionSource") in (None, "human_response"):
            yield from said("user", as_object(data.get("result")).get("feedback"))
        elif kind == "human_response.recorded" and data.get("actor") == "human_response":
            response = as_object(data.get("response"))
            yield from said("assistant", [response.get("message"), response.get("question")])
            yield from said("plan", response.get("planContent"))
            yield from said("user", [response.get(name) for name in ("content", "answer", "feedback")])
        elif kind == "tool.execution_start":
            if len(self._calls) > _MOST_CALLS:
                self._calls.clear()
            command = as_text(as_object(data.get("arguments")).get("command"))
            self._calls[as_text(data.get("toolCallId"))] = (_tool(data), command)
        elif kind == "tool.execution_complete":
            yield from _result(data, *self._calls.pop(as_text(data.get("toolCallId")), ("", "")))

    def _prompt(self, data: Fields) -> Iterator[Turn]:
        """What a Stop hook asks for comes back as a prompt like any other."""
        text = as_text(data.get("content"))
        if is_retry := bool(self._retry) and self._retry in text:
            self._retry = ""
        injected = is_retry or data.get("isAutopilotContinuation") or data.get("source") not in (None, "user")
        yield from said("context" if injected else "user", text)


read = _Events


def _tool(call: Fields) -> Tool:
    name = as_text(call.get("toolName"))
    if name in ("bash", "powershell"):
        return "command"
    return "fetch" if name.startswith("web_") or call.get("mcpServerName") else ""


def _result(data: Fields, tool: Tool, command: str) -> Iterator[Turn]:
    text = as_text(as_object(data.get("result")).get("content"))
    if edits := as_objects(data.get("fileEdits")):
        yield from (Turn("tool", "", "edit", as_text(edit.get("path"))) for edit in edits)
    elif data.get("success"):  # which it is for a command that ran and failed, too
        yield Turn("tool", text, tool, command, bool(as_object(data.get("shellExecution")).get("exitCode")))
    else:
        yield from said("context", data.get("error"))
