"""The index's tables."""

from __future__ import annotations

import sqlite3

from sqlite_utils import Database

from efm.index.reader import LIVE, TEXT_COLUMNS


def create(connection: sqlite3.Connection, *, fts: bool) -> bool:
    """Make the tables in an empty database. Returns whether it has full-text search."""
    db = Database(connection, execute_plugins=False, recursive_triggers=False)
    db.create_table("meta", {"value": str})
    # One narrow row for each id in the log. `digest` covers its lines, of which compaction would keep
    # `kept`; `stamp` covers what the agent is told, and `text_key` what is embedded.
    entries = db.create_table(
        "entries",
        {"n": int, "id": str, "scope": str, "digest": str, "lines": int, "kept": int, "state": int}
        | {"urgency": int, "created_at": str, "stamp": str, "text_key": str, "confidence": float},
        pk="n",
    )
    entries.create_index(["id"], unique=True)
    entries.create_index(["text_key"])
    db.execute(f"CREATE INDEX rule_order ON entries (urgency, created_at DESC, id) WHERE state = {LIVE}")
    db.create_table("bodies", {"n": int, "entry": str, "ancestry": str}, pk="n")
    # Where entries apply. `urgency` is null unless the entry is live. `reach` follows the repository's files.
    places = db.create_table(
        "places",
        {"prefix": str, "n": int, "pattern": str, "reason": str, "reach": int}
        | {"urgency": int, "created_at": str},
    )
    db.execute(
        "CREATE INDEX place_order ON places "
        "(prefix, pattern, reach, urgency, created_at DESC, n DESC, reason)"
    )
    places.create_index(["n"])
    # An edit outside these patterns does not bring the entry.
    db.create_table("limits", {"n": int, "pattern": str}).create_index(["n"])
    # The code names in each live entry's title, rule and situations, in lower case.
    db.execute("CREATE TABLE names (name TEXT, n INTEGER, PRIMARY KEY (name, n)) WITHOUT ROWID")
    db.create_table("triggers", {"n": int, "trigger": str}).create_index(["n"])
    db.create_table("guards", {"id": str, "kind": str, "needle": str}).create_index(["id"])
    db.create_table("conflicts", {"id": str, "conflicts": str}, pk="id")
    db.create_table("tags", {"tag": str, "entries": int}, pk="tag").create_index(["entries"])
    # Not from the log: what verification last found. Rows go when their entry's sources change.
    db.create_table(
        "evidence",
        {"id": str, "source": str, "state": str, "now": str, "signature": str},
        pk=("id", "source"),
    )
    db.execute("CREATE INDEX doubts ON evidence (id) WHERE state IN ('changed', 'gone')")
    return fts and _create_fts(db)


def _create_fts(db: Database) -> bool:
    """The row id is `entries.n`, negated for a deprecated entry, so that a range leaves those out."""
    options = "content='', tokenize='porter unicode61 remove_diacritics 2'"
    try:
        db.execute(f"CREATE VIRTUAL TABLE fts USING fts5({', '.join(TEXT_COLUMNS)}, {options})")
    except sqlite3.OperationalError:  # this SQLite was built without FTS5
        return False
    return True
