"""Hooks that fill the memory from the conversation. They only queue; the worker does the reading."""

from __future__ import annotations

from efm.core.files import tail

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call

_LONGEST_REPLY = 30_000


def on_stop(call: Call) -> None:
    """Says nothing: context here would cost the model another turn."""
    settings, transcript = call.config.v3, call.event.transcript
    if not (transcript and settings.auto_draft_from_conversation):
        return
    if call.event.kind == "compact" and not settings.harvest_on_compact:
        return
    job = {"transcript": transcript, "session": call.event.session}
    if (reply := call.event.text) and not _is_on_disk(reply, transcript):
        from efm.core.secrets import redact, strip_private

        job["last_reply"] = redact(strip_private(reply)[:_LONGEST_REPLY])  # the queue is a file too
    call.enqueue("harvest", **job)


def _is_on_disk(reply: str, transcript: str) -> bool:
    """A client may report the end of a reply before it has written it."""
    # Its longest late run of characters that JSON writes as they are.
    runs = "".join(c if " " <= c <= "~" and c not in '"\\' else "\n" for c in reply[-200:]).split("\n")
    ending = max(runs, key=len).encode()
    written = tail(transcript, 200_000)
    return len(ending) >= min(20, len(reply)) and ending in written
