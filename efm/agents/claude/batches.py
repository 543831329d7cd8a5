"""Whether two tool calls came in one reply, so that the model wrote both before it heard of either."""

from __future__ import annotations

import json
import os

from efm.core.files import tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Event

_TAIL = 1_000_000  # bytes


def sent_together(event: Event, first: str) -> bool:
    """False if the transcript does not show it."""
    path, second = event.transcript, event.call_id
    if event.agent:
        path = os.path.join(
            path.removesuffix(".jsonl"), "subagents", f"agent-{os.path.basename(event.agent)}.jsonl"
        )
    if not first or not second or first == second:
        return False
    lines = tail(path, _TAIL).split(b"\n")
    reply = _reply_with(lines, second)
    return reply is not None and reply == _reply_with(lines, first)


def _reply_with(lines: list[bytes], call_id: str) -> object:
    needle = json.dumps(call_id).encode()
    for line in lines:
        if needle in line:
            try:
                record = json.loads(line)
                blocks = record["message"]["content"] if record["type"] == "assistant" else []
                if any(block.get("id") == call_id for block in blocks):
                    return record["message"]["id"]
            except (ValueError, LookupError, TypeError, AttributeError):
                continue
    return None
