"""A hook never breaks the agent."""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

import pytest

from efm.core.lock import BusyError
from efm.core.project import Project
from efm.store import jobs
from tests.providers.servers import Provider
from tests.support import entry

PAYLOADS = sorted((Path(__file__).parents[2] / "data/hook-payloads").glob("*.json"))
S1 = {"classification": "hard", "severity": "S1"}
EDIT = {"file_path": "src/app.py", "old_string": "amount = 0", "new_string": "amount = 1"}


def test_every_captured_event_is_handled_without_a_failure(repo):
    from efm.agents.hook import respond

    repo.add(**S1)
    for file in PAYLOADS:
        payload = json.loads(file.read_text().replace("/home/dev/project", repo.root.as_posix()))
        output = respond(payload).get("hookSpecificOutput")
        if output:
            assert output["hookEventName"] == payload["hook_event_name"] != "Stop"
            assert output.get("permissionDecision") != "allow"
    assert repo.memory.status()["failures"] == []


@pytest.mark.fault("Hooks")
@pytest.mark.parametrize(
    "stdin", ["", "not json", "[]", '{"hook_event_name": []}', '{"hook_event_name": "Stop", "cwd": 5}']
)
def test_bad_input_and_unknown_flags_exit_0_in_silence(repo, stdin):
    assert repo.efm("hook", "--no-such-flag", stdin=stdin).stdout == ""


@pytest.mark.fault("Hooks")
def test_a_broken_config_blocks_nothing_and_the_start_says_so(repo):
    repo.add(**S1)
    repo.write(".memory/config.json", "{broken")
    assert "permissionDecision" not in repo.tool("Edit", **EDIT)
    assert "config.json" in repo.hook("SessionStart", source="startup")["systemMessage"]
    assert "not valid JSON" in repo.efm("list", status=1).stderr


@pytest.mark.fault("Hooks")
def test_an_unreadable_store_blocks_nothing_and_the_next_start_says_so_once(repo):
    repo.add(**S1)
    saved = repo.log.read_bytes()
    repo.log.unlink()
    repo.log.mkdir()
    assert repo.tool("Edit", **EDIT) == {}
    repo.log.rmdir()
    repo.log.write_bytes(saved)
    assert "PreToolUse hook failed" in repo.hook("SessionStart", source="startup")["systemMessage"]
    assert "hook failed" not in json.dumps(repo.hook("SessionStart", "s2", source="startup"))


def stop_with_worker(repo):
    """Returns once the hook's pipes have closed."""
    env = {key: value for key, value in os.environ.items() if key != "EFM_NO_WORKER"}
    repo.efm("hook", stdin={"hook_event_name": "Stop", "cwd": str(repo.root), "session_id": "s"}, env=env)


def is_idle(repo):
    project = Project(repo.root)
    if jobs.queued(project):  # taking the lock now could turn a starting worker away
        return False
    try:
        with jobs.worker_lock(project):
            return True
    except BusyError:
        return False


def eventually(condition):
    assert any(condition() or time.sleep(0.2) for _ in range(900))


@pytest.mark.fault("Hooks")
def test_a_stalled_embedder_holds_neither_the_hook_nor_a_process(repo, monkeypatch):
    repo.add()
    repo.configure(embedding={"provider": "ollama", "fallback": [], "timeout": 3})
    with Provider() as server:
        server.connect(repo, "ollama", monkeypatch)
        server.fault = "stall"
        stop_with_worker(repo)
        assert not is_idle(repo)
        eventually(lambda: server.requests)
        eventually(lambda: is_idle(repo))


def test_what_the_worker_did_is_announced_once(repo):
    repo.memory.update(repo.add(), {"title": "Changed"})
    stop_with_worker(repo)
    eventually(lambda: is_idle(repo))
    assert len(repo.log.read_text().splitlines()) == 1
    assert "Compacted" in repo.hook("UserPromptSubmit", prompt="yes")["systemMessage"]
    assert repo.hook("UserPromptSubmit", prompt="yes") == {}


WATCHED = """
import json, sys
before = set(sys.modules)
{action}
foreign = {{name.partition(".")[0] for name in set(sys.modules) - before}} - sys.stdlib_module_names
assert foreign == {{"efm"}}, foreign
"""


@pytest.mark.parametrize("event", ["SessionStart", "PreToolUse", "PostToolUseFailure", "Stop", "search"])
def test_reading_imports_the_standard_library_only(repo, event):
    repo.add(paths=["src/"], guard={"forbid": "amount = 2"}, **S1)
    repo.append(entry("Soft", id="x"))
    repo.memory.rules()
    payload = {"hook_event_name": event, "cwd": str(repo.root), "session_id": "s", "tool_name": "Edit"}
    action = f"from efm.agents.hook import respond; respond({ {**payload, 'tool_input': EDIT}!r})"
    if event == "search":
        action = "import efm; assert efm.Memory().search('rounded')"
    done = subprocess.run(
        [sys.executable, "-c", WATCHED.format(action=action)], cwd=repo.root, capture_output=True
    )
    assert done.returncode == 0, done.stderr.decode()
