"""The real Claude Code client, started in a scratch project where EFM's wheel is installed.

Tests in this folder get the fixtures from conftest.py; others import them from here.
"""

import os

import pytest

from tests.client import drive
from tests.client.clients.claude import Claude
from tests.installed import installation, project

__all__ = ["claude", "installation", "project", "real_client"]

REQUIRED = os.environ.get("REQUIRE_CLIENT") == "1"


def require(client):
    if reason := drive.unavailable(client):
        (pytest.fail if REQUIRED else pytest.skip)(reason)


@pytest.fixture(scope="session")
def real_client():
    require("claude")


@pytest.fixture
def claude(real_client, project):
    return Claude(project)
