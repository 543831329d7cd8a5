"""Finding pinned text in one file, as it was or edited.

A look-alike must never stand in for text that was edited, so a match is only `sure` when something besides
its content agrees: the definition that holds it, or the tokens on either side.
"""

from __future__ import annotations

from efm.evidence import hashes
from efm.evidence.alignment import Span, seek, shared_start, similarity
from efm.evidence.document import MOST_COPIES, Document
from efm.evidence.pin_format import CONTEXT

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.evidence.pin_format import Pin
    from efm.evidence.syntax.outline import Part

_RELATED = 0.5  # the similarity from which text in the expected place is an edit of what was there
_ALIKE = 0.6  # the same, for text in any other place
_FAINT = 0.15  # the same, for a definition of the same name
_DISTINCTIVE = 20  # tokens; fewer may well occur in another file by chance


class Match:
    """Tokens `start` to `stop` of a document are the pinned text: as it was if `exact`, else edited."""

    def __init__(self, document: Document, span: Span, *, exact: bool = False, sure: bool = False) -> None:
        self.document = document
        self.start, self.stop = span
        self.exact = exact
        self.sure = sure

    def lines(self, pin: Pin) -> tuple[int, int]:
        tokens = self.document.tokens
        if self.start == self.stop:
            return 1, max(1, len(self.document.rows))
        first, last = tokens.place(self.start, self.stop)
        if not self.exact:
            return first, last
        # Blank lines that were cited stay cited, as far as they are still there.
        lowest = tokens.place(self.start - 1, self.start)[1] + 1 if self.start else 1
        after = self.stop + tokens.is_separator(self.stop)
        highest = tokens.lines[after] - 1 if after < len(tokens.lines) else len(self.document.rows)
        first = min(first, max(first - pin.padding[0], lowest))
        return first, max(min(last + pin.padding[1], highest), tokens.lines[self.stop - 1])


def scope_of(part: Part) -> str:
    """Four characters for its own name, then four for its whole name."""
    # A prototype that stays behind must not be taken for the function that has moved away.
    whole = "\n".join(part.names) + ";" * (part.kind == "member")
    return hashes.short(part.names[-1], 4) + hashes.short(whole, 4)


def holder(document: Document, first: int, last: int) -> Part | None:
    """The innermost definition or section around these lines."""
    around = [p for p in document.parts if p.first <= first and last <= p.last and p.kind != "local"]
    return around[-1] if around else None


def is_unchanged(document: Document, span: Span, pin: Pin) -> bool:
    return span[1] - span[0] == pin.size and hashes.digest(document.tokens, *span) == pin.digest


class Search:
    """One pin against one document. `near` is the line where the text was last seen."""

    def __init__(self, document: Document, pin: Pin, near: int = 1) -> None:
        self.document = document
        self.pin = pin
        self.near = near
        self._found_scopes: list[Part] | None = None

    def at_home(self) -> Match | None:
        """The best match in the cited file. Unless it is sure, a copy in another file outranks it."""
        copy = self._copy()
        if copy and copy.sure:
            return self._grown(copy) or copy
        gap = self._gap()
        if span := self._edited_in_place(gap):
            return Match(self.document, span, sure=True)
        if copy:
            copy.sure = True
            return self._grown(copy) or copy
        span = self._edited_anywhere(gap)
        return Match(self.document, span) if span else None

    def copy_abroad(self) -> Match | None:
        """The same text in another file, if that cannot be chance."""
        copy = self._copy(abroad=True)
        if copy and (self.pin.size >= _DISTINCTIVE or self.pin.whole or self._is_flanked(copy.start, 0.5)):
            return self._grown(copy) or copy
        return None

    def edit_abroad(self) -> tuple[float, Match] | None:
        """Edited text in another file, and a score to rank it among other files' by."""
        pin, least, bonus = self.pin, _ALIKE, 0
        if not pin.whole:
            span = self._seek((0, len(self.document.trace)), least)
            span = span if span and (pin.size >= _DISTINCTIVE or self._is_anchored(span)) else None
        elif span := self._most_similar(self._scopes()):
            # `Class.method` is hardly there by chance; a bare `main` may well be.
            least, bonus = _FAINT if pin.scope[:4] == pin.scope[4:] else 0, 1
        else:
            span, least = self._most_similar(self._namesakes()), _RELATED
        if span and (score := self._similarity(span)) >= least:
            return score + bonus, Match(self.document, span)
        return None

    def _copy(self, *, abroad: bool = False) -> Match | None:
        pin, starts_line = self.pin, self.document.tokens.starts_line
        every = self.document.copies(pin.head, pin.size, pin.digest, self.near)
        # `limit = 30` is also the start of `limit = 30 * 60`. Only re-wrapping explains a shared line.
        starts = [
            start
            for start in every
            for before, after in [self._agreement(start, start + pin.size)]
            if (starts_line(start) or before >= 0.5) and (starts_line(start + pin.size) or after >= 0.5)
        ]
        if not starts:
            return None
        start = max(starts, key=lambda at: (self._in_scope(at), sum(self._agreement(at, at + pin.size))))
        in_scope = self._in_scope(start)
        lost_a_twin = len(every) <= pin.twins and not abroad
        if lost_a_twin and not (in_scope and (pin.whole or self._is_flanked(start, 0.75))):
            return None
        sure = in_scope or self._is_flanked(start, 1)
        return Match(self.document, (start, start + pin.size), exact=True, sure=sure)

    def _grown(self, copy: Match) -> Match | None:
        """A function can gain a decorator, or lines at its end, and still hold all that was cited."""
        line = self.document.tokens.lines[copy.start]
        for part in self._namesakes() if self.pin.whole else ():
            if part.first <= line <= part.head and part.kind in ("routine", "container"):
                start, stop = self._span(part)
                if start < copy.start or (stop > copy.stop and self.document.tokens.columns):
                    return Match(self.document, (start, stop), sure=True)
        return None

    def _edited_in_place(self, gap: Span | None) -> Span | None:
        if self.pin.whole and self._scopes():
            return self._most_similar(self._scopes())
        if gap and gap[0] < gap[1]:
            if self.pin.whole:  # renamed
                inside = [p for p in self.document.parts if gap[0] <= self._span(p)[0] < gap[1]]
                span = self._most_similar(inside)
            else:
                span = gap if gap[1] - gap[0] <= 1.25 * self.pin.size + 8 else self._seek(gap, _RELATED)
            if span and self._similarity(span) >= _RELATED:
                return span
        return None

    def _edited_anywhere(self, gap: Span | None) -> Span | None:
        pin = self.pin
        if pin.whole:  # in a class that was renamed, or moved to another
            span = self._most_similar(self._namesakes()) if len(self._namesakes()) > pin.namesakes else None
            return span if span and self._similarity(span) >= _RELATED else None
        if gap:
            return gap if gap[0] < gap[1] else None
        for part in self._scopes():
            if span := self._seek(self._span(part), _RELATED):
                return span
        span = self._seek((0, len(self.document.trace)), _RELATED)
        if span and not is_unchanged(self.document, span, pin):  # an untouched twin is no edit
            distinctive = pin.size >= _DISTINCTIVE and self._similarity(span) >= _ALIKE
            return span if distinctive or self._is_anchored(span) else None
        return None

    def _gap(self) -> Span | None:
        """What now lies between the tokens that stood before and after the pinned text."""
        pin, trace, lines = self.pin, self.document.trace, self.document.tokens.lines
        for width in (CONTEXT, CONTEXT // 2):
            before, after = pin.before[-width:], pin.after[:width]
            starts = [at + len(before) for at in _occurrences(trace, before)] if before else [0]
            gaps = []
            for start in starts:
                stop = trace.find(after, start) if after else len(trace)
                if 0 <= stop - start <= 3 * pin.size + 40:
                    gaps.append((start, stop))
            gaps = [gap for gap in gaps if not is_unchanged(self.document, gap, pin)]
            if gaps and lines:
                return min(gaps, key=lambda gap: abs(lines[min(gap[0], len(lines) - 1)] - self.near))
        return None

    def _seek(self, within: Span, least: float) -> Span | None:
        if span := seek(self.pin, self.document.trace, within):
            span = self.document.tokens.between(*self.document.tokens.place(*span))
        return span if span and self._similarity(span) >= least else None

    def _namesakes(self) -> list[Part]:
        return self.document.parts_by_name.get(self.pin.scope[:4], [])

    def _scopes(self) -> list[Part]:
        """The parts with the whole name of the one that held the pinned text."""
        if self._found_scopes is None:
            nearest = sorted(self._namesakes(), key=lambda part: abs(part.first - self.near))[:MOST_COPIES]
            self._found_scopes = [part for part in nearest if scope_of(part) == self.pin.scope]
        return self._found_scopes

    def _span(self, part: Part) -> Span:
        return self.document.tokens.between(part.head if self.pin.whole == "head" else part.first, part.last)

    def _most_similar(self, parts: list[Part]) -> Span | None:
        spans = [span for span in map(self._span, parts[:MOST_COPIES]) if span[0] < span[1]]
        if len(spans) < 2:
            return spans[0] if spans else None
        return max(spans, key=lambda span: self._similarity(span) + sum(self._agreement(*span)) / 4)

    def _similarity(self, span: Span) -> float:
        return similarity(self.pin, self.document.trace[span[0] : span[1]])

    def _in_scope(self, start: int) -> bool:
        lines = self.document.tokens.lines
        first, last = lines[start], lines[start + self.pin.size - 1]
        if not self.pin.scope:
            return holder(self.document, first, last) is None
        return any(part.first <= first <= part.last for part in self._scopes())

    def _agreement(self, start: int, stop: int) -> tuple[float, float]:
        """The share of the tokens before, and of those after, that are as they were."""
        trace = self.document.trace
        before, after = trace[max(0, start - CONTEXT) : start], trace[stop : stop + CONTEXT]
        return _shared(self.pin.before[::-1], before[::-1]), _shared(self.pin.after, after)

    def _is_flanked(self, start: int, share: float) -> bool:
        return sum(self._agreement(start, start + self.pin.size)) >= 2 * share

    def _is_anchored(self, span: Span) -> bool:
        before, after = self._agreement(*span)
        return bool((self.pin.before and before >= 0.5) or (self.pin.after and after >= 0.5))


def _shared(old: str, new: str) -> float:
    return shared_start(old, new) / len(old) if old else float(not new)


def _occurrences(text: str, part: str) -> list[int]:
    found, at = list[int](), text.find(part)
    while at >= 0 and len(found) < MOST_COPIES:
        found.append(at)
        at = text.find(part, at + 1)
    return found
