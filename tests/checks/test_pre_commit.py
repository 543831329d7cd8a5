"""The published hook under the real pre-commit. Only its environment is ours, so nothing is downloaded."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml


@pytest.fixture(autouse=True)
def configured(repo, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    for name in [name for name in os.environ if name.startswith("PRE_COMMIT_") and name.endswith("_REF")]:
        monkeypatch.delenv(name)
    (hook,) = yaml.safe_load((Path(__file__).parents[2] / ".pre-commit-hooks.yaml").read_text("utf-8"))
    hook |= {"language": "system", "entry": f"{shlex.quote(sys.executable)} -m {hook['entry']}"}
    repo.write(".pre-commit-config.yaml", yaml.safe_dump({"repos": [{"repo": "local", "hooks": [hook]}]}))
    repo.write("src/old.py", "b = eval(text)\n")
    for project in (repo, repo.nest("pk")):
        project.add(classification="hard", severity="S2", paths=["src/**"], guard={"forbid": r"eval\("})
    repo.commit()


def run(repo, *command):
    """The exit status, and the places that are blamed."""
    done = subprocess.run(command, cwd=repo.root, capture_output=True, encoding="utf-8")
    lines = (done.stdout + done.stderr).splitlines()
    return done.returncode, [line.partition(": error:")[0] for line in lines if ": error:" in line]


def pre_commit(repo, *args):
    return run(repo, sys.executable, "-m", "pre_commit", *args)


def test_a_commit_is_stopped_for_new_lines_only(repo):
    pre_commit(repo, "install")
    repo.write("src/old.py", "b = eval(text)\nimport x; eval(y)\n")
    repo.write("pk/src/new ü.py", "eval(z)\n")
    repo.git("add", "-A")
    assert run(repo, "git", "commit", "-qm", "work") == (1, ["src/old.py:2", "pk/src/new ü.py:1"])
    repo.write("src/old.py", "b = eval(text)\nc = 1\n")
    repo.write("pk/src/new ü.py", "z = 1\n")
    assert run(repo, "git", "commit", "-qam", "work") == (0, [])


def test_all_files_and_a_range_need_nothing_staged(repo):
    repo.git("checkout", "-q", "-b", "feature")
    repo.write("src/old.py", "b = eval(text)\nc = 1\n")
    repo.write("pk/src/new.py", "eval(z)\n")
    repo.commit()
    assert pre_commit(repo, "run") == (0, [])
    assert pre_commit(repo, "run", "--all-files") == (1, ["src/old.py:1", "pk/src/new.py:1"])
    assert pre_commit(repo, "run", "--files", "src/app.py") == (0, [])
    repo.git("checkout", "-q", "main")
    assert pre_commit(repo, "run", "--from-ref", "main", "--to-ref", "feature") == (1, ["pk/src/new.py:1"])


def test_a_conflict_that_is_settled_for_our_side_blames_nothing(repo):
    repo.git("branch", "feature")
    repo.write("src/old.py", "b = eval(text)\nc = 1\n")
    repo.write("src/theirs.py", "eval(a)\n")
    repo.commit()
    repo.git("checkout", "-q", "feature")
    repo.write("src/old.py", "b = eval(text)\nc = 2\n")
    repo.commit()
    pre_commit(repo, "install")
    repo.git("merge", "main", check=False)
    repo.git("checkout", "--ours", "src/old.py")
    assert run(repo, "git", "commit", "-qam", "merge") == (0, [])
