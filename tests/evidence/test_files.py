"""Cited files with odd names, in other encodings, or left out of the checkout."""

import os
import sys

import pytest

from efm.core import globs
from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.evidence.glance import glance
from efm.evidence.locate import Locator
from efm.evidence.pins import Pinner
from tests.support import APP, Repo

linux = pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse some of these names")
CITED = [
    *("src/{{cookiecutter.name}}/x.py::total", "src/{a,b}.py", "a#b.py", "a#b.py::total", "a#b.py:L1-L6"),
    *("v1.2 notes #3.md", "v1.2 notes #3.md#Rounding", "a.md#b.md", "a#b", "a::b.py::total", "notes:12"),
    *("a:b.py", "what?*.py", "back\\slash.py", "two\nlines.py", "src/caf\udce9.py::total", 'say "hi".py'),
    "README#Rounding",
]


@linux
@pytest.mark.parametrize("source", CITED)
def test_any_file_name_is_cited_delivered_and_checked(repo, source):
    name = source.removesuffix("::total").removesuffix(":L1-L6").removesuffix("#Rounding")
    text = APP if name.endswith(".py") else "# Rounding\nTo 2) places.\n"
    repo.write(name, text)
    saved = repo.add(source=[source], classification="hard", severity="S2")
    repo.commit()
    assert [e.state for e in repo.memory.verify().entries[0].evidence] == ["intact"]
    assert saved in str(repo.memory.why(name))
    repo.write(name, text.replace("2)", "3)"))
    assert [e.state for e in repo.memory.verify().entries[0].evidence] == ["changed"]
    assert [doubt.id for doubt in repo.memory.check().doubts] == [saved]


@linux
def test_a_name_that_is_not_utf_8_reaches_hooks_and_is_followed(repo):
    repo.write("src/caf\udce9.py", APP.replace("price", "cost"))
    repo.efm("add", "--title", "Round late", "--rule", "Once", "--source", "src/caf\udce9.py::total")
    assert "Round late" in str(repo.tool("Read", file_path="src/caf\udce9.py"))
    assert "Round late" in repo.efm("why", "src/caf\udce9.py").stdout
    os.rename(repo.root / "src/caf\udce9.py", repo.root / "src/th\udce9.py")
    assert repo.memory.verify(fix=True).entries[0].evidence[0].source == '"src/th\\351.py"::total'


def test_a_guard_can_name_a_folder_with_braces(repo):
    repo.write("{{app}}/a.py", "")
    repo.add(classification="hard", severity="S2", paths=["{{app}}/*.{py,pyi}"], guard={"forbid": "float"})
    assert repo.tool("Write", file_path="{{app}}/a.py", content="float(1)")["permissionDecision"] == "deny"
    assert not globs.matches("{{app}}/**", "app/a.py")
    assert globs.matches("{id}/*.{py}", "{id}/a.py")


@pytest.mark.parametrize(
    ("codec", "letters"),
    [("cp1252", "éè"), ("cp437", "üì"), ("shift_jis", "表能ソ十倍"), ("gbk", "中文亅"), ("koi8_r", "да")],
)
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'def f():\n    return "@"\n'),
        ("a.py", "def f():\n    return 1  # @\n"),
        ("a.c", "int f() {\n  /* @ */\n  return 1;\n}\n"),
        ("a.md", "# f\nSay @\n"),
    ],
)
def test_an_edit_in_any_encoding_is_a_change(repo, codec, letters, name, text):
    project = Project(repo.root)
    repo.write(name, text.replace("@", letters[0]).encode(codec))
    source, pin = Pinner(project).pin(f"{name}::f")
    for letter in letters:
        repo.write(name, f"\n{text}".replace("@", letter).encode(codec))
        assert Locator(project).locate(source, pin).state == ("intact" if letter == letters[0] else "changed")


def test_what_a_sparse_checkout_leaves_out_is_not_gone(repo):
    repo.write("web/page.py", "def page(n):\n    return n * 7\n")
    repo.write("src/old.py", "LIMIT = 41\n")
    repo.write("src/dead.py", "DEAD = True\n")
    repo.add(source=["web/page.py::page", "web/", "src/old.py"], paths=["web/**"])
    repo.add("Another claim", source=["src/dead.py"])
    os.rename(repo.root / "src/old.py", repo.root / "web/old.py")
    os.remove(repo.root / "src/dead.py")
    repo.commit()
    repo.git("sparse-checkout", "set", "src", ".memory")
    hidden, deleted = sorted(repo.memory.verify().entries, key=lambda verdict: -len(verdict.evidence))
    assert (hidden.status, {e.state for e in hidden.evidence}) == ("ok", {"unverifiable"})
    assert deleted.evidence[0].state == "gone"
    assert glance(Project(repo.root), "web/page.py::page", None)[0] == "unverifiable"
    with pytest.raises(InvalidError, match="sparse checkout"):
        repo.add("A third", source=["web/page.py"])


def test_nor_is_a_file_in_a_submodule_that_is_not_checked_out(repo, tmp_path_factory):
    library = Repo.create(tmp_path_factory.mktemp("library"))
    library.commit()
    repo.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library.root), "lib")
    repo.add(source=["lib/src/app.py::total"], paths=["lib/src/**"])
    repo.commit()
    repo.git("submodule", "deinit", "-f", "lib")
    (verdict,) = repo.memory.verify().entries
    assert (verdict.status, verdict.evidence[0].state) == ("ok", "unverifiable")
