"""The repository as a plugin and a marketplace, in the real client."""

import shutil

import pytest

from tests.client import drive
from tests.client.fixtures import Claude
from tests.installed import CHECKOUT, InstalledRepo

WITHOUT_EFM = {"PATH": drive.SYSTEM_PATH}


@pytest.fixture
def plugin(tmp_path):
    """What the client reads of a clone; the checkout itself also holds environments and caches."""
    for folder in (".claude-plugin", ".claude/commands", "hooks"):
        shutil.copytree(CHECKOUT / folder, tmp_path / "efm clone" / folder)
    shutil.copy(CHECKOUT / "README.md", tmp_path / "efm clone")
    return tmp_path / "efm clone"


@pytest.fixture
def claude(real_client, installation, tmp_path, plugin):
    """A user who has installed the plugin from the marketplace, in a project without a store."""
    claude = Claude(InstalledRepo.bare(tmp_path, installation))
    for args in (["marketplace", "add", plugin], ["install", "efm@efm"]):
        done = claude.command("plugin", *args)
        assert done.returncode == 0, done.shown + done.stderr
    return claude


@pytest.fixture
def spy(claude, tmp_path):
    """An `efm` on PATH that only notes the events which the plugin sends it."""
    script = tmp_path / "spy/efm"
    script.parent.mkdir()
    script.write_text(f"#!/bin/sh\ncat >> '{tmp_path}/spy/calls'\n")
    script.chmod(0o755)
    return {"PATH": f"{script.parent}:{drive.SYSTEM_PATH}"}, tmp_path / "spy/calls"


def test_the_manifests_are_valid(claude, plugin):
    for manifest in (plugin, plugin / ".claude-plugin/plugin.json"):
        done = claude.command("plugin", "validate", manifest)
        assert done.returncode == 0 and done.shown.endswith("Validation passed"), done.shown


def test_the_plugin_alone_delivers_and_brings_the_commands(claude):
    claude.repo.write(".memory/events.jsonl", "")
    saved = claude.repo.add()
    run = claude(claude.read("src/app.py"), "Done.", "Nothing.", prompts=["hello", "/efm:memory-search tax"])
    assert run.first_seen(saved) == 1
    assert run.first_seen("Search the project's memory for: tax") == 2
    assert "efm init" not in run.shown
    assert claude.repo.json("doctor")["ok"]


def test_without_a_store_it_does_nothing(claude, spy):
    variables, calls = spy
    claude(claude.read("src/app.py"), "Done.", env=variables)
    assert not calls.exists()
    assert "efm-memory" not in claude("Done.", env=WITHOUT_EFM).shown
    assert claude.repo.git("status", "--porcelain", "--ignored") == ""


def test_without_the_package_it_says_once_how_to_install_it(claude):
    claude.repo.write(".memory/events.jsonl", "")
    first, second = (claude(claude.read("src/app.py"), "Done.", env=WITHOUT_EFM) for _ in range(2))
    assert "uv tool install" in first.shown and "uv tool install" not in second.shown
    assert first.first_seen("Sum first") == 1


def test_beside_init_nothing_fires_twice(claude, spy, tmp_path):
    variables, calls = spy
    repo = claude.repo
    repo.efm("init")
    saved = repo.add()
    repo.commit()
    repo.git("worktree", "add", "-q", tmp_path / "feature")
    for root, start in ((repo.root, "."), (repo.root, "src"), (tmp_path / "feature", ".")):
        run = claude(claude.read(root / "src/app.py"), "Done.", cwd=root / start, env=variables)
        assert run.times_seen(saved) == 1
    assert not calls.exists()
    repo.efm("uninstall")
    claude("Done.", env=variables)
    assert "SessionStart" in calls.read_text()
