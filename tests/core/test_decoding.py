"""Bytes become text strictly or without loss, and what 4.0 guessed still opens."""

import json
from pathlib import Path

import pytest

from efm.core.errors import InvalidError
from efm.core.files import decode, encode
from efm.core.project import Project
from efm.evidence.glance import glance
from efm.evidence.locate import Locator
from efm.evidence.pins import Pinner

# Files (a character for each byte) and the pins that the released 4.0 made of them.
OLD = json.loads(Path(__file__).with_name("pins-4.0.json").read_text(encoding="utf-8"))
CODE = 'def f():\n    return "café"\n'


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_bom_declares_the_encoding(codec):
    assert decode("\ufeffcafé\r\nthé\r".encode(codec)) == "café\nthé\n"


@pytest.mark.parametrize("data", [b"ok\ncaf\xe9", b"\xff\xfeo\0\n\0k"])
def test_anything_else_is_refused_by_name(data):
    with pytest.raises(InvalidError, match=r"notes\.md is not valid .* line 2.* Save it as UTF-8"):
        decode(data, "notes.md")
    assert decode(data, lossless=True).startswith("o")


def test_lossless_text_gives_its_bytes_back():
    data = b"\xef\xbb\xbfcaf\xc3\xa9\r\n" + bytes(range(256))
    assert encode(decode(data, lossless=True, as_saved=True)) == data


@pytest.mark.parametrize(
    ("before", "after", "state"),
    [
        (CODE.encode(), CODE.encode() + b"\n# \xa9 someone\n", "intact"),
        (CODE.encode() + b"\n# \xa9 someone\n", CODE.encode(), "intact"),
        (CODE.encode("latin-1"), CODE.replace("é", "è").encode("latin-1"), "changed"),
    ],
)
def test_a_stray_byte_counts_only_where_it_stands(repo, before, after, state):
    project = Project(repo.root)
    repo.write("src/m.py", before)
    source, pin = Pinner(project).pin("src/m.py::f")
    repo.write("src/m.py", after)
    assert Locator(project).locate(source, pin).state == state


@pytest.mark.parametrize("source", OLD["pins"])
def test_pins_that_4_0_computed_from_a_guess_still_hold(repo, source):
    project, pin = Project(repo.root), OLD["pins"][source]
    for path, text in OLD["files"].items():
        repo.write(path, text.encode("latin-1"))
    assert glance(project, source, pin)[0] == Locator(project).locate(source, pin).state == "intact"
    for path, text in OLD["files"].items():
        repo.write(path, text.replace("caf", "th").encode("latin-1"))
    assert Locator(project).locate(source, pin).state == "changed"


def test_a_scan_names_the_document_that_it_cannot_read_and_goes_on(repo):
    repo.write("docs/a.md", b"# Conventions\n\n- Workers MUST NOT share a connection \x96 ever.\n")
    repo.write("src/old.py", b"# \xa9 someone\nx = 1\n")
    repo.write("src/pool.py", "# LESSON: Never share the worker pool, because it deadlocks.\nx = 1\n")
    done = repo.efm("scan")
    said = done.stdout + done.stderr
    assert "src/pool.py" in said
    assert "docs/a.md is not valid UTF-8" in said
    assert "old.py" not in said
