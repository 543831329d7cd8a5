"""Writing entries, and what upkeep learns about them, into the index."""

from __future__ import annotations

import json
import sqlite3
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING, Any, NamedTuple

from efm.core.places import prefix_of
from efm.core.record import Record
from efm.core.sources import parse_source
from efm.core.text import well_formed
from efm.index import placing
from efm.index.breadth import Repository
from efm.index.reader import ABSENT, ARCHIVED, DEPRECATED, LIVE, ONE_FILE, TEXT_COLUMNS, Index
from efm.text import names
from efm.text.terms import searchable

if TYPE_CHECKING:
    from efm.core.record import Json

_dump = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_STATE_NAMES = ("live", "archived", "deprecated", "absent")
_FTS = f"fts (fts, rowid, {', '.join(TEXT_COLUMNS)})"
_ROWS_PER_FLUSH = 2000


class Folded(NamedTuple):
    """What the lines of one id come to. `kept` of its `lines` would survive a compaction."""

    id: str
    scope: str
    digest: str
    lines: int
    kept: int
    entry: Json | None
    ancestry: Json
    conflicts: list[Json]
    redacted: bool = False


def folded_in(index: Index, entry_id: str) -> Folded | None:
    """What was last put under an id."""
    row = index.db.execute(
        "SELECT scope, digest, lines, kept, entry, ancestry, conflicts "
        "FROM entries LEFT JOIN bodies USING (n) LEFT JOIN conflicts USING (id) WHERE id = ?",
        (entry_id,),
    ).fetchone()
    if row is None:
        return None
    entry, ancestry, conflicts = (json.loads(text) if text else None for text in row[4:])
    return Folded(entry_id, row[0], row[1], row[2], row[3], entry, ancestry or {}, conflicts or [])


class Writer:
    """One transaction: committed when the `with` block ends well."""

    def __init__(self, db: sqlite3.Connection, root: str) -> None:
        self.db = db
        self._repository = Repository(root, hurried=True)  # the pipeline judges again at leisure
        db.execute("BEGIN IMMEDIATE")
        self.meta: Json = json.loads(db.execute("SELECT value FROM meta").fetchall()[0][0])
        self._totals: Counter[str] = Counter(self.meta["totals"])
        self._tags: Counter[str] = Counter()
        self._rows: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._last: int = db.execute("SELECT coalesce(max(n), 0) FROM entries").fetchone()[0]
        self._was_empty = not self._last

    def __enter__(self) -> Writer:
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        if kind is not None:
            self.db.rollback()
            return
        self._flush()
        self.db.executemany(
            "INSERT INTO tags VALUES (?, ?) "
            "ON CONFLICT (tag) DO UPDATE SET entries = entries + excluded.entries",
            self._tags.items(),
        )
        self.meta["totals"] = dict(self._totals)
        self.db.execute("UPDATE meta SET value = ?", (json.dumps(self.meta),))
        self.db.commit()

    def put(self, folded: Folded) -> None:
        """Add an id or replace it, once in a transaction."""
        record = Record(folded.entry) if folded.entry else None
        n = None if self._was_empty else self._remove(folded.id, record)
        if n is None:
            n = self._last = self._last + 1
        state = _state(record)
        self._count(folded.scope, folded.lines, folded.kept, state, record, 1)
        row = (n, folded.id, folded.scope, folded.digest, folded.lines, folded.kept, state)
        if record is None:
            self._rows["entries"].append((*row, None, None, "", "", None))
            return
        text = record.text
        stamp = _key(f"{text}\n{record.urgency}{record.guard or ''}")
        text_key = _key("\n".join([text, *record.tags, *record.situations]))
        self._rows["entries"].append(
            (*row, record.urgency, record.created_at, stamp, text_key, _stated(record))
        )
        self._rows["bodies"].append((n, _dump(record.data), _dump(folded.ancestry)))
        if folded.conflicts:
            self._rows["conflicts"].append((record.id, _dump(folded.conflicts)))
        if self.meta["fts"]:
            self._rows[_FTS].append((None, *_fts_row(n, record)))
        rank = (record.urgency if state == LIVE else None, record.created_at)
        if not self._was_empty:  # the rows of moved code have stayed
            self.db.execute("UPDATE places SET urgency = ?, created_at = ? WHERE n = ?", (*rank, n))
        limits, places = placing.placed(record, self._repository)
        self._rows["limits"] += [(n, pattern) for pattern in limits]
        self._rows["places"] += [
            (prefix_of(pattern, reason), n, pattern, reason, reach, *rank)
            for pattern, reason, reach in places
        ]
        if state == LIVE:
            self._put_cues(n, record)
        if len(self._rows["entries"]) >= _ROWS_PER_FLUSH:
            self._flush()

    def drop(self, entry_id: str) -> None:
        self._remove(entry_id, None)

    def set_lines(self, rewritten: Iterable[tuple[str, int, str]]) -> None:
        """After a compaction, which changes no state: rows of a new digest, a line count and the id."""
        sql = "UPDATE entries SET digest = ?1, lines = ?2, kept = ?2 WHERE id = ?3 AND scope = 'project'"
        self.db.executemany(sql, rewritten)
        sql = "SELECT total(lines), total(kept) FROM entries WHERE scope = 'project'"
        self._totals["lines"], self._totals["kept"] = map(int, self.db.execute(sql).fetchone())

    def set_confidence(self, scores: Mapping[str, float]) -> None:
        """Computed confidence by id, for ranking. It lasts until the entry changes, or a rebuild."""
        self.db.executemany("UPDATE entries SET confidence = ?2 WHERE id = ?1", scores.items())

    def set_reach(self, changed: Iterable[tuple[int, int, str]]) -> None:
        """See `placing.outdated`."""
        self.db.executemany("UPDATE places SET reach = ? WHERE n = ? AND pattern = ?", changed)

    def set_evidence(self, entry_id: str, found: Iterable[tuple[str, str, str | None, str | None]]) -> None:
        """Replace what is known of an entry's sources (see `Index.evidence`). Delivery follows `now`."""
        self.db.execute("DELETE FROM evidence WHERE id = ?", (entry_id,))
        rows = [(entry_id, *row) for row in found]
        self.db.executemany("INSERT OR REPLACE INTO evidence VALUES (?, ?, ?, ?, ?)", rows)
        which = "n = (SELECT n FROM entries WHERE id = ?)"
        changes = self.db.execute(
            f"DELETE FROM places WHERE reason = 'moved' AND {which}", (entry_id,)
        ).rowcount
        for _, source, _, now, _ in rows:
            if now and (path := parse_source(now).path) not in ("", was := parse_source(source).path):
                changes += self.db.execute(
                    f"INSERT INTO places SELECT DISTINCT ?1, n, ?1, 'moved', {ONE_FILE}, urgency, created_at "
                    f"FROM places WHERE reason = 'cited' AND pattern = ?2 AND {which}",
                    (well_formed(path).rstrip("/"), well_formed(was).rstrip("/"), entry_id),
                ).rowcount
        if changes or any(row[2] in ("changed", "gone") for row in rows):
            self.meta["findings"] = self.meta.get("findings", 0) + 1  # tells the rule files to look again

    def _put_cues(self, n: int, record: Record) -> None:
        self._rows["names"] += _name_rows(n, record)
        self._rows["triggers"] += [(n, trigger.lower()) for trigger in record.triggers]
        if record.guard:
            from efm.guards.engine import Guard
            from efm.guards.literals import needles

            guard = Guard(record)
            self._rows["guards"] += [
                (record.id, guard.on, needle) for needle in needles(guard.forbid) or [""]
            ]
            if fault := guard.fault:
                self._rows["guards"].append((record.id, "fault", fault))

    def _remove(self, entry_id: str, new: Record | None) -> int | None:
        sql = (
            "SELECT n, scope, lines, kept, state, entry FROM entries LEFT JOIN bodies USING (n) WHERE id = ?"
        )
        if not (rows := self.db.execute(sql, (entry_id,)).fetchall()):
            return None
        n, scope, lines, kept, state, entry = rows[0]
        old = Record(json.loads(entry)) if entry else None
        self._count(scope, lines, kept, state, old, -1)
        if old and self.meta["fts"]:  # a table without content must be told what it had indexed
            self._rows[_FTS].append(("delete", *_fts_row(n, old)))
        self.db.executemany("DELETE FROM names WHERE name = ? AND n = ?", _name_rows(n, old) if old else ())
        for table in ("entries", "bodies", "limits", "triggers"):
            self.db.execute(f"DELETE FROM {table} WHERE n = ?", (n,))
        same_evidence = old and new and (old.source, old.pins, old.paths) == (new.source, new.pins, new.paths)
        self.db.execute(
            "DELETE FROM places WHERE n = ? AND NOT (? AND reason = 'moved')", (n, bool(same_evidence))
        )
        for table in ("guards", "conflicts") if same_evidence else ("guards", "conflicts", "evidence"):
            self.db.execute(f"DELETE FROM {table} WHERE id = ?", (entry_id,))
        return int(n)

    def _count(self, scope: str, lines: int, kept: int, state: int, record: Record | None, sign: int) -> None:
        totals = self._totals
        if scope == "project":
            totals["lines"] += sign * lines
            totals["kept"] += sign * kept
        elif state == LIVE:
            totals["other_scopes"] += sign
        totals[_STATE_NAMES[state]] += sign
        if record and state == LIVE:
            totals["hard"] += sign * record.hard
            totals["guards"] += sign * bool(record.guard)
            for tag in record.topics:
                self._tags[tag] += sign

    def _flush(self) -> None:
        # FTS5 writes a segment whenever a row id does not rise. The sort is stable: deletes stay first.
        self._rows[_FTS].sort(key=lambda row: row[1])
        for table, rows in self._rows.items():
            if rows:
                self.db.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
        self._rows.clear()


def empty_totals() -> dict[str, int]:
    """Entries of all scopes by state; live ones that are hard, guarded, or not the project's; its lines."""
    return dict.fromkeys([*_STATE_NAMES, "hard", "guards", "other_scopes", "lines", "kept"], 0)


def _state(record: Record | None) -> int:
    if record is None:
        return ABSENT
    return DEPRECATED if record.deprecated else ARCHIVED if record.archived else LIVE


def _fts_row(n: int, record: Record) -> tuple[Any, ...]:
    columns = (
        record.title,
        f"{record.rule or ''}\n{record.implication or ''}",
        "\n".join(record.content + record.triggers),
        " ".join(record.tags),
        " ".join([record.id, *record.source, *record.paths]),
        "\n".join(record.situations),
    )
    return -n if record.deprecated else n, *map(searchable, columns)


def _name_rows(n: int, record: Record) -> set[tuple[str, int]]:
    prose = " ".join([record.title, record.rule or "", *record.situations])
    return {(name.lower(), n) for name in names.mentioned(prose)}


def _stated(record: Record) -> float | None:
    confidence = record.meta.get("confidence")
    return float(min(max(confidence, 0), 1)) if isinstance(confidence, int | float) else None


def _key(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:20]
