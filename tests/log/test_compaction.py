import json
import os
import shutil

import pytest

from efm import EfmError, NotFoundError
from efm.core import files
from efm.log import compaction
from tests.support import entry


@pytest.fixture
def used(repo):
    """An entry edited twice, one deprecated, and one untouched."""
    repo.edited = repo.add("Edited", created_at="2026-02-01")
    repo.retired = repo.add("Retired for its wording", created_at="2026-05-01")
    repo.add("Untouched")
    for rule in ("Second", "Third"):
        repo.memory.update(repo.edited, {"rule": rule})
    repo.memory.deprecate(repo.retired, by=repo.edited)
    return repo


def state(repo):
    return [stored.to_dict() for stored in repo.memory.entries(deprecated=True)]


def archived(repo):
    shards = (repo.root / ".memory/archive").glob("events_*.jsonl")
    return {shard.name: shard.read_text().splitlines() for shard in shards}


def test_only_heads_and_tombstones_stay(used):
    before = state(used)
    assert used.json("compact", "--stats")["lines_after"] == 3
    assert len(used.log.read_text().splitlines()) == 6
    done = used.memory.compact()
    assert (done["lines_before"], done["lines_after"], done["lines_archived"]) == (6, 3, 4)
    assert "Retired for its wording" not in used.log.read_text()
    assert {"events_2026Q1.jsonl", "events_2026Q2.jsonl"} < archived(used).keys()
    assert json.loads((used.root / ".memory/archive/compaction_log.jsonl").read_text())["lines_after"] == 3
    assert state(used) == before
    assert used.memory.status()["obsolete_lines"] == 0
    shutil.rmtree(used.root / ".memory/cache")
    assert state(used) == before
    assert not used.memory.compact()["changed"]


def test_history_and_restore_reach_into_the_archive(used):
    used.memory.compact()
    versions = used.json("show", used.edited, "--history")
    assert [version["rule"] for version in versions] == ["Remember: Edited", "Second", "Third"]
    assert versions[2]["changes"] == {"rule": {"from": "Second", "to": "Third"}}
    assert {version["by"] for version in versions} == {"Tester"}
    restored = used.memory.restore(used.retired).entry
    assert (restored.title, restored.meta.get("superseded_by")) == ("Retired for its wording", None)


def test_search_as_of_answers_from_what_was_known_then(used):
    used.memory.compact()
    assert used.memory.search("retired wording", as_of="2026-04-30") == []
    assert [hit.id for hit in used.memory.search("retired wording", as_of="2026-05-01")] == [used.retired]
    assert used.memory.search("retired wording", as_of="2100-01-01") == []
    assert used.memory.search("edited", as_of="2026-03-01")[0].entry.rule == "Remember: Edited"
    assert "ambiguous" in used.efm("search", "x", "--as-of", "01/02/2026", status=1).stderr


def test_state_does_not_depend_on_the_archive(used):
    used.memory.compact()
    shutil.rmtree(used.root / ".memory/archive")
    shutil.rmtree(used.root / ".memory/cache")
    assert {stored.title for stored in used.memory.entries()} == {"Edited", "Untouched"}
    assert used.memory.get(used.retired).deprecated
    with pytest.raises(NotFoundError, match="archive"):
        used.memory.restore(used.retired)


@pytest.mark.parametrize("step", range(6))
def test_a_rerun_finishes_after_a_crash_at_any_step(used, monkeypatch, step):
    used.configure(team={"enabled": True})
    used.memory.update(used.edited, {"rule": "Fourth"})
    before, calls = state(used), iter(range(100))

    def crashing(function):
        def call(path, *args, **options):
            if path.endswith(".jsonl") and next(calls) == step:
                raise KeyboardInterrupt
            return function(path, *args, **options)

        return call

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(files, "write_atomic", crashing(files.write_atomic))
        patch.setattr(files, "remove", crashing(files.remove))
        patch.setattr(compaction, "append_durably", crashing(compaction.append_durably))
        used.memory.compact()
    assert state(used) == before
    used.memory.compact()
    assert state(used) == before
    assert len(used.log.read_text().splitlines()) == 3
    assert sum(map(len, archived(used).values())) == 5


def test_a_write_by_git_during_compaction_is_not_lost(used, monkeypatch):
    run = compaction.Compaction.run

    def interrupted(self, signature):
        used.append(entry("Pulled", id="lesson-app-00000001"))
        run(self, signature)

    monkeypatch.setattr(compaction.Compaction, "run", interrupted)
    with pytest.raises(EfmError, match="changed during"):
        used.memory.compact()
    assert used.memory.get("lesson-app-00000001").title == "Pulled"
    assert not [name for name in os.listdir(used.log.parent) if name.endswith(".tmp")]


@pytest.mark.parametrize(("team", "threshold", "lines"), [(False, 2, 3), (True, 2, 6), (False, 2.1, 6)])
def test_stop_compacts_once_the_log_is_twice_what_it_would_keep(used, team, threshold, lines):
    used.configure(team={"enabled": team}, compaction={"auto_suggest_threshold": threshold})
    used.hook("Stop")
    used.drain()
    assert len(used.log.read_text().splitlines()) == lines


def test_the_start_names_the_obsolete_lines(used):
    assert "3 obsolete lines" in json.dumps(used.hook("SessionStart", source="startup"))
