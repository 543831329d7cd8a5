import json
import os
import shutil
import sqlite3
import tempfile
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from efm.index import tables
from tests.support import Repo, entry


def contents(repo):
    """All that the index holds, without its row numbers."""
    repo.memory.entries()
    with closing(sqlite3.connect(repo.root / ".memory/cache/index.db")) as db:
        db.execute("CREATE VIRTUAL TABLE temp.terms USING fts5vocab(main, fts, row)")
        queries = [
            "SELECT id, scope, digest, lines, kept, state, urgency, stamp, text_key FROM entries",
            "SELECT id, pattern, reason FROM places JOIN entries USING (n)",
            "SELECT id, trigger FROM triggers JOIN entries USING (n)",
            "SELECT * FROM tags WHERE entries != 0",
            "SELECT * FROM terms",
        ]
        meta = json.loads(db.execute("SELECT value FROM meta").fetchone()[0])
        rows = [sorted(db.execute(query)) for query in queries]
    return rows, meta["totals"], meta["problems"], repo.memory.entries(deprecated=True)


STEPS = st.tuples(
    st.sampled_from(["add", "update", "deprecate", "archive", "type", "delete", "tear", "compact"]),
    st.integers(0, 2),
)


@settings(max_examples=20)
@given(st.lists(STEPS, min_size=4, max_size=12))
def test_catching_up_equals_rebuilding(steps):
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo.create(folder)
        for position, (step, number) in enumerate(steps):
            name, memory = f"lesson-app-0000000{number}", repo.memory
            known = {stored.id: stored for stored in memory.entries(deprecated=True)}.get(name)
            fields = {
                "tags": [f"tag{position}"],
                "triggers": [f"error{position}"],
                "rule": f"wordNo{position}",
            }
            if step == "type":
                repo.append(entry(id=name, **fields))
            elif step == "tear":
                repo.append(f'{{"id": "{name}", "ti')
            elif step == "delete":
                repo.log.write_text("".join(repo.log.read_text().splitlines(keepends=True)[1:]))
            elif step == "compact":
                memory.compact()
            elif not known:
                memory.add(entry(id=name, **fields))
            elif known.title and not known.deprecated:
                getattr(memory, step)(name) if step in ("deprecate", "archive") else memory.update(
                    name, fields
                )
        caught_up = contents(repo)
        shutil.rmtree(repo.root / ".memory/cache")
        assert contents(repo) == caught_up


def test_an_edit_that_keeps_the_size_and_the_time_is_noticed(repo):

    repo.add("Use tabs")
    before = repo.log.stat()
    repo.log.write_text(repo.log.read_text().replace("tabs", "taps"))
    os.utime(repo.log, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert repo.memory.entries()[0].title == "Use taps"


@pytest.mark.fault("Index")
@pytest.mark.parametrize("offset", [0, 8192, 16384, 60_000])
def test_garbage_in_the_index_is_rebuilt(repo, offset):
    saved = repo.add()
    index = repo.root / ".memory/cache/index.db"

    def spoil():
        index.write_bytes(index.read_bytes()[:offset].ljust(index.stat().st_size, b"\xa5"))

    spoil()
    assert [hit.id for hit in repo.memory.search("rounded")] == [saved]
    spoil()
    assert repo.json("add", "-", stdin=entry("Next"))
    spoil()
    repo.tool("Read", file_path="src/app.py")
    repo.drain()
    assert saved in repo.tool("Read", "s2", file_path="src/app.py")["additionalContext"]


@pytest.mark.fault("Index")
def test_a_held_write_lock_is_bypassed(repo):
    first = repo.add()
    with closing(sqlite3.connect(repo.root / ".memory/cache/index.db", isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        assert first in repo.tool("Read", file_path="src/app.py")["additionalContext"]
        guard = {"classification": "hard", "paths": ["src/"], "guard": {"forbid": "eval"}}
        repo.append(entry("Pulled", id="x", **guard))
        assert repo.tool("Write", file_path="src/b.py", content="eval(x)")["permissionDecision"] == "deny"
        hits = repo.memory.search("pulled")
        assert (hits.mode, [hit.id for hit in hits]) == ("basic", ["x"])
    assert repo.memory.search("pulled").mode == "keyword"


def test_without_fts5_token_overlap_answers(repo, monkeypatch):
    monkeypatch.setattr(tables, "_create_fts", lambda db: False)
    saved = repo.add()
    hits = repo.memory.search("rounded totals")
    assert (hits.mode, [hit.id for hit in hits]) == ("basic", [saved])
    assert "FTS5" in hits.reason


def test_reading_leaves_git_status_clean(repo):
    repo.append(entry(id="x", classification="hard", severity="S1"))
    repo.commit()
    for args in (["search", "rounded"], ["status"], ["pipeline"]):
        repo.efm(*args)
    repo.hook("SessionStart", source="startup")
    repo.drain()
    assert repo.git("status", "--porcelain") == ""
