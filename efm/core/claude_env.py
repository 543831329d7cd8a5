"""What Claude Code tells the programs that it runs."""

import os


def current_session() -> str:
    """The conversation whose agent is running this command; empty if a person is."""
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def config_folder() -> str:
    return os.path.expanduser(os.environ.get("CLAUDE_CONFIG_DIR") or os.path.join("~", ".claude"))
