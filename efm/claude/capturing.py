"""Hooks that fill the memory from the conversation. They nudge and queue; the worker does the reading."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.claude.call import Call

NUDGE = (
    "EFM: this reads like a lasting rule. If it is, propose it for review: efm drafts add --type constraint "
    "--title '…' --rule '…' --content 'why' --quote 'their exact words'"
)
_LONGEST_REPLY = 30_000


def on_prompt(call: Call) -> None:
    if call.config.v3.auto_draft_from_conversation:
        from efm.capture.corrections import reads_as_lasting

        if reads_as_lasting(call.text("prompt")) and _is_first_time(call):
            call.tell_model(NUDGE)


def _is_first_time(call: Call) -> bool:
    """A prompt that is sent again is not nudged again."""
    import zlib

    from efm.core.errors import StorageError
    from efm.core.files import read_text, write_atomic

    mark = str(zlib.crc32(f"{call.session} {call.text('prompt')}".encode("utf-8", "replace")))
    path = call.project.cache("nudged.txt")
    marks = read_text(path).split() if os.path.isfile(path) else []
    if mark not in marks:
        try:
            write_atomic(path, " ".join([*marks[-100:], mark]))
        except StorageError:
            pass  # a read-only store still gets its nudge
    return mark not in marks


def on_stop(call: Call) -> None:
    """Stop, PreCompact and SessionEnd. Says nothing: context here would cost the model another turn."""
    settings, transcript = call.config.v3, call.text("transcript_path")
    if not (transcript and settings.auto_draft_from_conversation):
        return
    if call.event == "PreCompact" and not settings.harvest_on_compact:
        return
    transcript = os.path.join(call.text("cwd"), os.path.expanduser(transcript))  # the worker runs elsewhere
    job = {"transcript": transcript, "session": call.session}
    if (reply := call.text("last_assistant_message")) and not _is_on_disk(reply, transcript):
        from efm.core.secrets import redact, strip_private

        job["last_reply"] = redact(strip_private(reply)[:_LONGEST_REPLY])  # the queue is a file too
    call.enqueue("harvest", **job)


def _is_on_disk(reply: str, transcript: str) -> bool:
    """Older clients can fire Stop before they have written the reply."""
    # Its longest late run of characters that JSON writes as they are.
    runs = "".join(c if " " <= c <= "~" and c not in '"\\' else "\n" for c in reply[-200:]).split("\n")
    ending = max(runs, key=len).encode()
    try:
        if not os.path.isfile(transcript):
            return False
        with open(transcript, "rb") as file:
            file.seek(max(0, os.path.getsize(transcript) - 200_000))
            return len(ending) >= min(20, len(reply)) and ending in file.read(200_000)
    except OSError:
        return False
