"""What the cited file alone says about a source. The hooks stop here; `efm verify` looks further."""

from __future__ import annotations

import os

from efm.core.sources import Source
from efm.core.text import count
from efm.evidence.document import Document, Documents, Unread
from efm.evidence.pin_format import DamagedPinError, NewerPinError, Pin

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    from efm.core.record import Json
    from efm.evidence.matching import Match

    State = Literal["intact", "moved", "changed", "gone", "unpinned", "unverifiable"]

OUTSIDE = "it leaves the project, so it is not read"
DAMAGED = "its pin is damaged"
_UNCHECKED = {
    "pr": "a pull request cannot be checked here",
    "url": "a URL is never fetched",
    "conversation": "a conversation is not kept in the project",
    "commit": "git was not asked",
}


class Sighting:
    """`place` is where the evidence is now. With `lost`, it may yet turn up in another file."""

    def __init__(
        self,
        state: State,
        place: Source | None = None,
        detail: str = "",
        *,
        match: Match | None = None,
        lost: Pin | None = None,
    ) -> None:
        self.state = state
        self.place = place
        self.detail = detail
        self.match = match
        self.lost = lost


def examine(documents: Documents, source: Source, stored: Json | None) -> Sighting:
    if source.kind in _UNCHECKED:
        return Sighting("unverifiable", detail=_UNCHECKED[source.kind])
    if source.lines == (0, 0) or not source.path:
        return Sighting("unverifiable", detail="a placeholder that names no evidence")
    found = documents.open_cited(source)
    if isinstance(found, Unread) and found.reason == "outside":
        return Sighting("unverifiable", detail=OUTSIDE)
    if reason := documents.why_absent(found):
        return Sighting("unverifiable", detail=reason)
    try:
        pin = None if stored is None else Pin(stored)
    except NewerPinError:
        return Sighting("unverifiable", detail="a later release of EFM pinned it; upgrade to check it")
    except DamagedPinError:
        sighting = _unpinned(found, source)
        sighting.detail = sighting.detail or DAMAGED
        return sighting
    if pin is None:
        return _unpinned(found, source)
    if isinstance(found, Unread) or pin.kind != "text":
        return _opaque(documents, found, pin)
    return _verbatim(found, source, pin) or _compared(found.as_read_for(pin), source, pin)


def _verbatim(found: Document, source: Source, pin: Pin) -> Sighting | None:
    """The commonest cases, settled by checksum: the very same lines, in place or shifted."""
    lines = source.lines or (pin.lines if source.name else None)
    if (not lines or found.has(lines)) and found.checksum(source.lines) == pin.checksum:
        if not (source.lines and _may_be_decorated(found, source.lines[0], pin)):
            return Sighting("intact", place_of(found.path, lines))
    elif not pin.twins and (source.kind == "lines" or (pin.own >= 0 and source.name and not source.lines)):
        by_lines = source.kind == "lines"
        shifted = found.shifted(pin.top, pin.lines[1] - pin.lines[0] + 1)
        places = [
            lines
            for lines in shifted
            if (
                found.checksum(lines) == pin.checksum
                if by_lines
                else found.symbol_checksum(source.name, lines) == pin.own
            )
        ]
        if len(places) == 1 and not _may_be_decorated(found, places[0][0], pin):
            return Sighting("moved" if by_lines else "intact", place_of(found.path, places[0]))
    return None


def _may_be_decorated(document: Document, first: int, pin: Pin) -> bool:
    above = document.rows[first - 2].strip() if first > 1 and pin.whole == "first" else ""
    return above.startswith(("@", "#[")) or above.endswith(")")


def place_of(path: str, lines: tuple[int, int] | None = None) -> Source:
    return Source("lines" if lines else "path", path, lines=lines)


def _unpinned(found: Document | Unread, source: Source) -> Sighting:
    if isinstance(found, Unread):
        if found.reason in ("missing", "special"):
            return Sighting("gone", detail="there is no such file")
        if source.kind == "path":
            return Sighting("unpinned", place_of(found.path))
        if found.reason == "folder":
            return Sighting("gone", detail="the path is a folder")
        return Sighting("unverifiable", detail=f"the file is {found.reason}")
    if source.lines and not found.has(source.lines):
        return Sighting(
            "gone", detail=f"there are no such lines; the file has {count(len(found.rows), 'line')}"
        )
    parts = found.named(source)
    if source.name and not parts:
        return Sighting("gone", detail=f"the file has no such {source.kind}")
    lines = source.lines or ((parts[0].first, parts[0].last) if parts else None)
    return Sighting("unpinned", place_of(found.path, lines))


def _opaque(documents: Documents, found: Document | Unread, pin: Pin) -> Sighting:
    """The pin, or what is at its path now, is something other than text."""
    reason, place = found.reason if isinstance(found, Unread) else "text", place_of(found.path)
    if pin.kind == "folder" and reason == "folder":
        return Sighting("intact", place)
    if pin.kind == "folder" or reason in ("missing", "special", "folder"):
        return Sighting(
            "gone", detail=f"there is no such {pin.kind if pin.kind == 'folder' else 'file'}", lost=pin
        )
    if pin.kind == "text" and reason == "binary":
        return Sighting("changed", place, "the file is no longer text")
    if pin.kind == "text" or reason == "unreadable" or (documents.hurried and reason == "large"):
        return Sighting("unverifiable", detail=f"the file is {'too large' if reason == 'large' else reason}")
    from efm.evidence.hashes import file_digest

    path = documents.project.absolute(found.path)
    try:
        size = os.path.getsize(path)
        if size == pin.size and file_digest(path) == pin.digest:
            return Sighting("intact", place)
    except OSError:
        return Sighting("unverifiable", detail="the file is unreadable")
    return Sighting("changed", place, f"its bytes differ: {pin.size:,} then, {size:,} now")


def _compared(document: Document, source: Source, pin: Pin) -> Sighting:
    from efm.evidence.matching import Match, Search, is_unchanged, scope_of

    tokens = document.tokens
    if source.kind == "path" or not pin.size:
        span = tokens.between(*source.lines or (1, len(document.rows) + 1))
        if source.lines and not document.has(source.lines):
            return _unpinned(document, source)
        match = Match(document, span, exact=is_unchanged(document, span, pin))
        return Sighting(
            "intact" if match.exact else "changed", place_of(document.path, source.lines), match=match
        )
    for part in [] if source.lines else document.named(source):
        span = tokens.between(part.first, part.last)
        if is_unchanged(document, span, pin):
            return Sighting("intact", place_of(document.path, (part.first, part.last)))
    for part in [] if source.lines else document.named(source):
        if scope_of(part) == pin.scope:
            match = Match(document, tokens.between(part.first, part.last))
            return Sighting("changed", place_of(document.path, (part.first, part.last)), match=match)
    found = Search(document, pin, (source.lines or pin.lines)[0]).at_home()
    if found is None:
        return Sighting("gone", detail="the cited text was not found", lost=pin)
    place = place_of(document.path, found.lines(pin))
    if not found.exact:
        return Sighting("changed", place, match=found, lost=None if found.sure else pin)
    return Sighting("intact" if place.lines == source.lines else "moved", place, match=found)
