"""File names for notes: readable, safe on every system, and distinct even where case is not."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable

from efm.core.text import one_line

_RESERVED = re.compile(r"(con|prn|aux|nul|com[0-9¹²³]|lpt[0-9¹²³]|conin\$|conout\$)\s*(\.|$)", re.IGNORECASE)
_LONGEST_BYTES = 150


def safe_name(title: str) -> str:
    """Without what Windows forbids in a name, or Obsidian in a link."""
    name = re.sub(r'[\\/:*?"<>|#^\[\]`]|\.{2,}', " ", unicodedata.normalize("NFC", title))
    name = one_line(name).encode()[:_LONGEST_BYTES].decode(errors="ignore").strip(". ") or "Untitled"
    return f"_{name}" if _RESERVED.match(name) else name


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
