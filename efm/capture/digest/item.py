"""The unit of a digest."""

from __future__ import annotations

from dataclasses import dataclass

LONGEST_ITEM = 12_000


@dataclass(frozen=True)
class Item:
    """A part of a conversation, a commit or a passage, which is shown whole and marked judged whole.

    `key` is what marks it: it holds no white space, and changes when there is something new to judge.
    `source` is how a draft cites it. `text` is at most LONGEST_ITEM characters.
    """

    key: str
    source: str
    text: str
    reaches: tuple[str, int] | None = None  # for part of a conversation: its transcript, and where it ends
