"""A document as sections of blocks, whatever markup it was written in."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Block:
    """A paragraph, a list item or a table row, on lines `first` to `last`, counted from 1.

    `text` has no markup but backticks, and keeps its line breaks. A row is a `Column: value` line per cell.
    `label` is the kind of admonition that holds the block, and `depth` the number of lists that do.
    If it introduces a single line of code, that is its `command`, which ends on the line `command_end`.
    """

    text: str
    first: int
    last: int
    label: str = ""
    depth: int = 0
    row: bool = False
    command: str = ""
    command_end: int = 0


@dataclass(frozen=True)
class Heading:
    text: str
    level: int
    first: int
    last: int


@dataclass
class Section:
    """`blocks` are those before the first subsection. The document itself is a section of level 0."""

    heading: Heading
    blocks: list[Block] = field(default_factory=list)
    children: list[Section] = field(default_factory=list)

    def all_blocks(self) -> Iterator[Block]:
        yield from self.blocks
        for child in self.children:
            yield from child.all_blocks()

    @property
    def lines(self) -> tuple[int, int]:
        return self.heading.first, max([self.heading.last, *(block.last for block in self.all_blocks())])


def outline(parts: Iterable[Block | Heading]) -> Section:
    trail = [Section(Heading("", 0, 1, 1))]
    for part in parts:
        if isinstance(part, Block):
            trail[-1].blocks.append(part)
            continue
        while trail[-1].heading.level >= part.level:
            trail.pop()
        trail[-1].children.append(section := Section(part))
        trail.append(section)
    return trail[0]


def blank(text: str) -> str:
    """Only the line ends of the text, so that what follows keeps its line numbers."""
    return "\n" * text.count("\n")
