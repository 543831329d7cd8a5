"""The digest of conversations: how short it is, what it keeps, and its cost on a large transcript.

python -m benchmarks.digest [--conversations DIR] [--work /tmp/efm-bench]

DIR is as for `benchmarks.harvest`. A digest keeps a lesson if it holds all of its `gist` terms that the
person or the agent said.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import efm
from benchmarks.harness import Bench, table
from benchmarks.harvest import labelled, write_large
from efm.agents.claude.transcript import Transcript


def quality(folder):
    paths, lessons = labelled(folder)
    with tempfile.TemporaryDirectory() as root:
        memory = efm.Memory.create(root)
        digests = {path.stem: _plain(memory.digest(path, everything=True).text) for path in paths}
        lengths = [len(memory.digest(path, everything=True).text) for path in paths]
    said = {path.stem: _plain(_said(path)) for path in paths}
    two = every = 0
    for lesson in lessons:
        held = [term for term in lesson["gist"] if term in digests[lesson["session"]]]
        two += len(held) >= 2
        every += len(held) >= 2 and held == [t for t in lesson["gist"] if t in said[lesson["session"]]]
    table(
        ["Conversations", "Mean characters", "Most", "Lessons with two terms kept", "With every term"],
        [
            [
                len(paths),
                f"{statistics.mean(lengths):,.0f}",
                f"{max(lengths):,}",
                f"{two} of {len(lessons)}",
                f"{every} of {len(lessons)}",
            ]
        ],
    )


def _said(path):
    with path.open("rb") as file:
        return "\n".join(turn.text for turn in Transcript(file) if turn.role in ("user", "assistant"))


def _plain(text):
    return " ".join(text.lower().split())


def cost(work, megabytes):
    bench = Bench(work)
    project = bench.project(100, name="digest")
    transcript = write_large(bench.work / "digest.jsonl", megabytes)
    rows = [
        ["The first page", bench.command(project, "digest", transcript, runs=3)],
        ["`--all`", bench.command(project, "digest", transcript, "--all", runs=1)],
    ]
    transcript.unlink()
    table([f"{megabytes} MB transcript", "Times `python -c pass` (peak memory)"], rows)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--conversations", type=Path, help="a folder of labelled transcripts")
    parser.add_argument("--work", type=Path, help="a scratch folder, to measure the cost")
    parser.add_argument("--megabytes", type=int, default=200)
    options = parser.parse_args()
    if not (options.conversations or options.work):
        parser.error("give --conversations, --work or both")
    if options.conversations:
        quality(options.conversations)
    if options.work:
        cost(options.work, options.megabytes)


if __name__ == "__main__":
    main()
