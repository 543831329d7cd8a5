"""Quotes as evidence: the words have to be in the conversation, the file or the commit that is cited."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING

from efm.core.agent_env import current_session
from efm.core.errors import InvalidError
from efm.core.git import git
from efm.core.project import Project
from efm.core.secrets import REDACTED, redact
from efm.core.sources import Source, parse_source
from efm.core.text import one_line, well_formed
from efm.drafts.transcript import Transcripts, last_prompt, latest_turns
from efm.evidence.document import Document, Documents
from efm.schema.entry import tolerate
from efm.store.intake import marks_of_secrets, screen

if TYPE_CHECKING:
    from efm.core.record import Json

_RECENT_BYTES = 4_000_000
_SHORTEST_QUOTE = 8


def current_request(project: Project, transcripts: Transcripts) -> str | None:
    """The last thing that the user asked the agent that is running this command."""
    path = transcripts.of_session(project, transcripts.current(project))
    return last_prompt(transcripts.read, path or "", _RECENT_BYTES) or None


def with_quote_in_meta(entry: Json) -> Json:
    """A model writes `quote` beside the other fields. It is stored in `_meta`."""
    rest = {key: value for key, value in entry.items() if key != "quote"}
    return {**rest, "_meta": {**entry["_meta"], "quote": entry["quote"]}} if entry.get("quote") else rest


def with_checked_quote(
    project: Project, raw: object, transcripts: Transcripts, *, allow_secret: bool
) -> object:
    """For a save that skips the draft. Input with no top-level `quote` is left as it is."""
    if not (isinstance(raw, Mapping) and "quote" in raw):
        return raw
    entry = tolerate(raw)
    screen(entry, marks_of_secrets(entry) if allow_secret else ())  # first, since a refusal repeats the words
    entry = with_quote_in_meta(entry)
    try:
        return cite(project, entry, transcripts) if raw["quote"] else entry
    except InvalidError:
        if current_session():
            raise
        return raw  # a program may use `quote` as a field of its own, which is kept with a warning


def cite(project: Project, entry: Json, transcripts: Transcripts | None) -> Json:
    """The entry, citing what its `_meta.quote` is from. InvalidError if the words are not there."""
    quote, given = entry["_meta"].get("quote"), entry.get("source") or []
    sources = [parse_source(source) for source in given]
    sessions = [source.name for source in sources if source.kind == "conversation"]
    if not sessions and not quote:
        return entry
    if not isinstance(quote, str) or len(_squeeze(quote)) < _SHORTEST_QUOTE:
        raise InvalidError("quote: give at least a few of the source's exact words, with --quote or in JSON")
    for session in sessions:
        _check(project, transcripts, session, quote)
    if sessions or any(_holds(_text_of(project, source), quote) for source in sources):
        return entry
    current = transcripts.current(project) if transcripts else ""
    if current and (not sources or _was_said(project, transcripts, current, quote)):
        _check(project, transcripts, current, quote)
        return {**entry, "source": [*given, f"conversation:{current}"]}
    if not sources:
        raise InvalidError(
            "quote: outside a conversation, also give its source, as conversation:<session id>"
        )
    raise InvalidError(
        f"quote: {one_line(quote, 60)!r} is not in {one_line(', '.join(given), 200)}. Give its exact words, "
        "or cite where they were said, as conversation:<session id>"
    )


def _check(project: Project, transcripts: Transcripts | None, session: str, quote: str) -> None:
    if not (transcripts and transcripts.of_session(project, session)):
        raise InvalidError(
            f"source: conversation:{one_line(session, 80)} has no transcript on this machine, so the quote "
            "cannot be checked. Cite a file or a commit instead"
        )
    if not _was_said(project, transcripts, session, quote):
        raise InvalidError(
            f"quote: neither the user nor the agent said {one_line(quote, 60)!r} in conversation:{session}. "
            "Give the exact words; tool output and private text do not count"
        )


def _was_said(project: Project, transcripts: Transcripts | None, session: str, quote: str) -> bool:
    if not transcripts or not (path := transcripts.of_session(project, session)):
        return False
    turns = (turn for reach in (_RECENT_BYTES, None) for turn in latest_turns(transcripts.read, path, reach))
    return any(_holds(turn.own_words, quote) for turn in turns)


def _text_of(project: Project, source: Source) -> str:
    """A commit's message and change, or the cited part of a file."""
    if source.kind == "commit":
        plain = ["--no-color", "--no-ext-diff", "--format=%B"]
        return well_formed(git(project.root, "show", *plain, source.name, "--") or "")
    with suppress(InvalidError):  # intake says what is wrong with a source
        if source.path and isinstance(document := Documents(project).open_cited(source), Document):
            first, last = source.lines or (1, len(document.rows))
            return "\n".join(document.rows[first - 1 : last])
    return ""


def _holds(text: str, quote: str) -> bool:
    return _squeeze(quote) in _squeeze(redact(text) if REDACTED in quote else text)


def _squeeze(text: str) -> str:
    """Only the letters and digits, since a quote is retyped with other spacing and quotation marks."""
    return re.sub(r"[\W_]+", "", text).casefold()
