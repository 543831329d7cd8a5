"""A conversation as evidence: the quoted words have to be in its transcript."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from efm.capture.transcript import Transcript, Turn
from efm.core.errors import InvalidError
from efm.core.sources import parse_source
from efm.core.text import one_line

if TYPE_CHECKING:
    from efm.core.record import Json

_RECENT_BYTES = 4_000_000
_SHORTEST_QUOTE = 8


def current_session() -> str | None:
    """The conversation whose agent is running this command."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID") or None


def current_request() -> str | None:
    """The last thing that the user asked that agent."""
    path = _transcript(current_session() or "")
    prompts = [turn.text for turn in _turns(path, _RECENT_BYTES) if turn.role == "user"] if path else []
    return prompts[-1] if prompts else None


def cite(entry: Json) -> Json:
    """The entry, citing the conversation that its `_meta.quote` is from. InvalidError if that is not so."""
    quote, sources = entry["_meta"].get("quote"), entry.get("source") or []
    cited = [source.name for source in map(parse_source, sources) if source.kind == "conversation"]
    if not cited and not quote:
        return entry
    if not isinstance(quote, str) or len(_squeeze(quote)) < _SHORTEST_QUOTE:
        raise InvalidError("quote: a conversation is cited by the words said in it; give them with --quote")
    if not cited:
        if not (session := current_session()):
            raise InvalidError(
                "quote: outside Claude Code, also give its source, as conversation:<session id>"
            )
        cited, sources = [session], [*sources, f"conversation:{session}"]
    for session in cited:
        _check(session, quote)
    return {**entry, "source": sources}


def _check(session: str, quote: str) -> None:
    path = _transcript(session)
    if not path:
        raise InvalidError(
            f"source: conversation:{one_line(session, 80)} has no transcript on this machine, so the quote "
            "cannot be checked. Cite a file or a commit instead"
        )
    wanted = _squeeze(quote)
    for reach in (_RECENT_BYTES, None):
        if any(wanted in _squeeze(t.text) for t in _turns(path, reach) if t.role in ("user", "assistant")):
            return
    raise InvalidError(
        f"quote: neither the user nor the agent said {one_line(quote, 60)!r} in conversation:{session}. "
        "Give the exact words; tool output and private text do not count"
    )


def _transcript(session: str) -> str | None:
    if not re.fullmatch(r"[\w-]{1,100}", session):
        return None
    config = os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join(os.path.expanduser("~"), ".claude")
    return next(glob.iglob(os.path.join(glob.escape(config), "projects", "*", f"{session}.jsonl")), None)


def _turns(path: str, reach: int | None) -> Iterator[Turn]:
    try:
        with open(path, "rb") as file:
            yield from Transcript(file, max(0, os.path.getsize(path) - reach) if reach else 0)
    except OSError:
        return  # an unreadable transcript bears out no quote


def _squeeze(text: str) -> str:
    """Only the letters and digits, since a quote is retyped with other spacing and quotation marks."""
    return re.sub(r"[\W_]+", "", text).casefold()
