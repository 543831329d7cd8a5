"""A message as its author's own sentences: without code, quotations, tables, logs or markup."""

from __future__ import annotations

import re
from functools import cache
from itertools import chain

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock

LONGEST_LINE = 4000  # anything longer was pasted or generated, not said

_CLOSERS = "\"”’')]*_"
_ABBREVIATION = re.compile(r"(?i)(?<![a-z0-9])(?:e\.g|i\.e|eg|ie|etc|vs|cf|viz|approx|incl|resp)\.$")
_QUOTED = re.compile(r'`[^`]*`|["“][^"“”]*["”]')
_BULLET = re.compile(r"(?m)^( *)• ")
_LATE_FENCE = re.compile(r"(?m)^([^`\n]*[^`\s>*+-]) *```[ \t\r]*$")  # typed at the end of a line
_LOG_LEVELS = ("INFO", "DEBUG", "WARN ", "TRACE", "npm ", "Traceback", 'File "', "E   ")


class Sentence:
    """`text` is as written. In `own`, code and quotations are each reduced to one word."""

    __slots__ = ("asks", "own", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.own = _QUOTED.sub("_shown", text)
        self.asks = text.rstrip("*_)!").endswith(("?", "？"))


class Block:
    """A `paragraph`, a list `item`, a `heading`, or an empty `shown` for code, a quotation or a log."""

    __slots__ = ("kind", "sentences", "text")

    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind
        self.text = text.replace("**", "").strip()
        self.sentences = [Sentence(sentence) for sentence in split_sentences(self.text)]


def blocks(message: str) -> list[Block]:
    tokens = _parser().parse(_BULLET.sub(r"\1- ", _LATE_FENCE.sub(r"\1\n```", message)))
    found: list[Block] = []
    for at, token in enumerate(tokens):
        if token.type in ("shown", "fence", "code_block") and not (found and found[-1].kind == "shown"):
            found.append(Block("shown", ""))
        elif token.type == "heading_open":
            found.append(Block("heading", tokens[at + 1].content))
        elif token.type == "paragraph_open":
            kind = "item" if at and tokens[at - 1].type == "list_item_open" else "paragraph"
            found += _paragraph(kind, tokens[at + 1].content)
    return found


def _paragraph(kind: str, text: str) -> list[Block]:
    """In a chat, a label or a few words in bold start a new block without a blank line before them."""
    found: list[tuple[str, list[str]]] = []
    for raw in text.split("\n"):
        line = raw.strip()
        if kind != "item" and raw.startswith(("    ", "\t")):  # pasted, with no blank line before it
            found.append(("shown", []))
        elif line.startswith("**") and line.rstrip(":").endswith("**") and len(line.split()) <= 4:
            found.append(("heading" if found or kind != "item" else kind, [line]))
        elif found and found[-1][0] not in ("heading", "shown") and not _is_labelled(line):
            found[-1][1].append(line)
        else:
            found.append(("paragraph" if found else kind, [line]))
    return [Block(kind, " ".join(lines)) for kind, lines in found]


def split_sentences(text: str) -> list[str]:
    sentences: list[str] = []
    words: list[str] = []
    ticks = quotes = 0
    for word in text.replace("。", "。 ").split():
        words.append(word)
        ticks += word.count("`")
        quotes += word.count('"') + word.count("“") + word.count("”")
        bare = word.rstrip(_CLOSERS)
        ends = bare.endswith((".", "!", "?", "。")) and not word.endswith("..") and word != "."
        enclosed = (ticks % 2 or quotes % 2) and len(words) < 80
        if ends and not enclosed and not _ABBREVIATION.search(bare[-8:]):
            sentences.append(" ".join(words))
            words, ticks, quotes = [], 0, 0
    return [*sentences, " ".join(words)] if words else sentences


@cache
def _parser() -> MarkdownIt:
    """A row of dashes under a line is part of a log far more often than it makes a heading."""
    parser = MarkdownIt("commonmark").disable(["inline", "lheading", "reference", "html_block"])
    parser.block.ruler.before("fence", "shown", _read_shown, {"alt": ["paragraph"]})
    return parser


def _read_shown(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A rule for markdown-it: a line of a log, quotation or table, or markup up to its closing tag."""
    lines = (state.src[state.bMarks[at] + state.tShift[at] : state.eMarks[at]] for at in range(start, end))
    first = next(lines)
    closer = _closing_tag(first)
    if not (closer or _is_shown(first)):
        return False
    if not silent:
        ends = (at for at, line in enumerate(chain([first], lines), start + 1) if closer in line)
        state.line = next(ends, end)
        state.push("shown", "", 0)
    return True


def _closing_tag(line: str) -> str:
    """For a line that opens markup, such as the client's `<system-reminder>`, what ends it."""
    if line.startswith("<!--"):
        return "-->"
    name = line[1:].partition(">")[0].partition(" ")[0] if line[:1] == "<" and ">" in line else ""
    return f"</{name}>" if name.replace("-", "").replace("_", "").isalpha() else ""


def _is_shown(line: str) -> bool:
    stamped = line.lstrip("[")[:10].replace("-", "").replace(":", "").replace("/", "")[:6].isdigit()
    return (
        len(line) > LONGEST_LINE
        or (
            line.startswith((">", "|", "$ ", "//", "/*", "{", "@@", "+++", "---", "===", *_LOG_LEVELS))
            and not (line.startswith("npm ") and line[4:7].islower())
        )
        or line.count(" | ") > 1
        or (stamped and ":" in line[:18])
    )


def _is_labelled(line: str) -> bool:
    label, colon, _ = line.replace("：", ":").partition(":")
    return bool(colon) and len(label.split()) <= 3 and not label[:1].islower()
