"""Names for notes and tags: readable, valid on every system, and distinct even where case is not."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

from efm.core.text import one_line

_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$)\s*(\.|$)", re.IGNORECASE)
_LONGEST_BYTES = 150
# Obsidian ends a tag at white space and at punctuation other than `-`, `_` and `/`.
_NOT_IN_A_TAG = re.compile(r"[\s\u2000-\u206f\u2e00-\u2e7f]|(?![\w/-])[\x00-\x7f]")


def safe_name(title: str) -> str:
    """Without what Windows forbids in a name, or Obsidian in a link."""
    name = re.sub(r'[\\/:*?"<>|#^\[\]`]|\.{2,}', " ", unicodedata.normalize("NFC", title))
    name = one_line(name).encode()[:_LONGEST_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    return f"_{name}" if _RESERVED.match(name) else name


def safe_tags(tags: list[str]) -> dict[str, str]:
    """Each tag under a spelling that Obsidian accepts, which it does not do for digits alone."""
    spelled: dict[str, str] = {}
    for tag in tags:
        name = _NOT_IN_A_TAG.sub("-", tag)
        name = f"_{name}" if name.isdigit() else name
        while name != tag and (name in spelled or name in tags):
            name += "_"
        spelled[name] = tag
    return spelled


def folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


class Namer:
    """A link names a note without its folder, so names are distinct across the whole vault."""

    def __init__(self, is_foreign: Callable[[str], bool]) -> None:
        self._is_foreign = is_foreign
        self._taken: set[str] = set()

    def name(self, title: str, distinction: str) -> str:
        base = safe_name(title)
        name, attempt = base, 0
        while folded(name) in self._taken or self._is_foreign(name):
            attempt += 1
            name = f"{base} ({safe_name(distinction)}{f' {attempt}' if attempt > 1 else ''})"
        self._taken.add(folded(name))
        return name
