"""A guard stays on, or says that it is off, under the real client."""

import json

import pytest

from tests.installed import InstalledRepo
from tests.support import APP

HARD = {"classification": "hard", "severity": "S2"}
NO_EVAL = {"guard": {"forbid": r"eval\("}, **HARD}
BASH = ["--allowedTools", "Bash"]


def test_a_guard_follows_a_renamed_folder(claude, project):
    project.add("Never evaluate text", paths=["src/**"], **NO_EVAL)
    project.commit()
    result = claude(
        claude.bash("git mv src lib"),
        claude.bash("efm status"),
        claude.bash("efm verify"),
        "Done.",
        args=BASH,
    )
    assert all("src/** have moved to lib/**" in str(told) for told in result.tool_results[1:3])
    project.efm("verify", "--fix")
    result = claude(claude.write("lib/new.py", "eval(x)\n"), "Stopped.")
    assert "EFM stopped this edit" in str(result.tool_results[0])
    assert not (project.root / "lib/new.py").exists()


@pytest.mark.parametrize("place", ["nested", "outside"])
def test_guards_hold_after_a_cd(claude, project, tmp_path, place):
    project.add("Never evaluate text", paths=["**/*.py"], **NO_EVAL)
    project.add("Never touch the marker", guard={"forbid": "touch marker", "on": "command"}, **HARD)
    inner = InstalledRepo(project.root / "pk", project.installation, project.home)
    inner.write("src/app.py", APP)
    project.efm("init", "--target", "pk")
    inner.add("Money is never a float", paths=["src/**"], guard={"forbid": r"float\("}, **HARD)
    (outside := tmp_path / "outside").mkdir()
    folder = inner.root if place == "nested" else outside
    result = claude(
        claude.bash(f"cd '{folder}'"),
        claude.bash("pwd"),
        claude.bash("touch marker"),
        claude.write("pk/src/a.py", "eval(x)\n"),
        claude.write("pk/src/b.py", "float(x)\n"),
        "Stopped.",
        args=[*BASH, "--add-dir", str(outside)],
    )
    _, where, *refusals = map(str, result.tool_results)
    assert str(folder) in where and ["EFM stopped this" in refusal for refusal in refusals] == [True] * 3
    assert not (folder / "marker").exists() and not list(inner.root.glob("src/[ab].py"))


def test_a_trailing_comma_and_a_pasted_glob_are_announced(claude, project):
    rule = {"id": "no-eval", "severity": "FAIL", "paths": ["src/*.[jt]s"], "guard": {"forbid": "eval"}}
    project.write(".memory/rules/comma.json", '{"rules": [' + json.dumps(rule) + ",]}")
    project.write(".memory/rules/pasted.json", json.dumps({"rules": [rule]}))
    result = claude("Hello.")
    assert result.first_seen("comma.json is not applied") == result.first_seen("src/*.{j,t}s") == 0
