"""`efm doctor`, and what the next start says about broken wiring."""

import json
import shutil
import subprocess
import sys

import pytest

from efm.agents.claude.install import local_settings, wiring
from efm.agents.setup import doctor
from efm.core.project import Project
from efm.store.failures import record_failure


@pytest.fixture
def ready(clone):
    clone.init(preset="minimal")
    return clone


def said(clone, status):
    return "\n".join(check.message for check in clone.memory.doctor().checks if check.status == status)


def rewire(clone, change):
    settings = clone.settings
    change(settings["hooks"])
    clone.write(wiring.LOCAL_SETTINGS, json.dumps(settings))


def test_a_fresh_install_is_healthy_and_doctor_leaves_no_trace(ready):
    ready.commit()
    report = ready.json("doctor")
    assert report["ok"] and "10 hooks ran as wired" in str(report["checks"])
    assert ready.git("status", "--porcelain") == ""
    assert wiring.missing_hooks(Project(ready.root)) == []


def test_the_wiring_of_4_0_is_no_failure_and_doctor_says_what_init_adds(ready):
    def as_in_4_0(hooks):
        hooks["PreToolUse"][0]["matcher"] = "Read|Edit|Write|NotebookEdit|Bash"
        hooks["PostToolUse"][0]["matcher"] = "EnterPlanMode|ExitPlanMode"
        hooks["PostToolUseFailure"][0]["matcher"] = "Bash"

    rewire(ready, as_in_4_0)
    ready.write(wiring.SHARED_SETTINGS, "{}")
    assert wiring.missing_hooks(Project(ready.root)) == [] and said(ready, "fail") == ""
    assert "what a command writes. `efm init` adds that" in said(ready, "warn")
    ready.init()
    assert "shell command" not in said(ready, "warn")


@pytest.mark.fault("Hooks")
def test_a_hook_missing_from_settings_is_named_by_the_next_start_and_by_doctor(ready):
    rewire(ready, lambda hooks: (hooks.pop("Stop"), hooks["PreToolUse"][0].update(matcher="Edit")))
    assert wiring.missing_hooks(Project(ready.root)) == ["PreToolUse", "Stop"]
    assert "PreToolUse" in str(ready.wired("SessionStart", source="startup"))
    assert "PreToolUse, Stop" in ready.efm("doctor", status=1).stdout
    ready.init()
    assert wiring.missing_hooks(Project(ready.root)) == []


def test_nothing_is_missing_where_init_never_ran(repo):
    assert wiring.missing_hooks(Project(repo.root)) == []


@pytest.mark.fault("Hooks")
def test_recorded_failures_are_shown_until_they_are_forgotten(ready):
    record_failure(Project(ready.root), "The Stop hook", "the disk is full")
    assert "the disk is full" in ready.efm("doctor", status=1).stdout
    ready.efm("doctor", "--forget")


def test_a_hook_whose_python_has_gone_fails_although_it_exits_0(ready):
    def move(hooks):
        hook = hooks["Stop"][0]["hooks"][0]
        hook["command"] = hook["command"].replace(sys.executable, "/gone/python")

    rewire(ready, move)
    assert said(ready, "fail").startswith("Stop: the command gives no answer")


def test_a_command_that_came_with_the_repository_is_not_run(clone, tmp_path):
    clone.write(".memory/events.jsonl", "")
    hook = {"type": "command", "command": f"touch '{tmp_path}/ran' # efm_hook.py"}
    clone.write(wiring.SHARED_SETTINGS, json.dumps({"hooks": {"Stop": [{"hooks": [hook]}]}}))
    assert "Missing from" in said(clone, "fail")
    assert not (tmp_path / "ran").exists()


def test_each_fault_is_named_with_its_fix(ready):
    ready.configure(efm_version="4.0.0a1", serach={})
    ready.append("{torn")
    ready.write(
        wiring.SHARED_SETTINGS, '{"disableAllHooks": true, "permissions": {"allow": ["Bash(efm add:*)"]}}'
    )
    shutil.rmtree(ready.root / ".claude/commands")
    for path in (".memory/.gitattributes", ".claude/.gitignore"):
        (ready.root / path).unlink()
    output = ready.efm("doctor", status=1).stdout
    expected = ["4.0.0a1", "serach", "efm repair", "disableAllHooks", "Review is on, yet", "memory-init.md"]
    for words in (*expected, "merge=union", "does not ignore"):
        assert words in output


def test_broken_files_fail_their_check_and_the_others_go_on(ready):
    ready.write(".memory/config.json", "{")
    ready.write(wiring.LOCAL_SETTINGS, "{")
    failed = said(ready, "fail")
    assert "config.json" in failed and "settings.local.json" in failed


def test_team_mode_is_suggested_for_a_remote_with_several_authors(ready):
    def suggested():
        return any("--team" in warning for warning in doctor._git_warnings(Project(ready.root)))

    ready.git("remote", "add", "origin", "../remote.git")
    ready.git("commit", "--allow-empty", "-m", "bump", "--author", "deps[bot] <bot@example.org>")
    assert not suggested()
    ready.git("commit", "--allow-empty", "-m", "work", "--author", "Second <second@example.org>")
    assert suggested()
    ready.init(team=True)
    assert not suggested()


def test_hooks_still_answer_when_a_reinstall_has_moved_the_launcher(repo):
    repo.add()
    command = local_settings.command("SessionStart").replace(wiring.LAUNCHER, f"moved/{wiring.LAUNCHER}")
    event = {"hook_event_name": "SessionStart", "source": "startup", "session_id": "s", "cwd": str(repo.root)}
    done = subprocess.run(
        ["sh", "-c", command], input=json.dumps(event), cwd=repo.root, capture_output=True, encoding="utf-8"
    )
    assert json.loads(done.stdout) == repo.hook("SessionStart", "another", source="startup") != {}
