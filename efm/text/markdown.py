"""Markdown, read by markdown-it-py."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cache
from itertools import zip_longest
from typing import Any

import yaml
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

from efm.text.outline import Block, Heading, blank

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(|.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.S)
_UNQUOTED = re.compile(r"""^([\w-]+: *(?=\S)| *- +)(?!["'][^"']*["'] *$|[|>]-?$)(\S.*?) *$""", re.M)
_FIELD_NAME = re.compile(r"(?i)status|date|authors?|owners?|deciders?|(?:last )?updated")
_CALLOUT = re.compile(r"(?:\[!(\w+)\]|(?:!!!|:::+) ?\{?(\w+)\}?[^\n]*)\s*")
_CHECKBOX = re.compile(r"^\[[ xX]\] +")
_STRUCK = re.compile(r"~~.+?~~", re.S)
_REFERENCE = re.compile(r"\[(`[^`]+`)\]\[[\w.]*\]")  # a link to an API, which a site generator resolves
_LONGEST_PARAGRAPH = 10_000


def front_matter(text: str) -> tuple[dict[str, Any], str]:
    """The YAML at the top, with lower-case keys, and the text with blank lines in its place."""
    if not (found := FRONT_MATTER.match(text)):
        return {}, text
    # Cursor and Windsurf write values that YAML would have quoted, such as `globs: *.ts`.
    values = _load(found[1]) or _load(_UNQUOTED.sub(lambda line: line[1] + json.dumps(line[2]), found[1]))
    if not isinstance(values, dict):
        return {}, text
    return {str(key).lower(): value for key, value in values.items()}, blank(found[0]) + text[found.end() :]


def _load(text: str) -> object:
    try:
        return yaml.load(text, yaml.BaseLoader)  # every value stays a string
    except (yaml.YAMLError, RecursionError):
        return None


def parse(text: str) -> Iterator[Block | Heading]:
    """Code and HTML are left out: an example is not a statement."""
    return _walk(SyntaxTreeNode(_parser().parse(text)), "", 0)


def inline(text: str) -> str:
    """The words without emphasis, link targets and what is struck out. Code keeps its backticks."""
    tokens = _inline_parser().parseInline(_REFERENCE.sub(r"\1", _STRUCK.sub("", text[:_LONGEST_PARAGRAPH])))
    return "".join(_words(token) for token in tokens[0].children or []).strip()


def unformatted(text: str) -> str:
    """Without what a formatter alters: the amount of white space, and the padding of tables."""
    return re.sub(r"-{3,}", "---", re.sub(r" ?\| ?", "|", " ".join(text.split())))


def without_fenced_code(text: str) -> str:
    """With spaces in its place, so that offsets hold. A fence that is never closed hides nothing."""
    rows = re.split(r"(?<=\n)|(?<=\r)(?!\n)", text)
    for token in _parser().parse(text.removeprefix("\ufeff")):
        first, stop = token.map if token.type == "fence" and token.map else (0, 0)
        if stop - first > 1 and rows[stop - 1].lstrip("> \t").startswith(token.markup):
            rows[first:stop] = [re.sub(r"[^\r\n]", " ", row) for row in rows[first:stop]]
    return "".join(rows)


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("commonmark").enable("table").disable("inline")


@cache
def _inline_parser() -> MarkdownIt:
    return MarkdownIt(
        "commonmark", {"html": False}
    )  # in prose, `<name>` is more often a placeholder than a tag


def _words(token: Token) -> str:
    if token.type == "code_inline":
        return f"`{token.content}`"
    if token.type in ("softbreak", "hardbreak"):
        return "\n"
    return token.content if token.type == "text" else ""


def _walk(parent: SyntaxTreeNode, label: str, depth: int) -> Iterator[Block | Heading]:
    opened = ""
    for node, following in zip_longest(parent.children, parent.children[1:]):
        first, last = (node.map[0] + 1, node.map[1]) if node.map else (1, 1)
        waiting, opened = opened, ""
        if node.type == "heading":
            yield Heading(" ".join(_text(node).split()), int(node.tag[1]), first, last)
        elif node.type == "paragraph" or (node.type == "code_block" and waiting):  # MkDocs indents a callout
            text = _CHECKBOX.sub("", inline(node.content) if node.type == "code_block" else _text(node))
            if callout := _CALLOUT.match(text):
                waiting, text = (callout[1] or callout[2]).lower(), text[callout.end() :]
                opened = "" if text else waiting
            if text := text.removesuffix(":::").strip():
                command, end = _command(following) if text.endswith(":") else ("", 0)
                yield Block(text, first, last, waiting or label, depth, command=command, command_end=end)
        elif node.type == "table":
            yield from _rows(node)
        elif node.type in ("bullet_list", "ordered_list", "list_item", "blockquote"):
            yield from _walk(node, waiting or label, depth + (node.type == "list_item"))


def _command(node: SyntaxTreeNode | None) -> tuple[str, int]:
    if node and node.type == "fence" and node.map and re.fullmatch(r"[^\n`]{1,120}", node.content.strip()):
        return node.content.strip(), node.map[1]
    return "", 0


def _text(node: SyntaxTreeNode) -> str:
    return inline(re.sub(r"<!--.*?(?:-->|\Z)", "", node.children[0].content, flags=re.S))


def _rows(table: SyntaxTreeNode) -> Iterator[Block]:
    lines = [
        (row.map[1], [_text(cell) for cell in row.children])
        for part in table.children
        for row in part.children
        if row.map
    ]
    (_, columns), *rows = lines
    named = len(columns) == 2 and not _FIELD_NAME.fullmatch(columns[1])
    if named and all(len(cells[0].split()) <= 2 for _, cells in lines):  # names and their values
        yield from (Block(": ".join(cells), line, line) for line, cells in lines if all(cells))
        return
    for line, cells in rows:
        text = "\n".join(f"{column}: {value}" for column, value in zip(columns, cells, strict=False) if value)
        yield Block(text, line, line, row=True)
