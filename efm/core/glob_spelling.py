"""Globs as other tools spell them. `globs` would take their signs literally, and miss the files meant."""

from __future__ import annotations

import re
from collections.abc import Callable

from efm.core import globs

_CLASS = re.compile(r"\[([^][/]+)\]")
_RANGES = re.compile(r"(?:[0-9]-[0-9]|[a-z]-[a-z]|[A-Z]-[A-Z])+")
_GROUP = re.compile(r"([@?*+])\(([^()]*)\)|\(([^()]*\|[^()]*)\)")
_BRACES = re.compile(r"\{([^{}]*)\}")
_LITERALLY = "If those signs are part of the name, write `?` for each"


def misspelling(pattern: str, files: Callable[[], list[str]]) -> str | None:
    """Why the pattern would miss its files, and what to write. None for a sound one.

    Brackets and commas are also found in names, so a pattern that matches one of `files` as it is stands.
    """
    if reason := _unreadable(pattern):
        return f"{pattern!r} {reason}"
    meant = respelled(pattern)
    if meant == [pattern] or _names_a_file(pattern, files):
        return None
    spelling = " and ".join(map(repr, meant)) + (" as separate paths" if meant[1:] else "")
    hint = f". {_LITERALLY}" if meant[1:] or ("[" in pattern and "[" not in meant[0]) else ""
    return f"{pattern!r} would miss its files; write {spelling}{hint}"


def _unreadable(pattern: str) -> str | None:
    """What has no equivalent."""
    if pattern.startswith(("!", ":!", ":^", ":(exclude)")) or "!(" in pattern:
        return "uses `!`, which excludes nothing; list only the places where it applies"
    if re.search(r"^\^|\w\$$|\\\.\w+\$|\.\*\\\.|\(\?[:x]", pattern):
        return "is a regular expression; write a glob, such as 'src/**/*.py'"
    if pattern.count("{") != pattern.count("}"):
        return "has a brace without its partner; write alternatives as '*.{js,ts}'"
    if len(globs.expand(pattern, globs.MOST_ALTERNATIVES + 1)) > globs.MOST_ALTERNATIVES:
        return f"has more than {globs.MOST_ALTERNATIVES} alternatives; split it, or use `*`"
    return None


def respelled(pattern: str) -> list[str]:
    """What another tool means by the pattern, in our spelling."""
    text = pattern.removeprefix(":(glob)")
    if re.fullmatch(r"""\[\s*["'].*["']\s*\]""", text):
        text = text[1:-1].strip()
    text = _GROUP.sub(_group, text)
    text = _BRACES.sub(_alternatives, text)
    parts = filter(None, (part.strip("\"'` ") for part in _items(text)))
    return [_deep(_brackets(part)) for part in parts] or [pattern]


def _items(text: str) -> list[str]:
    """The patterns of a list. A space parts them only if each has a wildcard, since names hold spaces."""
    items, depth = [""], 0
    for sign in text:
        depth += (sign == "{") - (sign == "}")
        if sign in ",;|" and not depth:
            items.append("")
        else:
            items[-1] += sign
    words = text.split()
    return words if len(items) == 1 and all("*" in word for word in words) else items


def _group(found: re.Match[str]) -> str:
    """`@(a|b)`, as the shell's extended globs have it."""
    return "{" + (found[2] or found[3] or "") + ("," if found[1] == "?" else "") + "}"


def _alternatives(found: re.Match[str]) -> str:
    if span := re.fullmatch(r"(\d{1,4})\.\.(\d{1,4})", found[1]):
        numbers = [str(n).zfill(len(span[1])) for n in range(int(span[1]), int(span[2]) + 1)]
        return "{" + ",".join(numbers) + "}" if 0 < len(numbers) <= 10 else "*"
    return "{" + ",".join(option.strip() for option in re.split("[,|]", found[1])) + "}"


def _brackets(text: str) -> str:
    plain = re.sub(r"\\([][()])|\[([][])\]", lambda found: found[1] or found[2], text)
    return plain if plain != text else _CLASS.sub(_class, text)  # what was escaped is meant literally


def _class(found: re.Match[str]) -> str:
    """`[jt]s` is a choice of letters, but `[id]/` and `[id].vue` are what web frameworks name their files."""
    letters, before, after = found[1], found.string[: found.start()], found.string[found.end() :]
    if letters[0] in "!^" or _RANGES.fullmatch(letters):
        return "?"
    if before[-1:] in ("", "/", "[", "{", ",", "-", ")") and after[:1] in ("", "/", ".", "]", "}", ",", "-"):
        return found[0]
    return "{" + ",".join(letters) + "}" if letters.isalnum() else "?"


def _deep(text: str) -> str:
    """`src/**.py` crosses folders elsewhere; here `**` does so only as a whole name."""
    return re.sub(r"/\*\*(?=[^/*,}])", "/**/*", text)


def _names_a_file(pattern: str, files: Callable[[], list[str]]) -> bool:
    """Whether each alternative that looks foreign matches a file, with its odd signs in that file's name."""
    odd = [option for option in globs.expand(pattern) if respelled(option) != [option] or " " in option]
    if not odd or any(_deep(option).strip() != option for option in odd):
        return False
    return all(any(globs.matches(option, path) for path in files()) for option in odd)
