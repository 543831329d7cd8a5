"""Reading a file as the tokens that a formatter leaves alone.

Dropped: white space outside strings, comment markers, trailing commas, the choice of quotes, the seams of
adjacent string literals, parentheses around a whole expression, and directives to linters, type checkers and
coverage tools. All else counts, comments included.
Pins are hashes of these tokens: any change to what is produced here needs a new pin version.
"""

from __future__ import annotations

import re
from functools import cache
from sys import intern

from efm.evidence.syntax.dialects import PROSE, PYTHON, SCRIPT, YAML, Dialect
from efm.evidence.syntax.tokens import Tokens, indentation

# Chinese and Japanese may be wrapped between any two characters, so each is a word.
_WORD = r"[^\W\u3040-\u9fff]+"
_OPERATOR = r"[=!]==?|=>|->|[-+*/%&|^:<>]=|&&|\|\||\+\+|::"
_PIECES = rf"{_WORD}|-{{3,}}|={{3,}}|\S"
_OPENERS, _CLOSERS = frozenset("([{"), frozenset(")]}")
_SLOT_ENDS = frozenset([",", ":", ";", "for", "in", "as", *_CLOSERS])
_KEYWORDS = PYTHON.slots | {"and", "or", "not", "is", "else", "await", "lambda", "from", "as"}
_TAKE_BARE_LISTS = frozenset(["=", "return", "yield", "import", "with", "for", "in", "del"])
_COMPOUND = frozenset(
    ["if", "elif", "else", "for", "while", "try", "except", "finally", "with", "def", "class", "async"]
)
_DIRECTIVE = (
    r"(?i)(?:#|//|/\*) ?(?:(?:type|pyright|ty|mypy): ?ignore(?:\[[^\]]*\])?"
    r"|noqa(?:: ?[A-Z]+\d+(?:[, ]+[A-Z]+\d+)*)?"
    r"|pragma:? ?no ?(?:cover|branch)|pylint: ?\w+=[\w-]+(?:, ?[\w-]+)*|(?:fmt|isort): ?(?:on|off|skip)"
    r"|eslint-(?:dis|en)able[\w-]*(?:,? [\w@/-]+-[\w/-]+)*|@ts-(?:ignore|expect-error)|prettier-ignore"
    r"|(?:istanbul|c8) ignore \w+|nolint(?::[\w,]+|\([^)]*\))?)(?!\w)"
)
_YAML_ITEM = r"""\s*(?:-(?:\s|$)|(?:[^\s:#]+|"[^"]*"|'[^']*'):(?:\s|$))"""


def tokenise(text: str, dialect: Dialect) -> Tokens:
    return _prose(text) if dialect is PROSE else _Lexer(dialect).read(text)


def _prose(text: str) -> Tokens:
    tokens, split, margin = Tokens(), re.compile(_PIECES).findall, re.compile(r"[\s>]*(?:([-*+])\s)?").match
    for number, line in enumerate(text.split("\n"), 1):
        if (start := margin(line)) and start[1]:
            line = "- " + line[start.end() :]
        pieces = split(line.lstrip("> \t"))
        tokens.texts += [piece[:3] if piece[0] in "-=" else piece for piece in pieces]
        tokens.lines += [number] * len(pieces)
    return tokens


@cache
def _scanner(dialect: Dialect) -> re.Pattern[str]:
    return re.compile(
        rf"[^\S\n]*+(?:(\\?\n)|({dialect.comment})|({dialect.block})|({dialect.string})"
        rf"|({_WORD}|{_OPERATOR}|\\\S|\S)|\Z)"
    )


class _Group:
    """An open bracket: where it is, what came before it, and how many commas it holds."""

    __slots__ = ("before", "commas", "index")

    def __init__(self, index: int, before: str) -> None:
        self.index, self.before, self.commas = index, before, 0


class _Lexer:
    """A dropped token is blanked where it stands, so that indexes hold, and removed at the end."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.out = Tokens(keyed=dialect is YAML)
        self.texts, self.lines = self.out.texts, self.out.lines
        self.line = 1
        self.groups: list[_Group] = []
        self.last = -1  # index of the last token that is no comment
        self.previous = ""  # its text; empty at the start of a statement
        self.opening, self.opening_line = "", 1  # the first token of the statement
        self.closed: _Group | None = None  # parentheses just closed, which may turn out to be redundant
        self.split = re.compile(_PIECES).findall
        self.without_directives = re.compile(_DIRECTIVE).sub
        self.split_exactly = re.compile(r"\w{1,100} ?|\\.|.").findall

    def read(self, text: str) -> Tokens:
        for newline, comment, block, string, other in _scanner(self.dialect).findall(text):
            if other:
                self._code(other)
            elif newline:
                self._newline(joined=len(newline) > 1)
            elif string:
                self._string(string)
            elif comment:
                self._comment(comment)
            elif block:
                self._block(block)
        self._newline(joined=False)
        self._measure(text.split("\n"))
        return self._without_dropped()

    def _emit(self, text: str) -> None:
        if self.closed:
            self._unwrap(self.closed, text)
        if not self.previous:
            self.opening, self.opening_line = text, self.line
        self.last, self.previous = len(self.texts), text
        self.texts.append(text)
        self.lines.append(self.line)

    def _extend(self, pieces: list[str]) -> None:
        self.texts += pieces
        self.lines += [self.line] * len(pieces)

    def _code(self, text: str) -> None:
        if text in _CLOSERS and self.groups:
            self._close(text)
            return
        if self.groups and text in ("def", "class") and self.dialect is PYTHON:
            self.groups, self.previous = [], ""  # a bracket was left open, which need not spoil what follows
            self.out.continued.discard(self.line)
        before = self.previous
        self._emit(text)
        if text in _OPENERS:
            self.groups.append(_Group(self.last, before))
        elif text == "," and self.groups:
            self.groups[-1].commas += 1
        elif text == ";" and self.dialect in (SCRIPT, PYTHON):
            if not self.groups or self.texts[self.groups[-1].index] != "(":
                self.texts[self.last] = ""
        elif text[0].isdigit():
            self.texts[self.last] = text.lower()

    def _close(self, text: str) -> None:
        group = self.groups[-1]
        if self.previous == "," and not (group.commas == 1 and self._comma_makes_tuple(group, text)):
            self.texts[self.last] = ""
            group.commas -= 1
        self._emit(text)
        self.groups.pop()
        if text == ")" and self.last > group.index + 1:
            self.closed = group

    def _comma_makes_tuple(self, group: _Group, closer: str) -> bool:
        if self.dialect is not PYTHON or group.before in ("import", "with"):
            return False
        end = group.before[-1:]
        applied = group.before not in _KEYWORDS and (end.isalnum() or end in ("_", ")", "]", '"'))
        return closer == ("]" if applied else ")")

    def _unwrap(self, group: _Group, following: str) -> None:
        self.closed = None
        if self._is_redundant(group, following):
            self.texts[group.index] = self.texts[self.last] = ""
            if not group.before:  # the statement still starts on this line
                self.lines[group.index + 1] = self.lines[group.index]
            self.lines[group.index] = 0

    def _is_redundant(self, group: _Group, following: str) -> bool:
        """Whether nothing outside the parentheses just closed could bind to a part of their content."""
        outermost = self.dialect is PYTHON and not self.groups
        if following == "=>":
            return self.last == group.index + 2
        if following == "=":  # the target of an assignment
            return outermost and group.before in ("", "=")
        if group.before not in self.dialect.slots or (following and following not in _SLOT_ENDS):
            return False
        if "in" in (group.before, following) and self.opening not in ("for", "async"):
            return False
        return not group.commas or (
            outermost and following in ("", ":", "in") and group.before in _TAKE_BARE_LISTS
        )

    def _newline(self, *, joined: bool) -> None:
        if self.previous == "," and self.groups:
            self.out.items.add(self.line)
        self.line += 1
        if self.dialect is PYTHON and (joined or self.groups):
            self.out.continued.add(self.line)
        elif self.dialect is PYTHON:
            if self.closed:
                self._unwrap(self.closed, "")
            if self.opening in _COMPOUND and self.previous not in ("", ":"):
                self.out.one_liners.add(self.opening_line)
            self.previous = ""
        elif self.closed and self.closed.before == "return":  # semicolons are optional
            self._unwrap(self.closed, "")

    def _string(self, literal: str) -> None:
        quote = literal[-1]
        prefix, _, body = literal[:-1].partition(quote)
        prefix = prefix.lower()
        if "r" not in prefix:
            body = body.replace("\\'", "'").replace('\\"', '"')
        elif "\\" in body:
            body = body.replace("\\", "\\\\")
        if "f" in prefix:
            body = re.sub(r"\{\{|\}\}|\{[^{}]*\}", _field, body)
        if self.dialect is PYTHON and self.previous == '"' and self.last == len(self.texts) - 1:
            self._join(body)
        else:
            # In a shell and its kin, the quotes decide whether these are expanded.
            literally = self.dialect is not PYTHON and quote == "'" and ("$" in body or "#{" in body)
            self._emit("'" if literally else 'b"' if "b" in prefix else '"')
            self._extend(self.split_exactly(body))
        self._emit('"')

    def _join(self, body: str) -> None:
        """Continue the literal before this one, as if the two had been written as one."""
        self.texts.pop()
        self.lines.pop()
        if self.texts[-1] not in ('"', 'b"'):
            self.texts[-1], *pieces = self.split_exactly(self.texts[-1] + body)
        else:
            pieces = self.split_exactly(body)
        self._extend(pieces)

    def _block(self, literal: str) -> None:
        quoted = literal.lstrip("rRbBuUfFtT")
        self._emit("".join(sorted(literal[: -len(quoted)].lower().replace("u", ""))) + "`")
        self._rows(quoted.strip(quoted[0]), "", "")
        self._emit("`")

    def _comment(self, comment: str) -> None:
        first, alone = self.line, not self.lines or self.lines[-1] < self.line
        self._rows(self.without_directives("", comment).removesuffix("*/"), "#", comment[0] + "* \t")
        if alone:
            self.out.comments.update(range(first, self.line + 1))

    def _rows(self, text: str, mark: str, margin: str) -> None:
        for number, row in enumerate(text.split("\n")):
            if number:
                self.line += 1
                self.out.continued.add(self.line)
            self._extend([mark + piece for piece in self.split(row.lstrip(margin))])

    def _measure(self, rows: list[str]) -> None:
        if self.dialect not in (PYTHON, YAML):
            return
        skipped, is_item = self.out.continued | self.out.comments, re.compile(_YAML_ITEM).match
        for number, row in enumerate(rows, 1):
            if number in skipped or not row.strip():
                continue
            if self.dialect is PYTHON:
                self.out.columns[number] = indentation(row)
            elif is_item(row):  # a list may or may not be indented under its key
                self.out.columns[number] = indentation(row) + row.lstrip().startswith("-")

    def _without_dropped(self) -> Tokens:
        out, texts, lines = self.out, list[str](), list[int]()
        for text, line in zip(self.texts, self.lines, strict=True):
            if text:
                texts.append(intern(text))
                lines.append(line)
            elif lines and line > lines[-1]:
                out.ends[len(lines) - 1] = line
        out.texts, out.lines = texts, lines
        return out


def _field(match: re.Match[str]) -> str:
    """A piece of an f-string, spelled so that it differs from the same characters in a plain string."""
    if match[0] in ("{{", "}}"):
        return match[0][0]
    return "\0" + match[0].replace("'", '"').replace(" ", "")
