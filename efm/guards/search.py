"""Where a text breaks a guard. This can take for ever, so only `pattern_timer` calls it."""

from __future__ import annotations

import re

from efm.guards.waivers import waived_ids

# The guard's id, `forbid`, `unless`, and the text.
Job = tuple[str, str, str, str]
# The line's number, the matched text, and the statement around it.
Hit = tuple[int, str, str]

_COMMENTS = ("#", "//", "/*", "<!--", "--", ";", "{#", "{/*", "%")
_LONGEST_STATEMENT = 30  # lines on either side of a match
_WIDEST = 2000  # characters on either side: a minified file is a single line


def search(job: Job) -> list[Hit]:
    """Every match of `forbid` whose statement neither matches `unless` nor carries a waiver."""
    name, forbid, unless, text = job
    exception = re.compile(unless, re.MULTILINE) if unless else None
    hits, line, counted = [], 1, 0
    for match in re.finditer(forbid, text, re.MULTILINE):
        # `^\s*x` also takes the blank lines above, which are no part of the offence.
        found = match[0].strip() or match[0]
        start = match.start() + match[0].find(found)
        line, counted = line + text.count("\n", counted, start), start
        first, last = _statement(text, start, start + len(found))
        statement = text[first:last]
        if exception and exception.search(statement):
            continue
        if name not in waived_ids(f"{_comment_above(text, first)}\n{statement}"):
            hits.append((line, found, statement))
    return hits


def _statement(text: str, start: int, end: int) -> tuple[int, int]:
    """The lines of a match, and those that a formatter may have wrapped off them."""
    first, last = _line_start(text, start), _line_end(text, max(start, end - 1))
    for _ in range(_LONGEST_STATEMENT):
        if first == 0 or not _continues(text, first):
            break
        first = _line_start(text, first - 1)
    end_of_match = last
    for _ in range(_LONGEST_STATEMENT):
        if last == len(text) or not (_is_open(text[start:last]) or _continues(text, last + 1)):
            break
        last = _line_end(text, last + 1)
    # A bracket that never closes is in a string or a comment, and says nothing about the statement.
    return first, end_of_match if _is_open(text[start:last]) else last


def _continues(text: str, line_start: int) -> bool:
    """Whether this line goes on from the one above: after a backslash, or as a link in a chain of calls."""
    line = text[line_start : _line_end(text, line_start)]
    link = line.lstrip()
    chained = link != line and link.startswith(".") and link[1:].partition("(")[0].isidentifier()
    return chained or text.endswith("\\\n", 0, line_start)


def _is_open(code: str) -> bool:
    return code.count("(") + code.count("[") > code.count(")") + code.count("]")


def _comment_above(text: str, line_start: int) -> str:
    above = text[_line_start(text, line_start - 1) : line_start] if line_start else ""
    return above if above.lstrip().startswith(_COMMENTS) else ""


def _line_start(text: str, position: int) -> int:
    limit = max(position - _WIDEST, 0)
    return text.rfind("\n", limit, position) + 1 or limit


def _line_end(text: str, position: int) -> int:
    end = text.find("\n", position, position + _WIDEST)
    return end if end >= 0 else min(position + _WIDEST, len(text))
