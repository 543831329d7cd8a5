"""What a coding agent's client tells the commands that it runs."""

import os

# Claude Code comes last: where one client runs another, the one that cannot ask a person must count.
SESSION_VARIABLES = {
    "codex": "CODEX_THREAD_ID",
    "copilot": "COPILOT_AGENT_SESSION_ID",
    "gemini": "GEMINI_CLI",  # only a flag: this client does not name its conversation
    "claude": "CLAUDE_CODE_SESSION_ID",
}


def current_agent() -> str:
    """The client whose agent is running this command; empty if a person is."""
    return next((name for name, variable in SESSION_VARIABLES.items() if os.environ.get(variable)), "")


def current_session() -> str:
    """That agent's conversation, or else its client's name; empty if a person is running this command."""
    agent = current_agent()
    return agent if agent in ("", "gemini") else os.environ[SESSION_VARIABLES[agent]]


def claude_folder() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude"))


def client_folder(client: str) -> str:
    """Where "codex", "copilot" or "gemini" keeps the user's settings and conversations."""
    if client == "gemini":  # its variable stands for the home folder
        return os.path.join(os.environ.get("GEMINI_CLI_HOME") or os.path.expanduser("~"), ".gemini")
    return os.environ.get(f"{client.upper()}_HOME") or os.path.expanduser(os.path.join("~", f".{client}"))
