"""What a search asks the index.

A `query` is in the syntax of FTS5. A row of the full-text table is its entry's number, negated if the entry
is deprecated; `retired` includes those.
"""

from __future__ import annotations

from efm.core.quick import sqlite3
from efm.index.reader import LIVE, TEXT_COLUMNS, Index, marks

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping


def is_available() -> bool:
    """Whether this SQLite was built with FTS5."""
    db = sqlite3.connect(":memory:")
    try:
        db.execute("CREATE VIRTUAL TABLE probe USING fts5(text)")
    except sqlite3.OperationalError:
        return False
    finally:
        db.close()
    return True


def count(index: Index, query: str, limit: int = -1) -> tuple[int, int]:
    """How many rows match, counting no further than the limit, and the last of those."""
    sql = "SELECT count(*), max(rowid) FROM (SELECT rowid FROM fts(?) LIMIT ?)"
    rows, last = index.db.execute(sql, (query, limit)).fetchone()
    return rows, last


def bm25(
    index: Index,
    query: str,
    weights: Mapping[str, float],
    factor: float,
    among: set[int] | None,
    *,
    retired: bool,
) -> dict[int, float]:
    """The score of each matching row, times `factor`. `weights` are by column."""
    score = f"-bm25(fts, {', '.join(str(weights[column]) for column in TEXT_COLUMNS)})"
    sql = f"SELECT rowid, ? * {score} FROM fts(?) WHERE {_wanted(retired)}"
    if among is not None:
        sql += f" AND +rowid IN ({','.join(map(str, among))})"
    return dict(index.db.execute(sql, (factor, query)))


def newest(index: Index, query: str, limit: int, *, retired: bool) -> list[int]:
    """The last rows that match."""
    sql = f"SELECT rowid FROM fts(?) WHERE {_wanted(retired)} ORDER BY rowid DESC LIMIT ?"
    return index.column(sql, query, limit)


def headed_by(index: Index, terms: list[str], limit: int) -> list[int]:
    """The latest entries that have all these words in title or rule. Terms hold no quotes."""
    if index.meta["fts"]:
        query = "{title rule}: (" + " ".join(f'"{term}"' for term in terms) + ")"
        return newest(index, query, limit, retired=False)
    sql = f"SELECT n FROM bodies WHERE {' AND '.join(['entry LIKE ?'] * len(terms))} ORDER BY n DESC LIMIT ?"
    return index.column(sql, *(f"%{term}%" for term in terms), limit)


def containing(index: Index, text: str, limit: int) -> list[int]:
    """The latest entries whose stored JSON holds the text."""
    return index.column("SELECT n FROM bodies WHERE instr(entry, ?) ORDER BY n DESC LIMIT ?", text, limit)


def bodies(index: Index, last_state: int, among: list[int] | None = None) -> Iterable[tuple[int, str]]:
    """The number and stored JSON of each entry."""
    sql = "SELECT n, entry FROM entries JOIN bodies USING (n) WHERE +state <= ?"
    if among is not None:
        sql += f" AND n IN ({marks(among)})"
    return index.db.execute(sql, [last_state, *(among or ())])


def live_ids(index: Index, numbers: list[int]) -> dict[int, str]:
    sql = f"SELECT n, id FROM entries WHERE n IN ({marks(numbers)}) AND state = {LIVE}"
    return dict(index.db.execute(sql, numbers))


def standings(
    index: Index, numbers: list[int], ids: list[str]
) -> dict[int, tuple[str, str, int, int, float]]:
    """By number: id, text key, state, urgency and confidence."""
    select = "SELECT n, id, text_key, state, urgency, coalesce(confidence, 0.5) FROM entries WHERE"
    return {
        row[0]: row[1:]
        for column, values in (("n", numbers), ("id", ids))  # with an OR, SQLite would scan
        for row in index.db.execute(f"{select} {column} IN ({marks(values)})", values)
    }


def _wanted(retired: bool) -> str:
    return "1" if retired else "rowid > 0"
