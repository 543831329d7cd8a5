"""One file cut into passages that can each be judged alone, with what their shape says of their worth."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile

from efm.capture.digest.item import LONGEST_ITEM
from efm.capture.documents import comments, extract
from efm.capture.documents.comments import Comment
from efm.core.secrets import redact
from efm.core.sources import extension
from efm.text.outline import Block, Heading

_PASSAGE = 1800  # characters, past which a section is cut between two of its blocks
_SLIGHT_PROSE, _SLIGHT_COMMENT = 40, 70
_CODE_LINES, _CODE_ROW = 4, 160
_REFERENCE = re.compile(r"https?://|#\d{2,}|\b[A-Z]{2,}[- ]\d{2,}")  # a link, an issue, a ticket or an RFC
_MARKER = re.compile(r"(?m)^[A-Z]{3,}:")
_LEGAL = re.compile(r"(?i)SPDX-License|copyright\b.{0,20}\d{4}|\blicen[sc]ed under\b|\(c\) \d{4}")


@dataclass(frozen=True)
class Passage:
    """`text` is what is shown, and `said` the part of it that is judged: no heading above, no code below.

    `weight` compares it with others from the same kind of file. A `slight` one is not worth showing unasked.
    """

    path: str
    first: int
    last: int
    text: str
    said: str
    weight: float
    slight: bool


def of_file(path: str, text: str) -> Iterator[Passage]:
    """In the order of the file, without private text and without what EFM wrote into it."""
    text = extract.authored(text)
    return _of_code(path, text) if extension(path) in comments.LANGUAGES else _of_document(path, text)


def _of_document(path: str, text: str) -> Iterator[Passage]:
    _, parts = extract.parse(path, text)
    rows = text.split("\n")
    trail: list[Heading] = []
    above, first, blocks = "", 1, list[Block]()
    for part, following in zip(parts, [*parts[1:], None], strict=False):
        if isinstance(part, Heading):
            trail = [*(each for each in trail if each.level < part.level), part]
        else:
            blocks.append(part)
        last = following.first - 1 if following else len(rows)
        if following is None or (blocks and _ends(rows[first - 1 : last], part, following)):
            yield from _prose(path, rows, (first, last), blocks, above)
            level = following.level if isinstance(following, Heading) else 99
            above = " > ".join(each.text for each in trail if each.level < level)[:200]
            first, blocks = last + 1, []


def _ends(rows: list[str], part: Block | Heading, following: Block | Heading) -> bool:
    """Short sections stay together, as the parts of a decision must. A list's item keeps its own items."""
    size = sum(map(len, rows))
    if isinstance(following, Heading):
        return size > _PASSAGE / 2
    return isinstance(part, Block) and size > _PASSAGE * (2 if following.depth > 1 or following.row else 1)


def _prose(
    path: str, rows: list[str], lines: tuple[int, int], blocks: list[Block], above: str
) -> Iterator[Passage]:
    for first, last, said in _pieces(rows, *lines):
        prose = sum(len(block.text) for block in blocks if first <= block.first <= last)
        weight = (
            2 * min(prose / len(said), 1)  # against examples, links and badges
            + 0.5 * any(block.label for block in blocks)
            + 0.5 * any("`" in block.text for block in blocks)
        )
        text = f"(Under: {above})\n{said}" if above else said
        yield Passage(path, first, last, text, said, weight - 2, slight=prose < _SLIGHT_PROSE)


def _pieces(rows: list[str], first: int, last: int) -> Iterator[tuple[int, int, str]]:
    """These lines without blank ones around them: in one piece, unless that is too long for an item."""
    filled = [at for at in range(first, last + 1) if rows[at - 1].strip()]
    if not filled:
        return
    first, last, room = filled[0], filled[-1], LONGEST_ITEM - 2000
    text = textwrap.dedent("\n".join(rows[first - 1 : last]))
    if len(text) <= room:
        yield first, last, text
    elif first == last:
        text = redact(text)  # half a secret would no longer be known for one
        yield from ((first, last, text[at : at + room]) for at in range(0, len(text), room))
    else:
        middle = (first + last) // 2
        yield from _pieces(rows, first, middle)
        yield from _pieces(rows, middle + 1, last)


def _of_code(path: str, text: str) -> Iterator[Passage]:
    rows = text.split("\n")
    whole: list[list[Comment]] = []
    for paragraph in comments.comments(text, extension(path)):
        if not (paragraph.position and whole):
            whole.append([])
        whole[-1].append(paragraph)
    for comment in whole:
        start, end = comment[0].block.first, comment[-1].block.last
        words = "\n".join(paragraph.block.text for paragraph in comment)
        reference = comment[0].reference
        weight = (
            2 * min(len(words) / 300, 1)
            - min(len(words) / 1500, 2)  # a page holds only so much
            + bool(_REFERENCE.search(words))
            + bool(_MARKER.search(words))
            + 0.5 * rows[start - 1][:1].isspace()  # among the logic, and not above a declaration
            - 4 * reference
            - 1.5
        )
        slight = len(words) < _SLIGHT_COMMENT and not _MARKER.search(words)
        for first, last, said in _pieces(rows, start, end):
            below = rows[last : last + _CODE_LINES] if last == end and not reference else []
            below = list(takewhile(lambda row: not row.lstrip().startswith(("#", "//", "/*")), below))
            below = below[: max((at for at, row in enumerate(below, 1) if row.strip()), default=0)]
            code = [redact(row)[:_CODE_ROW] for row in below]
            shown = textwrap.dedent("\n".join([*rows[first - 1 : last], *code])) if first < last else ""
            if not shown or len(shown) > LONGEST_ITEM:
                shown = f"{said}\n" + textwrap.dedent("\n".join(code))
            key = words if (first, last) == (start, end) and len(words) <= len(said) else said
            yield Passage(
                path,
                first,
                last + len(code),
                shown.rstrip(),
                key,
                weight,
                slight or bool(_LEGAL.search(words)),
            )
