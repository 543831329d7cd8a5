"""Screening for secrets: how often it refuses ordinary text, and how often it misses a made-up credential.

python -m benchmarks.screening [--data DIR ...] [--show]

Each DIR holds prose and code, at any depth: text files, or JSON Lines whose strings are read. Every distinct
line is screened as if it were an entry's rule. --show prints those refused, and the misses of the tuning set.
"""

import argparse
import base64
import json
import random
import re
import string
import uuid
from contextlib import suppress
from pathlib import Path

from benchmarks.harness import table
from efm.core.secrets import find_secret

SHAPES = Path(__file__).parent / "secret_shapes"
VALUES_PER_SHAPE = 40
_ON_TOPIC = re.compile(r"(?i)passw|pwd|secret|token|api.?key|credential|auth(?!or\b)|bearer")
_WORDS = ("maple", "harbor", "violet", "tiger", "winter", "copper", "falcon", "garden", "rocket", "lemon")
_ALNUM = string.ascii_letters + string.digits


def password(rng):
    """As a person or a password manager makes one."""
    word, *others = rng.sample(_WORDS, 4)
    return rng.choice(
        [
            f"{word}{rng.randint(10, 9999)}",
            f"{word.title()}{rng.randint(1970, 2030)}{rng.choice('!@#$*')}",
            f"{word.title()}{rng.choice('@#_-.')}{rng.randint(100, 9999)}",
            (word.title() + others[0]).translate(str.maketrans("aeio", "4310")),
            rng.choice(["", "-"]).join([word, *others]),
            "".join(rng.choices(_ALNUM, k=rng.randint(10, 24))),
            "".join(rng.choices(_ALNUM + "!@#$%^&*()-_=+[]{};:,.?", k=rng.randint(12, 24))),
        ]
    )


def token(rng):
    """With no vendor's prefix, so that only its context gives it away."""
    return rng.choice(
        [
            rng.randbytes(rng.choice([16, 20, 32])).hex(),
            base64.b64encode(rng.randbytes(rng.choice([24, 30, 32]))).decode(),
            base64.urlsafe_b64encode(rng.randbytes(32)).decode().rstrip("="),
            "".join(rng.choices(_ALNUM, k=rng.randint(20, 48))),
            str(uuid.UUID(bytes=rng.randbytes(16), version=4)),
        ]
    )


def cases(name):
    """The shape and a text, for each line of the file with values in place of its `<P>` or `<T>`."""
    rng = random.Random(name)
    for shape in (SHAPES / f"{name}.txt").read_text(encoding="utf-8").splitlines():
        for _ in range(VALUES_PER_SHAPE):
            yield shape, shape.replace("\\n", "\n").replace("<P>", password(rng)).replace("<T>", token(rng))


def lines_in(folder):
    found = set()
    for path in filter(Path.is_file, folder.rglob("*")):
        with suppress(ValueError):  # not text
            text = path.read_text(encoding="utf-8")
            if path.suffix == ".jsonl":
                text = "\n".join(_strings([json.loads(row) for row in text.split("\n") if row.strip()]))
            found.update(map(str.strip, text.splitlines()))
    return sorted(found - {""})


def _strings(value):
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def refusals(folder, show):
    lines = lines_in(folder)
    if not lines:
        raise SystemExit(f"{folder} holds no text. Name a folder with prose or code.")
    refused = [line for line in lines if find_secret(line)]
    for line in refused if show else ():
        print(f"refused: {line:.200}")
    return [folder.name, len(lines), sum(bool(_ON_TOPIC.search(line)) for line in lines), len(refused)]


def misses(name, show):
    made = list(cases(name))
    missed = [(shape, text) for shape, text in made if not find_secret(text)]
    for _, text in missed if show else ():
        print(f"missed: {text!r}")
    return [name, len(dict(made)), len(made), f"{len(missed)} ({len(missed) / len(made):.0%})"]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, nargs="+", default=[], help="folders of prose and code")
    parser.add_argument("--show", action="store_true", help="print the mistakes, except the held-out ones")
    options = parser.parse_args(argv)
    if rows := [refusals(folder, options.show) for folder in options.data]:
        table(["Text", "Distinct lines", "That name a credential", "Refused"], rows)
    table(["Set", "Shapes", "Texts", "Missed"], [misses("tuning", options.show), misses("held-out", False)])


if __name__ == "__main__":
    main()
