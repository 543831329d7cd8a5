"""The logs and shards of EFM 3.2, and a log that is shared with 4.0."""

import json
from pathlib import Path

import pytest

from efm import InvalidError
from efm.core.project import Project
from efm.log.versions import seal
from efm.store import Store
from efm.store.compacting import keep_old_deprecations
from tests.support import entry

OLD = entry(
    "Cache keys need the tenant", id="lesson-Cache-1", created_at="2026-02-03", source=["gone.py:L0-L0"]
)
NEWER = {**OLD, "rule": "Prefix the tenant id"}


@pytest.fixture
def compacted_by_3_2(repo):
    """Its shards have an entry's final deprecation first, and its log has no trace of the entry."""
    lines = [{**NEWER, "deprecated": True}, OLD, NEWER]
    repo.write(".memory/archive/events_2026Q1.jsonl", "".join(json.dumps(line) + "\n" for line in lines))
    return repo


def test_an_entry_that_breaks_every_limit_can_be_read_edited_and_retired(repo):
    repo.append({**OLD, "title": "long " * 60, "content": ["a"] * 9, "rule": "", "custom": {"kept": 1}})
    before = repo.log.read_bytes()
    assert [hit.id for hit in repo.memory.search("long")] == [OLD["id"]]
    assert repo.log.read_bytes() == before
    assert repo.memory.update(OLD["id"], {"tags": ["cache"]}).entry.to_dict()["custom"] == {"kept": 1}
    assert repo.memory.deprecate(OLD["id"]).entry.deprecated


def test_a_deprecation_in_a_shard_is_last_in_the_history(compacted_by_3_2):
    memory = compacted_by_3_2.memory
    assert [version["deprecated"] for version in memory.history(OLD["id"])] == [False, False, True]
    assert memory.get(OLD["id"]).deprecated
    assert memory.search("tenant", as_of="2026-12-01") == []
    assert memory.restore(OLD["id"]).entry.rule == NEWER["rule"]


@pytest.mark.parametrize("mode", [None, "basic"])
def test_a_search_of_the_archive_finds_it_and_changes_nothing(compacted_by_3_2, mode):
    repo = compacted_by_3_2
    live = repo.add("Each tenant has a quota")
    before = repo.log.read_bytes()
    hits = {hit.id: hit.entry for hit in repo.memory.search("tenant", archive=True, mode=mode)}
    assert hits.keys() == {live, OLD["id"]}
    assert (hits[OLD["id"]].deprecated, hits[OLD["id"]].rule) == (True, NEWER["rule"])
    assert [hit.id for hit in repo.memory.search("tenant", mode=mode)] == [live]
    assert repo.log.read_bytes() == before
    repo.memory.restore(OLD["id"])
    assert [hit.entry.deprecated for hit in repo.memory.search("tenant", archive=True)] == [False, False]


@pytest.mark.parametrize("how", ["upgrade", "compact"])
def test_it_then_survives_a_merge_with_an_old_branch(compacted_by_3_2, how):
    repo = compacted_by_3_2
    keep_old_deprecations(Store(Project(repo.root))) if how == "upgrade" else repo.memory.compact()
    repo.append(OLD, NEWER)
    assert repo.memory.entries() == []
    assert repo.memory.search("tenant", archive=True)[0].entry.rule == NEWER["rule"]
    with pytest.raises(InvalidError, match="efm restore"):
        repo.memory.update(OLD["id"], {"deprecated": False})


def test_compaction_adopts_old_lines_before_it_moves_them(repo):
    repo.append(OLD, NEWER)
    repo.memory.compact()
    repo.append(OLD)
    assert repo.memory.get(OLD["id"]).rule == NEWER["rule"]
    assert [version["rule"] for version in repo.memory.history(OLD["id"])] == [OLD["rule"], NEWER["rule"]]


def test_verify_accepts_one_folder_for_a_path_key(repo):
    repo.configure(paths={"DOCS_ROOT": "docs/", "CODE_ROOTS": ["src/"]})
    done = repo.efm("verify")
    assert "paths." not in done.stdout + done.stderr


def test_a_search_of_the_past_says_why_it_goes_by_keyword(repo):
    repo.add()
    assert repo.memory.search("totals", as_of="2999-01-01").reason == "past versions have no vectors"
    assert repo.memory.search("totals", as_of="2999-01-01", mode="keyword").reason is None


def test_situations_are_hashed_and_merged_as_4_0_does(repo):
    """An entry, and three concurrent updates of it. EFM 4.0 wrote the last two, and chose the same winner."""
    lines = (Path(__file__).parents[1] / "data/situations-4.0.jsonl").read_bytes().splitlines()
    assert [seal(json.loads(line)) for line in lines] == lines
    repo.log.write_bytes(b"\n".join(lines) + b"\n")
    (merged,) = repo.memory.entries()
    assert (merged.situations, merged.tags) == (["typed under 4.0"], ["money"])
    (conflict,) = repo.memory.status()["conflicts"]
    assert (conflict["kept"], conflict["other"]) == ("typed under 4.0", ["round(line.price)"])


@pytest.mark.parametrize("value", [{"when": "x"}, 7, True, [{}, None]])
def test_whatever_4_0_allowed_as_situations_is_no_damage(repo, value):
    repo.append(entry(id="typed", situations=value))
    assert repo.memory.status()["problems"] == []
    updated = repo.memory.update("typed", {"tags": ["money"]}).entry
    assert (updated.to_dict()["situations"], updated.situations) == (value, [])
    assert repo.memory.update("typed", {"situations": ["sum up"]}).entry.situations == ["sum up"]
