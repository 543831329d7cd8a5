import os
import sqlite3
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import Repo

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


def pytest_report_header():
    return f"sqlite {sqlite3.sqlite_version}"


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, monkeypatch):
    """No test sees the user's memory, git settings, keys or providers."""
    isolate(monkeypatch, tmp_path_factory.mktemp("efm-home"))


def isolate(monkeypatch, home):
    for name in list(os.environ):
        if name.startswith(
            (
                "EFM_",
                "CLAUDE",
                "CODEX_",
                "COPILOT_",
                "ANTHROPIC_",
                "OPENAI_",
                "GOOGLE_",
                "GEMINI_",
                "OLLAMA_",
                "GIT_",
            )
        ):
            monkeypatch.delenv(name)
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)  # or each command compiles EFM again
    monkeypatch.setenv("EFM_HOME", str(home))
    monkeypatch.setenv("EFM_NO_WORKER", "1")  # tests drain the queue when they choose: Repo.drain()
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Tester")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "tester@example.org")


@pytest.fixture(autouse=sys.platform == "win32")
def symlinks_or_skip(monkeypatch):
    link = Path.symlink_to

    def link_or_skip(path, target):
        try:
            link(path, target, target_is_directory=(path.parent / target).is_dir())
        except OSError:
            pytest.skip("Windows allows symlinks only to an administrator, or in developer mode")

    monkeypatch.setattr(Path, "symlink_to", link_or_skip)


@pytest.fixture
def repo(tmp_path):
    """A git repository with an empty store, embeddings off, and src/app.py."""
    return Repo.create(tmp_path / "my project")
