import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from efm.agents.claude.install import wiring
from efm.agents.merging import hooks_in
from efm.agents.setup import installer, uninstaller
from efm.core.project import Project
from tests.installed import installation, project
from tests.support import APP, Repo

__all__ = ["installation", "project"]


class Clone(Repo):
    """A repository that starts without a store."""

    def init(self, **options):
        return installer.init(Project(self.root), **options)

    def uninstall(self, **options):
        return uninstaller.uninstall(Project(self.root), **options)

    def text(self, path):
        return (self.root / path).read_text(encoding="utf-8")

    @property
    def settings(self):
        return json.loads(self.text(wiring.LOCAL_SETTINGS))

    @property
    def config(self):
        return json.loads(self.text(".memory/config.json"))

    def snapshot(self, *skipped):
        """Every folder, and every file with its bytes."""
        found = {path.relative_to(self.root).as_posix(): path for path in self.root.rglob("*")}
        return {
            name: path.read_bytes() if path.is_file() else None
            for name, path in found.items()
            if not any(f"{name}/".startswith(f"{start}/") for start in (".git", *skipped))
        }

    def wired(self, event, env=None, cwd=None, file=wiring.LOCAL_SETTINGS, **fields):
        """Run the event's hook as the settings have it. Returns its JSON, or {}."""
        if not shutil.which("sh"):
            pytest.skip("the hooks' commands need a POSIX shell, such as that of Git for Windows")
        (command,) = [h["command"] for e, _, h in hooks_in(json.loads(self.text(file))) if e == event]
        payload = {"session_id": "s1", "cwd": str(cwd or self.root), "hook_event_name": event, **fields}
        done = subprocess.run(
            ["sh", "-c", command],
            input=json.dumps(payload),
            cwd=cwd or self.root,
            env={**os.environ, **(env or {})},
            capture_output=True,
            encoding="utf-8",
        )
        assert (done.returncode, done.stderr) == (0, "")
        return json.loads(done.stdout or "{}")

    def advice(self, path="src/app.py", **options):
        """What a Read brings, through the hook as wired."""
        file_path = str(Path(options.get("cwd") or self.root, path))
        return str(self.wired("PreToolUse", tool_name="Read", tool_input={"file_path": file_path}, **options))

    def at(self, root):
        return Clone(root)


@pytest.fixture(autouse=True)
def scratch_home(isolated, tmp_path_factory, monkeypatch):
    """No model is downloaded, and the user's own Claude settings are not read."""
    home = tmp_path_factory.mktemp("user")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(home / ".claude"))
    monkeypatch.setenv("HF_HOME", str(home / "models"))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    return home


@pytest.fixture
def clone(tmp_path):
    clone = Clone(tmp_path / "my project")
    clone.write("src/app.py", APP)
    clone.git("init", "-q", "-b", "main")
    clone.commit()
    return clone
