"""Paths on a file system that ignores letter case. Where this one does not, its look-ups are made to."""

import os

import pytest

from efm.core.project import Project


@pytest.fixture
def ignoring_case(repo, monkeypatch):
    def found(path):
        if isinstance(path, int) or os.access(path, os.F_OK) or not os.path.isabs(path):
            return path
        folder, name = os.path.split(path)
        names = os.listdir(folder := found(folder)) if os.access(found(folder), os.X_OK) else []
        return os.path.join(folder, next((n for n in names if n.lower() == name.lower()), name))

    for call in (os.stat, os.lstat):
        monkeypatch.setattr(os, call.__name__, lambda path, call=call, **more: call(found(path), **more))


def test_a_path_gets_its_spelling_on_disk(repo, ignoring_case):
    project = Project(repo.root)
    assert project.relative("SRC/App.PY") == "src/app.py"
    assert project.relative(os.path.join(project.root.upper(), "Src", "New.py")) == "src/New.py"
    assert project.relative(".Memory/EVENTS.jsonl") == ".memory/events.jsonl"
    assert project.relative(project.root + "2/src/app.py") is None


def test_where_case_counts_another_spelling_is_another_file(repo):
    if (repo.root / "SRC").exists():
        pytest.skip("this file system ignores letter case")
    assert Project(repo.root).relative("SRC/app.py") == "SRC/app.py"
