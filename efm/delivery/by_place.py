"""The entries that apply to a file."""

from __future__ import annotations

from efm.core import globs
from efm.delivery.candidate import Candidate
from efm.index.reader import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.index.reader import Placed

_REASONS = {
    "stated": "its paths include {}",
    "cited": "it cites {}",
    "moved": "the code that it cites has moved to {}",
    "named": "its text names {}",
}
_MOST_PATTERNS = 500


class Places:
    """The places that cover one file. Costs little, however many entries share them."""

    def __init__(self, index: Index, path: str) -> None:
        self._index = index
        self.path = path
        self._places = [
            (prefix, pattern)
            for prefix, pattern in index.places_under(globs.prefixes(path))
            if pattern == prefix or globs.matches(pattern, path)
        ][:_MOST_PATTERNS]
        self.patterns = [pattern for _, pattern in self._places]

    def first(self, limit: int) -> list[Candidate]:
        """Hard S1 first; then those about this very file before wider ones; then by urgency and age."""
        rows = [row for place in self._places for row in self._index.live_at(place, limit)]
        rows.sort(key=lambda row: (row[2] or "", row[3]), reverse=True)
        rows.sort(key=lambda row: (row[5] > 0, row[0] != self.path, row[5], row[1] == "named"))
        return _candidates(rows)[:limit]

    def among(self, numbers: list[int]) -> list[Candidate]:
        rows = self._index.live_anywhere(numbers) if numbers and self._places else []
        return _candidates([row for row in rows if row[0] in self.patterns])

    def count(self) -> int:
        return self._index.count_live_at(globs.prefixes(self.path), self.patterns)


def _candidates(rows: list[Placed]) -> list[Candidate]:
    found: dict[int, Candidate] = {}
    for pattern, reason, _, n, name, urgency, stamp, state in rows:
        if n not in found:
            candidate = found[n] = Candidate(n, name, urgency, stamp, state)
            candidate.pattern, candidate.stated = pattern, reason == "stated"
            candidate.reasons.append(_REASONS[reason].format(pattern))
    return list(found.values())
