"""A large, varied project to measure on, made from the Python standard library of this machine.

Its files are real modules, and entries cite their real functions. Entry text is a seeded word chain over
the library's docstrings, so word frequencies are those of technical prose.
"""

import ast
import random
import re
import sysconfig
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

HOT_FILE = "src/argparse.py"  # hundreds of entries cite it
QUIET_FILE = "src/quiet.py"  # none does
GUARDS = 200
_SKIPPED = {"test", "tests", "site-packages", "idlelib", "lib2to3", "encodings", "turtledemo", "ensurepip"}


@cache
def library():
    """Module texts by project path, their functions as (path, name, first, last), and the word chain."""
    root = Path(sysconfig.get_path("stdlib"))
    texts, functions, chain = {}, [], defaultdict(list)
    for file in sorted(root.rglob("*.py")):
        if _SKIPPED.intersection(file.relative_to(root).parts):
            continue
        path = f"src/{file.relative_to(root).as_posix()}"
        texts[path] = file.read_text(encoding="utf-8", errors="replace")
        for node in ast.walk(ast.parse(texts[path])):
            if isinstance(node, ast.FunctionDef):
                if node.end_lineno - node.lineno >= 4:
                    functions.append((path, node.name, node.lineno, node.end_lineno))
                words = re.findall(r"[A-Za-z][A-Za-z_]+", ast.get_docstring(node) or "")
                for word, following in zip(words, words[1:], strict=False):  # noqa: RUF007
                    chain[word].append(following)
    return texts, functions, dict(chain)


def write_files(root):
    for path, text in {**library()[0], QUIET_FILE: "LIMIT = 1\n"}.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text, encoding="utf-8")


def entries(number, seed=1):
    """A quarter are hard, a tenth have a trigger, and up to 200 have a guard on every Python file."""
    _, functions, chain = library()
    dice, starts = random.Random(seed), sorted(chain)
    hot = [function for function in functions if function[0] == HOT_FILE]
    topics = dice.sample([word.lower() for word in starts if len(word) > 4], 400)

    def phrase(least, most):
        words = [dice.choice(starts)]
        for _ in range(dice.randint(least, most) - 1):
            words.append(dice.choice(chain.get(words[-1], starts)))
        return " ".join(words)

    for position in range(number):
        path, name, first, last = dice.choice(hot if position % max(number // 400, 25) == 1 else functions)
        hard = dice.random() < 0.25
        created = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=dice.randrange(450_000))
        entry = {
            "type": dice.choice(["lesson", "lesson", "decision", "constraint", "risk", "fact"]),
            "classification": "hard" if hard else "soft",
            "severity": dice.choice(["S1", "S2", "S2"] if hard else ["S2", "S3", None]),
            "title": f"{name} {phrase(5, 10)}"[:120].strip(),
            "content": [phrase(7, 16) for _ in range(dice.randint(1, 4))],
            "rule": f"{dice.choice(['Always', 'Never', 'Do not', 'Prefer to'])} {phrase(6, 14)}",
            "implication": phrase(5, 12) if dice.random() < 0.5 else None,
            "source": [f"{path}:L{first}-L{last}"],
            "tags": sorted({topics[int(400 * dice.random() ** 2)] for _ in range(dice.randint(1, 4))}),
            "created_at": created.isoformat(),
        }
        if position % 10 == 2:
            entry["triggers"] = [f"{name.title()}Error: {phrase(3, 5)}"]
        if position % 40 == 3 and position < 40 * GUARDS:
            guard = {"forbid": rf"\blegacy_{name.strip('_')}_{position}\s*\("}
            entry |= {"classification": "hard", "severity": "S2", "paths": ["**/*.py"], "guard": guard}
        yield entry
