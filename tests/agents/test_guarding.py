import json
import re
import shutil
import subprocess
import sys

import pytest

from tests.support import entry

GUARD = {"forbid": r"\.shift\(\s*-"}
BAD = "y = df.shift(-1)\n"


def rule(repo, title="Features never look ahead", guard=GUARD, **fields):
    defaults = {"classification": "hard", "severity": "S2", "paths": ["src/**"]}
    return repo.add(title, guard=guard, **{**defaults, **fields})


def decision(reply):
    return reply.get("permissionDecision")


def write(repo, path="src/new.py", content=BAD, **options):
    return repo.tool("Write", file_path=path, content=content, **options)


def edit(repo, old, new, path="src/f.py", **options):
    return decision(repo.tool("Edit", file_path=path, old_string=old, new_string=new, **options))


@pytest.mark.fault("Rules")
def test_a_new_file_is_guarded_without_a_read_and_after_a_compaction(repo):
    name = rule(repo, implication="The backtest sees tomorrow")
    for _ in range(2):
        reply = write(repo, content="x = 1\n" + BAD)
        assert decision(reply) == "deny"
        reason = reply["permissionDecisionReason"]
        for part in (name, "Remember: Features never", "sees tomorrow", "src/app.py:L1-L6", "src/new.py:2"):
            assert part in reason
        repo.hook("PreCompact", trigger="auto")
        repo.hook("SessionStart", source="compact")
    assert decision(write(repo, content="y = df.shift(1)\n")) is None


def test_only_its_paths_are_guarded_however_they_are_spelled(repo, tmp_path):
    rule(repo)
    (repo.root / "alias").symlink_to(repo.root / "src")
    assert decision(write(repo, "alias/new.py")) == "deny"
    assert decision(write(repo, "docs/../src/new.py")) == "deny"
    assert decision(write(repo, "labels/new.py")) is None
    assert decision(write(repo, tmp_path / "src" / "outside.py")) is None


def test_an_edit_is_judged_on_the_file_as_it_would_be(repo):
    rule(repo)
    repo.write("src/f.py", "old = df.shift(-2)\r\nk = (1)\r\nlag = df.shift(1)\r\n")
    assert edit(repo, "k = ", "j = ") is None
    assert edit(repo, "old = df.shift(-2)\nk = (1)", "k = (1)\nold = df.shift(-2)") is None
    assert edit(repo, "(1)", "(-1)") is None
    assert edit(repo, "(1)", "(-1)", replace_all=True) == "deny"
    assert edit(repo, "(1)\nlag = df.shift(", "(1)\nlag = df.shift(-") == "deny"
    assert decision(write(repo, "src/f.py", "old = df.shift(-2)\n")) is None


@pytest.mark.parametrize("forbidden", ["Df.Shift(-", "git push", "(),", "größe", "时间"])
def test_a_guard_is_found_among_many_whatever_its_literal(repo, forbidden):
    others = [entry(f"Rule {n}", guard={"forbid": f"old_{n}x"}, paths=["src/**"]) for n in range(40)]
    repo.memory.add_many(others)
    rule(repo, guard={"forbid": re.escape(forbidden)})
    assert decision(write(repo, content=f"y = x{forbidden}1\n")) == "deny"
    assert decision(write(repo, content=f"y = x{forbidden[1:]}1\n")) is None


def test_without_the_file_the_fragments_are_judged(repo):
    rule(repo)
    assert edit(repo, "y = 1", BAD) == "deny"
    assert edit(repo, BAD, BAD + "z = 1") is None


def test_a_notebook_is_judged_by_its_cells(repo):
    rule(repo, guard={"forbid": r'^df\["y"\] = df\.shift\(-'})
    bad = 'df["y"] = df.shift(-1)'
    cells = [{"id": "a", "source": ["x = 1\n", bad]}, {"id": "b", "source": "2", "outputs": [{"text": bad}]}]
    path = str(repo.write("src/n.ipynb", json.dumps({"cells": cells})))

    def cell(**fields):
        return decision(repo.tool("NotebookEdit", notebook_path=path, **fields))

    assert cell(cell_id="b", new_source=bad) == "deny"
    assert cell(cell_id="a", new_source=bad, edit_mode="insert") == "deny"
    assert cell(cell_id="cell-0", new_source="x = 2\n" + bad) is None
    assert cell(cell_id="b", new_source=bad, edit_mode="delete") is None
    assert decision(write(repo, "src/m.ipynb", json.dumps({"cells": cells}))) == "deny"


def test_a_command_guard_ignores_paths_and_edits(repo):
    guard = {"forbid": r"git push\b.*--force", "unless": "--force-with-lease", "on": "command"}
    name = rule(repo, guard=guard)
    assert decision(repo.tool("Bash", command="cd x && git push origin \\\n  --force")) == "deny"
    assert decision(repo.tool("Bash", command="git push --force-with-lease")) is None
    assert decision(repo.tool("Bash", command=f"git push --force  # efm: allow {name}")) == "ask"
    assert decision(write(repo, content="git push --force")) is None


def test_a_command_guard_lets_efm_quote_what_it_forbids(repo):
    rule(repo, guard={"forbid": "push --force|efm export", "on": "command"})
    assert decision(repo.tool("Bash", command="efm search 'git push --force' | head")) is None
    assert decision(repo.tool("Bash", command="efm search x && git push --force")) == "deny"
    assert decision(repo.tool("Bash", command='efm search "$(git push --force)"')) == "deny"
    assert decision(repo.tool("Bash", command="efm export out")) == "deny"


def test_a_new_waiver_asks_and_an_old_one_does_not(repo):
    waived = f"y = df.shift(-1)  # efm: allow {rule(repo)}\n"
    assert decision(write(repo, content=waived)) == "ask"
    assert decision(write(repo, content=waived + "z = other.shift(-3)\n")) == "deny"
    repo.write("src/f.py", waived + "x = 1\n")
    assert edit(repo, "x = 1", "x = 2") is None
    assert edit(repo, "x = 1", waived) == "ask"


@pytest.mark.parametrize(
    ("classification", "action", "expected"),
    [("hard", "ask", "ask"), ("hard", "warn", None), ("soft", "deny", None)],
)
def test_milder_guards_tell_the_model_too(repo, classification, action, expected):
    name = rule(repo, guard={**GUARD, "action": action}, classification=classification)
    reply = write(repo)
    assert decision(reply) == expected
    assert name in reply["additionalContext"] and "shift(-1)" in reply["additionalContext"]


@pytest.mark.parametrize("retire", ["archive", "deprecate"])
def test_a_retired_entry_does_not_guard(repo, retire):
    name = rule(repo)
    repo.efm(retire, name)
    assert decision(write(repo)) is None
    repo.efm("restore", name)
    assert decision(write(repo)) == "deny"


def test_bad_guards_from_a_pull_are_reported_and_the_others_hold(repo):
    name = rule(repo)
    pulled = {"classification": "hard", "severity": "S1", "paths": ["src/**"]}
    patterns = [r"(a+)+$", "(unclosed", *(rf"(a|aa)+\d{{{n}}}" for n in range(1, 9))]
    repo.append(*(entry(id=f"bad-{i}", guard={"forbid": p}, **pulled) for i, p in enumerate(patterns)))
    repo.append(entry(id="empty", guard={"action": "deny"}, **pulled))
    tool_input = {"file_path": str(repo.root / "src/new.py"), "content": f"# {'a' * 80}!\n{BAD}"}
    reply = repo.hook("PreToolUse", tool_name="Write", tool_input=tool_input)
    assert decision(reply["hookSpecificOutput"]) == "deny"
    assert name in reply["hookSpecificOutput"]["permissionDecisionReason"]
    assert "bad-0: its pattern ran out of time" in reply["systemMessage"]
    assert "bad-1: its pattern is not a valid" in reply["systemMessage"]


def test_guards_hold_without_an_index_and_with_broken_settings(repo):
    rule(repo)
    shutil.rmtree(repo.root / ".memory" / "cache")
    repo.write(".memory/config.json", "{")
    assert decision(write(repo)) == "deny"


def test_many_findings_fit_the_clients_limit_and_show_no_secret(repo):
    long = {"rule": "r " * 400, "implication": "i " * 400}
    for number in range(6):
        rule(repo, f"Rule number {number}", {"forbid": f"token{number}? ="}, **long)
    token = "ghp_" + "aB3dE5fG7h" * 3 + "J9kL1m"
    reason = write(repo, content=f"token = '{token}'\n" * 500)["permissionDecisionReason"]
    assert len(reason) < 9000 and token not in reason


def test_a_call_with_no_candidate_loads_no_engine(repo):
    rule(repo)
    payload = {
        "hook_event_name": "PreToolUse",
        "cwd": str(repo.root),
        "session_id": "s",
        "tool_name": "Write",
    }
    payload["tool_input"] = {"file_path": str(repo.root / "src/new.py"), "content": "x = 1\n"}
    command = [sys.executable, "-X", "importtime", "-m", "efm", "hook"]
    loaded = subprocess.run(command, input=json.dumps(payload), capture_output=True, encoding="utf-8").stderr
    assert "efm.agents.edits" in loaded
    for module in ("efm.guards.engine", "efm.guards.literals", "efm.text.shell", "pydantic"):
        assert module not in loaded


def test_a_file_is_under_its_own_projects_guards_wherever_the_agent_stands(repo, tmp_path_factory):
    rule(repo)
    repo.commit()
    worktree = repo.root / ".claude/worktrees/w"
    repo.git("worktree", "add", "-q", str(worktree))
    elsewhere = tmp_path_factory.mktemp("elsewhere")

    def sent(cwd, root, content):
        given = {"file_path": str(root / "src/new.py"), "content": content}
        reply = repo.hook("PreToolUse", cwd=str(cwd), tool_name="Write", tool_input=given)
        return decision(reply.get("hookSpecificOutput", {}))

    for cwd, root in ((repo.root, worktree), (worktree, repo.root), (elsewhere, repo.root)):
        assert (sent(cwd, root, BAD), sent(cwd, root, "y = 1\n")) == ("deny", None)
    assert sent(worktree, repo.root, "y = 1  # efm: allow some-rule\n") == "ask"
