"""Which stores have a say in an edit or a command."""

import json
import os
import subprocess
import sys

import pytest

from efm.core.project import asset
from tests.support import Repo

HARD = {"classification": "hard", "severity": "S2"}


@pytest.fixture
def inner(repo, monkeypatch):
    """A package with its own store, in the project where the conversation was started."""
    monkeypatch.setenv("CLAUDE_PROJECT_DIR", str(repo.root))
    repo.add("No eval", paths=["**"], guard={"forbid": r"eval\("}, **HARD)
    repo.add("No force push", guard={"forbid": "push --force", "on": "command"}, **HARD)
    package = repo.nest("pk/a")
    package.add("No floats", paths=["src/**"], guard={"forbid": r"float\("}, **HARD)
    return package


def decision(repo, cwd, tool, **given):
    reply = repo.hook("PreToolUse", cwd=str(cwd), tool_name=tool, tool_input=given)
    return reply.get("hookSpecificOutput", {}).get("permissionDecision")


def test_a_file_is_under_every_store_above_it(repo, inner, tmp_path):
    file = str(inner.root / "src/new.py")
    for cwd in (repo.root, inner.root, tmp_path):
        found = [
            decision(repo, cwd, "Write", file_path=file, content=c) for c in ("eval(x)", "float(x)", "x")
        ]
        assert found == ["deny", "deny", None]
    assert decision(repo, inner.root, "Write", file_path="../../src/new.py", content="float(x)") is None
    assert decision(repo, repo.root, "Write", file_path="pk/a/src/new.py", content="float(x)") == "deny"


def test_command_guards_and_the_gate_hold_after_a_cd(repo, inner, tmp_path):
    for cwd in (inner.root, tmp_path, Repo.create(tmp_path / "another").root):
        assert decision(repo, cwd, "Bash", command="git push --force") == "deny"
        assert decision(repo, cwd, "Bash", command="efm drafts approve --all") == "ask"
        assert decision(repo, cwd, "Bash", command="git push") is None


@pytest.mark.parametrize(("kind", "expected"), [("worktree", None), ("submodule", "deny")])
def test_a_submodule_is_part_of_the_project_and_a_worktree_is_not(repo, tmp_path, kind, expected):
    repo.commit()
    if kind == "worktree":
        repo.git("worktree", "add", "-q", "copy")
    else:
        repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(repo.root), "copy")
    repo.add("No eval", paths=["**"], guard={"forbid": r"eval\("}, **HARD)
    copy = repo.root / "copy"
    assert decision(repo, copy, "Write", file_path=str(copy / "new.py"), content="eval(x)") == expected


@pytest.mark.skipif(os.name == "nt", reason="needs sh")
def test_the_plugin_still_starts_the_hook_after_a_cd(repo, inner, tmp_path):
    given = {
        "hook_event_name": "PreToolUse",
        "tool_name": "Bash",
        "tool_input": {"command": "git push --force"},
    }
    done = subprocess.run(
        ["sh", asset("hooks", "plugin.sh"), "PreToolUse"],
        cwd=tmp_path,
        input=json.dumps({**given, "cwd": str(tmp_path)}),
        env={**os.environ, "PATH": os.path.dirname(sys.executable) + os.pathsep + os.environ["PATH"]},
        capture_output=True,
        encoding="utf-8",
    )
    assert json.loads(done.stdout)["hookSpecificOutput"]["permissionDecision"] == "deny"
