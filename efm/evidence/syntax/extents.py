"""Where a definition ends when its indentation does not say."""

from __future__ import annotations

import re

_LONGEST = 1000  # lines; it bounds the search for an end that never comes


def here_documents(rows: list[str]) -> set[int]:
    """The lines of a shell's or Ruby's here-documents, with their terminators. `rows` are stripped."""
    lines = set[int]()
    for line, row in enumerate(rows):
        if "<<" in row and line not in lines and (opened := re.search(r"(?<!<)<<[-~]? ?['\"\\]?(\w+)", row)):
            below = rows[line + 1 : line + _LONGEST]
            if opened[1] in below:
                lines.update(range(line + 1, line + below.index(opened[1]) + 2))
    return lines


def closing_brace(rows: list[str], line: int) -> int:
    """The line that closes the brace opened on `line`, or else `line`."""
    depth = 0
    for below, row in enumerate(rows[line : line + _LONGEST], line):
        depth += row.count("{") - row.count("}")
        if depth <= 0:
            return below
    return line


def sql_statement_end(rows: list[str], indents: list[int], comments: set[int], line: int) -> int:
    """At its semicolon, past any `$$` or BEGIN … END body; without one, before the next statement."""
    last, quoted, in_body = line, False, False
    for below, row in enumerate(rows[line : line + _LONGEST], line):
        if not row or below in comments:
            continue
        code = row.partition("--")[0].rstrip().lower()
        if not quoted and indents[below] <= indents[line]:
            if below > line and not in_body and re.match(r"(?:create|alter|drop|grant|go|delimiter)\b", code):
                break
            closes = re.match(r"end\b(?! (?:if|loop|case|while))", code)
            in_body = not closes and (in_body or bool(re.search(r"\bbegin$", code)))
        last = below
        quoted ^= len(re.findall(r"\$\w*\$", code)) % 2 == 1
        if code.endswith(";") and not quoted and not in_body:
            break
    return last
