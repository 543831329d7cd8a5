"""Lists over the whole store, for the work that may take its time: checks, analysis and embedding."""

from __future__ import annotations

from collections.abc import Iterable

from efm.core.record import Record
from efm.index.reader import ARCHIVED, DEPRECATED, LIVE, Index
from efm.index.writer import Writer

Finding = tuple[str, str, str, str | None, str | None]  # an id, and a row of `Index.evidence`


def digests(index: Index | Writer) -> dict[str, str]:
    """For every id, a digest that changes when its lines do."""
    return dict(index.db.execute("SELECT id, digest FROM entries"))


def short_digests(index: Index) -> dict[str, str]:
    """A short mark for each of the project's live entries, which changes when the entry does."""
    sql = f"SELECT id, substr(digest, 1, 12) FROM entries WHERE state = {LIVE} AND scope = 'project'"
    return dict(index.db.execute(sql))


def with_guards(index: Index) -> list[Record]:
    return index.many(index.column("SELECT DISTINCT id FROM guards"))


def with_paths(index: Index) -> list[Record]:
    """The live entries that state their `paths`."""
    sql = f"SELECT DISTINCT id FROM entries JOIN places USING (n) WHERE reason = 'stated' AND state = {LIVE}"
    return index.many(sorted(index.column(sql)))


def unscored(index: Index) -> list[str]:
    """Ids with no confidence, stated or computed."""
    return index.column("SELECT id FROM entries WHERE confidence IS NULL")


def findings(index: Index | Writer) -> Iterable[Finding]:
    """All that verification last found."""
    return index.db.execute("SELECT id, source, state, now, signature FROM evidence")


def findings_or_none(index: Index) -> Iterable[Finding]:
    """The findings on live and archived entries. An entry without any has its id and four Nones."""
    sql = "SELECT id, source, e.state, now, signature FROM entries LEFT JOIN evidence e USING (id)"
    return index.db.execute(f"{sql} WHERE entries.state <= {ARCHIVED}")


def finding_marks(index: Index) -> dict[str, str]:
    """A short mark for each verified entry, which changes when the state of one of its sources does."""
    return dict(
        index.db.execute("SELECT id, group_concat(substr(state, 1, 3), '') FROM evidence GROUP BY id")
    )


def moves(index: Index) -> Iterable[tuple[str, str, str]]:
    """Id, source and present place of the evidence that is no longer where it was cited."""
    return index.db.execute("SELECT id, source, now FROM evidence WHERE now IS NOT NULL AND now != source")


def live_text_keys(index: Index) -> list[tuple[str, str]]:
    """Id and text key of each live entry, by id."""
    return index.db.execute(f"SELECT id, text_key FROM entries WHERE state = {LIVE} ORDER BY id").fetchall()


def texts(index: Index) -> dict[str, str]:
    """Each distinct text's key, with an entry that has it; live entries and newer ones first."""
    sql = f"SELECT text_key, id FROM entries WHERE state <= {DEPRECATED} ORDER BY state, n DESC"
    return dict(index.db.execute(sql))


def by_text_key(index: Index, ids: list[str]) -> dict[str, Record]:
    sql = "SELECT text_key FROM entries WHERE id = ?"
    return {index.column(sql, record.id)[0]: record for record in index.many(ids)}
