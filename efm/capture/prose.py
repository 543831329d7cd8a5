"""A message as its author's own sentences: without code, quotations, tables, logs or markup.

The prompt hook reads every prompt with this, so it compiles no regular expression.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

LONGEST_LINE = 4000  # anything longer was pasted or generated, not said

_CONTRACTIONS = (
    ("can't", "can not"),
    ("cannot", "can not"),
    ("won't", "will not"),
    ("let's", "let us"),
    ("n't", " not"),
    ("'re ", " are "),
    ("'ll ", " will "),
    ("'ve ", " have "),
    ("'d ", " would "),
    ("'m ", " am "),
    *((f" {word}'s ", f" {word} is ") for word in ("it", "that", "there", "here", "what")),
    *((f" {word}nt ", f" {word} not ") for word in ("do", "does", "should", "is", "are")),
    (" cant ", " can not "),
    (" lets ", " let us "),
    ("()", ""),  # of a call, so no break between clauses
)
# Polite ways to give an order, and the order.
_INDIRECT = (
    *((f" {verb} you {please}not ", " do not ") for verb in ("can", "could") for please in ("", "please ")),
    *((f" i would {verb} you ", " prefer ") for verb in ("rather", "prefer")),
    (" i do not want ", " avoid "),
    (" i am not a fan of ", " avoid "),
)
_BREAKS = (", ", "; ", ": ", " - ", " -- ", "—", " – ", " (", ") ")
_CONNECTORS = frozenset(
    "and but so also then just please pls ok okay oh hey btw well hmm whoa yeah".split()  # noqa: SIM905
)
_ABBREVIATIONS = ("e.g.", "i.e.", "vs.", "etc.", "cf.", "approx.", "incl.")
_LOG_LEVELS = ("INFO", "DEBUG", "WARN ", "TRACE", "npm ", "Traceback", 'File "', "E   ")


class Sentence:
    """`text` is as written. Cues are matched against `plain`: lower case, contractions spelled out,
    `,` at every clause break, and code and quotations each reduced to one word.

    A cue list is phrases joined by `|`.
    """

    __slots__ = ("asks", "clauses", "own", "plain", "text", "words")

    def __init__(self, text: str) -> None:
        self.text = text
        self.own = _mask(_mask(text.replace("“", '"').replace("”", '"'), "`", "_code"), '"', "_quote")
        plain = f" {self.own.lower()} ".replace("’", "'")
        for short, full in _CONTRACTIONS:
            plain = plain.replace(short, full)
        literal = plain
        for polite, order in _INDIRECT:
            plain = plain.replace(polite, order)
        self.asks = plain == literal and text.rstrip("*_)!").endswith(("?", "？"))
        for mark in _BREAKS:
            plain = plain.replace(mark, " , ")
        tokens = [token for word in plain.split() if (token := word.strip(".!?*'…"))]
        self.words = [token for token in tokens if token != ","]
        self.plain = f" {' '.join(tokens)} "
        clauses = [_without_connectors(clause) for clause in self.plain.split(" , ")]
        self.clauses = [clause for clause in clauses if clause != " "] or [" "]

    def has(self, cues: str) -> bool:
        return any(map(self.plain.__contains__, f" {cues.replace('|', ' | ')} ".split("|")))

    def starts(self, cues: str) -> bool:
        return self.clauses[0].startswith(_openings(cues))

    def opens(self, cues: str) -> bool:
        """Whether any clause begins with one of the cues."""
        openings = _openings(cues)
        return any(clause.startswith(openings) for clause in self.clauses)


class Block:
    """A paragraph, a list item or a heading."""

    __slots__ = ("kind", "sentences", "text")

    def __init__(self, kind: str, text: str) -> None:
        self.kind = kind
        self.text = text.replace("**", "").strip()
        self.sentences = [Sentence(sentence) for sentence in split_sentences(self.text)]


def blocks(message: str) -> list[Block]:
    found: list[tuple[str, list[str]]] = []
    continues = False
    for line in _own_lines(message):
        kind, text = _line_kind(line)
        if text and continues and kind == "paragraph" and not _is_labelled(text):
            found[-1][1].append(text)
        elif text:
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
        ends = (
            word.rstrip("\"”')*_").endswith((".", "!", "?", "。")) and not word.endswith("..") and word != "."
        )
        enclosed = (ticks % 2 or quotes % 2) and len(words) < 80
        if ends and not enclosed and word.lower().lstrip("(") not in _ABBREVIATIONS:
            sentences.append(" ".join(words))
            words, ticks, quotes = [], 0, 0
    return [*sentences, " ".join(words)] if words else sentences


def _own_lines(message: str) -> Iterator[str]:
    """Each line, or an empty one in place of what the author only shows."""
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
        yield ""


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


def _without_connectors(clause: str) -> str:
    words = clause.split()
    first = next((at for at, word in enumerate(words) if word not in _CONNECTORS), len(words))
    return " ".join(words[first:]) + " "


def _openings(cues: str) -> tuple[str, ...]:
    return tuple(f"{cues.replace('|', ' |')} ".split("|"))
