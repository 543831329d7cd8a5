"""The entries that apply to a file."""

from __future__ import annotations

from efm.core import globs
from efm.core.text import well_formed
from efm.delivery.candidate import Candidate
from efm.index.reader import BROAD, SOFT, Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.index.reader import Placed

_REASONS = {
    "stated": "its paths include {}",
    "folder": "it comes from the rule file for {}",
    "cited": "it cites {}",
    "within": "it cites or names {}",
    "moved": "the code that it cites has moved to {}",
    "named": "its text names {}",
}
_MOST_PATTERNS = 500
_FEW_RULES = 3  # of a folder's longer rule file, the folder does not tell which rules matter


class Places:
    """The places that cover one file. Costs little, however many entries share them."""

    def __init__(self, index: Index, path: str) -> None:
        self._index = index
        self.path = path = well_formed(path)
        self._places = [
            (prefix, pattern, reach)
            for prefix, pattern, reach in index.places_under(globs.prefixes(path))
            if pattern == prefix or globs.matches(pattern, path)
        ][:_MOST_PATTERNS]
        self.patterns = [pattern for _, pattern, _ in self._places]
        self._crowded: set[str] = set()

    def first(self, limit: int, *, due_only: bool = True) -> list[Candidate]:
        """Hard S1 first; then those about this very file before wider ones; then by urgency and age.

        Unless `due_only`, they are followed by those that need their words to fit as well.
        """
        rows = []
        for place in self._places:
            rows += (here := self._index.live_at(place, limit, hard_only=due_only and place[2] == BROAD))
            if sum(row[1] == "folder" for row in here) > _FEW_RULES:
                self._crowded.add(place[1])
        rows.sort(key=lambda row: (row[3] or "", row[4]), reverse=True)
        rows.sort(
            key=lambda row: (row[6] > 0, row[0] != self.path, row[2] == BROAD, row[6], row[1] == "named")
        )
        found = self._candidates(rows)
        waiting = [] if due_only else [c for c in found if not c.comes_by_place]
        return ([c for c in found if c.comes_by_place] + waiting)[:limit]

    def among(self, numbers: list[int]) -> list[Candidate]:
        """Ask for the `first` before: that shows which folders have many rules."""
        rows = self._index.live_anywhere(numbers) if numbers and self._places else []
        return self._candidates(sorted((row for row in rows if row[0] in self.patterns), key=lambda r: r[2]))

    def count(self, *, due_only: bool = True) -> int:
        patterns = [pattern for pattern in self.patterns if not (due_only and pattern in self._crowded)]
        return self._index.count_live_at(globs.prefixes(self.path), patterns, due_only=due_only)

    def _candidates(self, rows: list[Placed]) -> list[Candidate]:
        found: dict[int, Candidate] = {}
        by_paths = {row[4] for row in rows if row[1] == "stated" and (row[2] != BROAD or row[6] < SOFT)}
        for pattern, reason, reach, _, n, name, urgency, stamp, state in rows:
            if n not in found and not (reason == "within" and n in by_paths):
                candidate = found[n] = Candidate(n, name, urgency, stamp, state)
                candidate.pattern, candidate.stated = pattern, reason in ("stated", "folder")
                candidate.broad = reach == BROAD or (reason == "folder" and pattern in self._crowded)
                candidate.reasons.append(_REASONS[reason].format(pattern))
        return list(found.values())


def mark_outside(index: Index, path: str, candidates: list[Candidate]) -> None:
    """Note which of them are confined to other files than this one."""
    limits: dict[int, list[str]] = {}
    for n, pattern in index.limits_of([candidate.n for candidate in candidates]) if candidates else ():
        limits.setdefault(n, []).append(pattern)
    for candidate in candidates:
        if (patterns := limits.get(candidate.n)) and not any(globs.matches(p, path) for p in patterns):
            candidate.outside = True
            candidate.reasons.insert(0, f"it is limited to {', '.join(patterns[:5])}")
