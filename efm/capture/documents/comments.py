"""The comments of a source file, found by Pygments, which also accepts a file that does not compile."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment as CommentToken
from pygments.token import String

from efm.text.outline import Block

LANGUAGES = {
    **{name: name for name in ("py", "go", "ts", "tsx", "js", "jsx", "rs", "java", "rb", "c", "cpp", "cs")},
    **{name: name for name in ("swift", "php", "scala", "sh", "sql", "tf")},
    "mjs": "js",
    "cjs": "js",
    "kt": "kotlin",
    "h": "cpp",
    "cc": "cpp",
    "hpp": "cpp",
}
"""Pygments' name for the language of each file extension."""

_NOT_PROSE = (CommentToken.Preproc, CommentToken.PreprocFile, CommentToken.Hashbang)
_DOCSTRING = re.compile(r"[a-zA-Z]{0,2}(\"\"\"|''')(.*)\1", re.S)
_LINE_SIGN = re.compile(r"^\s*(?:#+|//+!?|--)")
_DEFINITION = re.compile(
    r"\s*(?:(?:export|pub|default|async|abstract)\s+)*"
    r"(?:(?:def|fn|class|function\*?|func(?: \([^)]*\))?|interface|type)\s+(\w+)|const (\w+) = (?:async )?\("
    r"|(?:(?:public|private|protected|static|async|get|set) )*"  # a method of a class in a script
    r"(?!(?:if|for|while|switch|catch|function|func|constructor)\b)(\w+)\([^()]*\)(?:: [^=]+)? \{$)"
)
_ASSIGNMENT = re.compile(r"(?:export )?(?:(?:const|let|var) )?(\w+)(?:: [^=]+)? = ")
_FOR_TOOLS = re.compile(
    r"!|-\*-|(?:type|pragma|pylint|pyright|mypy|ruff|fmt|isort|go|efm):|(?i:noqa)|nolint|eslint|@|[-=*#~_]{4}"
)
_ITEM = re.compile(r"(?:[-*]|\d\d?[.)]) +(?=\S)")
_NEW_TOPIC = re.compile(r"[A-Z]{3,12}(?:\([^)]*\))?: |(?:[-*]|\d\d?[.)]) +\S")
# Comments often end a sentence with a line break alone.
_UNSTOPPED = re.compile(r"(?<=[\w)`])\n(?=(?:The|This|These|We|It|If|When|For|Note|See|So|Otherwise) )")
_LOOK_BACK = 300


@dataclass(frozen=True)
class Comment:
    """One paragraph. `reference` marks a docstring or doc comment, which mostly describes an API."""

    block: Block
    reference: bool
    position: int
    """How many paragraphs of the same comment come before it."""


def comments(text: str, extension: str) -> Iterator[Comment]:
    run: list[tuple[int, str]] = []
    column = 0
    for line, indent, found in _tokens(text, extension):
        docstring = _DOCSTRING.match(found)
        is_block = docstring or found.startswith("/*")
        if run and (is_block or (line, indent) != (run[-1][0] + 1, column)):
            yield from _of_lines(run)
            run = []
        if docstring:
            yield from _paragraphs(list(enumerate(docstring[2].split("\n"), line)), reference=True)
        elif is_block:
            body = [part.strip().removeprefix("*") for part in found[2:].removesuffix("*/").split("\n")]
            yield from _paragraphs(list(enumerate(body, line)), reference=found.startswith("/**"))
        else:
            run += enumerate((_LINE_SIGN.sub("", part) for part in found.split("\n")), line)
            column = indent
    yield from _of_lines(run)


def _tokens(text: str, extension: str) -> Iterator[tuple[int, int, str]]:
    """Each comment or docstring, with its line and column. Some lexers give one in several pieces."""
    tokens = get_lexer_by_name(LANGUAGES[extension]).get_tokens_unprocessed(f"{text}\n")
    line, column = 1, 0
    for is_comment, group in groupby(tokens, lambda token: _is_comment(token[1])):
        piece = "".join(value for _, _, value in group)
        if is_comment:
            yield line, column, piece.rstrip()
        line += piece.count("\n")
        column = len(piece.rpartition("\n")[2]) + (0 if "\n" in piece else column)


def _is_comment(kind: tuple[str, ...]) -> bool:
    return kind is String.Doc or (kind[:1] == ("Comment",) and kind not in _NOT_PROSE)


def _of_lines(run: list[tuple[int, str]]) -> Iterator[Comment]:
    documents = bool(run) and run[0][1].startswith(":")  # `#:` is Sphinx's doc comment
    return _paragraphs([(number, text.removeprefix(":")) for number, text in run], reference=documents)


def subject(lines: list[str], block: Block) -> str:
    """The name of what a comment is about: what is defined right below it, else what it is inside of."""
    own, below = lines[block.first - 1], _below(lines, block)
    if assigned := _ASSIGNMENT.match(own):
        return assigned[1]
    indent = max(_indent(own) - own.lstrip().startswith("*"), 0)
    heads = not _is_code(own) and _indent(below) == indent
    if heads and (found := _DEFINITION.match(below) or _ASSIGNMENT.match(below)):
        return found[found.lastindex or 0]
    for line in reversed(lines[max(block.first - _LOOK_BACK, 0) : block.first - 1]):
        if _is_code(line) and _indent(line) < indent:
            if (found := _DEFINITION.match(line)) and not (name := found[found.lastindex or 0]).endswith(
                "__"
            ):
                return name
            indent = _indent(line)
    return ""


def _below(lines: list[str], block: Block) -> str:
    return next((line for line in lines[block.last : block.last + 20] if _is_code(line)), "")


def _paragraphs(run: list[tuple[int, str]], *, reference: bool) -> Iterator[Comment]:
    """Split at blank lines, at instructions for tools, and where a list item or a marker starts."""
    tidy = ((number, text.strip()) for number, text in run)
    position = count()
    for is_prose, group in groupby(tidy, lambda line: bool(line[1]) and not _FOR_TOOLS.match(line[1])):
        lines = list(group)
        starts = [at for at, (_, text) in enumerate(lines) if at == 0 or _NEW_TOPIC.match(text)]
        for start, end in zip(starts, [*starts[1:], len(lines)], strict=True) if is_prose else ():
            text = _UNSTOPPED.sub(".\n", "\n".join(text for _, text in lines[start:end]))
            item = _ITEM.match(text)
            block = Block(
                text[item.end() if item else 0 :], lines[start][0], lines[end - 1][0], depth=bool(item)
            )
            yield Comment(block, reference, next(position))


def _is_code(line: str) -> bool:
    return bool(line.strip()) and not line.lstrip().startswith(("#", "//", "/*", "*", ")", "@"))


def _indent(line: str) -> int:
    return len(line) - len(line.lstrip())
