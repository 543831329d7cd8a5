"""Finding entries by their words: BM25 from the full-text index, or a plain scan where there is none."""

from __future__ import annotations

import json
import math

from efm.core.record import Record
from efm.core.terms import words
from efm.index.reader import DEPRECATED, TEXT_COLUMNS, Index

_COLUMN_WEIGHTS = {"title": 2.0, "rule": 1.0, "content": 1.0, "tags": 2.0, "refs": 1.0}
_BM25 = f"-bm25(fts, {', '.join(str(_COLUMN_WEIGHTS[column]) for column in TEXT_COLUMNS)})"
_MOST_TERMS = 256  # of a pasted page, only the start is looked up
_RAREST = 32
_POSTINGS = 5000  # rows scored in full; terms beyond that only refine the order of a pool
_MOST_COMMON = 6
_POOL = 400
_SHORT_QUERY = 3
_LEAST_IDF = 1e-6  # FTS5's floor


class Match:
    """`score` is 1 for the best entry. `coverage` is the share of the query that an entry has, with rare
    terms counting for more, and so means the same in a store of any size."""

    __slots__ = ("coverage", "score", "terms")

    def __init__(self) -> None:
        self.score = 0.0
        self.coverage = 0.0
        self.terms: list[str] = []


def by_bm25(index: Index, terms: list[str], limit: int, *, retired: bool) -> dict[int, Match]:
    """The best entries that have any of the terms, by `entries.n`."""
    totals = index.meta["totals"]
    size = totals["live"] + totals["archived"] + totals["deprecated"]
    counted = [(*_look_up(index, term, len(terms)), term) for term in terms[:_MOST_TERMS]]
    known = sorted(item for item in counted if item[0])[:_RAREST]
    # A term that no entry has is as telling as the rarest that one could have.
    whole = sum(_idf(rows, size) for rows, _, _ in known) + _idf(1, size) * sum(
        not item[0] for item in counted
    )
    which = "" if retired else " AND rowid > 0"
    matches: dict[int, Match] = {}

    def score(rows: int, phrase: str, term: str, among: str = "") -> None:
        # FTS5 gives a term in half the entries no weight at all, which in a small store is most terms.
        idf = _idf(rows, size)
        rescale = idf / max(math.log((size - rows + 0.5) / (rows + 0.5)), _LEAST_IDF)
        for row, bm25 in index.db.execute(
            f"SELECT rowid, {_BM25} FROM fts(?) WHERE 1{which}{among}", (phrase,)
        ):
            match = matches.get(row) or matches.setdefault(row, Match())
            match.score += bm25 * rescale
            match.coverage += idf / whole
            match.terms.append(term)

    budget = _POSTINGS
    while known and (budget := budget - known[0][0]) >= 0:
        score(*known.pop(0))
    if common := known[:_MOST_COMMON]:
        pool = {*_best(matches, _POOL), *_with_most(index, [phrase for _, phrase, _ in common], which)}
        for item in common:
            score(*item, f" AND +rowid IN ({','.join(map(str, pool))})")
    for match in matches.values():
        match.score *= math.sqrt(match.coverage)
    return _scaled(matches, limit)


def by_scan(index: Index, terms: list[str], limit: int, *, retired: bool) -> dict[int, Match]:
    """The share of the terms that start a word of an entry, and a little more for those in its title."""
    terms = terms[:_RAREST]
    sql = "SELECT n, entry FROM entries JOIN bodies USING (n) WHERE state <= ?"
    likely = []
    for n, entry in index.db.execute(sql, (DEPRECATED if retired else DEPRECATED - 1,)):
        lower = entry.lower()
        if held := sum(term in lower for term in terms):
            likely.append((held, n, entry))
    matches: dict[int, Match] = {}
    for _, n, entry in sorted(likely, reverse=True):
        record, match = Record(json.loads(entry)), Match()
        match.terms = _starting(terms, everything(record))
        if match.terms:
            match.coverage = len(match.terms) / len(terms)
            match.score = match.coverage + 0.25 * len(_starting(terms, record.title)) / len(terms)
            matches[n] = match
        if len(matches) >= _POSTINGS:
            break
    return _scaled(matches, limit)


def everything(record: Record) -> str:
    """All of an entry that a search looks at."""
    return "\n".join([record.text, *record.triggers, *record.tags, *record.source, *record.paths, record.id])


def _starting(terms: list[str], text: str) -> list[str]:
    spaced = f" {' '.join(words(text))} "
    return [term for term in terms if (f" {term}" if len(term) > 2 else f" {term} ") in spaced]


def _look_up(index: Index, term: str, terms: int) -> tuple[int, str]:
    """How many entries have the term, and the FTS5 phrase that finds them.

    In a short query, an unknown word may be the start of a longer one.
    """
    sql = "SELECT count(*) FROM fts(?)"
    rows = index.db.execute(sql, (phrase := f'"{term}"',)).fetchone()[0]
    if not rows and terms <= _SHORT_QUERY and len(term) >= 4:
        rows = index.db.execute(sql, (phrase := f'"{term}"*',)).fetchone()[0]
    return rows, phrase


def _idf(rows: int, size: int) -> float:
    return math.log(1 + (max(size, rows) - rows + 0.5) / (rows + 0.5))


def _with_most(index: Index, phrases: list[str], which: str) -> set[int]:
    """Rows with all of these common terms, or as many of the rarer ones as fill the pool; newest first."""
    sql = f"SELECT rowid FROM fts(?) WHERE 1{which} ORDER BY rowid DESC LIMIT {_POOL}"
    found: set[int] = set()
    for length in range(len(phrases), 0, -1):
        found.update(row for (row,) in index.db.execute(sql, (" ".join(phrases[:length]),)))
        if len(found) >= _POOL:
            break
    return found


def _best(matches: dict[int, Match], limit: int) -> list[int]:
    return sorted(matches, key=lambda row: (-matches[row].score, row))[:limit]


def _scaled(matches: dict[int, Match], limit: int) -> dict[int, Match]:
    rows = _best(matches, limit)
    top = matches[rows[0]].score if rows else 1.0
    for row in rows:
        matches[row].score /= top
    return {abs(row): matches[row] for row in rows}
