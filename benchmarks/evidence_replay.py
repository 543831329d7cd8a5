"""Replay real upgrades and reformattings against pinned functions, with a parser as ground truth.

    python -m benchmarks.evidence_replay --data DIR [--symbols] [--misses]

Every function of five lines or more in the old release is cited and pinned; then the new release takes its
place. DIR keeps the releases, which pip and npm fetch when they are not there yet.
"""

from __future__ import annotations

import argparse
import ast
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.core.sources import Source
from efm.evidence.locate import Evidence, Locator
from efm.evidence.pins import Pinner

UPGRADES = {
    "click, httpx, Flask": [
        ("click", "8.0.0", "8.1.7"),
        ("httpx", "0.23.0", "0.27.0"),
        ("flask", "2.0.0", "3.0.0"),
    ],
    "express, commander": [("express", "4.16.0", "4.21.2"), ("commander", "9.0.0", "12.1.0")],
    "requests, Starlette, Werkzeug": [
        ("requests", "2.25.1", "2.32.3"),
        ("starlette", "0.20.0", "0.37.2"),
        ("werkzeug", "2.0.0", "3.0.0"),
    ],
}
FROM_NPM = {"acorn", "express", "commander"}
LINE_LENGTHS = (60, 120)
COLUMNS = (
    "cited",
    "false alarms",
    "of them, comments",
    "missed",
    "placed exactly",
    "edited found",
    "removed",
)

WRONG = {
    "false alarms": True,
    "missed": True,
    "placed exactly": False,
    "edited found": False,
    "removed": False,
}


class Function(NamedTuple):
    path: str
    name: str
    lines: tuple[int, int]
    tree: str
    comments: str

    @property
    def place(self) -> str:
        return str(Source("lines", self.path, lines=self.lines))


def release(data: Path, name: str, version: str) -> Path:
    """The folder with a release's code."""
    folder = data / f"{name}-{version}"
    if not folder.exists() and name in FROM_NPM:
        with tempfile.TemporaryDirectory() as scratch:
            run(
                shutil.which("npm") or "npm",
                "pack",
                "--silent",
                "--pack-destination",
                scratch,
                f"{name}@{version}",
            )
            with tarfile.open(next(Path(scratch).glob("*.tgz"))) as archive:
                archive.extractall(scratch, filter="data")
            shutil.copytree(Path(scratch, "package"), folder)
    elif not folder.exists():
        pip = [sys.executable, "-m", "uv", "pip", "install", "--python", sys.executable]
        run(*pip, "--quiet", "--no-deps", "--target", str(folder), f"{name}=={version}")
    return folder if name == "acorn" else folder / ("lib" if name in FROM_NPM else name)


def run(*command: str) -> str:
    return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout


def python_functions(node: ast.AST, outer: str) -> Iterator[tuple[str, int, int, str]]:
    for child in ast.iter_child_nodes(node):
        name = outer
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
            name = f"{outer}.{child.name}".lstrip(".")
        if isinstance(child, ast.FunctionDef | ast.AsyncFunctionDef):
            first = min(part.lineno for part in [child, *child.decorator_list])
            yield name, first, child.end_lineno or first, ast.dump(child)
        yield from python_functions(child, name)


def parse_python(text: str) -> ast.AST:
    """White space in a docstring is layout, and so is the `u` before a string."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant):
            node.kind = None
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            words = node.value.value
            node.value.value = " ".join(words.split()) if isinstance(words, str) else words
    return tree


def functions(root: Path, data: Path) -> list[Function]:
    files = sorted(root.rglob("*.py")) or sorted(root.rglob("*.js"))
    texts = [file.read_text(encoding="utf-8") for file in files]
    if files[0].suffix == ".js":
        script, acorn = Path(__file__).with_name("evidence_functions.js"), release(data, "acorn", "8.14.0")
        parsed = list(map(json.loads, run("node", str(script), str(acorn), *map(str, files)).splitlines()))
    else:
        parsed = [list(python_functions(parse_python(text), "")) for text in texts]
    found = []
    for file, text, listed in zip(files, texts, parsed, strict=True):
        rows, mark = text.split("\n"), "#" if file.suffix == ".py" else "//"
        for name, first, last, tree in listed:
            comments = "".join("".join(row.partition(mark)[2].split()) for row in rows[first - 1 : last])
            found.append(Function(file.relative_to(root).as_posix(), name, (first, last), tree, comments))
    return found


def successors(old: Function, before: list[Function], after: list[Function]) -> list[Function]:
    """What a function became: its namesake in the same file, else one that is new to its file or class."""
    same = [new for new in after if (new.path, new.name) == (old.path, old.name)]
    if not same:
        existed = {(function.path, function.name) for function in before}
        fresh = [new for new in after if (new.path, new.name) not in existed]
        same = [new for new in fresh if new.name == old.name or new.tree == old.tree]
    return [new for new in same if new.tree == old.tree] or same


def judge(old: Function, became: list[Function], evidence: Evidence) -> Iterator[tuple[str, bool]]:
    """Each measure that applies to this citation, and whether it counts there."""
    alarm = evidence.state not in ("intact", "moved")
    placed = evidence.now in [new.place for new in became]
    if became and became[0].tree == old.tree:
        yield "false alarms", alarm
        if alarm:
            yield "of them, comments", all(new.comments != old.comments for new in became)
        yield "placed exactly", placed
    elif became:
        yield "missed", not alarm
        yield "edited found", placed
    else:
        yield "removed", alarm


def replay(
    old: Path, change: Callable[[Path], object], options: argparse.Namespace, tally: dict[str, Counter[bool]]
) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        root, project = Path(scratch), Project(scratch)
        shutil.copytree(old, root / "src")
        before, pinner, cited = functions(root, options.data), Pinner(project), []
        names = Counter((function.path, function.name) for function in before)
        for function in before:
            short = function.lines[1] - function.lines[0] < 4
            if short or (options.symbols and names[function.path, function.name] > 1):
                continue
            try:
                source = f"{function.path}::{function.name}" if options.symbols else function.place
                cited.append((function, *pinner.pin(source)))
            except InvalidError as error:
                print(error, file=sys.stderr)
            tally["cited"][bool(cited) and cited[-1][0] is function] += 1
        change(root / "src")
        after, locator = functions(root, options.data), Locator(project, explain=False)
        for function, source, pin in cited:
            became, evidence = successors(function, before, after), locator.locate(source, pin)
            for measure, counts in judge(function, became, evidence):
                tally[measure][counts] += 1
                if options.misses and counts == WRONG.get(measure):
                    truth = [new.place for new in became]
                    print(
                        measure, old.parent.name, function.name, source, evidence.state, evidence.now, truth
                    )


def upgrade_to(new: Path) -> Callable[[Path], object]:
    def change(folder: Path) -> None:
        shutil.rmtree(folder)
        shutil.copytree(new, folder)

    return change


def reformat(width: int) -> Callable[[Path], object]:
    ruff = [sys.executable, "-m", "ruff", "format", "--isolated", "--no-cache", f"--line-length={width}"]
    return lambda folder: run(*ruff, str(folder))


def row(title: str, tally: dict[str, Counter[bool]]) -> str:
    shares = [(tally[column][True], tally[column].total()) for column in COLUMNS]
    cells = [f"{part}/{whole} ({part / whole:.1%})" if whole else "" for part, whole in shares]
    return f"| {title} | {' | '.join(cells)} |"


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", required=True, type=lambda text: Path(text).resolve())
    parser.add_argument("--symbols", action="store_true", help="cite path::name instead of lines")
    parser.add_argument("--misses", action="store_true", help="list each citation that is judged wrongly")
    options = parser.parse_args(argv)
    rows = [f"| Change | {' | '.join(COLUMNS)} |", "|---" * (len(COLUMNS) + 1) + "|"]
    for title, upgrades in UPGRADES.items():
        tallies: dict[str, dict[str, Counter[bool]]] = defaultdict(lambda: defaultdict(Counter))
        for name, old, new in upgrades:
            folder = release(options.data, name, old)
            replay(folder, upgrade_to(release(options.data, name, new)), options, tallies["upgrade"])
            for width in () if name in FROM_NPM else LINE_LENGTHS:
                replay(folder, reformat(width), options, tallies[f"ruff format, {width} columns"])
        rows += [row(f"{title}: {change}", tally) for change, tally in tallies.items()]
    print("\n".join(rows))


if __name__ == "__main__":
    main()
