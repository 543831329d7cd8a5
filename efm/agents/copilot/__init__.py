"""GitHub Copilot."""

import os

from efm.core.agent_env import client_folder

HOOKS_FILE = ".github/hooks/efm.json"


def transcript_path(session: str) -> str:
    return os.path.join(client_folder("copilot"), "session-state", session, "events.jsonl")
