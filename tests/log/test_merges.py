"""What git does to a log."""

import pytest

from efm import EfmError
from tests.support import Repo, entry


def branch(repo, name, work):
    repo.git("checkout", "-q", "-b", name, "main")
    work(repo.memory)
    repo.commit(name)


def live(repo):
    return sorted(stored.title for stored in repo.memory.entries())


@pytest.mark.fault("Merge")
def test_in_team_mode_two_saves_merge_without_the_union_attribute(repo):
    (repo.root / ".memory/.gitattributes").unlink()
    repo.configure(team={"enabled": True})
    shared = repo.add("Shared")
    repo.commit()
    branch(repo, "a", lambda memory: (memory.add(entry("A")), memory.update(shared, {"tags": ["a"]})))
    branch(repo, "b", lambda memory: (memory.add(entry("B")), memory.update(shared, {"rule": "From b"})))
    repo.git("merge", "--no-edit", "a")
    assert live(repo) == ["A", "B", "Shared"]
    assert (repo.memory.get(shared).tags, repo.memory.get(shared).rule) == (["a"], "From b")
    assert repo.log.read_text() == ""

    with pytest.raises(EfmError, match="default branch"):
        repo.memory.compact()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "b")
    assert repo.memory.compact()["segments_folded"] == 5
    assert not list((repo.root / ".memory/segments").glob("*.jsonl"))
    assert live(repo) == ["A", "B", "Shared"]


@pytest.mark.fault("Merge")
@pytest.mark.parametrize("how", ["merge", "rebase", "cherry-pick"])
@pytest.mark.parametrize("onto", ["a", "b"])
@pytest.mark.parametrize("both_compact", [False, True])
def test_a_retirement_survives_compaction_and_a_branch_that_appends(repo, how, onto, both_compact):
    kept, retired = repo.add("Kept"), repo.add("Retired")
    repo.commit()

    def append(memory):
        memory.add(entry("New"))
        memory.update(retired, {"tags": ["late"]})
        if both_compact:
            memory.compact()

    branch(repo, "a", lambda m: (m.deprecate(retired), m.update(kept, {"title": "Edited"}), m.compact()))
    branch(repo, "b", append)
    repo.git("checkout", "-q", onto)
    repo.git(how, *["--no-edit"] * (how == "merge"), "b" if onto == "a" else "a")
    assert live(repo) == ["Edited", "New"]
    assert repo.memory.restore(retired).entry.tags == ["late"]


def test_cherry_picking_only_a_compaction_loses_no_entry(repo):
    first = repo.add("First")
    repo.add("Second")
    repo.commit()
    branch(repo, "a", lambda memory: memory.update(first, {"title": "Edited"}))
    repo.memory.compact()
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", "a")
    assert live(repo) == ["Edited", "Second"]


@pytest.mark.fault("Merge")
def test_a_save_after_a_pull_adds_one_line(repo, tmp_path):
    repo.commit()
    repo.git("clone", "-q", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert clone.memory.search("anything") == []
    repo.memory.add_many([entry(f"Pulled {number}") for number in range(8)])
    repo.commit()
    clone.git("pull", "-q")
    clone.add("Mine")
    assert clone.git("diff", "--numstat") == "1\t0\t.memory/events.jsonl\n"
    assert clone.git("status", "--porcelain") == " M .memory/events.jsonl\n"
    assert len(live(clone)) == 9


def conflicted(repo):
    shared = repo.add("Shared")
    repo.commit()
    branch(repo, "a", lambda memory: memory.update(shared, {"rule": "Use tabs"}))
    branch(repo, "b", lambda memory: memory.update(shared, {"rule": "Use spaces"}))
    repo.git("merge", "--no-edit", "a")
    return shared


def test_status_reports_a_conflict_until_an_update_settles_it(repo):
    shared = conflicted(repo)
    repo.memory.compact()
    shown = repo.efm("status").stdout
    assert all(text in shown for text in (shared, "Use tabs", "Use spaces"))
    repo.memory.update(shared, {"rule": repo.memory.get(shared).rule})
    assert repo.memory.status()["conflicts"] == []


def test_status_names_untracked_store_files(repo):
    repo.add()
    assert ".memory/events.jsonl" in repo.memory.status()["untracked"]
    repo.commit()
    assert repo.memory.status()["untracked"] == []


def test_nothing_is_compacted_during_a_merge(repo):
    first = repo.add()
    repo.commit()
    branch(repo, "a", lambda memory: [memory.update(first, {"title": title}) for title in "ABC"])
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-ff", "--no-commit", "a")
    before = repo.log.read_bytes()
    repo.hook("Stop")
    repo.drain()
    with pytest.raises(EfmError, match="merge is under way"):
        repo.memory.compact()
    assert repo.log.read_bytes() == before


def test_only_a_person_settles_a_conflict_and_is_told(repo):
    shared = conflicted(repo)
    repo.write("src/app.py", "import os\n" + (repo.root / "src/app.py").read_text())
    repo.efm("verify", "--fix")
    assert "merge conflict" in repo.efm("verify", shared, "--confirm", status=1).stderr
    assert repo.memory.status()["conflicts"]
    assert "settles its merge conflict over rule" in repo.efm("archive", shared).stderr


@pytest.mark.parametrize("squash", [True, False])
def test_nothing_is_compacted_during_a_squash_or_with_unresolved_files(repo, squash):
    repo.memory.update(repo.add(), {"rule": "Round last"})
    repo.commit()
    branch(repo, "a", lambda _: repo.write("notes.txt", "a"))
    branch(repo, "b", lambda _: repo.write("notes.txt", "b"))
    repo.git(*(["merge", "--squash"] if squash else ["cherry-pick", "--no-commit"]), "a", check=False)
    assert ("squash" if squash else "unresolved") in repo.efm("compact", status=1).stderr


def test_an_archive_outside_the_store_merges_too(repo):
    repo.configure(compaction={"archive_dir": "docs/history"})
    ids = [repo.add("One"), repo.add("Two")]
    repo.commit()
    for name, own in zip("ab", ids, strict=True):
        branch(repo, name, lambda memory, own=own: (memory.update(own, {"rule": "New"}), memory.compact()))
    repo.git("merge", "--no-edit", "a")
    assert [len(repo.json("show", own, "--history")) for own in ids] == [2, 2]


def three_saves(repo, team):
    """Each in a commit of its own, on the branch `a`."""
    repo.configure(team={"enabled": team})
    repo.add("Base")
    repo.commit()
    repo.git("checkout", "-q", "-b", "a")
    ids = []
    for title in "ABC":
        ids.append(repo.add(title))
        repo.write(f"{title}.txt", title)
        repo.commit(title)
    return ids


@pytest.mark.parametrize("team", [False, True])
def test_a_revert_does_what_the_manual_says(repo, team):
    first, *_ = three_saves(repo, team)
    repo.git("revert", "--no-edit", "a")
    assert live(repo) == ["A", "B", "Base"]
    repo.git("revert", "--no-edit", "a~3")
    assert not (repo.root / "A.txt").exists()
    if not team:
        assert live(repo) == ["A", "B", "Base"]
        repo.memory.deprecate(first)
    assert live(repo) == ["B", "Base"]


@pytest.mark.parametrize("team", [False, True])
def test_a_cherry_pick_does_what_the_manual_says(repo, team):
    first, *_ = three_saves(repo, team)
    repo.git("checkout", "-q", "main")
    repo.git("cherry-pick", "-n", "a~1")
    if not team:
        assert live(repo) == ["A", "B", "Base"]
        repo.log.write_bytes(
            b"".join(s for s in repo.log.read_bytes().splitlines(True) if first.encode() not in s)
        )
    repo.commit()
    assert live(repo) == ["B", "Base"]
    repo.git("merge", "--no-edit", "a")
    assert live(repo) == ["A", "B", "Base", "C"]
