"""`paths` that no longer match, and following their files."""

import json

import pytest

from tests.support import entry

GUARDED = {"classification": "hard", "severity": "S2", "guard": {"forbid": r"eval\("}}


@pytest.fixture(autouse=True)
def files(repo):
    for path in ("app/a.py", "app/b.py", "app/web/c.js", "api/d.py", "pk/one/core/e.py"):
        repo.write(path, f"name = {path!r}\n" * 5)
    repo.commit()


def move(repo, old, new):
    (repo.root / new).parent.mkdir(parents=True, exist_ok=True)
    repo.git("mv", old, new)


def gaps(repo):
    return [
        (p.status, p.message) for v in repo.memory.verify().entries for p in v.problems if p.check == "paths"
    ]


@pytest.mark.parametrize("committed", [False, True])
@pytest.mark.parametrize(
    ("paths", "moves", "expected"),
    [
        (["app/**"], [("app", "lib")], ["lib/**"]),
        (["app"], [("app", "src/app")], ["src/app"]),
        (["app/a.py", "api/**"], [("app/a.py", "app/z.py")], ["app/z.py", "api/**"]),
        (["{app,api}/**/*.{js,py,ts}"], [("app", "lib")], ["lib/**/*.{js,py,ts}", "api/**/*.{js,py,ts}"]),
        (["pk/*/core/**"], [("pk/one/core", "pk/one/base")], ["pk/*/base/**"]),
        (["app/**"], [("app", "lib"), ("lib", "new lib/[id]")], ["new lib/[id]/**"]),
        (["app/*.py"], [("app/a.py", "a.py"), ("app/b.py", "b.py")], None),
    ],
)
def test_a_rename_is_flagged_and_followed(repo, paths, moves, expected, committed):
    name = repo.add(paths=paths, **GUARDED)
    repo.commit()
    assert gaps(repo) == []
    for old, new in moves:
        move(repo, old, new)
        if committed and expected:
            repo.commit()
    if committed:
        repo.commit()
    assert [status for status, _ in gaps(repo)] == ["fail"]
    assert any(name in line and "have moved" in line for line in repo.memory.status()["warnings"])
    assert repo.memory.verify(fix=True).status == "ok"
    assert repo.memory.get(name).paths == (expected or ["a.py", "b.py"])


def test_a_file_that_went_elsewhere_stays_covered_and_widens_nothing(repo):
    name = repo.add(paths=["app/**"], **GUARDED)
    move(repo, "app/b.py", "api/b.py")
    move(repo, "app", "lib")
    repo.memory.verify(fix=True)
    assert repo.memory.get(name).paths == ["lib/**", "api/b.py"]


def test_sources_follow_with_the_paths_even_without_a_pin(repo):
    pinned = repo.add("Pinned", source=["app/a.py:L1-L2"], paths=["app/**"])
    repo.append(entry(id="lesson-typed-00000000", source=["app/b.py:L1-L2"]))
    move(repo, "app", "lib")
    repo.commit()
    repo.memory.verify(fix=True)
    assert (repo.memory.get(pinned).source, repo.memory.get(pinned).paths) == (["lib/a.py:L1-L2"], ["lib/**"])
    assert repo.memory.get("lesson-typed-00000000").source == ["lib/b.py:L1-L2"]


def test_paths_that_match_nothing_are_a_warning_and_stay(repo):
    name = repo.add(paths=["api/**"], **GUARDED)
    repo.git("rm", "-rq", "api")
    repo.commit()
    ((status, message),) = gaps(repo)
    assert status == "warn" and "its guard covers nothing" in message
    assert "no file matches api/**" in repo.efm("status").stdout
    repo.memory.verify(fix=True)
    assert repo.memory.get(name).paths == ["api/**"]


def test_ignored_files_and_files_to_come_are_no_gap(repo):
    repo.write(".gitignore", "dist/\n.env\n")
    repo.write("dist/js/out.js", "x\n")
    repo.write(".env", "x\n")
    for paths in (["dist/js/*.js"], [".env"], ["app/**", "later/**"]):
        repo.add(f"About {paths[0]}", paths=paths, **GUARDED)
    assert gaps(repo) == []


def test_an_entry_that_keeps_an_old_place_empty_is_not_moved(repo, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z")
    move(repo, "app", "lib")
    repo.commit()
    name = repo.add(paths=["app/**"], **GUARDED)
    assert repo.memory.verify(fix=True).status == "warn"
    assert repo.memory.get(name).paths == ["app/**"]


def test_a_nested_store_follows_its_own_files(repo):
    inner = repo.nest("pk/one")
    name = inner.add(paths=["core/**"], **GUARDED)
    move(inner, "core", "base")
    repo.commit()
    inner.memory.verify(fix=True)
    assert inner.memory.get(name).paths == ["base/**"]


def test_a_rulesets_files_are_missed_too(repo):
    rule = {"id": "no-eval", "paths": ["app/**", "never/**"], "guard": GUARDED["guard"]}
    repo.write(".memory/rules/r.json", json.dumps({"rules": [rule]}))
    assert repo.memory.verify().problems == []
    move(repo, "app", "lib")
    (problem,) = repo.memory.verify().problems
    assert "moved to lib/**" in problem.message and problem.message in repo.memory.status()["warnings"]
