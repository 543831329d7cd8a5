"""Comments in Python, TypeScript, JavaScript and Go.

One expression per language steps over strings and picks out comments. Unlike a tokenizer it accepts a file
that does not compile, and it is quick enough to go through every source file of a project.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count, groupby

from efm.capture.documents.outline import Block

_QUOTED = r""""(?:[^"\\\n]|\\.)*+"?|'(?:[^'\\\n]|\\.)*+'?"""
_SLASHES = r"(?P<line>//[^\n]*)|(?P<block>/\*.*?(?:\*/|\Z))"
_REGEX = r"[=(,:!&|] ?/(?![/*])(?:[^/\\\n\[]|\\.|\[[^\]\n]{0,99}\]){1,300}+/"
_PYTHON = re.compile(
    rf"(?P<line>#[^\n]*)|(?P<block>(?P<quotes>\"\"\"|''')(?:\\.|.)*?(?:(?P=quotes)|\Z))|{_QUOTED}", re.S
)
_SCRIPT = re.compile(rf"{_SLASHES}|`(?:[^`\\]|\\.)*+`?|{_REGEX}|{_QUOTED}", re.S)
_GO = re.compile(rf"{_SLASHES}|`[^`]*+`?|{_QUOTED}", re.S)
LANGUAGES = {"py": _PYTHON, "go": _GO} | dict.fromkeys(("ts", "tsx", "js", "jsx", "mjs", "cjs"), _SCRIPT)

_DEFINITION = re.compile(
    r"\s*(?:(?:export|default|async|abstract)\s+)*"
    r"(?:(?:def|class|function\*?|func(?: \([^)]*\))?|interface|type)\s+(\w+)|const (\w+) = (?:async )?\("
    r"|(?:(?:public|private|protected|static|async|get|set) )*"  # a method of a class in a script
    r"(?!(?:if|for|while|switch|catch|function|func|constructor)\b)(\w+)\([^()]*\)(?:: [^=]+)? \{$)"
)
_ASSIGNMENT = re.compile(r"(?:export )?(?:(?:const|let|var) )?(\w+)(?:: [^=]+)? = ")
_FOR_TOOLS = re.compile(
    r"!|-\*-|(?:type|pragma|pylint|pyright|mypy|ruff|fmt|isort|go|efm):|(?i:noqa)|nolint|eslint|@|[-=*#~_]{4}"
)
_ITEM = re.compile(r"(?:[-*]|\d\d?[.)]) +(?=\S)")
_NEW_TOPIC = re.compile(r"[A-Z]{3,12}(?:\([^)]*\))?: |(?:[-*]|\d\d?[.)]) +\S")
_DOCSTRING_OWNER = re.compile(r"(?:\A|:|\A\s*#[^\n]*|\n#[^\n]*)\s*\n[ \t]*[rR]?\Z|\A\s*[rR]?\Z")
# Comments often end a sentence with a line break alone.
_UNSTOPPED = re.compile(r"(?<=[\w)`])\n(?=(?:The|This|These|We|It|If|When|For|Note|See|So|Otherwise) )")
_BRANCH = re.compile(r"\s*(?:\} )?(?:if|elif|else|except|case)\b")
_EXIT = re.compile(r"\s*(?:return|continue|break|pass|raise|throw)\b")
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
    line, counted, column = 1, 0, 0
    for found in LANGUAGES[extension].finditer(text):
        if not found.lastgroup:
            continue
        start = found.start()
        line, counted = line + text.count("\n", counted, start), start
        before = text[max(start - _LOOK_BACK, 0) : start]
        indent = len(before) - before.rfind("\n") - 1
        if run and (found.lastgroup == "block" or (line, indent) != (run[-1][0] + 1, column)):
            yield from _of_lines(run)
            run = []
        if found.lastgroup == "line":
            run.append((line, found[0].lstrip("#/")))
            column = indent
        elif extension != "py":
            body = [part.strip().removeprefix("*") for part in found[0][2:].removesuffix("*/").split("\n")]
            yield from _paragraphs(list(enumerate(body, line)), reference=found[0].startswith("/**"))
        elif _DOCSTRING_OWNER.search(before):
            yield from _paragraphs(list(enumerate(found[0][3:-3].split("\n"), line)), reference=True)
    yield from _of_lines(run)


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


def in_branch(lines: list[str], block: Block) -> bool:
    """Whether the comment opens a branch, or stands before a condition or an exit."""
    above, below = lines[max(block.first - 2, 0)], _below(lines, block)
    return bool(_BRANCH.match(above) or _BRANCH.match(below) or _EXIT.match(below))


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
