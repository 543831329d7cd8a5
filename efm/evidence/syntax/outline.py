"""The named parts of a file of code or settings, found by their first line and their indentation.

No parser is involved, so any language works, and so does a file with a syntax error.
"""

from __future__ import annotations

import re

from efm.evidence.syntax import extents
from efm.evidence.syntax.declarations import DECLARATIONS, TYPED_DECLARATIONS, is_statement
from efm.evidence.syntax.dialects import BRACES, PLAIN, PYTHON, SCRIPT, SQL, YAML, Dialect
from efm.evidence.syntax.tokens import Tokens, indentation

_LONGEST_HEAD = 240


class Part:
    """A definition or a section. It runs from `first` to `last`; `head` is the line that names it.

    `names` go from the outermost part that holds it to its own. `kind` is routine, container, value,
    local (a value inside a routine), member (see `find_member`) or heading.
    """

    __slots__ = ("first", "head", "kind", "last", "names")

    def __init__(self, kind: str, names: tuple[str, ...], first: int, head: int, last: int) -> None:
        self.kind, self.names, self.first, self.head, self.last = kind, names, first, head, last


def definitions(rows: list[str], tokens: Tokens, dialect: Dialect) -> list[Part]:
    """In the order of the file, so that a part comes after those that hold it."""
    return _Outline(rows, tokens, dialect).parts()


def find_symbol(parts: list[Part], rows: list[str], symbol: str) -> list[Part]:
    """The best readings of `Class.method`: whole names before endings, and definitions before locals."""
    wanted = _dotted(symbol)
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


def find_member(
    parts: list[Part], rows: list[str], tokens: Tokens, dialect: Dialect, symbol: str
) -> list[Part]:
    """What is declared with no keyword, value or body: a field, a variant, a column or a prototype.

    Such a line can be told from others only by its name, so these are not among a file's definitions.
    """
    wanted = _dotted(symbol)
    own = wanted.rpartition(".")[2]
    lines = [line for line, row in enumerate(rows, 1) if own in row]
    if not own or not lines or dialect not in (BRACES, SCRIPT, SQL):
        return []
    members = _Outline(rows, tokens, dialect).members(own, lines, parts)
    return [part for part in members if f".{'.'.join(part.names)}".endswith(wanted)]


def find_inline_key(rows: list[str], symbol: str) -> list[Part]:
    """The line of a key that shares it with others, as in compact JSON or an inline table."""
    names = tuple(symbol.split("."))
    for number, row in enumerate(rows, 1):
        if "{" in row and all(re.search(rf"(?<![\w-]){re.escape(name)}['\"]?\s*[:=]", row) for name in names):
            return [Part("value", names, number, number, number)]
    return []


def _dotted(symbol: str) -> str:
    """`.Cart.total`, from the way that any language writes it."""
    plain = re.sub(r"^\(\*?(\w+)\)", r"\1", symbol.removesuffix("()"))
    return "." + re.sub(r"::|#|->|\.(?:prototype|self|this)\.", ".", plain)


def _adjacent(rows: list[str], earlier: Part, later: Part) -> bool:
    between = (row.strip() for row in rows[earlier.last : later.first - 1])
    return later.kind == "routine" and all(not row or row.startswith(("#", "/", "*")) for row in between)


class _Outline:
    def __init__(self, rows: list[str], tokens: Tokens, dialect: Dialect) -> None:
        self.dialect = dialect
        self.rows = ["", *(row.strip() for row in rows)]
        self.indents = [0, *map(indentation, rows)]
        self.continued = tokens.continued | (extents.here_documents(self.rows) if dialect is PLAIN else set())
        self.comments = tokens.comments
        typed = TYPED_DECLARATIONS if dialect in (SCRIPT, BRACES, PLAIN) else ()
        self.declarations = [(kind, re.compile(pattern).match) for kind, pattern in DECLARATIONS + typed]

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

    def members(self, name: str, lines: list[int], parts: list[Part]) -> list[Part]:
        """Those of these lines that declare `name`, outside any routine."""
        escaped = re.escape(name)
        leading = re.compile(rf"""["`]?{escaped}(?:["`\s,;({{]|$)""").match
        typed = re.compile(rf"[\w}}][\w\s<>,.:?*&\[\]]*(?<=[\s*&]){escaped}\s*[;(\[=]").match
        found = []
        for line in lines:
            row = self.rows[line][:_LONGEST_HEAD]
            if line in self.continued or line in self.comments or not (leading(row) or typed(row)):
                continue
            holders = [part for part in parts if part.head < line <= part.last]
            first = self._first_line(line)
            if row.startswith("}"):  # `typedef struct {...} name;`
                above = (at for at in range(line - 1, 0, -1) if self.indents[at] <= self.indents[line])
                first = next((at for at in above if self.rows[at].startswith("typedef")), line)
                holders = [part for part in holders if part.head < first]
            elif row.startswith(("import ", "using ", "use ")):
                continue
            if all(part.kind == "container" for part in holders) and (holders or self.dialect is BRACES):
                last = line if row.endswith((";", ",")) else self._end(line)
                found.append(
                    Part("member", (*(holders[-1].names if holders else ()), name), first, line, last)
                )
        return found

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
        if not match or (self.dialect in (PYTHON, SCRIPT, BRACES) and is_statement(kind, row)):
            return None
        last, head = self._end(line), line
        if kind == "signature":
            if not self._has_body(line, last) or (self.dialect is BRACES and row.startswith("#")):
                return None
            kind, head = "routine", self._return_type(line)
        elif kind == "value" and last > line and re.search(r"\bfunction\b|=>", row):
            kind = "routine"
        elif kind == "value" and holder and holder.kind in ("routine", "local"):
            kind = "local"
        names = [match.groupdict().get("owner") or "", *re.split(r"\.|::", match["name"])]
        own = (*(name for name in names[:-1] if name not in ("", "prototype", "self", "this")), names[-1])
        return Part(kind, (holder.names if holder else ()) + own, self._first_line(head), line, last)

    def _has_body(self, line: int, last: int) -> bool:
        """Tells `name(...) {` from a call."""
        text = " ".join(self.rows[line : min(last, line + 30) + 1])[: 10 * _LONGEST_HEAD]
        depth = 0
        for bracket in re.finditer(r"[()]", text):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                return bool(re.match(r"\s*(?:[\w:-][^;{=]*)?(?:\{|=>)", text[bracket.end() :]))
        return False

    def _return_type(self, line: int) -> int:
        """C and C++ often put it, or a template's parameters, on the lines above the name."""
        while (
            self.dialect is BRACES
            and self.indents[line - 1] == self.indents[line]
            and line - 1 not in self.continued
            and re.fullmatch(r"template\s*<.*>|\w[\w\s:<>,*&]*(?<![:,])", self.rows[line - 1][:_LONGEST_HEAD])
        ):
            line -= 1
        return line

    def _end(self, line: int) -> int:
        row, last = self.rows[line], self._last_line(line)
        if self.dialect is SQL and row[:6].lower() == "create":
            return max(last, extents.sql_statement_end(self.rows, self.indents, self.comments, line))
        opening = line if row.endswith("{") else last
        if (
            self.rows[opening].endswith("{")
            and "}" not in self.rows[last]
            and self.dialect not in (PYTHON, YAML)
        ):
            return max(last, extents.closing_brace(self.rows, opening))  # some of its body is not indented
        return last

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
            return "where" in self.rows[line:last] or not self.rows[last].endswith((",", ";", "}"))
        return bool(re.match(r"[)\]}>]|(?:end|where|rescue|ensure)\b(?!\s*[:=(])", row))


def _section_title(row: str) -> str | None:
    match = re.fullmatch(r"""\[\[?(\w[\w.:" -]*)\]\]?\s*(?:[#;].*)?""", row) if row[:1] == "[" else None
    return match[1] if match else None
