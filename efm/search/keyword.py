"""Finding entries by their words: BM25 from the full-text index, or a plain scan where there is none."""

from __future__ import annotations

import json
import math
from itertools import accumulate

from efm.core.record import Record
from efm.index import fulltext
from efm.index.reader import DEPRECATED, Index
from efm.text.terms import words

_COLUMN_WEIGHTS = {"title": 2.0, "rule": 1.0, "content": 1.0, "tags": 2.0, "refs": 1.0, "situations": 1.0}
_MOST_TERMS = 256  # of a pasted page, only the start is looked up
_RAREST = 32
_POSTINGS = 2500  # rows scored in full; terms beyond that only refine the order of a pool
_MOST_COMMON = 6
_POOL = 250
_SHORT_QUERY = 3  # in one, an unknown word may be the start of a longer one
_SHORTEST_PREFIX = 4
_FTS5_LEAST_IDF = 1e-6


class Match:
    """`score` is 1 for the best entry. `coverage` is the share of the query that an entry has, with rare
    terms counting for more, and so means the same in a store of any size."""

    __slots__ = ("coverage", "score", "terms")

    def __init__(self, score: float, coverage: float, terms: list[str]) -> None:
        self.score = score
        self.coverage = coverage
        self.terms = terms


class _Term:
    """`rows` is how many entries have it, `phrase` finds them, and `scores` holds their BM25 once asked."""

    def __init__(self, index: Index, word: str, *, or_prefix: bool) -> None:
        self._size = sum(index.meta["totals"][state] for state in ("live", "archived", "deprecated"))
        self.word = word
        self.phrase = f'"{word}"'
        self.rows = self._estimate(index)
        if not self.rows and or_prefix and len(word) >= _SHORTEST_PREFIX:
            self.phrase += "*"
            self.rows = self._estimate(index)
        self.idf = math.log(1 + self._odds())
        self.scores: dict[int, float] = {}

    def score(self, index: Index, among: set[int] | None, *, retired: bool) -> None:
        if self.rows > _POSTINGS:
            self.rows, _ = fulltext.count(index, self.phrase)
        # FTS5 gives a word in half the entries no weight at all, which in a small store is most words.
        built_in = math.log(odds) if (odds := self._odds()) > 1 else _FTS5_LEAST_IDF
        self.scores = fulltext.bm25(
            index, self.phrase, _COLUMN_WEIGHTS, self.idf / built_in, among, retired=retired
        )

    def _estimate(self, index: Index) -> int:
        """Exact for a rare word. A common one is judged by how soon its first rows come."""
        rows, last = fulltext.count(index, self.phrase, _POSTINGS + 1)
        return int(rows if rows <= _POSTINGS else max(rows, rows * self._size // max(last, rows)))

    def _odds(self) -> float:
        rows = self.rows or 1  # a word that no entry has is as telling as the rarest that one could have
        return (max(self._size - rows, 0) + 0.5) / (rows + 0.5)


def by_bm25(index: Index, query: list[str], limit: int, *, retired: bool) -> dict[int, Match]:
    """The best entries that have any of the query's words, by `entries.n`."""
    terms = [_Term(index, word, or_prefix=len(query) <= _SHORT_QUERY) for word in query[:_MOST_TERMS]]
    known = sorted((term for term in terms if term.rows), key=lambda term: term.rows)[:_RAREST]
    whole = sum(term.idf for term in terms if not term.rows) + sum(term.idf for term in known)
    rare = [
        term
        for term, spent in zip(known, accumulate(t.rows for t in known), strict=True)
        if spent <= _POSTINGS
    ]
    for term in rare:
        term.score(index, None, retired=retired)
    if common := known[len(rare) : len(rare) + _MOST_COMMON]:
        pool = {*_best(_summed(rare), _POOL), *_with_most(index, common, retired)}
        for term in common:
            term.score(index, pool, retired=retired)
    sums = _summed(known)
    matches = {}
    for row in _best(sums, 2 * limit):
        held = [term for term in known if row in term.scores]
        coverage = sum(term.idf for term in held) / whole
        matches[abs(row)] = Match(sums[row] * math.sqrt(coverage), coverage, [term.word for term in held])
    return _scaled(matches, limit)


def by_scan(index: Index, terms: list[str], limit: int, *, retired: bool) -> dict[int, Match]:
    """The share of the terms that start a word of an entry, and a little more for those in its title."""
    terms = terms[:_RAREST]
    likely = []
    for n, entry in fulltext.bodies(index, DEPRECATED if retired else DEPRECATED - 1):
        lower = entry.lower()
        if held := sum(term in lower for term in terms):
            likely.append((held, n, entry))
    matches: dict[int, Match] = {}
    for _, n, entry in sorted(likely, reverse=True):
        record = Record(json.loads(entry))
        if present := _starting(terms, everything(record)):
            score = len(present) + 0.25 * len(_starting(terms, record.title))
            matches[n] = Match(score, len(present) / len(terms), present)
        if len(matches) >= _POSTINGS:
            break
    return _scaled(matches, limit)


def everything(record: Record) -> str:
    """All of an entry that a search looks at."""
    cues = [*record.triggers, *record.situations, *record.tags]
    return "\n".join([record.text, *cues, *record.source, *record.paths, record.id])


def _starting(terms: list[str], text: str) -> list[str]:
    spaced = f" {' '.join(words(text))} "
    return [term for term in terms if (f" {term}" if len(term) > 2 else f" {term} ") in spaced]


def _with_most(index: Index, common: list[_Term], retired: bool) -> set[int]:
    """Rows with all of these terms, or with as many of the rarer ones as fill the pool; newest first."""
    found: set[int] = set()
    for length in range(len(common), 0, -1):
        query = " ".join(term.phrase for term in common[:length])
        found.update(fulltext.newest(index, query, _POOL, retired=retired))
        if len(found) >= _POOL:
            break
    return found


def _summed(terms: list[_Term]) -> dict[int, float]:
    sums: dict[int, float] = {}
    for term in terms:
        for row, score in term.scores.items():
            sums[row] = sums.get(row, 0.0) + score
    return sums


def _best(scores: dict[int, float], limit: int) -> list[int]:
    return sorted(scores, key=scores.__getitem__, reverse=True)[:limit]


def _scaled(matches: dict[int, Match], limit: int) -> dict[int, Match]:
    scores = {n: match.score for n, match in matches.items()}
    top = max(scores.values(), default=1.0)
    for match in matches.values():
        match.score /= top
    return {n: matches[n] for n in _best(scores, limit)}
