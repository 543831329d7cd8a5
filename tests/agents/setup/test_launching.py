"""The tracked hook commands, run as a client's shell runs them."""

import hashlib
import json
import os
import shutil
import subprocess
import sys

import pytest

from efm.agents.setup.clients import OTHERS

pytestmark = pytest.mark.skipif(os.name == "nt", reason="these are the commands for a POSIX shell")
SYSTEM = "/usr/bin:/bin"
WITH_EFM = f"{os.path.dirname(sys.executable)}:{SYSTEM}"
LAUNCHER = ".git/efm-hook.sh"


@pytest.fixture(params=OTHERS)
def client(request, clone):
    clone.init(agents=[request.param], preset="minimal")
    clone.write("probe.py", "answer = 42\n")
    clone.add("Keep the answer", source=["probe.py"])
    return OTHERS[request.param]


def run(client, root, path, event="SessionEnd", cwd=None, shell="bash"):
    group = client.hooks[event]
    command = (group if client.flat else group["hooks"][0])[client.command_key]
    done = subprocess.run(
        [shutil.which(shell), "-c", command],
        input=json.dumps({**client.reading, "session_id": os.urandom(4).hex(), "cwd": str(root)}),
        cwd=cwd or root,
        env={**os.environ, "PATH": path},
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_after_init_efm_need_not_be_on_path(clone, client, tmp_path):
    clone.commit()
    clone.git("worktree", "add", "-q", str(tmp_path / "linked"))
    assert "Keep the answer" in run(client, clone.root, SYSTEM)
    assert "Keep the answer" in run(client, clone.root, SYSTEM, cwd=clone.root / "src", shell="sh")
    assert "Keep the answer" in run(client, tmp_path / "linked", SYSTEM)


@pytest.mark.parametrize("launcher", [None, "/gone/python\n", "if (\n"])
def test_without_a_working_launcher_the_efm_on_path_answers(clone, client, launcher):
    (clone.root / LAUNCHER).unlink()
    if launcher:
        clone.write(LAUNCHER, launcher)
    for event in ("SessionStart", "SessionEnd"):
        assert "Keep the answer" in run(client, clone.root, WITH_EFM, event)


def test_the_launcher_of_a_repository_further_up_is_not_used(clone, client):
    clone.git("init", "-q", "src")
    assert run(client, clone.root, SYSTEM, cwd=clone.root / "src") == ""


def test_only_the_start_says_that_efm_is_missing_or_too_old(clone, client):
    (clone.root / LAUNCHER).unlink()
    old = clone.write("old/efm", '#!/bin/sh\ncase "$*" in *--help*) exit 2;; esac\n')  # as 4.0 answers
    old.chmod(0o755)
    for path in (SYSTEM, f"{old.parent}:{SYSTEM}"):
        (message,) = json.loads(run(client, clone.root, path, "SessionStart")).values()
        assert "are off" in message and run(client, clone.root, path) == ""


def test_the_hooks_for_codex_are_those_that_people_have_trusted():
    """After any change, Codex skips them without a word until each person has trusted them again."""
    text = json.dumps(OTHERS["codex"].hooks, sort_keys=True)
    assert hashlib.sha256(text.encode()).hexdigest()[:16] == "d8992b9ea68f4d9b"
