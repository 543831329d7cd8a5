"""The entries that apply to a file."""

from __future__ import annotations

from efm.core import globs
from efm.index.reader import LIVE, Index, marks
from efm.recall.candidate import COLUMNS, Candidate

_REASONS = {
    "stated": "its paths include {}",
    "cited": "it cites {}",
    "moved": "the code that it cites has moved to {}",
    "named": "its text names {}",
}


class Places:
    """The places that cover one file. Costs little, however many entries share them."""

    def __init__(self, index: Index, path: str) -> None:
        self._db = index.db
        self.path = path
        prefixes = globs.prefixes(path)
        sql = f"SELECT DISTINCT pattern FROM places WHERE prefix IN ({marks(prefixes)})"
        self.patterns: list[str] = [
            pattern
            for (pattern,) in index.db.execute(sql, prefixes).fetchall()
            if pattern in prefixes or globs.matches(pattern, path)
        ][:500]
        self._values = [*prefixes, *self.patterns]
        self._rows = (
            f"FROM places CROSS JOIN entries USING (n) WHERE prefix IN ({marks(prefixes)}) "
            f"AND pattern IN ({marks(self.patterns)}) AND state = {LIVE}"
        )

    def first(self, limit: int = -1) -> list[Candidate]:
        """Hard S1 first; then those about this very file before wider ones; then by urgency and age."""
        order = (
            "ORDER BY urgency > 0, pattern != ?, urgency, reason = 'named', created_at DESC, n DESC LIMIT ?"
        )
        return self._select(order, self.path, limit)

    def among(self, numbers: list[int]) -> list[Candidate]:
        return self._select(f"AND +n IN ({','.join(map(str, numbers))})") if numbers else []

    def count(self) -> int:
        return int(self._db.execute(f"SELECT count(DISTINCT n) {self._rows}", self._values).fetchone()[0])

    def _select(self, rest: str, *values: object) -> list[Candidate]:
        found: dict[int, Candidate] = {}
        sql = f"SELECT pattern, reason, {COLUMNS} {self._rows} {rest}"
        for pattern, reason, *row in self._db.execute(sql, [*self._values, *values]) if self.patterns else ():
            if row[0] not in found:
                candidate = found[row[0]] = Candidate(*row)
                candidate.pattern, candidate.stated = pattern, reason == "stated"
                candidate.reasons.append(_REASONS[reason].format(pattern))
        return list(found.values())
