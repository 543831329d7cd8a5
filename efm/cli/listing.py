"""The titled lists that reports are made of."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TypeVar

from efm.cli.common import say

T = TypeVar("T")


def section(title: str, items: Sequence[T] | None, limit: int | None) -> Iterator[T]:
    """Prints the title, yields the items to show, then says how many are left. None prints nothing."""
    if items is None:
        return
    say(f"\n{title}: {f'{len(items):,}' if items else 'none'}", bold=True)
    yield from items[:limit]
    if limit is not None and len(items) > limit:
        say(f"  … and {len(items) - limit:,} more; --json lists all.", dim=True)
