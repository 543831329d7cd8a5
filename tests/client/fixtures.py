"""The real Claude Code client, started in a scratch project where EFM's wheel is installed.

Tests in this folder get the fixtures from conftest.py; others import them from here.
"""

import os

import pytest

from tests.client import drive
from tests.installed import installation, project

__all__ = ["claude", "installation", "project", "real_client"]

REQUIRED = os.environ.get("CI") == "true" and os.environ.get("REQUIRE_CLIENT") == "1"


class Claude:
    """Anything that would raise a permission prompt is denied, and listed in the result's `denied`."""

    def __init__(self, repo):
        self.repo = repo

    def __call__(self, *turns, prompts=("hello",), args=(), mode="acceptEdits", cwd=None, env=None):
        """One session, in which the model gives `turns` in order: text, `drive.tool(...)` or a list."""
        return drive.run(
            cwd or self.repo.root,
            turns,
            prompts,
            home=self.repo.home,
            args=["--permission-mode", mode, *args],
            env=self._variables(env),
        )

    def command(self, *args):
        """`claude ARGS`, such as `plugin validate DIR`."""
        return drive.command(self.repo.root, *args, home=self.repo.home, env=self._variables(None))

    def read(self, path):
        return drive.tool("Read", file_path=str(self.repo.root / path))

    def edit(self, path, old, new):
        return drive.tool("Edit", file_path=str(self.repo.root / path), old_string=old, new_string=new)

    def write(self, path, content):
        return drive.tool("Write", file_path=str(self.repo.root / path), content=content)

    def bash(self, command):
        return drive.tool("Bash", command=command)

    def _variables(self, extra):
        path = f"{self.repo.installation.bin}:{drive.SYSTEM_PATH}"
        return {**self.repo.variables, "PATH": path, **(extra or {})}


@pytest.fixture(scope="session")
def real_client():
    if reason := drive.unavailable():
        (pytest.fail if REQUIRED else pytest.skip)(reason)


@pytest.fixture
def claude(real_client, project):
    return Claude(project)
