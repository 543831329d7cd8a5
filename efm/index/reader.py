"""Reading the index, with the standard library alone. `fulltext` and `listings` have what no hook asks."""

from __future__ import annotations

import os

from efm import __version__
from efm.core import files, quick
from efm.core.errors import IndexDamagedError
from efm.core.project import Project
from efm.core.quick import sqlite3
from efm.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Sized
    from typing import Any

    from efm.core.record import Json

    Place = tuple[str, str, int]  # a pattern's fixed prefix, the pattern, and its reach
    Brief = tuple[int, str, int, str, int]  # an entry's number, id, urgency, stamp and state
    # A pattern, its reason and reach, the entry's creation time, and a Brief.
    Placed = tuple[str, str, int, str | None, int, str, int, str, int]

FORMAT = f"{__version__}/5"  # an index in any other format is rebuilt, never migrated
LIVE, ARCHIVED, DEPRECATED, ABSENT = range(4)  # `entries.state`; the lines of an absent id hold no entry
ONE_FILE, NARROW, BROAD = range(3)  # `places.reach`: how much of the repository a pattern covers
SOFT = 4  # the `urgency` from which entries are soft
TEXT_COLUMNS = ("title", "rule", "content", "tags", "refs", "situations")

_BRIEF = "n, id, urgency, stamp, state"
_PLACED = (
    "SELECT pattern, reason, reach, p.created_at, p.n, id, p.urgency, stamp, state "
    "FROM places p CROSS JOIN entries USING (n) WHERE p.urgency IS NOT NULL"
)
_FEW_NEEDLES, _SHORT_TEXT = 30, 5000
_MOST_MARKS = 900  # an older SQLite takes 999 in a statement
_PUNCTUATION_AS_SPACE = bytes.maketrans(b"\"'(),.:;=[]{}", b" " * 13)


class Index:
    """One consistent view of the index; `efm.index.tables` describes what `db` holds.

    `meta` has the log's `signature`, the `totals`, the `problems` found in the log, whether there is
    `fts`, and `born`, which differs after each rebuild.
    """

    def __init__(self, db: sqlite3.Connection, project: Project, unusable: str | None = None) -> None:
        self.db = db
        self.project = project
        self.unusable = unusable  # why this is a stand-in held in memory, if it is
        if not db.in_transaction:
            db.execute("BEGIN")
        self.meta: Json = quick.loads(db.execute("SELECT value FROM meta").fetchall()[0][0])

    @classmethod
    def open(cls, project: Project) -> Index | None:
        """None if it is missing, corrupt or in another format."""
        if not os.path.isfile(path := index_path(project)):
            return None
        db = None
        try:
            db = sqlite3.connect(path, timeout=0.2, isolation_level=None)
            index = cls(db, project)
            if index.meta["format"] == FORMAT:
                return index
        except (sqlite3.Error, ValueError, LookupError, TypeError):
            pass
        if db:
            db.close()
        return None

    def __enter__(self) -> Index:
        return self

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        self.close()
        if is_corruption(error):
            discard(self.project)
            raise IndexDamagedError("The index was damaged and has been reset. Run the command again.")

    def close(self) -> None:
        self.db.close()

    def get(self, entry_id: str) -> Record | None:
        found = self.many([entry_id])
        return found[0] if found else None

    def many(self, ids: Iterable[str]) -> list[Record]:
        """The entries that exist, of any scope and state, in the order asked."""
        sql = "SELECT entry FROM entries JOIN bodies USING (n) WHERE id = ?"
        return [Record(quick.loads(row[0])) for name in ids for row in self.db.execute(sql, (name,))]

    def records(self, *, retired: bool = False, all_scopes: bool = False) -> Iterator[Record]:
        """The project's live and archived entries, by id; `retired` adds the deprecated ones."""
        sql = "SELECT entry FROM entries JOIN bodies USING (n) WHERE state <= ? AND (? OR scope = 'project')"
        for (entry,) in self.db.execute(
            sql + " ORDER BY id", (DEPRECATED if retired else ARCHIVED, all_scopes)
        ):
            yield Record(quick.loads(entry))

    def stamps(self, ids: Iterable[str]) -> dict[str, tuple[int, str]]:
        """The state of each id, and a stamp that changes when what the entry tells the agent does."""
        sql = "SELECT id, state, stamp FROM entries WHERE id = ?"
        return {row[0]: (row[1], row[2]) for name in ids for row in self.db.execute(sql, (name,))}

    def newest(self) -> int:
        """The highest number of an entry; 0 if there is none."""
        return int(self.db.execute("SELECT coalesce(max(n), 0) FROM entries").fetchone()[0])

    def numbers(self, ids: list[str], last_state: int = ABSENT) -> list[int]:
        sql = f"SELECT n FROM entries WHERE id IN ({marks(ids)}) AND +state <= ?"
        return self.column(sql, *ids, last_state)

    def brief(self, entry_id: str) -> Brief:
        row: Brief = self.db.execute(f"SELECT {_BRIEF} FROM entries WHERE id = ?", (entry_id,)).fetchone()
        return row

    def numbered(self, numbers: list[int]) -> list[tuple[Brief, Record]]:
        sql = f"SELECT {_BRIEF}, entry FROM entries JOIN bodies USING (n) WHERE n IN ({marks(numbers)})"
        return [(row[:-1], Record(quick.loads(row[-1]))) for row in self.db.execute(sql, numbers)]

    def text_keys(self, numbers: list[int]) -> dict[int, str]:
        """The key under which each entry's vector is stored."""
        return dict(
            self.db.execute(f"SELECT n, text_key FROM entries WHERE n IN ({marks(numbers)})", numbers)
        )

    def with_text_keys(self, keys: list[str], last_state: int) -> dict[str, str]:
        """The entries that have one of these keys: the key, by id."""
        sql = f"SELECT id, text_key FROM entries WHERE text_key IN ({marks(keys)}) AND +state <= ?"
        return dict(self.db.execute(sql, [*keys, last_state]))

    def holders(self, words: tuple[str, ...], limit: int) -> list[int]:
        """The first entries, deprecated ones aside, that have a word, or two words close together."""
        if self.meta["fts"]:
            query = f'"{words[0]}"' if len(words) == 1 else 'NEAR("{}" "{}", 1)'.format(*words)
            return self.column(
                "SELECT rowid FROM fts(?) WHERE rowid > 0 ORDER BY rowid LIMIT ?", query, limit
            )
        sql = (
            f"SELECT n FROM bodies JOIN entries USING (n) WHERE state < {DEPRECATED} AND entry LIKE ? LIMIT ?"
        )
        return self.column(sql, f"%{' '.join(words)}%", limit)

    def namers(self, names: list[str], limit: int) -> dict[str, list[int]]:
        """For each of these code names that live entries mention, the newest of them."""
        found: dict[str, list[int]] = {}
        for start in range(0, len(names), _MOST_MARKS):
            some = names[start : start + _MOST_MARKS]
            newest = f"SELECT n FROM names WHERE name = column1 ORDER BY n DESC LIMIT {limit}"
            asked = ",".join(["(?)"] * len(some))
            sql = (
                f"SELECT name, n FROM (VALUES {asked}) CROSS JOIN names ON name = column1 AND n IN ({newest})"
            )
            for name, n in self.db.execute(sql, some):
                found.setdefault(name, []).append(n)
        return found

    def ids(self) -> set[str]:
        """All that have a line in some log."""
        return set(self.column("SELECT id FROM entries"))

    def ids_starting(self, start: str, limit: int) -> list[str]:
        sql = "SELECT id FROM entries JOIN bodies USING (n) WHERE id >= ?1 AND id < ?1 || '~' LIMIT ?2"
        return self.column(sql, start, limit)

    def ids_containing(self, part: str, limit: int) -> list[str]:
        return self.column(
            "SELECT id FROM entries JOIN bodies USING (n) WHERE instr(id, ?) LIMIT ?", part, limit
        )

    def hard(self, limit: int) -> list[tuple[str, str, str]]:
        """Id, stamp and digest of the live hard entries: most severe first, then newest."""
        sql = f"SELECT id, stamp, digest FROM entries WHERE state = {LIVE} AND urgency < {SOFT}"
        return self.db.execute(sql + " ORDER BY urgency, created_at DESC, id LIMIT ?", (limit,)).fetchall()

    def places_of(self, entry_id: str) -> list[tuple[str, str]]:
        """Each pattern under which an entry applies, with the reason."""
        sql = "SELECT pattern, reason FROM places JOIN entries USING (n) WHERE id = ? ORDER BY pattern"
        return self.db.execute(sql, (entry_id,)).fetchall()

    def places_under(self, prefixes: list[str]) -> list[Place]:
        sql = f"SELECT DISTINCT prefix, pattern, reach FROM places WHERE prefix IN ({marks(prefixes)})"
        return self.db.execute(sql, prefixes).fetchall()

    def live_at(self, place: Place, limit: int, *, hard_only: bool) -> list[Placed]:
        """Most urgent first, then newest."""
        order = "ORDER BY p.urgency, p.created_at DESC, p.n DESC"
        sql = f"{_PLACED} AND prefix = ? AND pattern = ? AND reach = ? AND p.urgency < ? {order} LIMIT ?"
        return self.db.execute(sql, (*place, SOFT if hard_only else 2 * SOFT, limit)).fetchall()

    def limits_of(self, numbers: list[int]) -> list[tuple[int, str]]:
        """A row for each pattern to which one of these entries is confined."""
        sql = f"SELECT n, pattern FROM limits WHERE n IN ({marks(numbers)})"
        return self.db.execute(sql, numbers).fetchall()

    def live_anywhere(self, numbers: list[int]) -> list[Placed]:
        """A row for each place of these entries."""
        return self.db.execute(f"{_PLACED} AND p.n IN ({marks(numbers)})", numbers).fetchall()

    def count_live_at(self, prefixes: list[str], patterns: list[str], *, due_only: bool) -> int:
        """`due_only` leaves out the soft entries that have only a broad place here."""
        sql = f"SELECT count(DISTINCT n) FROM places WHERE {_at(prefixes, patterns)} AND urgency IS NOT NULL"
        due = f" AND (reach < {BROAD} OR urgency < {SOFT})" if due_only else ""
        return int(self.column(sql + due, *prefixes, *patterns)[0])

    def retired_at(self, prefixes: list[str], patterns: list[str], limit: int) -> list[Record]:
        """The archived and deprecated entries of these places."""
        sql = f"SELECT DISTINCT id FROM places CROSS JOIN entries USING (n) WHERE {_at(prefixes, patterns)}"
        return self.many(
            self.column(f"{sql} AND state > {LIVE} ORDER BY id LIMIT ?", *prefixes, *patterns, limit)
        )

    def triggered(self, text: str) -> list[tuple[str, str]]:
        """The live entries with a trigger that the text contains, in any letter case: id and trigger."""
        sql = "SELECT id, trigger FROM triggers CROSS JOIN entries USING (n) WHERE instr(?, trigger)"
        return self.db.execute(
            sql + " ORDER BY urgency, length(trigger) DESC, id", (text.lower(),)
        ).fetchall()

    def guarded(self, on: str, text: str) -> list[Record]:
        """The live entries with a guard on "edit" or "command" that could match the text."""
        rows = self.db.execute("SELECT id, needle FROM guards WHERE kind = ?", (on,)).fetchall()
        held = _occurring({needle for _, needle in rows}, text.lower())
        return self.many(sorted({name for name, needle in rows if needle in held}))

    def edit_guards(self) -> list[tuple[str, str, str]]:
        """The live guards on edits: a row for each id, needle and expanded path pattern."""
        return self.db.execute(
            "SELECT id, needle, pattern FROM guards CROSS JOIN entries USING (id) "
            "CROSS JOIN places USING (n) WHERE kind = 'edit' AND reason IN ('stated', 'folder')"
        ).fetchall()

    def guard_faults(self) -> list[tuple[str, str]]:
        """Each live entry whose guard cannot be enforced as written, and why."""
        return self.db.execute("SELECT id, needle FROM guards WHERE kind = 'fault' ORDER BY id").fetchall()

    def evidence(self, entry_id: str) -> list[tuple[str, str, str | None, str | None]]:
        """As last verified: each source, its state, its present place, and its file's signature then."""
        sql = "SELECT source, state, now, signature FROM evidence WHERE id = ?"
        return self.db.execute(sql, (entry_id,)).fetchall()

    def in_doubt(self) -> list[str]:
        """Ids whose evidence had changed or gone when it was last verified."""
        return self.column(
            "SELECT DISTINCT id FROM evidence INDEXED BY doubts CROSS JOIN entries USING (id) "
            f"WHERE evidence.state IN ('changed', 'gone') AND entries.state < {DEPRECATED}"
        )

    def count_conflicted(self) -> int:
        return int(self.column("SELECT count(*) FROM conflicts")[0])

    def conflicts(self) -> list[Json]:
        rows = self.db.execute("SELECT id, conflicts FROM conflicts ORDER BY id")
        return [{"id": name, **conflict} for name, listed in rows for conflict in quick.loads(listed)]

    def top_tags(self, limit: int) -> list[tuple[str, int]]:
        """The commonest tags of live entries, with their counts."""
        sql = "SELECT tag, entries FROM tags WHERE entries > 0 ORDER BY entries DESC, tag LIMIT ?"
        return self.db.execute(sql, (limit,)).fetchall()

    def column(self, sql: str, *values: object) -> list[Any]:
        """For this folder's statements that select one column."""
        return [value for (value,) in self.db.execute(sql, values)]


def _at(prefixes: list[str], patterns: list[str]) -> str:
    return f"prefix IN ({marks(prefixes)}) AND pattern IN ({marks(patterns)})"


def _occurring(needles: set[str], text: str) -> set[str]:
    """Code repeats its words, so with many needles it pays to look among the distinct ones first."""
    if len(needles) > _FEW_NEEDLES and len(text) > _SHORT_TEXT:
        words = b" ".join(set(_words(text)))
        needles = {needle for needle in needles if max(_words(needle), key=len, default=b"") in words}
    return {needle for needle in needles if needle in text}


def _words(text: str) -> list[bytes]:
    return text.encode("utf-8", "replace").translate(_PUNCTUATION_AS_SPACE).split()


def index_path(project: Project) -> str:
    return project.cache("index.db")


def discard(project: Project) -> None:
    for suffix in ("", "-wal", "-shm"):
        files.remove(index_path(project) + suffix)


def is_corruption(error: BaseException | None) -> bool:
    if isinstance(error, sqlite3.OperationalError):
        return str(error).startswith(("no such table", "Could not decode", "vtable constructor"))
    return type(error) is sqlite3.DatabaseError


def marks(values: Sized) -> str:
    return ",".join("?" * len(values))
