"""EFM as a user gets it: the wheel, installed with its declared dependencies only, outside the checkout.

A test module imports the fixtures that it uses, with those that they depend on:

    from tests.installed import installation, project  # noqa: F401
"""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from efm.core.lock import FileLock
from tests.support import APP, Repo, entry

CHECKOUT = Path(__file__).parents[1]
SCRIPTS = "Scripts" if os.name == "nt" else "bin"
# Taken at import: the package installer needs the user's own cache and registry settings.
BUILD_ENVIRONMENT = dict(os.environ)


@dataclass
class Installation:
    wheel: Path
    folder: Path

    @property
    def bin(self):
        return self.folder / SCRIPTS

    @property
    def python(self):
        return shutil.which("python", path=self.bin)

    @property
    def efm(self):
        return shutil.which("efm", path=self.bin)


def uv(*args):
    """Run uv from its cache, and turn to the registry only for what is missing there."""
    for network in (["--offline"], []):
        command = [sys.executable, "-m", "uv", "--quiet", *network, *map(str, args)]
        done = subprocess.run(command, cwd=CHECKOUT, env=BUILD_ENVIRONMENT, capture_output=True, text=True)
        if done.returncode == 0:
            return
    pytest.fail(f"uv {args[0]} failed:\n{done.stderr}")


def install(wheel, folder, *options):
    """A new environment in `folder` that holds the wheel."""
    uv("venv", "--clear", "--no-project", "--python", sys.executable, folder)
    installed = Installation(wheel, Path(folder))
    uv("pip", "install", "--python", installed.python, *options, wheel)
    return installed


@pytest.fixture(scope="session")
def installation(tmp_path_factory):
    """Built once for the whole run, parallel workers included. Tests must not change it."""
    base = tmp_path_factory.getbasetemp()
    shared = (base.parent if os.environ.get("PYTEST_XDIST_WORKER") else base) / "installed"
    shared.mkdir(exist_ok=True)
    folder, ready = shared / "clean env", shared / "ready"
    with FileLock(str(shared / "lock"), timeout=900):
        if not ready.exists():
            uv("build", "--wheel", "--out-dir", shared)
            install(next(shared.glob("*.whl")), folder)
            ready.touch()
    return Installation(next(shared.glob("*.whl")), folder)


class InstalledRepo(Repo):
    """A scratch project whose commands run the installed wheel, for a user with a scratch home."""

    def __init__(self, root, installation, home):
        super().__init__(root)
        self.installation = installation
        self.home = Path(home)
        self.home.mkdir(exist_ok=True)

    @classmethod
    def bare(cls, folder, installation):
        """A git repository with src/app.py committed, where `efm init` has not run."""
        repo = cls(folder / "my project", installation, folder / "home")
        repo.write("src/app.py", APP)
        repo.git("init", "-q", "-b", "main")
        repo.commit()
        return repo

    @property
    def variables(self):
        """What this user's shell has beyond the system's own. No test may download a model."""
        return {
            "PATH": os.pathsep.join([str(self.installation.bin), os.environ["PATH"]]),
            "EFM_HOME": str(self.home / ".efm"),
            "HF_HOME": str(self.home / "models"),
            "HF_HUB_OFFLINE": "1",
        }

    def efm(self, *args, stdin="", status=0, cwd=None, env=None):
        """As `Repo.efm`, except that `env` adds to the environment."""
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
        home = {"HOME": str(self.home), "USERPROFILE": str(self.home)}
        done = subprocess.run(
            [self.installation.efm, *map(str, args)],
            cwd=cwd or self.root,
            input=stdin if isinstance(stdin, str) else json.dumps(stdin),
            capture_output=True,
            encoding="utf-8",
            env={**inherited, **home, **self.variables, **(env or {})},
        )
        assert status in (None, done.returncode), done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def add(self, *args, **fields):
        return self.json("add", "-", stdin=entry(*args, **fields))[0]["id"]


@pytest.fixture
def project(tmp_path, installation):
    """A git repository where `efm init` has run. No model is at hand, so search is by keyword."""
    repo = InstalledRepo.bare(tmp_path, installation)
    repo.efm("init")
    return repo
