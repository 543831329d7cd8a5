"""What keeps the package's folders plain. The direction of imports is checked by `lint-imports`."""

import ast
import re
from collections import Counter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "efm"
MODULES = sorted(PACKAGE.rglob("*.py"))
MOST_FILES = 24
STATEMENT = re.compile(
    r"\bSELECT\b.+\bFROM\b|\b(INSERT( OR \w+)? INTO|DELETE FROM|UPDATE \w+ SET|PRAGMA \w+)\b"
    r"|\b(CREATE|DROP) (VIRTUAL |UNIQUE )?(TABLE|INDEX)\b",
    re.DOTALL,
)
DATABASE_ACCESS = {"db", "execute", "executemany", "executescript"}


def lines_with_sql(source):
    return [
        node.lineno
        for node in ast.walk(ast.parse(source))
        if (isinstance(node, ast.Constant) and STATEMENT.search(str(node.value)))
        or (isinstance(node, ast.Attribute) and node.attr in DATABASE_ACCESS)
    ]


@pytest.mark.parametrize(
    "source",
    ['index.column(f"SELECT id FROM entries WHERE n = {n}")', "index.db.close()", "connection.execute(text)"],
)
def test_sql_is_recognised(source):
    assert lines_with_sql(source)


def test_sql_lives_in_the_index_folder():
    found = [
        f"{path.relative_to(PACKAGE)}:{line}"
        for path in MODULES
        if path.parent != PACKAGE / "index"
        for line in lines_with_sql(path.read_text(encoding="utf-8"))
    ]
    assert not found, "Make each a named method or function in efm/index/."


def test_no_folder_is_crowded():
    files = [path for path in PACKAGE.rglob("*") if path.is_file() and "__pycache__" not in path.parts]
    sizes = Counter(path.parent.relative_to(PACKAGE).as_posix() for path in files)
    assert {folder: size for folder, size in sizes.items() if size > MOST_FILES} == {}


def test_every_folder_of_code_is_a_package():
    """The import contracts do not see a folder that lacks an `__init__.py`."""
    folders = {path.parent for path in MODULES if PACKAGE / "assets" not in path.parents}
    assert [folder for folder in folders if not (folder / "__init__.py").exists()] == []
