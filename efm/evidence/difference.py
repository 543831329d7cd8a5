"""Saying what differs in changed evidence.

A pin holds no text. The old lines come from git if it has the file as it was pinned; otherwise the trace
still shows which of the present lines are new, and where something was removed.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache, partial

from rapidfuzz.distance import Indel

from efm.core.files import tidy
from efm.core.git import git
from efm.core.secrets import redact
from efm.core.text import count, printable
from efm.evidence import hashes
from efm.evidence.document import LARGEST_TEXT, Document
from efm.evidence.matching import Match, is_unchanged
from efm.evidence.pin_format import HEAD, TAIL, Pin

_MOST_LINES = 24
_WIDTH = 160
_MOST_ALIGNED = 20_000  # tokens
_SLIDE = 8
_CREDENTIALS = (".env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".pem", ".key")

Edit = tuple[int, int, int, int]
"""Old tokens from and to, and the new ones that replace them."""


class Differences:
    def __init__(self, root: str) -> None:
        self._from_git = lru_cache(16)(partial(_from_git, root))

    def describe(self, pin: Pin, match: Match) -> str:
        """Lines such as `- L4  old` and `+ L4  new`, without anything that looks like a secret."""
        old = self.as_pinned(pin, match.document.path)
        if _holds_credentials(match.document) or (old and _holds_credentials(old)):
            return "the lines are not shown, because such a file holds credentials"
        rows = list(_two_sided(old, pin, match) if old else _one_sided(pin, match)) or _unplaced(pin, match)
        if len(rows) > _MOST_LINES:
            rows[_MOST_LINES:] = [f"and {count(len(rows) - _MOST_LINES, 'more line')}"]
        return "\n".join(rows)

    def as_pinned(self, pin: Pin, path: str) -> Document | None:
        """The file as it was when it was cited, if git has that."""
        old = self._from_git(pin.blob, path) if pin.blob else None
        return old if old and is_unchanged(old, old.tokens.between(*pin.lines), pin) else None


def _from_git(root: str, blob: str, path: str) -> Document | None:
    text = git(root, "cat-file", "blob", blob)
    return None if text is None or len(text) > LARGEST_TEXT else Document(path, tidy(text))


def _holds_credentials(document: Document) -> bool:
    """Where a secret need not look like one on a line by itself."""
    name = document.path.rpartition("/")[2].lower()
    return name.startswith(".env.") or name.endswith(_CREDENTIALS) or "PRIVATE KEY-----" in document.text


def _two_sided(old: Document, pin: Pin, match: Match) -> Iterator[str]:
    """Whole lines, but only those with a token that differs, so that re-wrapped lines stay out of it."""
    new, (start, stop) = match.document, old.tokens.between(*pin.lines)
    before, after = _by_line(old, start, stop), _by_line(new, match.start, match.stop)
    texts = old.tokens.texts[start:stop], new.tokens.texts[match.start : match.stop]
    if texts[0] == texts[1]:
        return
    blocks = SequenceMatcher(None, list(before.values()), list(after.values()), autojunk=len(after) > 2000)
    old_lines, new_lines = list(before), list(after)
    for _, a, b, c, d in blocks.get_opcodes():
        removed, added = old_lines[a:b], new_lines[c:d]
        if [t for line in removed for t in before[line]] != [t for line in added for t in after[line]]:
            yield from _shown("-", old, removed)
            yield from _shown("+", new, added)


def _by_line(document: Document, start: int, stop: int) -> dict[int, tuple[str, ...]]:
    lines = document.tokens.lines
    spans = {line: document.tokens.between(line, line) for line in dict.fromkeys(lines[start:stop])}
    return {line: tuple(document.tokens.texts[first:last]) for line, (first, last) in spans.items()}


def _one_sided(pin: Pin, match: Match) -> Iterator[str]:
    document, marks = match.document, match.document.trace[match.start : match.stop]
    lines = document.tokens.lines[match.start : match.stop]
    if not lines:
        yield "all of it was removed"
        return
    notes: dict[int, list[str]] = {}
    if pin.size > len(pin.trace) and len(marks) > HEAD + TAIL:
        edits, vague = _edits_at_the_ends(pin, marks)
        for start, stop in vague:
            notes[lines[start]] = [f"~ something differs within L{lines[start]}-L{lines[stop - 1]}"]
    else:
        edits = _edits(pin.trace, marks)
    for old_start, old_stop, start, stop in edits:
        if old_start == old_stop:
            start, stop = _on_whole_lines(start, stop, marks, lines)
        within_a_line = 0 < start < len(lines) and lines[start - 1] == lines[start]
        if start == stop and not within_a_line:
            where = f"after L{lines[start - 1]}" if start else f"before L{lines[0]}"
            removal = f"- {count(old_stop - old_start, 'word or sign', 'words and signs')} removed {where}"
            notes.setdefault(lines[max(start - 1, 0)], []).append(removal)
        for line in set(lines[start : max(stop, start + within_a_line)]):
            notes[line] = _shown("+", document, [line])
    for line in sorted(notes):
        yield from notes[line]


def _edits(old: Sequence[str], new: Sequence[str]) -> list[Edit]:
    steps = SequenceMatcher(None, old, new[:_MOST_ALIGNED], autojunk=False).get_opcodes()
    return [(a, b, c, d) for tag, a, b, c, d in steps if tag != "equal"]


def _on_whole_lines(start: int, stop: int, marks: str, lines: list[int]) -> tuple[int, int]:
    """An insertion can slide along tokens that repeat. It most likely began where a line does."""
    for shift in sorted(range(-min(start, _SLIDE), min(len(marks) - stop, _SLIDE) + 1), key=abs):
        low, high = min(shift, 0), max(shift, 0)
        slides = marks[start + low : start + high] == marks[stop + low : stop + high]
        if slides and (start + shift == 0 or lines[start + shift - 1] != lines[start + shift]):
            return start + shift, stop + shift
    return start, stop


def _edits_at_the_ends(pin: Pin, marks: str) -> tuple[list[Edit], list[tuple[int, int]]]:
    """Exact edits where a long pin has a trace, and stretches that differ where it has only chunks."""
    head, tail = pin.trace[:HEAD], pin.trace[-TAIL:]
    low = max(range(HEAD // 2, HEAD * 3 // 2), key=lambda end: Indel.normalized_similarity(head, marks[:end]))
    sizes = range(TAIL // 2, TAIL * 3 // 2)
    high = max(
        low, len(marks) - max(sizes, key=lambda size: Indel.normalized_similarity(tail, marks[-size:]))
    )
    edits = _edits(head, marks[:low]) + [
        (a, b, c + high, d + high) for a, b, c, d in _edits(tail, marks[high:])
    ]
    chunks = hashes.chunks(marks[low:high], pin.chunk)
    bounds = [low, *(low + end for end, _ in chunks)]
    old = [pin.middle[at : at + 2] for at in range(0, len(pin.middle), 2)]
    stretches = [(bounds[c], bounds[d]) for _, _, c, d in _edits(old, [mark for _, mark in chunks])]
    return edits, [(start, max(stop, start + 1)) for start, stop in stretches]


def _unplaced(pin: Pin, match: Match) -> list[str]:
    """The digests differ and the traces do not: one edit in 64 escapes them, and nesting always does."""
    tokens = match.document.tokens
    nested = "the nesting of its blocks or " if tokens.columns else ""
    first, last = match.lines(pin)
    lines = range(first, min(last, first + 2 * _MOST_LINES) + 1)
    return [f"{nested}a single word differs; it now reads:", *_shown(" ", match.document, lines)]


def _shown(sign: str, document: Document, lines: Sequence[int]) -> list[str]:
    rows = {line: redact(document.rows[line - 1][: 50 * _WIDTH]) for line in lines}
    texts = {line: printable(row).expandtabs(4).rstrip() for line, row in rows.items()}
    return [f"{sign} L{line}  {text[:_WIDTH]}{'…' * (len(text) > _WIDTH)}" for line, text in texts.items()]
