"""The hooks that git tracks."""

import json
import os
import sys

import pytest

import efm
from efm.agents.claude.install import wiring
from efm.agents.claude.install.wiring import LOCAL_SETTINGS, SHARED_SETTINGS
from efm.agents.merging import hooks_in
from efm.core.project import Project
from tests.agents.claude.install.test_wired_by_4_0 import COMMANDS

WITH_EFM = {"PATH": os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])}


def starts(clone):
    return bool(clone.wired("SessionStart", file=SHARED_SETTINGS, env=WITH_EFM, source="startup"))


def about_clones(clone):
    (check,) = [check for check in clone.memory.doctor().checks if check.name == "clones"]
    return f"{check.status}: {check.message}"


def test_they_follow_the_table_and_name_no_path_of_this_machine(clone, tmp_path):
    clone.init()
    text = clone.text(SHARED_SETTINGS)
    matchers = {event: group.get("matcher") for event, group, _ in hooks_in(json.loads(text))}
    assert matchers == {event: group.get("matcher") for event, group in wiring.table().items()}
    assert tmp_path.name not in text and sys.prefix not in text and "permissions" not in text


def test_the_teams_settings_survive_and_get_their_bytes_back(clone):
    theirs = {"hooks": [{"type": "command", "command": "./lint.sh"}]}
    clone.write(SHARED_SETTINGS, json.dumps({"model": "x", "hooks": {"Stop": [theirs]}}))
    before = clone.snapshot()
    clone.init()
    assert json.loads(clone.text(SHARED_SETTINGS))["hooks"]["Stop"][0] == theirs
    assert clone.init().changes == []
    clone.uninstall()
    assert clone.snapshot() == before


@pytest.mark.parametrize("command", [COMMANDS["settings"], "efm hook 2>/dev/null || true"])
def test_they_stand_aside_for_hooks_that_4_0_wired_and_the_gaps_are_named(clone, tmp_path, command):
    clone.init(preset="minimal")
    clone.commit()
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": command}]}]}
    clone.write(LOCAL_SETTINGS, json.dumps({"hooks": hooks}, indent=2))
    clone.git("worktree", "add", "-q", tmp_path / "feature")
    assert not starts(clone) and not starts(clone.at(tmp_path / "feature"))
    assert "PreToolUse" in wiring.missing_hooks(Project(clone.root))
    clone.write(LOCAL_SETTINGS, json.dumps({"permissions": {"allow": ["Bash(cat efm_hook.py)"]}}))
    assert starts(clone) and starts(clone.at(tmp_path / "feature"))
    assert wiring.missing_hooks(Project(clone.root)) == []


def test_a_local_uninstall_leaves_the_teams_files_and_a_full_one_can_follow(clone):
    before = clone.snapshot()
    efm.Memory.init(clone.root, preset="minimal")
    clone.commit()
    assert "stay" in clone.efm("uninstall", "--local").stdout
    assert clone.git("status", "--porcelain") == "" and not (clone.root / LOCAL_SETTINGS).exists()
    assert clone.memory.uninstall(local=True).changes == []
    clone.memory.uninstall()
    assert clone.snapshot() == before


def test_doctor_says_why_a_clone_would_lack_hooks(clone):
    clone.init(preset="minimal", local=True)
    assert not (clone.root / SHARED_SETTINGS).exists()
    assert about_clones(clone).startswith("ok: Set up with --local")
    clone.write(".gitignore", ".claude/\n")
    assert any("git add -f" in warning for warning in clone.init().warnings)
    assert about_clones(clone).startswith("warn: git ignores")
    clone.write(".gitignore", "")
    clone.write(SHARED_SETTINGS, "{}")
    assert about_clones(clone).startswith("warn: The hooks for other clones are missing")


def test_invalid_shared_settings_are_left_alone_and_the_rest_is_set_up(clone):
    clone.write(SHARED_SETTINGS, '{"model": "x",}')
    assert any("is not valid" in warning for warning in clone.init(preset="minimal").warnings)
    assert wiring.is_wired(clone.settings) and "not valid JSON" in about_clones(clone)
    clone.uninstall()
    assert clone.text(SHARED_SETTINGS) == '{"model": "x",}'


def test_the_users_own_settings_get_no_hooks(clone, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(clone.root / ".claude"))
    clone.init()
    assert not (clone.root / SHARED_SETTINGS).exists()


def test_configure_keeps_the_permissions_in_step(clone):
    clone.init(preset="minimal")
    for review in (False, True):
        assert clone.memory.configure("human_review_required", review)["permissions_updated"]
        assert ("Bash(efm add:*)" in clone.settings["permissions"]["allow"]) != review
