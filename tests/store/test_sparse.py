"""Nothing is written in the place of a tracked file that a sparse checkout leaves out."""

import pytest

import efm
from efm import EfmError


@pytest.fixture
def saved(repo):
    name = repo.add()
    repo.memory.update(name, {"tags": ["old"]})
    repo.memory.compact()
    repo.memory.update(name, {"tags": ["new"]})
    repo.write(".claude/settings.json", '{"model": "the team\'s"}')
    repo.commit()
    return name


@pytest.mark.parametrize(("kept", "wanted"), [([], ".claude .memory"), ([".memory"], ".claude")])
def test_init_refuses_and_its_advice_works(repo, saved, tmp_path, monkeypatch, kept, wanted):
    monkeypatch.setenv("HOME", str(tmp_path))
    repo.git("clean", "-qfdX")
    repo.git("sparse-checkout", "set", "--cone", "src", *kept)
    before = sorted(repo.root.rglob("*"))
    assert f"`git sparse-checkout add {wanted}`" in repo.efm("init", "--force", status=1).stderr
    assert sorted(repo.root.rglob("*")) == before
    repo.git("sparse-checkout", "add", *wanted.split())
    repo.efm("init")
    assert repo.memory.get(saved).tags == ["new"]


def test_so_does_the_python_api(repo, saved):
    repo.git("sparse-checkout", "set", "--cone", "src")
    with pytest.raises(EfmError, match="sparse checkout"):
        efm.Memory.init(repo.root)


def test_a_store_without_its_log_takes_no_save_and_says_that_its_rules_are_off(repo, saved):
    repo.git("sparse-checkout", "set", "--no-cone", "/src/")
    assert "sparse checkout" in repo.efm("config", "search.max_results", "3", status=1).stderr
    with pytest.raises(EfmError, match="sparse checkout"):
        repo.add("Another")
    assert "not in force" in repo.hook("SessionStart", source="startup")["systemMessage"]
    assert repo.git("status", "--porcelain", "--", ".memory") == ""


def test_an_archive_that_is_left_out_is_neither_replaced_nor_called_purged(repo, saved):
    repo.git("sparse-checkout", "set", "--no-cone", "/*", "!/.memory/archive/")
    for work in (repo.memory.compact, lambda: repo.memory.purge(saved)):
        with pytest.raises(EfmError, match="sparse checkout"):
            work()
    assert repo.git("status", "--porcelain") == ""
    assert repo.memory.get(repo.add("Another")).title == "Another"
