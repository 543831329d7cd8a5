"""An entry that might be delivered, and why."""

from __future__ import annotations

from efm.index.reader import SOFT


class Candidate:
    """`strength` says how well its words or meaning fit the moment: from 1, well enough by themselves.

    `pattern` is the path pattern under which it applies to the file at hand, if it does. It is `broad` if
    that place is too wide to say that it matters here, and `outside` if its paths leave the edited file out.
    """

    def __init__(self, n: int, id: str, urgency: int, stamp: str, state: int) -> None:
        self.n = n
        self.id = id
        self.urgency = urgency
        self.stamp = stamp
        self.state = state
        self.strength = 0.0
        self.pattern: str | None = None
        self.stated = False  # whether that pattern is one of its own `paths`
        self.broad = False
        self.outside = False
        self.reasons: list[str] = []

    @property
    def comes_by_place(self) -> bool:
        """Whatever the words are."""
        return self.pattern is not None and (not self.broad or self.urgency < SOFT)

    @property
    def is_s1(self) -> bool:
        return self.urgency == 0
