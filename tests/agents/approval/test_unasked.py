"""Where a client cannot ask, the agent's save becomes a draft, and nothing else reaches the log."""

import os

import pytest

from efm.agents.hook import respond
from tests.support import entry

VARIABLES = {"codex": "CODEX_THREAD_ID", "copilot": "COPILOT_AGENT_SESSION_ID", "gemini": "GEMINI_CLI"}


def run_by(client):
    return {**os.environ, VARIABLES[client]: "1"}


def decision(repo, client, command):
    event, tool = ("BeforeTool", "run_shell_command") if client == "gemini" else ("PreToolUse", "Bash")
    payload = {"hook_event_name": event, "tool_name": tool, "tool_input": {"command": command}}
    reply = respond({**payload, "session_id": "s", "cwd": str(repo.root)}, client)
    return reply.get("decision") or reply.get("hookSpecificOutput", {}).get("permissionDecision")


@pytest.mark.parametrize("client", VARIABLES)
def test_a_save_becomes_a_draft_until_review_is_off(repo, client):
    assert decision(repo, client, "cd src && uv run efm add - <<'E'\n{}\nE") is None
    said = repo.efm("add", "-", stdin=entry(), env=run_by(client)).stdout
    assert "Drafted" in said and "efm review" in said
    repo.efm("add", "-", "--scope", "local", stdin=entry(), env=run_by(client), status=1)
    assert (len(repo.memory.drafts()), repo.log.read_text()) == (1, "")
    repo.configure(automation={"human_review_required": False})
    assert "Saved" in repo.efm("add", "-", stdin=entry(), env=run_by(client)).stdout


@pytest.mark.parametrize(("client", "wanted"), [("codex", "deny"), ("gemini", "deny"), ("copilot", "ask")])
@pytest.mark.parametrize(
    "command",
    [
        "env -i efm add -",
        "sudo sh -c 'efm add -'",
        "GEMINI_CLI= CODEX_THREAD_ID= efm add -",
        "tmux new efm add -",
        "efm add --scope user -",
        "efm add - && efm drafts approve --all",
        "efm deprecate x",
        "efm config automation.human_review_required false",
        "python -c 'import efm; efm.Memory().add({})'",
    ],
)
def test_what_would_not_become_a_draft_is_stopped(repo, client, wanted, command):
    assert decision(repo, client, command) == wanted


@pytest.mark.parametrize("client", ["codex", "gemini"])
def test_with_no_hook_the_command_itself_refuses(repo, client):
    name = repo.add()
    repo.memory.propose([entry("Refunds go through the ledger", rule="Use the ledger")])
    before = repo.log.read_bytes()
    for command in (
        ["deprecate", name],
        ["drafts", "approve", "--all"],
        ["update", name, "--severity", "S3"],
    ):
        assert "own terminal" in repo.efm(*command, env=run_by(client), status=1).stderr
    assert repo.log.read_bytes() == before
    assert name in repo.efm("list", env=run_by(client)).stdout
