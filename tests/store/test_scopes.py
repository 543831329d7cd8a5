import json

import pytest

from efm import InvalidError
from tests.installed import installation, project  # noqa: F401
from tests.support import Repo, entry


@pytest.fixture
def other(tmp_path):
    return Repo.create(tmp_path / "other")


def test_search_spans_the_scopes_and_nothing_private_is_tracked(project, other):  # noqa: F811
    other.add("Organisation pelican rule")
    project.commit()
    project.efm("stores", "--add", "org", other.root)
    for scope in ("local", "user"):
        project.efm("add", "-", "--scope", scope, stdin=entry(f"A {scope} pelican habit"))
    hits = project.json("search", "pelican", "--mode", "keyword")["hits"]
    assert sorted(hit["scope"] for hit in hits) == ["local", "org", "user"]
    assert "org memory" in project.efm("search", "organisation pelican", "--mode", "keyword").stdout
    assert (
        project.git("status", "--porcelain")
        == other.git("status", "--porcelain", "--", ".memory/cache")
        == ""
    )
    shared = next(hit["id"] for hit in hits if hit["scope"] == "org")
    assert "read-only" in project.efm("deprecate", shared, status=1).stderr


def test_a_source_of_another_repository_is_named_and_unverifiable(repo, other):
    repo.git("remote", "add", "origin", "https://me:token@example.org/team/shop.git")
    saved = repo.memory.add(entry(), scope="user").entry
    assert saved.meta["repository"] == "example.org/team/shop"
    states = [place.json("verify", saved.id)[0]["evidence"][0]["state"] for place in (repo, other)]
    assert states == ["intact", "unverifiable"]
    assert "user" in repo.tool("Read", file_path="src/app.py")["additionalContext"]
    assert other.tool("Read", file_path="src/app.py") == {}


def test_a_users_guard_holds_in_every_project(repo, other):
    guard = {"forbid": "push --force", "on": "command"}
    repo.memory.add(entry(classification="hard", severity="S1", guard=guard), scope="user")
    assert other.tool("Bash", command="git push --force")["permissionDecision"] == "deny"


def test_the_project_wins_a_clash(repo):
    private = repo.memory.add(entry(rule="Mine"), scope="local").entry
    assert repo.memory.update(private.id, {"tags": ["x"]}).entry.meta["scope"] == "local"
    with pytest.raises(InvalidError, match="private"):
        repo.memory.deprecate(repo.add("Shared"), by=private.id)
    assert repo.add(rule="Ours") == private.id
    assert repo.memory.get(private.id).rule == "Ours"
    assert "Mine" not in repo.log.read_text()
    repo.memory.sync(full=True)
    assert repo.memory.get(private.id).rule == "Ours"


def test_local_entries_outlive_a_worktree(repo, tmp_path):
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "tree")
    saved = Repo(tmp_path / "tree").memory.add(entry(), scope="local").entry
    repo.git("worktree", "remove", "--force", tmp_path / "tree")
    assert repo.memory.get(saved.id).title == saved.title
    assert saved.title not in json.dumps(repo.git("grep", "--untracked", "rounded", check=False))


def test_warnings_neither_suggest_nor_hide_a_link_to_a_private_entry(repo):
    repo.add("Gateway timeout", rule="timeout MUST be 30s")
    mine = repo.memory.add(entry("My gateway timeout", rule="timeout MUST be 300s"), scope="local")
    (warning,) = mine.warnings
    assert "contradict" in warning and "efm deprecate" not in warning
    assert "is private" in "".join(repo.memory.add(entry(links=[mine.entry.id])).warnings)


def test_a_listed_store_that_has_vanished_is_mentioned(repo, tmp_path_factory):
    shared = Repo.create(tmp_path_factory.mktemp("org"))
    repo.efm("stores", "--add", "org", shared.root)
    (shared.root / ".memory").rename(shared.root / "gone")
    assert "'org' is missing" in repo.efm("status").stdout
