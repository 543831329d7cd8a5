"""Hooks as 4.0 wired them, run against this package with no new `efm init`."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from efm.core.project import asset

OLD_HOOKS = Path(__file__).with_name("hooks-4.0")
pytestmark = pytest.mark.skipif(not shutil.which("sh"), reason="the hooks' commands need a POSIX shell")


def from_settings(launcher):
    python, launcher = (shlex.quote(Path(path).as_posix()) for path in (sys.executable, launcher))
    return f"{python} -EPS {launcher} 2>/dev/null || {python} -EP -m efm hook 2>/dev/null || true"


COMMANDS = {
    "settings": from_settings(asset("hooks", "efm_hook.py")),
    "settings, with the old launcher": from_settings(OLD_HOOKS / "efm_hook.py"),
    "plugin": 'sh "${CLAUDE_PLUGIN_ROOT}/hooks-4.0/plugin.sh" PreToolUse || true',
}


@pytest.mark.parametrize("wiring", COMMANDS)
def test_a_guard_still_stops_an_edit(repo, wiring):
    repo.add(classification="hard", severity="S1", paths=["src/"], guard={"forbid": "eval"})
    given = {"file_path": str(repo.root / "src/new.py"), "content": "eval(x)"}
    payload = {"hook_event_name": "PreToolUse", "cwd": str(repo.root), "tool_name": "Write"}
    path = os.pathsep.join([os.path.dirname(sys.executable), os.environ["PATH"]])
    done = subprocess.run(
        ["sh", "-c", COMMANDS[wiring]],
        input=json.dumps({**payload, "session_id": "s", "tool_input": given}),
        cwd=repo.root,
        env={**os.environ, "PATH": path, "CLAUDE_PLUGIN_ROOT": OLD_HOOKS.parent.as_posix()},
        capture_output=True,
        encoding="utf-8",
    )
    output = json.loads(done.stdout)["hookSpecificOutput"]
    assert (done.returncode, output["permissionDecision"]) == (0, "deny")
    assert "Found at src/new.py:1" in output["permissionDecisionReason"]
