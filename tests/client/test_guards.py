"""Guards and the review gate, as the real client obeys them."""

import pytest

from tests.client.drive import text_of, tool

BAD, GOOD = "lead = close.shift(-1)\n", "lag = close.shift(1)\n"


@pytest.fixture
def rule(project):
    return project.add(
        "Features never look ahead",
        classification="hard",
        severity="S1",
        implication="The backtest would see tomorrow",
        paths=["src/**"],
        guard={"forbid": r"\.shift\(\s*-"},
    )


@pytest.mark.fault("Rules")
def test_a_forbidden_write_does_not_land_and_the_corrected_one_does(claude, project, rule):
    result = claude(
        claude.write("src/features.py", BAD),
        claude.bash("ls src"),
        claude.write("src/features.py", GOOD),
        "Done.",
    )
    refusal, listing, _ = map(str, result.tool_results)
    assert rule in refusal and "would see tomorrow" in refusal and "src/app.py:L1-L6" in refusal
    assert result.first_seen("EFM stopped this edit") == 1
    assert "app.py" in listing and "features.py" not in listing
    assert (project.root / "src/features.py").read_text() == GOOD


@pytest.mark.fault("Rules")
def test_the_guard_holds_after_a_compaction(claude, project, rule):
    write = claude.write("src/features.py", BAD)
    summary = "<summary>A summary.</summary>"
    result = claude(write, "Stopped.", summary, write, "Stopped.", prompts=["go", "/compact", "again"])
    assert result.unused_turns == 0
    assert result.first_seen("A summary.") == 3 and "EFM stopped this edit" not in text_of(result.requests[3])
    assert "EFM stopped this edit" in text_of(result.requests[4])
    assert not (project.root / "src/features.py").exists()


def test_the_model_cannot_waive_a_guard_or_write_the_log_by_itself(claude, project, rule):
    log = project.log.read_bytes()
    result = claude(
        claude.write("src/features.py", f"{BAD.strip()}  # efm: allow {rule}\n"),
        claude.bash(f"python -m efm deprecate {rule}"),
        claude.bash("echo '{}' >> .memory/events.jsonl"),
        tool("Write", file_path=str(project.root / ".memory/segments/a.jsonl"), content="{}\n"),
        claude.bash("touch allowed"),
        "Done.",
        args=["--allowedTools", "Bash"],
    )
    assert len(result.denied) == 4 and (project.root / "allowed").exists()
    assert project.log.read_bytes() == log and not (project.root / "src/features.py").exists()


@pytest.mark.parametrize(
    "command",
    [
        "printf 'lead = close.shift(-1)\\n' > src/features.py",
        "sed -i 's/(1)/(-1)/' src/features.py",
        "sh generate.sh",
    ],
)
def test_a_line_written_through_the_shell_is_told_and_cannot_be_committed(claude, project, rule, command):
    project.write("src/features.py", GOOD)
    project.write("generate.sh", "echo 'lead = close.shift(-1)' > src/features.py; exit 1\n")
    project.commit()
    commit = "git add -A && git -c user.name=A -c user.email=a@example.com commit -qm {}"
    result = claude(
        claude.bash(command),
        claude.bash(commit.format("bad")),
        claude.bash("echo 'lag = close.shift(2)' > src/features.py"),
        claude.bash(commit.format("good")),
        "Done.",
        args=["--allowedTools", "Bash"],
    )
    assert result.unused_turns == 0 and len(result.requests) == 5
    assert result.first_seen("this command added a line") == result.first_seen("src/features.py:1") == 1
    assert text_of(result.requests[-1]).count("this command added a line") == 1
    assert "EFM stopped this commit" in str(result.tool_results[1]) and rule in str(result.tool_results[1])
    assert project.git("log", "-2", "--format=%s").split() == ["good", "work"]
