"""reStructuredText, and plain text, which is laid out much the same way.

docutils does not say where a paragraph ends, drops the Sphinx directives that it does not know, and follows
`include` out of the project. The few constructs needed here are read line by line instead.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from efm.text.outline import Block, Heading

_ADORNMENT = re.compile(r"""([=\-~^"'`#*+_])\1{2,}\s*$""")
_BULLET = re.compile(r"\s*(?:[-*+•]|#\.|\(?\d{1,3}[.)])\s+")
_DIRECTIVE = re.compile(r"\s*\.\.(?: +([\w:-]+?) ?::\s*(.*)| .*|$)")
_FIELD = re.compile(r"^:([A-Za-z][\w ]{0,30}): ", re.M)
_TABLE = re.compile(r"\s*(?:\+[-=+]{4}|\||=+ +=+|>>> |\$ )")
_ADMONITIONS = {"attention", "caution", "danger", "important", "note", "warning", "admonition"}
_MARKUP = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"(?::[\w:-]{1,30}:)?`([^`<]{1,200}?)\s+<[^`>]+>`_{0,2}(?!`)", r"\1"),
        (r"(?<!`)`([^`]{1,200})`__?(?!\w)", r"\1"),
        (r":[\w:-]{1,30}:`(?:[~!][.@]?)?([^`]+)`", r"`\1`"),
        (r"``(.{1,300}?)``", r"`\1`"),
        (r"(?<![\w`*])\*{1,2}([^\s*`][^*`]{0,300})(?<=\S)\*{1,2}(?![\w`*])", r"\1"),
    )
]


def parse(text: str) -> Iterator[Block | Heading]:
    lines = text.expandtabs().split("\n")
    styles: list[str] = []
    label, label_indent, at = "", 0, 0
    while at < len(lines):
        line = lines[at]
        if label and line.strip() and _indent(line) <= label_indent:
            label = ""
        if heading := _heading(lines, at, styles):
            yield heading
            at = heading.last
        elif not line.strip() or _ADORNMENT.match(line) or _TABLE.match(line):
            at += 1
        elif directive := _DIRECTIVE.match(line):
            if (name := (directive[1] or "").lower()) in _ADMONITIONS:
                label, label_indent = name, _indent(line)
                lines[at] = " " * (label_indent + 3) + ("" if name == "admonition" else directive[2])
            else:  # code, API reference, version notes, comments
                at = _dedent(lines, at + 1, _indent(line))
        else:
            block, at = _paragraph(lines, at, label)
            yield block


def inline(text: str) -> str:
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return text


def _heading(lines: list[str], at: int, styles: list[str]) -> Heading | None:
    """A title's level is the order in which its style first appeared."""
    line, below, third = (*lines[at : at + 3], "", "")[:3]
    if _ADORNMENT.match(line) and below.strip() and third.strip() == line.strip():
        title, style, height = below, line[:2], 3
    elif line[:1].strip() and not _ADORNMENT.match(line) and _ADORNMENT.match(below) and below[0] != "`":
        title, style, height = line, below[0], 2
    else:
        return None
    if style not in styles:
        styles.append(style)
    return Heading(inline(title.strip()), styles.index(style) + 1, at + 1, at + height)


def _paragraph(lines: list[str], at: int, label: str) -> tuple[Block, int]:
    bullet = _BULLET.match(lines[at])
    indent = bullet.end() if bullet else _indent(lines[at])
    end = at + 1
    while end < len(lines) and lines[end].strip() and not _starts_block(lines[end]):
        end += 1
    text = "\n".join(line.strip() for line in [lines[at][indent:], *lines[at + 1 : end]])
    depth = 1 + (_indent(lines[at]) > 1) if bullet else 0
    after = end
    if text.endswith("::"):  # a literal block follows
        text, after = text[:-1], _dedent(lines, end, indent)
    return Block(inline(_FIELD.sub(r"\1: ", text)), at + 1, end, label, depth), after


def _starts_block(line: str) -> bool:
    return bool(_BULLET.match(line) or _DIRECTIVE.match(line) or _ADORNMENT.match(line))


def _dedent(lines: list[str], at: int, indent: int) -> int:
    """The first line from `at` that is indented no further than `indent`."""
    while at < len(lines) and (not lines[at].strip() or _indent(lines[at]) > indent):
        at += 1
    return at


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
