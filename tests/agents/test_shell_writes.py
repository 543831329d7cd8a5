"""Guards on what a shell command writes or commits. Each command really runs, between its two hooks."""

import itertools
import json
import os
import shutil
import subprocess

import pytest

from efm.agents.hook import respond
from efm.agents.writes import snapshot

pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the commands need bash")

BAD = "y = df.shift(-1)\n"
OTHER = "lead = prices.shift(-5)\n"
WRITE = "printf 'y = df.shift(-1)\\n' >>"
CALLS = itertools.count()


def rule(repo, action="deny", paths=("src/**",)):
    guard = {"forbid": r"\.shift\(\s*-", "action": action}
    return repo.add("No look-ahead", classification="hard", severity="S2", paths=list(paths), guard=guard)


@pytest.fixture
def name(repo):
    name = rule(repo)
    repo.write("src/f.py", "a = 1\nb = df.shift(1)\n")
    repo.commit()
    return name


def run(repo, command, tool="Bash", cwd=None, really=None):
    """What the agent hears from guards: "DENIED ..." if the command is stopped, else what follows it."""
    cwd = str(cwd or repo.root)
    call = {"session_id": "s", "cwd": cwd, "tool_name": tool, "tool_input": {"command": command}}
    call["tool_use_id"] = f"toolu_{next(CALLS)}"
    before = respond({**call, "hook_event_name": "PreToolUse"}).get("hookSpecificOutput", {})
    if before.get("permissionDecision") == "deny":
        return "DENIED " + before["permissionDecisionReason"]
    failed = subprocess.run(["bash", "-c", really or command], cwd=cwd, capture_output=True).returncode
    after = respond({**call, "hook_event_name": "PostToolUseFailure" if failed else "PostToolUse"})
    assert repo.memory.status()["failures"] == []
    assert "decision" not in after and "permissionDecision" not in after.get("hookSpecificOutput", {})
    told = after.get("hookSpecificOutput", {}).get("additionalContext", "")
    return told if "Found at" in told else ""


@pytest.mark.parametrize(
    ("command", "place"),
    [
        (f"{WRITE} src/f.py", "src/f.py:3"),
        ("sed -i.bak 's/(1)/(-1)/' src/f.py", "src/f.py:2"),
        ("sh write.sh", "src/f.py:3"),
        (f"mkdir 'src/a b' && cd src && {WRITE} 'a b/né.py'", "src/a b/né.py:1"),
        (f"{WRITE} src/f.py; exit 3", "src/f.py:3"),
        (f"{WRITE} src/f.py && git add src", "src/f.py:3"),
        (f"git checkout -qb side && {WRITE} src/f.py", "src/f.py:3"),
    ],
)
def test_an_added_line_is_told_at_once_and_once(repo, name, command, place):
    repo.write("write.sh", f"{WRITE} src/f.py")
    told = run(repo, command)
    assert f"Found at {place}: " in told and name in told and "Remember: No look-ahead" in told
    assert run(repo, "echo 'c = 3' >> src/f.py") == ""


def test_what_was_there_is_not_blamed(repo, name):
    repo.write("src/old.py", BAD)
    repo.commit()
    repo.write("src/f.py", OTHER)
    repo.write("src/mine.py", OTHER)
    assert run(repo, "for f in src/*.py; do (echo '# top'; cat $f) > t; mv t $f; done") == ""
    assert run(repo, "mv src/mine.py src/moved.py && git mv src/old.py src/older.py") == ""
    assert run(repo, "git stash -qu && git stash pop") == ""
    assert run(repo, f"{WRITE} notes.py") == ""
    told = run(repo, f"{WRITE} src/f.py")
    assert "src/f.py:3" in told and told.count("Found at") == 1


def test_the_persons_edit_between_two_commands_is_not_blamed(repo, name):
    assert run(repo, "echo 'c = 3' >> src/f.py") == ""
    repo.write("src/f.py", BAD)
    assert run(repo, "echo 'd = 4' >> src/f.py") == ""


@pytest.mark.parametrize(
    "command",
    [
        "git checkout side",
        "git merge side",
        "git merge --no-commit side",
        "git merge --squash side",
        "git pull --no-rebase . side",
        "git rebase side",
        "git cherry-pick side",
        "git cherry-pick -n side",
        "git checkout side -- src",
        "git restore --source=side src",
        "git show side:src/theirs.py > src/theirs.py",
        "git reset --hard side && git reset HEAD~1",
        "git stash pop",
        "git stash apply",
        "sh pop.sh",
    ],
)
def test_what_git_brings_is_not_blamed(repo, name, command):
    repo.git("checkout", "-qb", "side")
    repo.write("src/theirs.py", BAD)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.write("pop.sh", "git stash pop")
    repo.commit()
    repo.write("src/f.py", OTHER)
    repo.write("src/theirs.py", BAD)
    repo.git("stash", "-u")
    assert run(repo, command) == ""
    assert (repo.root / "src/theirs.py").read_text() == BAD


def test_a_conflicted_merge_is_not_blamed_and_can_be_concluded_but_not_added_to(repo, name):
    repo.git("checkout", "-qb", "side")
    repo.write("src/f.py", BAD)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.write("src/f.py", OTHER)
    repo.commit()
    assert run(repo, "git merge side") == ""
    repo.write("src/f.py", BAD + OTHER + "peek = volume.shift(-9)\n")
    denial = run(repo, "git commit -am merge")
    assert "src/f.py:3" in denial and denial.count("Found at") == 1
    repo.write("src/f.py", BAD + OTHER)
    assert run(repo, "git commit -am merge") == ""
    assert repo.git("log", "-1", "--format=%s") == "merge\n"


@pytest.mark.parametrize(
    ("state", "command", "denied"),
    [
        ("staged", "git commit -m x", True),
        ("staged", "git commit --no-verify --amend --no-edit", True),
        ("staged", "git commit -m x src/app.py", False),
        ("staged", "git commit -i -m x src/app.py", True),
        ("staged", "git restore --staged src/f.py && git commit -am x --dry-run", False),
        ("staged", "git reset -q && git add src/app.py && git commit -m x", False),
        ("staged", "echo 'git commit -m x'", False),
        ("changed", "git commit -m x", False),
        ("changed", "git commit -m src/f.py", False),
        ("changed", "git commit -m -a", False),
        ("changed", "git commit -qam x", True),
        ("changed", "git commit -m x -- src", True),
        ("changed", "git add src/app.py && git commit -m x", False),
        ("changed", "cd src && git add f.py && git -c user.name=A commit -m x", True),
        ("changed", "git -C src commit -m x f.py", True),
        ("changed", "bash -c 'git commit -am x'", True),
        ("changed", 'cd "$(git rev-parse --show-toplevel)" && git commit -am x', True),
        ("changed", "git -C inner commit -am x", False),
        ("changed", "true && env A=1 git commit -am \"$(cat <<'EOF'\nIt's done\nEOF\n)\"", True),
        ("new", "git commit -am x", False),
        ("new", "git add -u && git commit -m x", False),
        ("new", "git add -A && git commit -m x", True),
        ("new", "git add src/*.py; git commit -m x", True),
        ("mended", "git commit -m x", True),
        ("mended", "git commit -am x", False),
        ("mended", "git add . && git commit -m x", False),
    ],
)
def test_a_commit_is_denied_if_it_would_record_the_line(repo, name, state, command, denied):
    path = "src/new.py" if state == "new" else "src/f.py"
    repo.write(path, BAD)
    repo.write("src/app.py", (repo.root / "src/app.py").read_text() + "# more\n")
    if "inner" in command:
        repo.git("init", "-q", "inner")
    if state in ("staged", "mended"):
        repo.git("add", path)
    if state == "mended":
        repo.write(path, "y = 1\n")
    heard = run(repo, command)
    assert (heard.startswith("DENIED") and f"{path}:1" in heard and name in heard) if denied else not heard
    assert "shift(-" not in repo.git("log", "-p", "--", "src")


def test_the_first_commit_is_guarded(repo):
    rule(repo)
    assert "src/new.py:1" in run(repo, f"{WRITE} src/new.py")
    assert run(repo, "git add . && git commit -m x").startswith("DENIED")


@pytest.mark.parametrize("command", [f"{WRITE} src/f.py && git commit -am x", "sh both.sh"])
def test_a_command_that_writes_and_commits_is_told_afterwards(repo, name, command):
    repo.write("both.sh", f"git checkout -b side; {WRITE} src/f.py; git commit -am x; git checkout main")
    told = run(repo, command)
    assert "committed a line" in told and "src/f.py:3" in told and told.count("Found at") == 1
    assert run(repo, "git commit --allow-empty -m next") == ""


@pytest.mark.parametrize("action", ["ask", "warn"])
def test_a_milder_guard_is_told_once_and_stops_no_commit(repo, action):
    rule(repo, action)
    repo.commit()
    assert "goes against a rule" in run(repo, f"{WRITE} src/f.py")
    assert run(repo, "git add . && git commit -m x") == ""
    assert "src/g.py:1" in run(repo, f"{WRITE} src/g.py && git add . && git commit -m y")


def test_a_waived_line_passes(repo, name):
    repo.write("src/f.py", f"{BAD.strip()}  # efm: allow {name}\n")
    assert run(repo, "git commit -am x") == ""


def test_a_rulesets_check_counts(repo):
    check = {"id": "no-lead", "name": "No lead", "description": "It looks ahead.", "severity": "FAIL"}
    check |= {"paths": ["src/**"], "guard": {"forbid": r"shift\(-"}}
    repo.write(".memory/rules/team.json", json.dumps({"version": "2.0", "name": "team", "rules": [check]}))
    repo.commit()
    assert "src/f.py:1" in run(repo, f"{WRITE} src/f.py")
    assert run(repo, "git add . && git commit -m x").startswith("DENIED")


def test_outside_git(repo, name):
    shutil.rmtree(repo.root / ".git")
    repo.write("src/old.py", OTHER)
    assert run(repo, "echo 'c = 3' >> src/old.py && mv src/old.py src/moved.py") == ""
    assert "src/moved.py:3" in run(repo, f"{WRITE} src/moved.py")
    assert run(repo, "git init && git add .") == ""


def test_a_project_below_the_top_of_its_repository(repo, name):
    shutil.rmtree(repo.root / ".git")
    inner = type(repo)(shutil.copytree(repo.root, repo.root.parent / "top" / "service"))
    inner.git("init", "-q", "..")
    inner.commit()
    assert "Found at src/f.py:3" in run(inner, f"{WRITE} src/f.py")
    assert "Found at src/f.py:3" in run(inner, "cd .. && git commit -m x service")


def test_a_nested_store_holds_from_the_top_and_after_a_cd(repo):
    inner = type(repo).create(repo.root / "service")
    shutil.rmtree(inner.root / ".git")
    rule(inner)
    repo.commit()
    assert "service/src/f.py:1" in run(repo, f"{WRITE} service/src/f.py")
    assert "src/f.py:2" in run(repo, f"cd service && {WRITE} src/f.py")
    assert run(repo, "git add -A && git commit -m x").startswith("DENIED")
    repo.git("add", "-A")
    assert run(repo, f"git -C '{repo.root.name}' commit -m x", cwd=repo.root.parent).startswith("DENIED")


def test_powershell_is_a_shell(repo, name):
    command = "Add-Content src\\f.py 'y = df.shift(-1)'"
    assert "src/f.py:3" in run(repo, command, "PowerShell", really=f"{WRITE} src/f.py")
    assert run(repo, "Set-Location src; git.exe commit -m x f.py", "PowerShell").startswith("DENIED")
    guard = {"forbid": "push --force", "on": "command"}
    repo.add("No force", classification="hard", severity="S2", guard=guard)
    assert run(repo, "git push --force", "PowerShell", really="true").startswith("DENIED")
    gated = repo.tool("PowerShell", command="Set-Content .memory\\events.jsonl ''")
    assert gated["permissionDecision"] == "ask"
    advised = repo.add("Keep f small", source=["src/f.py"])
    assert advised in repo.tool("PowerShell", command="Get-Content src\\f.py")["additionalContext"]


def test_nothing_is_noted_without_a_guard_or_for_a_command_that_reads(repo):
    repo.add()
    run(repo, "touch src/x.py")
    rule(repo)
    run(repo, "git status && cat src/app.py 2>/dev/null | sed -n 1p")
    assert not (repo.root / ".memory/cache/shell").exists()


def test_commands_that_never_end_leave_little_behind(repo, name):
    for number in range(40):
        call = {"cwd": str(repo.root), "tool_name": "Bash", "tool_input": {"command": "make"}}
        respond({**call, "hook_event_name": "PreToolUse", "tool_use_id": str(number)})
    assert 0 < len(list((repo.root / ".memory/cache/shell").iterdir())) <= 32


def test_files_are_not_read_again_for_a_command_that_starts_before_the_first_has_ended(
    repo, name, monkeypatch
):
    repo.write("src/f.py", BAD)
    read, reads = snapshot.Snapshot.read, []
    monkeypatch.setattr(snapshot.Snapshot, "read", lambda *given: reads.append(given[2]) or read(*given))
    for call_id in ("first", "second"):
        call = {"cwd": str(repo.root), "tool_name": "Bash", "tool_input": {"command": "make"}}
        respond({**call, "hook_event_name": "PreToolUse", "tool_use_id": call_id})
    assert reads.count("src/f.py") == 1


def test_old_copies_are_swept_but_not_those_that_a_running_command_needs(repo, name, monkeypatch):
    monkeypatch.setattr(snapshot, "_MOST_SPARE", 0)
    copies, slow = repo.root / ".memory/cache/shell-copies", {"command": "make all"}
    call = {"cwd": str(repo.root), "tool_name": "Bash", "tool_input": slow, "tool_use_id": "slow"}
    repo.write("src/f.py", BAD)
    respond({**call, "hook_event_name": "PreToolUse"})
    for _ in range(5):
        run(repo, "echo pass >> src/f.py")
        for copy in copies.iterdir():
            os.utime(copy, (0, 0))
    assert len(list(copies.iterdir())) == 4  # of six: the first, and those around the last two commands
    repo.write("src/f.py", BAD + BAD.replace("=", "+="))
    told = respond({**call, "hook_event_name": "PostToolUse"})["hookSpecificOutput"]["additionalContext"]
    assert "src/f.py:2" in told and "src/f.py:1" not in told


def test_too_much_to_look_at_is_said_once_and_commits_stay_guarded(repo, name, monkeypatch):
    monkeypatch.setattr(snapshot, "_MOST_FILES", 0)
    repo.write("src/f.py", BAD)
    call = {"cwd": str(repo.root), "session_id": "s", "tool_name": "Bash", "tool_input": {"command": "make"}}
    first, second = (respond({**call, "hook_event_name": "PreToolUse"}) for _ in range(2))
    assert "does not check" in first["systemMessage"] and "systemMessage" not in second
    assert run(repo, "git commit -am x").startswith("DENIED")


def test_stop_never_blocks(repo, name):
    run(repo, f"{WRITE} src/f.py")
    assert set(repo.hook("Stop", stop_hook_active=False)) <= {"systemMessage"}
