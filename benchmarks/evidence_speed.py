"""How long `efm verify` takes, as a multiple of `python -c pass`.

python -m benchmarks.evidence_speed --work DIR [--entries 10000]
"""

import argparse
import json
from collections import Counter

from benchmarks.harness import Bench, table


def shift(text):
    return "import this\n" + text


def edit(text):
    return text.replace("self.", "this.")


# Each adds to those before it: what it is called, one file in how many, and what happens to that file.
CHANGES = [
    ("Nothing changed", 1, str),
    ("Every file shifted by a line", 1, shift),
    ("And a tenth of the files edited throughout", 10, edit),
]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True)
    parser.add_argument("--entries", type=int, default=10_000)
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    project = bench.project(options.entries, "verify")
    rows = []
    for title, step, change in CHANGES:
        for file in sorted((project / "src").rglob("*.py"))[::step]:
            file.write_text(change(file.read_text(encoding="utf-8")), encoding="utf-8")
        timing = bench.command(project, "verify", "--json", runs=3)
        states = Counter(found["state"] for entry in json.loads(timing.output) for found in entry["evidence"])
        rows.append(
            [title, timing, ", ".join(f"{number:,} {state}" for state, number in states.most_common())]
        )
    table([f"`efm verify`, {options.entries:,} entries", "x `python -c pass`", "Sources"], rows)


if __name__ == "__main__":
    main()
