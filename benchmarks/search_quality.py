"""Search quality through `Memory.search`.

`--data` holds sets in BEIR's layout, each a folder, or a folder of folders with one store each.
`--recall` holds events.jsonl and cases.jsonl. `--work` keeps the stores and vectors for later runs.
"""

from __future__ import annotations

import argparse
import csv
import hashlib
import json
import tempfile
from collections import defaultdict
from pathlib import Path
from statistics import mean
from typing import Any

import efm
from benchmarks.harness import table

MODES = ("hybrid", "vector", "keyword")
DISTRACTORS = 5000

# About nothing that a payments project would remember.
OFF_TOPIC = (
    "how long should pasta boil",
    "guitar chord progressions for beginners",
    "opengl vertex buffer layout",
    "qwrtplk mnbvz",
    "tide tables for the north coast",
    "calibrating a 3d printer bed",
    "who won the chess championship",
    "haskell monad transformers",
    "pruning apple trees in spring",
    "satellite orbit decay",
    "which desk is free on the second floor",
    "midi latency on a usb keyboard",
    "protein folding",
    "lorem ipsum dolor",
    "drone propeller balancing",
    "what should I pack for a hiking trip",
    "verilog clock domain crossing",
    "penguin",
    "renew my passport",
    "dishwasher makes a grinding noise",
)


def lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]


def entry_id(document: str) -> str:
    return f"fact-corpus-{hashlib.sha256(document.encode()).hexdigest()[:8]}"


def as_entries(corpus: Path) -> list[dict[str, Any]]:
    fixed = {
        "type": "fact",
        "classification": "soft",
        "source": ["corpus"],
        "created_at": "2026-01-01T00:00:00Z",
    }
    return [
        {
            "id": entry_id(doc["_id"]),
            "title": doc["title"] or doc["text"][:120],
            "content": [doc["text"]],
            **fixed,
        }
        for doc in lines(corpus)
    ]


def store(root: Path, entries: list[dict[str, Any]]) -> efm.Memory:
    (root / ".memory").mkdir(parents=True, exist_ok=True)
    (root / ".memory/events.jsonl").write_text(
        "".join(json.dumps(e) + "\n" for e in entries), encoding="utf-8"
    )
    memory = efm.Memory(root)
    if (synced := memory.sync())["status"] == "failed":
        raise SystemExit(synced["summary"])
    return memory


def found(memory: efm.Memory, query: str, mode: str) -> list[str]:
    hits = memory.search(query, mode=mode, limit=5)
    if hits.mode != mode:
        raise SystemExit(f"{mode} search fell back to {hits.mode}: {hits.reason}")
    return [hit.id for hit in hits]


def retrieval(data: Path, work: Path, modes: list[str]) -> None:
    recalls: dict[str, dict[str, list[float]]] = {mode: defaultdict(list) for mode in modes}
    for corpus in sorted(data.rglob("corpus.jsonl")):
        place = corpus.parent.relative_to(data)
        memory = store(work / place, as_entries(corpus))
        relevant = defaultdict(set)
        with (corpus.parent / "qrels.tsv").open(encoding="utf-8", newline="") as file:
            for row in csv.DictReader(file, delimiter="\t"):
                if int(row["score"]) > 0:
                    relevant[row["query-id"]].add(entry_id(row["corpus-id"]))
        for query in lines(corpus.parent / "queries.jsonl"):
            for mode in modes if (wanted := relevant[query["_id"]]) else ():
                shown = wanted.intersection(found(memory, query["text"], mode))
                recalls[mode][place.parts[0]].append(len(shown) / len(wanted))
    header = [f"{name} ({len(scores):,} queries)" for name, scores in recalls[modes[0]].items()]
    means = {mode: [mean(scores) for scores in sets.values()] for mode, sets in recalls.items()}
    rows = [[mode, *(f"{score:.3f}" for score in [*each, mean(each)])] for mode, each in means.items()]
    table(["Recall@5", *header, "mean"], rows)


def recall(data: Path, root: Path, extra: list[dict[str, Any]], modes: list[str]) -> None:
    entries = lines(data / "events.jsonl") + extra
    memory = store(root, entries)
    cases = [case for case in lines(data / "cases.jsonl") if case["kind"] == "search" and case["relevant"]]
    rows = []
    for mode in modes:
        ranks = []
        for case in cases:
            shown = found(memory, case["input"]["query"], mode)
            ranks.append(next((at for at, name in enumerate(shown, 1) if name in case["relevant"]), 0))
        hit = sum(map(bool, ranks))
        silent = sum(not found(memory, query, mode) for query in OFF_TOPIC)
        reciprocal = mean(1 / rank if rank else 0 for rank in ranks)
        quiet = "" if extra else f"{silent} of {len(OFF_TOPIC)}"  # among the extra entries, any topic may be
        rows.append([mode, f"{hit / len(cases):.3f} ({hit} of {len(cases)})", f"{reciprocal:.3f}", quiet])
    table([f"{len(entries):,} entries", "hit rate", "MRR", "off-topic queries with no hit"], rows)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, metavar="DIR")
    parser.add_argument("--recall", type=Path, metavar="DIR", required=True)
    parser.add_argument("--work", type=Path, metavar="DIR")
    parser.add_argument("--modes", nargs="+", choices=MODES, default=list(MODES))
    options = parser.parse_args(argv)
    with tempfile.TemporaryDirectory() as scratch:
        work = options.work or Path(scratch)
        recall(options.recall, work / "recall", [], options.modes)
        if options.data:
            retrieval(options.data, work, options.modes)
            corpora = sorted(options.data.glob("*/corpus.jsonl")) + sorted(
                options.data.glob("*/*/corpus.jsonl")
            )
            others = {entry["id"]: entry for corpus in corpora for entry in as_entries(corpus)}
            recall(options.recall, work / "mixed", list(others.values())[:DISTRACTORS], options.modes)


if __name__ == "__main__":
    main()
