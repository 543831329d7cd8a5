"""Reading the index, with the standard library alone."""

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
    from collections.abc import Iterable, Iterator
    from typing import Any

    from efm.core.record import Json

FORMAT = f"{__version__}/2"  # an index in any other format is rebuilt, never migrated
LIVE, ARCHIVED, DEPRECATED, ABSENT = range(4)  # `entries.state`; the lines of an absent id hold no entry
TEXT_COLUMNS = ("title", "rule", "content", "tags", "refs")

_FEW_NEEDLES = 30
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
        self.db.close()
        if is_corruption(error):
            discard(self.project)
            raise IndexDamagedError("The index was damaged and has been reset. Run the command again.")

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

    def evidence(self, entry_id: str) -> list[tuple[str, str, str | None, str | None]]:
        """As last verified: each source, its state, its present place, and its file's signature then."""
        sql = "SELECT source, state, now, signature FROM evidence WHERE id = ?"
        return self.db.execute(sql, (entry_id,)).fetchall()

    def conflicts(self) -> list[Json]:
        rows = self.db.execute("SELECT id, conflicts FROM conflicts ORDER BY id")
        return [{"id": name, **conflict} for name, listed in rows for conflict in quick.loads(listed)]

    def top_tags(self, limit: int) -> list[tuple[str, int]]:
        """The commonest tags of live entries, with their counts."""
        sql = "SELECT tag, entries FROM tags WHERE entries > 0 ORDER BY entries DESC, tag LIMIT ?"
        return self.db.execute(sql, (limit,)).fetchall()


def _occurring(needles: set[str], text: str) -> set[str]:
    """Code repeats its words, so with many needles it pays to look among the distinct ones first."""
    if len(needles) > _FEW_NEEDLES:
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


def marks(values: list[Any]) -> str:
    return ",".join("?" * len(values))
