import pytest

from efm.agents.approval.efm_calls import COMMANDS
from efm.agents.approval.gate import READ_ONLY
from efm.cli import main


def answer(repo, path, tool="Write"):
    fields = {"content": "x"} if tool == "Write" else {"old_string": "a", "new_string": "b"}
    return repo.tool(tool, file_path=path, **fields)


@pytest.mark.parametrize(
    "path", ["events.jsonl", "segments/0a1b.jsonl", "archive/events_2026Q1.jsonl", "working/../Events.JSONL"]
)
def test_the_log_is_refused_with_the_command_to_use(repo, path):
    reply = answer(repo, f".memory/{path}", "Edit")
    assert reply["permissionDecision"] == "deny"
    assert "efm add" in reply["permissionDecisionReason"]


def test_the_log_is_refused_through_a_symlink_and_with_review_off(repo):
    repo.configure(automation={"human_review_required": False})
    (repo.root / "notes.txt").symlink_to(repo.log)
    assert answer(repo, "notes.txt")["permissionDecision"] == "deny"


@pytest.mark.parametrize(
    "path", ["config.json", "drafts/a.json", "rules/mine.rules.json", "working-notes.md"]
)
def test_the_rest_of_the_store_asks(repo, path):
    assert answer(repo, f".memory/{path}")["permissionDecision"] == "ask"


@pytest.mark.parametrize("path", [".memory/working/plan/findings.md", "logs/events.jsonl"])
def test_working_files_and_lookalikes_are_free(repo, path):
    assert answer(repo, path) == {}


def test_reading_the_log_is_free(repo):
    assert repo.tool("Read", file_path=".memory/events.jsonl") == {}


def test_saving_asks_until_review_is_switched_off(repo):
    assert repo.tool("Bash", command="efm add -")["permissionDecision"] == "ask"
    assert repo.tool("Bash", command="efm drafts add -") == {}
    repo.configure(automation={"human_review_required": False})
    assert repo.tool("Bash", command="efm add -") == {}


def test_review_stays_on_when_the_settings_are_broken(repo):
    repo.write(".memory/config.json", '{"automation": {"human_review_required": false}')
    assert repo.tool("Bash", command="efm add -")["permissionDecision"] == "ask"


@pytest.mark.parametrize("tool_input", [None, [], {"file_path": 3, "command": None}, {"file_path": "a\0b"}])
def test_odd_input_is_let_through(repo, tool_input):
    for tool in ("Write", "Bash"):
        assert repo.hook("PreToolUse", tool_name=tool, tool_input=tool_input) == {}


def test_the_gate_knows_every_command():
    listed = {name for group in main.COMMANDS.values() for names in group.values() for name in names.split()}
    assert listed == COMMANDS - {"hook"}
    assert {prefix.split()[1] for prefix in READ_ONLY} <= listed
