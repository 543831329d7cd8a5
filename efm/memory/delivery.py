"""What the hooks deliver, and why."""

from __future__ import annotations

import os

from efm.core.errors import InvalidError
from efm.core.text import count
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_CHARACTERS_PER_TOKEN = 4
_DEEDS = (("delivered", "entry", "delivered"), ("blocked", "call", "blocked"), ("held", "edit", "held back"))


class DeliveryMethods(Base):
    def why(self, path: str | os.PathLike[str] | None = None) -> Json:
        """The `entries` that apply to a file, which need not exist. A relative path starts at the root.

        With no path: the last `delivery` of the hooks, and the last `silence` since, each with its reasons.
        """
        from efm.delivery import explanation, rule_files

        store = self._store
        if path is None:
            return store.read(explanation.of_last)
        inside = self._project.relative(os.fspath(path))
        if inside is None:
            raise InvalidError(f"{os.fspath(path)} is outside {self.root}. Name a file in the project.")
        rules = rule_files.manifest(self._project)["rules"] if store.config.rules.enabled else {}
        return store.read(lambda index: explanation.of_file(index, store.config, rules, inside))

    def delivery_counts(self) -> Json:
        """What the hooks have done in this checkout `since` they began to count, and a one-line `summary`."""
        from efm.delivery import ledger

        known = ledger.read(self._project)
        counts = known["counts"]
        tokens = round(counts["characters"] / _CHARACTERS_PER_TOKEN)
        summary = "nothing delivered or blocked yet"
        if known["since"]:
            done = ", ".join(
                f"{count(counts[key], noun)} {verb}" for key, noun, verb in _DEEDS if counts[key]
            )
            cost = f"; about {count(tokens, 'token')} of context" if tokens else ""
            summary = f"{done or 'nothing delivered or blocked'}{cost} since {str(known['since'])[:10]}"
        return {**counts, "tokens": tokens, "since": known["since"], "summary": summary}
