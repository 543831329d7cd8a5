"""What the hooks deliver, and why."""

from __future__ import annotations

from efm.core.text import count
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_CHARACTERS_PER_TOKEN = 4


class DeliveryMethods(Base):
    def delivery_counts(self) -> Json:
        """What the hooks have done in this checkout `since` they began to count, and a one-line `summary`."""
        from efm.recall import ledger

        known = ledger.read(self._project)
        counts = known["counts"]
        tokens = round(counts["characters"] / _CHARACTERS_PER_TOKEN)
        summary = "nothing delivered or blocked yet"
        if known["since"]:
            summary = (
                f"{count(counts['delivered'], 'entry')} delivered, "
                f"{count(counts['blocked'], 'call')} blocked, "
                f"{count(counts['held'], 'edit')} held back; about {count(tokens, 'token')} of context "
                f"since {str(known['since'])[:10]}"
            )
        return {**counts, "tokens": tokens, "since": known["since"], "summary": summary}
