"""Duplicates and contradictions found without a language model, with each labelled set in one store.

python -m benchmarks.pairs [--data DIR]     # DIR holds eval/pairs.jsonl
"""

import argparse
import json
import tempfile
from collections import Counter
from itertools import combinations
from pathlib import Path

import efm
from benchmarks.harness import REPOSITORY, table

HEADER = [
    "Set",
    "Vectors",
    "Contradictions offered as duplicates",
    "Contradictions reported",
    "Compatible pairs flagged",
    "Duplicates reported",
    "Reported or in `to_judge`",
    "`to_judge` / entries",
    "Reports across pairs",
]


def fill(root, rows, vectors):
    """The memory, and the label of each pair of ids. Nothing but their words ties the two together."""
    (root / ".memory").mkdir(parents=True)
    (root / ".memory" / "config.json").write_text(json.dumps({"embedding": {"enabled": vectors}}), "utf-8")
    sides = [row[side] for row in rows for side in "ab"]
    memory = efm.Memory(root)
    saved = memory.add_many(
        {
            "type": "constraint",
            "classification": "soft",
            "content": [side["rule"]],
            "source": [f"PR #{n}"],
            **side,
        }
        for n, side in enumerate(sides, 1)
    )
    memory.sync()
    if vectors and memory.search("probe").mode != "hybrid":
        raise SystemExit("The embedding model is not available.")
    ids = [each.entry.id for each in saved]
    return memory, {frozenset(ids[2 * n : 2 * n + 2]): row["label"] for n, row in enumerate(rows)}


def measure(root, rows, vectors):
    memory, labels = fill(root, rows, vectors)
    reasoning = memory.reason(llm=False)
    groups = memory.evolve().duplicates + reasoning.duplicates
    duplicates = {frozenset(pair) for group in groups for pair in combinations(group, 2)}
    conflicts = {frozenset(pair.ids) for pair in reasoning.contradictions}
    listed = duplicates | conflicts | {frozenset(pair.ids) for pair in reasoning.to_judge}
    totals = Counter(labels.values())

    def share(found, *wanted):
        return (
            f"{sum(labels.get(pair) in wanted for pair in found)} / {sum(totals[label] for label in wanted)}"
        )

    return [
        share(duplicates, "contradiction"),
        share(conflicts, "contradiction"),
        share(duplicates | conflicts, "related"),
        share(duplicates, "duplicate"),
        share(listed, "duplicate", "contradiction"),
        f"{len(reasoning.to_judge)} / {2 * len(rows)}",
        len((duplicates | conflicts) - labels.keys()),
    ]


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, help="a folder that holds eval/pairs.jsonl")
    parser.add_argument("--work", help="where the scratch stores go")
    parser.add_argument("files", type=Path, nargs="*", help="further sets of pairs")
    options = parser.parse_args(argv)
    files = [options.data / "eval" / "pairs.jsonl"] if options.data else []
    files += [*options.files, *sorted((REPOSITORY / "tests" / "data" / "pairs").glob("*.jsonl"))]
    results = []
    for file in files:
        rows = [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines() if line.strip()]
        for vectors in (False, True):
            with tempfile.TemporaryDirectory(dir=options.work) as root:
                results.append([file.stem, "yes" if vectors else "no", *measure(Path(root), rows, vectors)])
    table(HEADER, results)


if __name__ == "__main__":
    main()
