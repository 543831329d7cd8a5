"""The named parts of a file of code or settings, found by their first line and their indentation.

No parser is involved, so any language works, and so does a file with a syntax error.
"""

from __future__ import annotations

import re

from efm.evidence.dialects import BRACES, PLAIN, PYTHON, SCRIPT, Dialect
from efm.evidence.tokens import Tokens, indentation

_NAME = r"[^\W\d][\w$]*+|\$[\w$]*+"
_DOTTED = rf"(?:{_NAME})(?:(?:\.|::)(?:{_NAME}))*+"
_MODIFIERS = (
    r"(?:(?:export|default|declare|public|private|protected|internal|static|abstract|final|sealed|open|data|"
    r"partial|async|unsafe|extern|inline|override|suspend|local|readonly|typedef|const(?= (?:fn|enum))|"
    r"pub(?:\([\w ]+\))?)\s+)*+"
)
_ROUTINES = "def|defp|cdef|function|func|fn|fun|sub|proc|macro_rules!"
_CONTAINERS = (
    "class|struct|enum|union|trait|interface|protocol|extension|type|module|defmodule|mod|namespace|object|"
    "record|message|service|contract"
)
_GENERICS = r"(?:<(?:[^<>()]|<(?:[^<>()]|<[^<>()]*+>)*+>)*+>)"
_TYPED = rf"(?:[\w:.]++{_GENERICS}?+(?:\[\])*+[?*&]*+\s++[*&]*+)"
_STATEMENTS = frozenset(
    [
        *("if", "else", "elif", "for", "foreach", "while", "do", "switch", "case", "default", "match", "try"),
        *(
            "catch",
            "except",
            "finally",
            "return",
            "throw",
            "new",
            "await",
            "yield",
            "with",
            "using",
            "lambda",
        ),
    ]
)
# Each gives `name`, and perhaps `owner`. The first that matches a line decides what it defines.
_DECLARATIONS = (
    ("routine", rf"func\s*\((?:\w+\s+)?\*?(?P<owner>\w+)[^)]*\)\s*(?P<name>{_NAME})\s*[(\[]"),
    ("routine", rf"{_MODIFIERS}(?:{_ROUTINES})[\s*]+(?:self\.)?(?P<name>{_DOTTED})"),
    ("container", rf"{_MODIFIERS}impl\b(?:<.*?>)?\s+(?:.*\sfor\s+)?&?(?:\w+::)*(?P<name>{_NAME})"),
    ("container", rf"{_MODIFIERS}(?:{_CONTAINERS})\s+(?:class\s+)?(?P<name>{_DOTTED})(?![\s*]+\w+[(;])"),
    (
        "container",
        r"(?i:create\s+(?:or\s+replace\s+|unique\s+|materialized\s+)?"
        rf"(?:table|view|index|function|procedure|trigger|type)\s+(?:if\s+not\s+exists\s+)?)\W?(?P<name>{_DOTTED})",
    ),
    ("value", rf"(?:#\s*define|{_MODIFIERS}(?:const|let|var|val))\s+(?:mut\s+)?(?P<name>{_NAME})"),
    ("value", rf"""{_MODIFIERS}(?:-\s+)?(["']?)(?P<name>[\w$@][\w$@./-]*+)\1\s*[?+:]?(?::(?!:)|=(?![=>]))"""),
)
_TYPED_DECLARATIONS = (
    ("value", rf"{_TYPED}+(?P<name>{_NAME})(?:\[\w*\])?\s*=(?!=)"),
    ("signature", rf"(?:{_GENERICS}\s*+|{_TYPED})*[*#~]?(?P<name>{_DOTTED})\s*{_GENERICS}?\((?!\s*['\"`])"),
)
_LONGEST_HEAD = 240


class Part:
    """A definition or a section. It runs from `first` to `last`; `head` is the line that names it.

    `names` go from the outermost part that holds it to its own. `kind` is routine, container, value,
    local (a value inside a routine) or heading.
    """

    __slots__ = ("first", "head", "kind", "last", "names")

    def __init__(self, kind: str, names: tuple[str, ...], first: int, head: int, last: int) -> None:
        self.kind, self.names, self.first, self.head, self.last = kind, names, first, head, last


def definitions(rows: list[str], tokens: Tokens, dialect: Dialect) -> list[Part]:
    """In the order of the file, so that a part comes after those that hold it."""
    return _Outline(rows, tokens, dialect).parts()


def find_symbol(parts: list[Part], rows: list[str], symbol: str) -> list[Part]:
    """The best readings of `Class.method`: whole names before endings, and definitions before locals."""
    wanted = "." + re.sub(r"::|#|->|\.(?:prototype|self|this)\.", ".", symbol.removesuffix("()"))
    own = wanted.rpartition(".")[2]
    found = [part for part in parts if part.names[-1] == own and f".{'.'.join(part.names)}".endswith(wanted)]
    found = [part for part in found if part.kind != "local"] or found
    found = [part for part in found if ".".join(part.names) == wanted[1:]] or found
    merged: list[Part] = []
    for part in found:  # overloads, and a property with its setter, are one symbol
        if merged and merged[-1].names == part.names and _adjacent(rows, merged[-1], part):
            merged[-1] = Part(part.kind, part.names, merged[-1].first, merged[-1].head, part.last)
        else:
            merged.append(part)
    return merged


def find_inline_key(rows: list[str], symbol: str) -> list[Part]:
    """The line of a key that shares it with others, as in compact JSON or an inline table."""
    names = tuple(symbol.split("."))
    for number, row in enumerate(rows, 1):
        if "{" in row and all(re.search(rf"(?<![\w-]){re.escape(name)}['\"]?\s*[:=]", row) for name in names):
            return [Part("value", names, number, number, number)]
    return []


def _adjacent(rows: list[str], earlier: Part, later: Part) -> bool:
    between = (row.strip() for row in rows[earlier.last : later.first - 1])
    return later.kind == "routine" and all(not row or row.startswith(("#", "/", "*")) for row in between)


class _Outline:
    def __init__(self, rows: list[str], tokens: Tokens, dialect: Dialect) -> None:
        self.dialect = dialect
        self.rows = ["", *(row.strip() for row in rows)]
        self.indents = [0, *map(indentation, rows)]
        self.continued = tokens.continued
        self.comments = tokens.comments
        typed = _TYPED_DECLARATIONS if dialect in (SCRIPT, BRACES, PLAIN) else ()
        self.declarations = [(kind, re.compile(pattern).match) for kind, pattern in _DECLARATIONS + typed]

    def parts(self) -> list[Part]:
        parts, holders = list[Part](), list[Part]()
        for line, row in enumerate(self.rows):
            if not row or line in self.continued or line in self.comments:
                continue
            while holders and holders[-1].last < line:
                holders.pop()
            if part := self._section(line) or self._definition(line, holders[-1] if holders else None):
                parts.append(part)
                holders.append(part)
        return parts

    def _section(self, line: int) -> Part | None:
        """A `[table]` of TOML or INI."""
        if self.dialect is not PLAIN or not (title := _section_title(self.rows[line])):
            return None
        last = line
        for below in range(line + 1, len(self.rows)):
            if _section_title(self.rows[below]):
                break
            if self.rows[below] and below not in self.comments:
                last = below
        return Part("container", tuple(title.replace('"', "").split(".")), line, line, last)

    def _definition(self, line: int, holder: Part | None) -> Part | None:
        row = self.rows[line][:_LONGEST_HEAD]
        kind, match = next(((k, m) for k, matcher in self.declarations if (m := matcher(row))), ("", None))
        if not match or (self.dialect in (PYTHON, SCRIPT, BRACES) and _is_statement(kind, row)):
            return None
        last = self._last_line(line)
        if kind == "signature":
            if not self._has_body(line, last):
                return None
            kind = "routine"
        elif kind == "value" and last > line and re.search(r"\bfunction\b|=>", row):
            kind = "routine"
        elif kind == "value" and holder and holder.kind in ("routine", "local"):
            kind = "local"
        names = [match.groupdict().get("owner") or "", *re.split(r"\.|::", match["name"])]
        own = (*(name for name in names[:-1] if name not in ("", "prototype", "self", "this")), names[-1])
        return Part(kind, (holder.names if holder else ()) + own, self._first_line(line), line, last)

    def _has_body(self, line: int, last: int) -> bool:
        """Tells `name(...) {` from a call."""
        text = " ".join(self.rows[line : min(last, line + 30) + 1])[: 10 * _LONGEST_HEAD]
        depth = 0
        for bracket in re.finditer(r"[()]", text):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                return bool(re.match(r"\s*(?:[\w:-][^;{=]*)?(?:\{|=>)", text[bracket.end() :]))
        return False

    def _first_line(self, line: int) -> int:
        """Decorators and attributes belong to what follows them."""
        first = line
        for above in range(line - 1, 0, -1):
            if above in self.continued or above in self.comments:
                continue
            if not self.rows[above].startswith(("@", "#[")) or self.indents[above] != self.indents[line]:
                break
            first = above
        return first

    def _last_line(self, line: int) -> int:
        base, last, is_item = self.indents[line], line, self.rows[line].startswith("- ")
        for below in range(line + 1, len(self.rows)):
            row, indent = self.rows[below], self.indents[below]
            if not row or (below in self.comments and below not in self.continued):
                continue
            if below in self.continued:
                last = last if below in self.comments and self.dialect is not PYTHON else below
            elif indent > base + 2 * is_item:
                last = below
            elif self.dialect is BRACES and re.fullmatch(r"#.*|\w+:", row) and last > line:
                continue  # directives and labels stand at the margin
            elif indent == base and self.dialect is not PYTHON and self._goes_on(line, last, row):
                last = below
                if re.fullmatch(r"(?:[)\]}]*\}[)\]]*|end)[;,]?", row):
                    break
            else:
                break
        return last

    def _goes_on(self, line: int, last: int, row: str) -> bool:
        """Whether a line as far left as the definition's own is still part of it."""
        if row.startswith("- "):
            return self.rows[line].endswith(":") and not self.rows[line].startswith("- ")
        if row.startswith("{"):
            return not self.rows[last].endswith((",", ";", "}"))
        return bool(re.match(r"[)\]}>]|(?:end|where|rescue|ensure)\b(?!\s*[:=(])", row))


def _is_statement(kind: str, row: str) -> bool:
    word = re.match(r"(?!default\(|match\()(\w+)(\s*=)?", row)
    return kind in ("value", "signature") and word is not None and word[1] in _STATEMENTS and not word[2]


def _section_title(row: str) -> str | None:
    match = re.fullmatch(r"""\[\[?(\w[\w.:" -]*)\]\]?\s*(?:[#;].*)?""", row) if row[:1] == "[" else None
    return match[1] if match else None
