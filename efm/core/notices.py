"""What an operation has to tell its caller, beside its result."""

from typing import Literal, NamedTuple


class Notice(NamedTuple):
    """Of one of these kinds.

    - warning: something to look at, though the work was done.
    - survey: what a new guard finds in today's code. Every guard gets one, and it is no fault.
    - refused: a candidate for a draft was invalid.
    - skipped: a repeat, a file or a part of one was left out.
    """

    kind: Literal["warning", "survey", "refused", "skipped"]
    text: str
    entry_id: str | None = None

    def __str__(self) -> str:
        return f"{self.entry_id}: {self.text}" if self.entry_id else self.text
