"""Conversation harvest: what it keeps and what junk it lets through, and its cost on a large transcript.

python -m benchmarks.harvest --work /tmp/efm-bench [--data DIR] [--entries 10000]
"""

import argparse
import itertools
import json
import shutil
import tempfile
import time
from collections import Counter
from pathlib import Path

import efm
from benchmarks.harness import Bench, table
from benchmarks.transcripts import agent, append, tool, user
from efm.core.lock import FileLock

LABELLED = Path(__file__).resolve().parent.parent / "tests" / "data" / "harvest"


def load(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def drafts_by_case(cases, folder):
    """Each exchange is its own transcript, harvested into an empty memory."""
    (folder / ".memory").mkdir(exist_ok=True)
    (folder / ".memory" / "config.json").write_text('{"embedding": {"enabled": false}}', encoding="utf-8")
    memory = efm.Memory(folder)
    return [
        memory.harvest(append(folder / f"{case['id']}.jsonl", *case["turns"]), dry_run=True) for case in cases
    ]


def score(cases, drafts):
    tally = Counter()
    for case, made in zip(cases, drafts, strict=True):
        texts = [" ".join([d.title, *d.content, d.rule or "", d.implication or ""]).lower() for d in made]
        for group in ("keep" if case["keep"] else "drop", case["kind"]):
            tally[group] += 1
            tally[group, "drafted"] += bool(made)
        tally["gist"] += case["keep"] and any(all(term in text for term in case["gist"]) for text in texts)
    return tally


def quality(files):
    def share(part, whole):
        return f"{part / whole:.2f} ({part}/{whole})" if whole else "-"

    rows, kinds = [], {}
    for file in files:
        cases = load(file)
        with tempfile.TemporaryDirectory() as folder:
            tally = kinds[file.stem] = score(cases, drafts_by_case(cases, Path(folder)))
        kept, junk = tally["keep", "drafted"], tally["drop", "drafted"]
        parts = [
            (kept, tally["keep"]),
            (tally["gist"], tally["keep"]),
            (kept, kept + junk),
            (junk, tally["drop"]),
        ]
        rows.append([file.stem, *itertools.starmap(share, parts)])
    table(["Set", "Recall", "Gist recall", "Precision", "Junk rate"], rows)
    names = sorted(
        {key for tally in kinds.values() for key in tally if isinstance(key, str)} - {"keep", "drop", "gist"}
    )
    drafted = [[name, *(f"{t[name, 'drafted']}/{t[name]}" for t in kinds.values())] for name in names]
    table(["Exchanges with a draft", *kinds], drafted)


def write_large(path, megabytes):
    """The labelled exchanges over and over, between file reads and copies of the request, as in real use."""
    path.unlink(missing_ok=True)
    sources = itertools.cycle(sorted(Path(efm.__file__).parent.rglob("*.py")))
    for case in itertools.cycle(load(LABELLED / "development.jsonl")):
        code = next(sources).read_text(encoding="utf-8")
        blob = {"type": "api-request-blob", "message": {"role": "user", "content": code * 3}}
        append(
            path, user("go on"), tool("Read", code, file_path="a.py"), blob, *case["turns"], agent("Done.")
        )
        if path.stat().st_size >= megabytes * 1_000_000:
            return path
    return None


def cost(work, entries, megabytes):
    bench = Bench(work)
    project = bench.project(entries, name="harvest")
    transcript = write_large(bench.work / "large.jsonl", megabytes)

    def forget():
        for folder in ("drafts", "cache/harvest"):
            shutil.rmtree(project / ".memory" / folder, ignore_errors=True)

    def reply():
        append(transcript, user("go on"), agent("Done."))

    def unqueue():
        shutil.rmtree(project / ".memory" / "cache" / "queue", ignore_errors=True)

    stop = {"transcript_path": str(transcript), "last_assistant_message": "Done."}
    rows = [
        ["Stop hook", bench.hook(project, "Stop", before=unqueue, **stop)],
        ["`efm harvest`, all of it", bench.command(project, "harvest", transcript, before=forget, runs=1)],
        [
            "`efm harvest`, one more reply",
            bench.command(project, "harvest", transcript, before=reply, runs=5),
        ],
    ]
    unqueue()
    del bench.env["EFM_NO_WORKER"]  # last, since the workers that it starts disturb what follows
    rows.append(
        [
            "Stop hook, starting the worker",
            bench.hook(project, "Stop", runs=5, before=lambda: _idle(project), **stop),
        ]
    )
    table([f"{megabytes} MB transcript, {entries:,} entries", "Times `python -c pass` (peak memory)"], rows)


def _idle(project):
    """Wait until the worker of the run before has finished."""
    while list((project / ".memory" / "cache" / "queue").glob("*.json")):
        time.sleep(0.1)
    with FileLock(str(project / ".memory" / "cache" / "worker.lock"), timeout=300):
        time.sleep(0.1)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--work", type=Path, help="a scratch folder; without it, only quality is measured")
    parser.add_argument("--data", type=Path, help="a folder with harvest.jsonl or eval/harvest.jsonl")
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--megabytes", type=int, default=50)
    options = parser.parse_args(argv)
    given = [options.data / name for name in ("harvest.jsonl", "eval/harvest.jsonl")] if options.data else []
    quality([*filter(Path.exists, given), *sorted(LABELLED.glob("*.jsonl"))])
    if options.work:
        cost(options.work, options.entries, options.megabytes)


if __name__ == "__main__":
    main()
