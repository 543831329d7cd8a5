import json

import pytest

from efm import InvalidError, NotFoundError
from efm.store.shared import add_store
from tests.support import Repo, entry

TOKEN = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
PHRASE = "zanzibarquux"


def holding(repo, text):
    kept = [path for path in repo.root.rglob("*") if path.is_file() and ".git" not in path.parts]
    return [path.name for path in kept if text.encode() in path.read_bytes()]


@pytest.mark.fault("Secrets")
def test_a_typed_secret_reaches_no_projection_and_purge_removes_it(repo):
    repo.append(entry("Deploys", id="x", classification="hard", severity="S1", rule=f"Log in with {TOKEN}"))
    repo.efm("pipeline")
    assert (holding(repo, TOKEN), holding(repo, TOKEN.lower()[4:])) == (["events.jsonl"], [])
    assert TOKEN not in json.dumps(repo.memory.history("x"))
    assert "efm purge x" in repo.memory.status()["problems"][0]["problem"]
    assert "Git history" in repo.efm("purge", "x", stdin="y\n").stdout
    assert holding(repo, TOKEN) == []


def test_purge_asks_first(repo):
    saved = repo.add()
    repo.efm("purge", saved, status=1)
    assert repo.memory.get(saved)


@pytest.mark.parametrize("team", [False, True])
def test_the_text_leaves_every_file_and_a_merge_does_not_bring_the_entry_back(repo, team):
    repo.configure(team={"enabled": team})
    other = repo.add("Other")
    leaked = repo.add("Deploys", classification="hard", severity="S1", content=[f"The word is {PHRASE}"])
    repo.memory.update(leaked, {"tags": ["one"]})
    repo.memory.compact()
    repo.append(json.dumps({"id": leaked, "title": PHRASE})[:-2])
    repo.memory.repair()
    repo.commit()
    repo.git("checkout", "-q", "-b", "teammate")
    repo.memory.update(leaked, {"tags": ["two"]})
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.tool("Read", file_path="src/app.py")
    assert {"index.db", "events.jsonl"} < set(holding(repo, PHRASE))

    repo.memory.purge(leaked)
    assert holding(repo, PHRASE) == []
    repo.commit()
    repo.git("merge", "--no-edit", "teammate")
    assert [stored.id for stored in repo.memory.entries(deprecated=True)] == [other]
    with pytest.raises(NotFoundError):
        repo.memory.history(leaked)
    assert "purged text has come back" in repo.memory.status()["problems"][0]["problem"]
    repo.memory.compact()
    assert holding(repo, PHRASE) == []

    assert repo.add("Deploys") == leaked
    repo.memory.compact()
    assert repo.memory.get(leaked).content == ["Seen in production"]


def test_the_report_and_the_files_derived_by_3_2_go_too(repo):
    leaked = repo.add(f"The word is {PHRASE}")
    repo.memory.report()
    repo.write(".memory/evolution_checkpoint.json", json.dumps({"title": PHRASE}))
    repo.memory.purge(leaked)
    assert holding(repo, PHRASE) == []


def test_an_entry_that_shares_a_line_with_the_purged_one_is_kept(repo):
    leaked = {"id": "leaked", **entry(PHRASE)}
    repo.append(leaked, json.dumps(leaked) + json.dumps({"id": "other", **entry("Other")}))
    repo.memory.purge("leaked")
    assert holding(repo, PHRASE) == []
    assert [found.id for found in repo.memory.entries()] == ["other"]


@pytest.mark.parametrize("repaired", [False, True])
def test_every_line_of_a_pretty_printed_entry_goes(repo, repaired):
    kept = repo.add()
    repo.append(json.dumps(entry(PHRASE, id="leaked"), indent=2))
    if repaired:
        repo.memory.repair()
    repo.memory.purge("leaked")
    assert holding(repo, PHRASE) == []
    assert [found.id for found in repo.memory.entries()] == [kept]


def test_an_entry_of_a_read_only_store_is_not_reported_as_purged(repo, tmp_path):
    saved = (org := Repo.create(tmp_path / "org")).add()
    add_store("org", str(org.root))
    with pytest.raises(InvalidError, match="read-only store 'org'"):
        repo.memory.purge(saved)


@pytest.mark.parametrize("scope", ["project", "local"])
def test_the_worktrees_that_still_hold_it_are_named(repo, tmp_path, scope):
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "older"))
    leaked = repo.memory.add(entry(PHRASE), scope=scope).entry.id
    repo.commit()
    other = Repo((tmp_path / "other").resolve())
    repo.git("worktree", "add", "-q", str(other.root))
    assert other.memory.search(PHRASE)

    said = repo.efm("purge", leaked, "--yes").stdout
    assert f"The worktree {other.root} still holds it" in said and str(tmp_path / "older") not in said
    assert holding(other, PHRASE)
    assert other.json("purge", leaked, "--yes")["worktrees"] == []
    assert holding(other, PHRASE) == []
