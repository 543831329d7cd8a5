"""Path patterns, read as Claude Code reads them in a rule file.

`*` and `?` stay within a folder, `**` crosses folders, `{a,b}` is either, and a pattern that matches a
folder matches all below it. A wildcard pattern with no `/` matches at any depth. Square brackets are
literal, because web frameworks put them in file names, and so are the braces of a template's `{{name}}`.
`{name}` is read both ways. No regular expressions are used, so that a pattern costs a hook nothing to
compile and cannot make it hang.
"""

from __future__ import annotations

import os

MOST_ALTERNATIVES = 64
_OPEN, _CLOSE = "\x01", "\x02"  # stand in for literal braces during an expansion


def is_literal(pattern: str) -> bool:
    return "*" not in pattern and "?" not in pattern and "{" not in pattern


def expand(pattern: str, most: int = MOST_ALTERNATIVES) -> list[str]:
    """Equivalent patterns without alternatives, each anchored at the project's root."""
    pending, done = [pattern.strip().replace("\\", "/")], list[str]()
    while pending and len(done) < most:
        text = pending.pop()
        close = text.find("}")
        start = text.rfind("{", 0, max(close, 0))
        if start >= 0:
            options = text[start + 1 : close].split(",")
            if len(options) == 1 and options[0]:
                around = text[start - 1 : start] + text[close + 1 : close + 2]
                doubled = around == "{}" or options[0].startswith(_OPEN)
                options = [*([] if doubled else options), _OPEN + options[0] + _CLOSE]
            pending += [text[:start] + option + text[close + 1 :] for option in reversed(options)]
            continue
        anywhere = not is_literal(text) and "/" not in text.rstrip("/") and not text.startswith("**/")
        parts = [part for part in text.split("/") if part not in ("", ".")] or ["**"]
        option = "/".join(["**", *parts] if anywhere and parts != ["**"] else parts)
        done.append(option.replace(_OPEN, "{").replace(_CLOSE, "}"))
    return list(dict.fromkeys(done))


def matches(pattern: str, path: str) -> bool:
    """Whether a project-relative path is in the pattern's scope."""
    names = path.split("/")
    return any(_match_parts(option.split("/"), names) for option in expand(pattern))


def fixed_prefix(expanded: str) -> str:
    """The folders before the first wildcard of an expanded pattern; all of it if it has none."""
    parts = expanded.split("/")
    return "/".join(parts[: next((i for i, part in enumerate(parts) if not is_literal(part)), len(parts))])


def prefixes(path: str) -> list[str]:
    """Every `fixed_prefix` that a pattern matching this path can have."""
    parts = path.split("/")
    return ["/".join(parts[:length]) for length in range(len(parts) + 1)]


def _match_parts(parts: list[str], names: list[str]) -> bool:
    reached = {0}
    for part in parts:
        if part == "**":
            reached = set(range(min(reached), len(names) + 1))
        else:
            reached = {i + 1 for i in reached if i < len(names) and _match_name(part, names[i])}
        if not reached:
            return False
    return True


def _match_name(pattern: str, name: str) -> bool:
    at = position = resume = 0
    star = -1
    while position < len(name):
        if at < len(pattern) and pattern[at] == "*":
            star, resume = at, position
            at += 1
        elif at < len(pattern) and pattern[at] in ("?", name[position]):
            at, position = at + 1, position + 1
        elif star >= 0:
            resume += 1
            at, position = star + 1, resume
        else:
            return False
    return not pattern[at:].strip("*")


def may_overlap(first: str, second: str) -> bool:
    """Whether some path could match both patterns. In doubt, it could."""
    if first[:1] != second[:1] and first[:1] not in "*?" and second[:1] not in "*?":  # most pairs, quickly
        return False
    one, other = (prefix + "/" if (prefix := fixed_prefix(p)) else "" for p in (first, second))
    if not (one.startswith(other) or other.startswith(one)):
        return False
    if is_literal(first) and is_literal(second):
        return True
    endings = {os.path.splitext(pattern)[1] for pattern in (first, second)}
    return sum(is_literal(ending) for ending in endings if ending) < 2
