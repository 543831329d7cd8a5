import pytest

from tests.agents.claude.install.conftest import clone, scratch_home

__all__ = ["clone", "scratch_home"]


@pytest.fixture(autouse=True)
def user(scratch_home, monkeypatch):
    """The folder of the user's own settings for each client."""
    monkeypatch.setenv("CODEX_HOME", str(scratch_home / ".codex"))
    monkeypatch.setenv("COPILOT_HOME", str(scratch_home / ".copilot"))
    monkeypatch.setenv("GEMINI_CLI_HOME", str(scratch_home))
    return scratch_home
