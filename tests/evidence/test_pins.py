"""Sources on their way into the log."""

import json
import os
import sys
from pathlib import Path

import pytest

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.evidence.document import LARGEST_TEXT
from efm.evidence.locate import Locator
from efm.evidence.pins import Pinner
from tests.support import APP, entry

DATA = Path(__file__).parent
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and pipes")

GUIDE = """\
---
title: Guide
---
# Guide

## Roll back & retry
Stop the job.

```sh
# Not a heading
```

### Details
Then wait.

## INC-36: Lost refunds
Round once.

Older style
-----------
Text.
"""
SYMBOLS = [
    (
        "a.py",
        "class A:\n    @cached\n    def f(\n        self,\n    ):\n        '''\nx\n'''\n\n# end\n",
        "A.f",
        2,
        8,
    ),
    ("a.py", "class A:\n    def f(self):\n        pass\n", "f()", 2, 3),
    ("a.py", "x = broken(\n\ndef f():\n    pass\n", "f", 3, 4),
    ("a.py", "LIMIT: int = 3\n", "LIMIT", 1, 1),
    ("a.py", "@overload\ndef f(a): ...\ndef f(a):\n    pass\n", "f", 1, 4),
    ("a.ts", "export class A {\n  private async f(a: B): Promise<C> {\n    f(a);\n  }\n}\n", "A.f", 2, 4),
    ("a.js", "f(1);\nexport const f = (a) => {\n  return a;\n};\n", "f", 2, 4),
    ("a.js", "A.prototype.f = function () {\n  g();\n};\n", "A.prototype.f", 1, 3),
    ("a.go", "package a\n\nfunc (s *Server) Run(n int) error {\n\treturn nil\n}\n", "Server.Run", 3, 5),
    (
        "a.rs",
        "impl<T> Read for Pool<T> {\n    #[inline]\n    pub fn get(&self) {\n    }\n}\n",
        "Pool::get",
        2,
        4,
    ),
    (
        "A.java",
        "public class A {\n  public static List<B> f(int n) throws E {\n    g();\n  }\n}\n",
        "A.f",
        2,
        4,
    ),
    ("a.c", "int f(void);\nstatic char *f(void)\n{\n#if X\n  g();\nout:\n  h();\n#endif\n}\n", "f", 2, 9),
    ("a.rb", "module M\n  def self.f(a)\n    a\n  end\nend\n", "M.f", 2, 4),
    ("a.sh", "deploy() {\n  echo\n}\n", "deploy", 1, 3),
    ("a.sql", "SELECT 1;\nCREATE TABLE orders (\n  id int\n);\n", "orders", 2, 4),
    ("a.yml", "db:\n  hosts:\n  - a\n  - b\n  port: 1\n", "db.hosts", 2, 4),
    ("a.toml", "[a]\nx = 1\n\n[tool.b]\nline-length = 2\n", "tool.b.line-length", 5, 5),
    ("a.json", '{\n  "scripts": {\n    "test": "x"\n  }\n}\n', "scripts.test", 3, 3),
    ("a.json", '{"scripts": {"test": "x"}}', "scripts.test", 1, 1),
    ("Makefile", "all: b\n\tcc a\n\nb:\n\tcc b\n", "all", 1, 2),
]


def pin(repo, source):
    return Pinner(Project(repo.root)).pin(source)


def place(repo, source):
    return Locator(Project(repo.root)).locate(*pin(repo, source)).now


@pytest.mark.fault("Evidence")
@pytest.mark.parametrize(
    "source",
    [
        "src/missing.py:L1-L2",
        "src/missing.py",
        "src/app.py:L9-L11",
        "src/app.py:L5-L2",
        "src/app.py:L0-L0",
        "src/app.py::round",
        "guide.md#Not a heading",
        "guide.md#Nothing:L1-L2",
        "src:L1-L2",
        "commit 0123abc",
        "the team said so",
    ],
)
def test_a_source_that_does_not_exist_is_refused_by_name(repo, source):
    repo.write("guide.md", GUIDE)
    repo.commit()
    with pytest.raises(InvalidError) as refusal:
        repo.add(source=["src/app.py", source])
    assert source in str(refusal.value)
    assert not repo.log.read_bytes()


@pytest.mark.fault("Evidence")
def test_the_command_refuses_a_missing_source(repo):
    assert "src/gone.py" in repo.efm("add", "-", stdin=entry(source=["src/gone.py"]), status=1).stderr


def test_a_misspelt_symbol_gets_a_suggestion_and_an_ambiguous_one_its_readings(repo):
    repo.write("b.py", "class A:\n    def close(self): ...\nclass B:\n    def close(self): ...\n")
    with pytest.raises(InvalidError, match="nearest is 'refund'"):
        pin(repo, "src/app.py::refnd")
    with pytest.raises(InvalidError, match=r"A\.close or B\.close"):
        pin(repo, "b.py::close")


@posix
@pytest.mark.fault("Paths")
def test_every_spelling_of_a_file_gives_one_source(repo):
    (repo.root / "link").symlink_to("src")
    spellings = ["./src/app.py", "src\\app.py", "link/app.py", "src/../src/app.py", repo.root / "src/app.py"]
    assert {pin(repo, f"{path}:L1-L6")[0] for path in spellings} == {"src/app.py:L1-L6"}


@posix
def test_nothing_outside_the_project_is_pinned(repo):
    outside = repo.write("../outside.py", APP).resolve()
    (repo.root / "link.py").symlink_to(outside)
    for source in ("../outside.py", f"{outside}:L1-L2", "link.py::total", "..", "C:\\outside.py"):
        with pytest.raises(InvalidError, match="leaves the project"):
            pin(repo, source)


@posix
def test_pipes_binaries_and_huge_files_are_not_read_as_text(repo):
    os.mkfifo(repo.root / "pipe")
    repo.write("logo.png", b"\x89PNG\0\1")
    with repo.write("huge.log", "").open("wb") as file:
        file.truncate(1000 * LARGEST_TEXT)
    for source, reason in [("pipe", "regular"), ("logo.png:L1", "not text"), ("huge.log:L1", "larger than")]:
        with pytest.raises(InvalidError, match=reason):
            pin(repo, source)
    assert [place(repo, source) for source in ("logo.png", "huge.log")] == ["logo.png", "huge.log"]


@pytest.mark.parametrize(("path", "text", "symbol", "first", "last"), SYMBOLS)
def test_symbols_resolve(repo, path, text, symbol, first, last):
    repo.write(path, text)
    assert place(repo, f"{path}::{symbol}") == f"{path}:L{first}" + (f"-L{last}" if last > first else "")


@pytest.mark.parametrize(
    ("heading", "lines"),
    [
        ("Roll back & retry", "L6-L14"),
        ("roll-back--retry", "L6-L14"),
        ("Details", "L13-L14"),
        ("INC-36", "L16-L17"),
        ("older style", "L19-L21"),
        ("Details:L14", "L14"),
    ],
)
def test_headings_resolve(repo, heading, lines):
    repo.write("guide.md", GUIDE)
    assert place(repo, f"guide.md#{heading}") == f"guide.md:{lines}"


def test_a_file_may_have_a_hash_in_its_name(repo):
    repo.write("notes#1.md", "text\n")
    assert place(repo, "notes#1.md:L1") == "notes#1.md:L1"


def test_a_pin_is_small_whatever_it_covers(repo):
    repo.write("big.py", "".join(f"def f{n}(a):\n    return a * {n}\n" for n in range(3000)))
    repo.write("same.txt", "word " * 50_000)
    for source in ("big.py", "big.py:L2-L5990", "same.txt:L1"):
        assert len(json.dumps(pin(repo, source)[1])) < 1024


@pytest.mark.fault("Secrets")
def test_a_cited_env_file_leaks_neither_into_the_log_nor_into_a_difference(repo):
    repo.write(".env", "DB_LOGIN=plumtree\n")
    repo.commit()
    repo.add(source=[".env:L1"])
    repo.write(".env", "DB_LOGIN=peartree\n")
    [verdict] = repo.memory.verify().entries
    assert verdict.evidence[0].state == "changed"
    assert "tree" not in repo.log.read_text() + json.dumps(verdict.to_dict())


def test_a_pin_of_version_1_stays_readable(repo):
    """Pins sit in logs for ever. If this fails, the tokens or hashes changed and need a new version."""
    stored = json.loads((DATA / "pins-v1.json").read_text(encoding="utf-8"))
    for path, text in stored["files"].items():
        repo.write(f"moved/{path}", "\n" + text.replace("\n", " \n"))
    locator = Locator(Project(repo.root))
    assert {locator.locate(source, pin).state for source, pin in stored["pins"].items()} == {"moved"}
