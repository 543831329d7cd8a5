"""A message as its author's own sentences: without code, quotations, tables, logs or markup."""

from __future__ import annotations

import re
from collections.abc import Iterator

LONGEST_LINE = 4000  # anything longer was pasted or generated, not said

_CLOSERS = "\"”’')]*_"
_ABBREVIATION = re.compile(r"(?i)(?<![a-z0-9])(?:e\.g|i\.e|eg|ie|etc|vs|cf|viz|approx|incl|resp)\.$")
_LOG_LEVELS = ("INFO", "DEBUG", "WARN ", "TRACE", "npm ", "Traceback", 'File "', "E   ")


class Sentence:
    """`text` is as written. In `own`, code and quotations are each reduced to one word."""

    __slots__ = ("asks", "own", "text")

    def __init__(self, text: str) -> None:
        self.text = text
        self.own = _mask(_mask(text.replace("“", '"').replace("”", '"'), "`", "_code"), '"', "_quote")
        self.asks = text.rstrip("*_)!").endswith(("?", "？"))


class Block:
    """A `paragraph`, a list `item`, a `heading`, or an empty `shown` for code, a quotation or a log."""

    __slots__ = ("kind", "sentences", "text")

    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind
        self.text = text.replace("**", "").strip()
        self.sentences = [Sentence(sentence) for sentence in split_sentences(self.text)]


def blocks(message: str) -> list[Block]:
    found: list[tuple[str, list[str]]] = []
    continues = False
    for line in _own_lines(message):
        kind, text = ("shown", "") if line is None else _line_kind(line)
        if text and continues and kind == "paragraph" and not _is_labelled(text):
            found[-1][1].append(text)
        elif text or (kind == "shown" and (not found or found[-1][0] != kind)):
            found.append((kind, [text]))
        continues = bool(text) and kind != "heading"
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


def _own_lines(message: str) -> Iterator[str | None]:
    """Each line, or None in place of what the author only shows."""
    closer = ""
    in_list = False
    for raw in message.splitlines():
        line = raw.strip()
        bare = _line_kind(line)[1] if line[:1] != "#" else line
        if closer:
            fenced = closer[0] in "`~"
            if (line.startswith(closer) and not line.strip(closer[0])) if fenced else closer in line:
                closer = ""
        elif bare.startswith(("```", "~~~")) and bare[:3] not in bare.lstrip(bare[0]):
            closer = bare[: len(bare) - len(bare.lstrip(bare[0]))]
        elif line.endswith("```") and line.count("```") == 1:
            closer = "```"
        elif tag := _closing_tag(line):
            closer = "" if tag in line else tag
        elif not (_is_shown(bare) or (raw.startswith(("    ", "\t")) and not in_list)):
            in_list = _line_kind(line)[0] == "item" or (in_list and raw[:1] in ("", " ", "\t"))
            yield line
            continue
        yield None if line else ""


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


def _line_kind(line: str) -> tuple[str, str]:
    mark, _, rest = line.partition(" ")
    if mark and not mark.strip("#"):
        return "heading", rest.strip()
    if mark in ("-", "*", "+", "•") or (mark[:-1].isdigit() and mark[-1] in ".)"):
        return "item", rest.strip()
    if line.startswith("**") and line.rstrip(":").endswith("**") and len(line.split()) <= 4:
        return "heading", line
    return "paragraph", line


def _is_labelled(line: str) -> bool:
    label, colon, _ = line.replace("：", ":").partition(":")
    return bool(colon) and len(label.split()) <= 3 and not label[:1].islower()


def _mask(text: str, mark: str, word: str) -> str:
    parts = text.split(mark)
    for inside in range(1, len(parts) - 1, 2):
        parts[inside] = word
    return "".join(parts)
