"""Which client has called the hook. Several run Claude Code's wiring by themselves, and do not say so."""

from __future__ import annotations

import os

from efm.agents.wire import text_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.wire import WireEvent
    from efm.core.record import Json

_CLASSES = {
    "claude": "ClaudeEvent",
    "codex": "CodexEvent",
    "copilot": "CopilotEvent",
    "cursor": "CursorEvent",
    "gemini": "GeminiEvent",
    "vscode": "VsCodeEvent",
}


def event_of(payload: Json, wired_for: str) -> WireEvent | None:
    """None where the client also runs hooks of its own, which answer. `wired_for` is empty in Claude's."""
    client = "claude" if _is_claudes(payload) else _client(payload, wired_for)
    name = _CLASSES[client]
    event: WireEvent = getattr(__import__(f"efm.agents.{client}.payloads", fromlist=[name]), name)(payload)
    if wired_for or client not in ("copilot", "vscode"):
        return event
    from efm.agents.copilot import HOOKS_FILE

    return None if os.path.isfile(os.path.join(event.first_folder or event.folder, HOOKS_FILE)) else event


def _client(payload: Json, wired_for: str) -> str:
    """By the payload first: a client that is run from another's terminal inherits its variables."""
    transcript, tool = os.path.basename(text_of(payload, "transcript_path")), text_of(payload, "tool_name")
    if "cursor_version" in payload or "workspace_roots" in payload:
        return "cursor"
    if wired_for == "codex" or "turn_id" in payload or transcript.startswith("rollout-"):
        return "codex"
    if wired_for == "gemini" or text_of(payload, "hook_event_name").startswith(("Before", "After")):
        return "gemini"
    has_own_tool = tool[:1].islower() and not tool.startswith("mcp__")
    if not (wired_for or has_own_tool or "timestamp" in payload):
        return "claude"
    if transcript.startswith("session-"):
        return "gemini"
    is_copilot = not has_own_tool and transcript in ("", "events.jsonl") and "hookEventName" not in payload
    return "copilot" if is_copilot or os.environ.get("COPILOT_CLI") else "vscode"


def _is_claudes(payload: Json) -> bool:
    """Whatever fields a later release of that client may add."""
    session = os.environ.get("CLAUDE_CODE_SESSION_ID")
    return bool(session) and payload.get("session_id") == session
