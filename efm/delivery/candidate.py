"""An entry that might be delivered, and why."""

from __future__ import annotations


class Candidate:
    """`strength` says how well its words or meaning fit the moment: from 1, well enough by themselves.

    `pattern` is the path pattern under which it applies to the file at hand, if it does.
    """

    __slots__ = ("id", "n", "pattern", "reasons", "stamp", "state", "stated", "strength", "urgency")

    def __init__(self, n: int, id: str, urgency: int, stamp: str, state: int) -> None:
        self.n = n
        self.id = id
        self.urgency = urgency
        self.stamp = stamp
        self.state = state
        self.strength = 0.0
        self.pattern: str | None = None
        self.stated = False  # whether that pattern is one of its own `paths`
        self.reasons: list[str] = []

    @property
    def is_s1(self) -> bool:
        return self.urgency == 0
