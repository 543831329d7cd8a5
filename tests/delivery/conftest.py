import pytest

from efm.agents import hook


class Agent:
    """Sends the hook what the client would, in this process. Each method returns what the model is told."""

    def __init__(self, repo, session="s1", agent=None):
        self.repo = repo
        self.identity = {"session_id": session, **({"agent_id": agent} if agent else {})}
        self.denied = False
        self.shown = ""

    def other(self, session="s2", agent=None):
        return Agent(self.repo, session, agent)

    def send(self, event, **fields):
        reply = hook.respond(
            {**self.identity, "cwd": str(self.repo.root), "hook_event_name": event, **fields}
        )
        output = reply.get("hookSpecificOutput", {})
        self.denied = output.get("permissionDecision") == "deny"
        self.shown = reply.get("systemMessage", "")
        return output.get("permissionDecisionReason", "") + output.get("additionalContext", "")

    def start(self, source="startup"):
        return self.send("SessionStart", source=source)

    def prompt(self, text):
        return self.send("UserPromptSubmit", prompt=text)

    def tool(self, name, path, **fields):
        fields["notebook_path" if name == "NotebookEdit" else "file_path"] = str(self.repo.root / path)
        return self.send("PreToolUse", tool_name=name, tool_input=fields)

    def read(self, path="src/app.py"):
        return self.tool("Read", path)

    def edit(self, path="src/app.py", old="amount = 0", new="amount = 1"):
        return self.tool("Edit", path, old_string=old, new_string=new)

    def write(self, path, content="x = 1\n"):
        return self.tool("Write", path, content=content)

    def bash(self, command):
        return self.send("PreToolUse", tool_name="Bash", tool_input={"command": command})

    def grep(self, response, **given):
        call = {"tool_name": "Grep", "tool_input": {"pattern": "amount", **given}}
        return self.send("PostToolUse", tool_response=response, **call)

    def fail(self, command, error, **fields):
        call = {"tool_name": "Bash", "tool_input": {"command": command}}
        return self.send("PostToolUseFailure", error=f"Exit code 1\n{error}", **call, **fields)


@pytest.fixture
def agent(repo):
    """With rule files off. No hook may fail out of sight."""
    repo.configure(rules={"enabled": False})
    yield Agent(repo)
    failures = repo.root / ".memory/cache/failures.json"
    assert not failures.exists(), failures.read_text()
