"""The entries that apply to a file."""

from __future__ import annotations

from efm.core import globs
from efm.delivery.candidate import Candidate
from efm.index.reader import Index, marks

Row = tuple[str, str, str | None, int, str, int, str, int]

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
        self._db = index.db
        self.path = path
        prefixes = globs.prefixes(path)
        sql = f"SELECT DISTINCT prefix, pattern FROM places WHERE prefix IN ({marks(prefixes)})"
        self._places: list[tuple[str, str]] = [
            (prefix, pattern)
            for prefix, pattern in index.db.execute(sql, prefixes).fetchall()
            if pattern == prefix or globs.matches(pattern, path)
        ][:_MOST_PATTERNS]
        self.patterns = [pattern for _, pattern in self._places]

    def first(self, limit: int) -> list[Candidate]:
        """Hard S1 first; then those about this very file before wider ones; then by urgency and age."""
        which = "prefix = ? AND pattern = ? ORDER BY p.urgency, p.created_at DESC, p.n DESC LIMIT ?"
        rows = [row for place in self._places for row in self._select(which, *place, limit)]
        rows.sort(key=lambda row: (row[2] or "", row[3]), reverse=True)
        rows.sort(key=lambda row: (row[5] > 0, row[0] != self.path, row[5], row[1] == "named"))
        return _candidates(rows)[:limit]

    def among(self, numbers: list[int]) -> list[Candidate]:
        rows = self._select(f"p.n IN ({marks(numbers)})", *numbers) if numbers and self._places else []
        return _candidates([row for row in rows if row[0] in self.patterns])

    def count(self) -> int:
        prefixes = globs.prefixes(self.path)
        sql = (
            f"SELECT count(DISTINCT n) FROM places WHERE prefix IN ({marks(prefixes)}) "
            f"AND pattern IN ({marks(self.patterns)}) AND urgency IS NOT NULL"
        )
        return int(self._db.execute(sql, [*prefixes, *self.patterns]).fetchone()[0])

    def _select(self, which: str, *values: object) -> list[Row]:
        sql = (
            "SELECT pattern, reason, p.created_at, p.n, id, p.urgency, stamp, state "
            "FROM places p CROSS JOIN entries USING (n) WHERE p.urgency IS NOT NULL AND "
        )
        return self._db.execute(sql + which, values).fetchall()


def _candidates(rows: list[Row]) -> list[Candidate]:
    found: dict[int, Candidate] = {}
    for pattern, reason, _, n, name, urgency, stamp, state in rows:
        if n not in found:
            candidate = found[n] = Candidate(n, name, urgency, stamp, state)
            candidate.pattern, candidate.stated = pattern, reason == "stated"
            candidate.reasons.append(_REASONS[reason].format(pattern))
    return list(found.values())
