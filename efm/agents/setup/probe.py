"""Running the hooks as the client would, for `efm doctor`.

A wired hook exits 0 and says nothing when it fails, so silence proves nothing. Each command is run in a
scratch project, where it has to deliver an entry; the real project's notices and queue stay as they are.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from typing import TYPE_CHECKING

from efm.agents.claude.install import local_settings, shared_settings, wiring
from efm.core.files import decode, write_atomic
from efm.core.git import is_tracked
from efm.core.project import Project
from efm.core.text import one_line
from efm.store import Store
from efm.store.failures import failures

if TYPE_CHECKING:
    from efm.core.record import Json

_ENTRY = {
    "id": "lesson-probe-00000000",
    "type": "lesson",
    "classification": "soft",
    "title": "The hooks reach the agent",
    "content": ["Checked by efm doctor"],
    "rule": "Keep probe.py as it is",
    "source": ["probe.py"],
    "created_at": "2026-01-01T00:00:00Z",
}
_FIELDS: dict[str, Json] = {
    "SessionStart": {"source": "startup"},
    "UserPromptSubmit": {"prompt": "Carry on with the work"},
    "PreToolUse": {"tool_name": "Bash", "tool_input": {"command": "ls"}},
    "PostToolUse": {"tool_name": "EnterPlanMode", "tool_input": {}, "tool_response": {}},
    "PostToolUseFailure": {"tool_name": "Bash", "tool_input": {"command": "ls"}, "error": "Exit code 2"},
    "InstructionsLoaded": {"file_path": "CLAUDE.md", "load_reason": "session_start"},
    "SubagentStart": {"agent_id": "probe", "agent_type": "general-purpose"},
    "Stop": {"stop_hook_active": False, "last_assistant_message": "Done."},
    "PreCompact": {"trigger": "auto"},
    "SessionEnd": {"reason": "other"},
}
_SECONDS = 30


class ProbeError(Exception):
    """How a hook misbehaved."""


@dataclass(frozen=True)
class WiredHook:
    event: str
    command: str
    args: tuple[str, ...] | None = None  # with them, the client uses no shell


def wired_hooks(project: Project) -> list[WiredHook]:
    """EFM's hooks in the settings. From a file that came with the repository, only what init could write."""
    tracked = {
        project.absolute(path)
        for path in (wiring.LOCAL_SETTINGS, wiring.SHARED_SETTINGS)
        if path == wiring.SHARED_SETTINGS or is_tracked(project.root, path)
    }
    found = []
    for path, event, _, hook in wiring.running(project):
        if event in _FIELDS:
            args = tuple(map(str, hook["args"])) if isinstance(hook.get("args"), list) else None
            written = (local_settings.command(event), shared_settings.command(event))
            known = ("efm hook", local_settings.PORTABLE_COMMAND, *written)
            if path not in tracked or (hook["command"] in known and args is None):
                found.append(WiredHook(event, str(hook["command"]), args))
    return list(dict.fromkeys(found))


def problems(project: Project, hooks: list[WiredHook]) -> list[str]:
    """What went wrong, each kind once, with the events that it struck."""
    struck: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory(prefix="efm-doctor-", ignore_cleanup_errors=True) as folder:
        scratch = _scratch_project(folder)
        delivering: set[tuple[str, object]] = set()
        for number, hook in enumerate(hooks):
            try:
                if (hook.command, hook.args) not in delivering:
                    _check_delivery(hook, scratch, f"delivery-{number}")
                    delivering.add((hook.command, hook.args))
                _run(hook, scratch, {"hook_event_name": hook.event, **_FIELDS[hook.event]})
                if hook.event == "PreToolUse":  # here a failure of the real store is recorded, to be shown
                    _run(hook, project, _read_of(project.absolute(".efm-doctor")), scratch=False)
            except ProbeError as error:
                struck.setdefault(str(error), []).append(hook.event)
        return [f"{', '.join(events)}: {problem}" for problem, events in struck.items()] + failures(scratch)


def unanswered(project: Project, commands: dict[str, str], reading: Json) -> list[str]:
    """As `problems`, for another client's commands by event, each given its payload for `reading` a file.

    They start in the real project, where they look for the launcher.
    """
    struck: dict[str, list[str]] = {}
    with tempfile.TemporaryDirectory(prefix="efm-doctor-", ignore_cleanup_errors=True) as folder:
        scratch = _scratch_project(folder)
        for number, command in enumerate(dict.fromkeys(commands.values())):
            try:
                fields = {**reading, "session_id": f"delivery-{number}", "transcript_path": None}
                _require_entry(_run(WiredHook("", command), scratch, fields, start=project.root))
            except ProbeError as error:
                struck.setdefault(str(error), []).extend(e for e in commands if commands[e] == command)
        return [f"{', '.join(events)}: {problem}" for problem, events in struck.items()] + failures(scratch)


def _scratch_project(folder: str) -> Project:
    project = Project(folder)
    write_atomic(project.absolute("probe.py"), "answer = 42\n")
    write_atomic(project.absolute("transcript.jsonl"), "")
    write_atomic(project.config, json.dumps({"preset": "minimal"}))
    write_atomic(os.path.join(project.store, "events.jsonl"), json.dumps(_ENTRY) + "\n")
    Store(project).records()  # builds the index, without which a hook on a busy machine may stay silent
    return project


def _check_delivery(hook: WiredHook, scratch: Project, session: str) -> None:
    """One entry point serves every event, so any of the commands can be asked about a Read."""
    _require_entry(_run(hook, scratch, {**_read_of(scratch.absolute("probe.py")), "session_id": session}))


def _require_entry(reply: str) -> None:
    if str(_ENTRY["id"]) not in reply:
        raise ProbeError("the command gives no answer, as when its Python or its package is gone")


def _read_of(path: str) -> Json:
    return {"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {"file_path": path}}


def _run(hook: WiredHook, project: Project, fields: Json, *, scratch: bool = True, start: str = "") -> str:
    payload = {"session_id": "efm-doctor", "cwd": project.root, **fields}
    variables = {"CLAUDE_PROJECT_DIR": project.root, "EFM_ROOT": project.root, "EFM_NO_WORKER": "1"}
    if scratch:
        payload.setdefault("transcript_path", project.absolute("transcript.jsonl"))
    argv = [_shell(), "-c", hook.command] if hook.args is None else [hook.command, *hook.args]
    try:
        done = subprocess.run(
            argv,
            input=json.dumps(payload).encode(),
            cwd=start or project.root,
            env={**os.environ, **variables},
            capture_output=True,
            timeout=_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ProbeError(f"no answer within {_SECONDS} s") from None
    except OSError as error:
        raise ProbeError(f"cannot start {argv[0]} ({error.strerror})") from None
    if done.returncode:
        raise ProbeError(f"exit status {done.returncode} {one_line(decode(done.stderr, lossless=True), 160)}")
    output = decode(done.stdout, lossless=True)
    try:
        json.loads(output.strip() or "{}")
    except ValueError:
        raise ProbeError(f"the client cannot read its output, {one_line(output, 80)!r}") from None
    return output


def _shell() -> str:
    """On Windows the client runs hooks in Git Bash, whose folder is seldom on PATH."""
    if os.name != "nt":
        return "/bin/sh"
    beside_git = os.path.join(os.path.dirname(os.path.dirname(shutil.which("git") or "")), "bin", "bash.exe")
    return os.environ.get("CLAUDE_CODE_GIT_BASH_PATH") or shutil.which("sh") or beside_git
