"""The hooks as wired, wherever the project, its Python and the working folder are."""

import json
import os
import shutil
import zipfile

import pytest

import efm
from efm.agents.claude.install import wiring
from efm.agents.merging import commands
from efm.agents.setup import installer
from tests.installed import CHECKOUT, install, uv


@pytest.mark.fault("Install")
def test_the_wheel_holds_commands_hooks_and_archetypes(installation, project):
    packed = set(zipfile.ZipFile(installation.wheel).namelist())
    sources = [path for folder in ("hooks", "archetypes") for path in (CHECKOUT / folder).rglob("*.*")]
    names = [path.relative_to(CHECKOUT).as_posix() for path in sources if "__pycache__" not in path.parts]
    assert {f"efm/_assets/{name}" for name in [*names, *commands.shipped()]} <= packed
    project.efm("init", "--archetype", "ml")
    assert project.json("doctor")["ok"]
    assert str(CHECKOUT) not in (project.root / wiring.LOCAL_SETTINGS).read_text(encoding="utf-8")


@pytest.mark.fault("Install")
def test_spaces_in_both_paths_and_another_environment_active(project, clone, tmp_path):
    saved = project.add()
    for module in ("efm/__init__.py", "json.py", "sqlite3.py"):
        project.write(module, "raise SystemExit(2)\n")
    uv("venv", "--no-project", tmp_path / "other")
    other = {
        "VIRTUAL_ENV": str(tmp_path / "other"),
        "PATH": f"{tmp_path}/other/bin:{os.defpath}",
        "PYTHONPATH": str(project.root),
        "PYTHONHOME": str(tmp_path / "other"),
    }
    assert " " in project.installation.python and " " in str(project.root)
    assert saved in clone.advice(env=other)


def test_a_hook_finds_its_dependencies_when_it_needs_them(clone):
    clone.init(preset="minimal")
    saved = clone.add()
    shutil.rmtree(clone.root / ".memory/cache")
    clone.wired("SessionStart", source="startup")
    assert (clone.root / ".memory/cache/settings.json").exists()  # resolving the settings takes pydantic
    clone.memory.search("totals")
    assert saved in clone.advice()


@pytest.mark.fault("Hooks")
def test_with_the_package_removed_nothing_is_blocked_and_the_start_says_so(
    installation, project, clone, tmp_path
):
    project.installation = install(installation.wheel, tmp_path / "it's $HOME")
    project.efm("init")
    saved = project.add()
    assert saved in clone.advice()
    removals = [
        lambda: uv("pip", "uninstall", "--python", project.installation.python, "efm-memory"),
        lambda: shutil.rmtree(project.installation.folder),
    ]
    for remove in removals:
        remove()
        replies = {event: clone.wired(event) for event in wiring.table()}
        assert "efm init" in replies.pop("SessionStart")["systemMessage"]
        assert not any(replies.values())


@pytest.mark.fault("Paths")
def test_init_from_a_subfolder_sets_up_the_repository(clone):
    clone.efm("init", "--preset", "minimal", cwd=clone.root / "src")
    assert not (clone.root / "src/.memory").exists()
    assert clone.add() in clone.advice("app.py", cwd=clone.root / "src")


def test_where_init_goes(clone, tmp_path, monkeypatch):
    def located(folder):
        folder.mkdir(parents=True, exist_ok=True)
        monkeypatch.chdir(folder)
        return installer.locate().root

    (clone.root / "services/api/.memory").mkdir(parents=True)
    assert located(clone.root / "services/api/src") == str(clone.root / "services/api")
    assert located(tmp_path / "no git") == str(tmp_path / "no git")
    monkeypatch.setenv("HOME", str(clone.root))
    assert located(clone.root / "src") == str(clone.root / "src")
    monkeypatch.setenv("EFM_ROOT", str(tmp_path))
    assert located(clone.root) == str(tmp_path)


@pytest.mark.fault("Paths")
def test_a_worktree_uses_its_own_log_and_the_main_checkouts_hooks(clone, tmp_path):
    clone.init(preset="minimal")
    clone.commit()
    clone.git("worktree", "add", "-q", tmp_path / "feature")
    tree = clone.at(tmp_path / "feature")
    saved = tree.add()
    assert saved in clone.advice(cwd=tree.root)
    assert saved not in clone.advice(session_id="s2")
    assert tree.json("doctor")["ok"]


@pytest.mark.fault("Paths")
def test_a_submodule_gets_a_store_of_its_own(clone, tmp_path):
    clone.git("clone", "-q", ".", tmp_path / "library")
    clone.init(preset="minimal")
    clone.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", tmp_path / "library", "lib")
    module = clone.at(clone.root / "lib")
    module.efm("init", "--preset", "minimal")
    saved = module.add()
    assert saved in module.advice()
    assert clone.log.read_bytes() == b""
    module.commit()
    assert "settings.local.json" not in module.git("ls-files")


@pytest.mark.fault("Paths")
def test_a_renamed_checkout_needs_no_new_init(clone, tmp_path):
    clone.init(preset="minimal")
    saved = clone.add()
    clone.commit()
    assert not clone.git("grep", "-l", "-F", "-e", tmp_path, "-e", CHECKOUT, check=False)
    moved = clone.at(clone.root.rename(tmp_path / "renamed"))
    assert saved in moved.advice()
    assert moved.init().changes == []


def test_the_plugin_has_the_packages_version():
    assert json.loads((CHECKOUT / ".claude-plugin/plugin.json").read_bytes())["version"] == efm.__version__
