"""Keeping stored text as text wherever it is shown."""

from __future__ import annotations

# Control characters can move a terminal's cursor; direction overrides can hide words from a reviewer.
_UNSAFE = dict.fromkeys(
    [*range(9), *range(11, 32), *range(127, 160), *range(0x202A, 0x202F), *range(0x2066, 0x206A)], " "
)


def well_formed(text: str) -> str:
    """With `?` for what UTF-8 cannot hold: a stray byte that was kept, or half a pair, which JSON allows."""
    return text if text.isascii() else text.encode("utf-8", "replace").decode()


def visible(text: str) -> str:
    """Without characters that a model reads and a person cannot see. What shapes an emoji or a word stays."""
    if text.isascii():
        return text
    from efm.core.hidden import remove_hidden  # most hooks never need it

    return remove_hidden(text)


def printable(text: str) -> str:
    """Without control characters, except line ends and tabs, and without hidden ones."""
    return visible(well_formed(text).translate(_UNSAFE))


def one_line(text: str, limit: int | None = None) -> str:
    """Printable, on one line, and cut with an ellipsis to at most `limit` characters."""
    line = " ".join(printable(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def count(number: int, singular: str, plural: str | None = None) -> str:
    """`1 entry`, `2 entries`."""
    if number == 1:
        return f"1 {singular}"
    return f"{number:,} {plural or (singular[:-1] + 'ies' if singular.endswith('ry') else singular + 's')}"
