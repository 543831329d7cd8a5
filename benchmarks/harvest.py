"""Conversation harvest: what it drafts from real conversations, and its cost on a large transcript.

python -m benchmarks.harvest [--conversations DIR] [--work /tmp/efm-bench] [--entries 10000]

DIR holds Claude Code transcripts, at any depth. A `lessons.jsonl` in it may label them: on each line a
`session` (the transcript's name) and `gist` terms. A draft holds a lesson if it has two of its terms.
"""

import argparse
import itertools
import json
import shutil
import tempfile
import time
from pathlib import Path

import efm
from benchmarks.harness import Bench, table
from benchmarks.transcripts import agent, append, tool, user
from efm.agents.claude.transcript import Transcript
from efm.core.lock import FileLock


def labelled(folder):
    """The transcripts, and their lessons."""
    labels = folder / "lessons.jsonl"
    lines = labels.read_text(encoding="utf-8").splitlines() if labels.exists() else []
    lessons = [json.loads(line) for line in lines if line.strip()]
    paths = sorted(set(folder.rglob("*.jsonl")) - {labels})
    if not paths:
        raise SystemExit(f"{folder} holds no transcript. Name a folder with .jsonl files.")
    return paths, lessons


def quality(folder):
    """Each conversation is harvested into an empty memory. The drafts are printed, to be read."""
    paths, lessons = labelled(folder)
    with tempfile.TemporaryDirectory() as root:
        Path(root, ".memory").mkdir()
        Path(root, ".memory/config.json").write_text('{"embedding": {"enabled": false}}', encoding="utf-8")
        memory = efm.Memory(root)
        drafts = [(path.stem, draft) for path in paths for draft in memory.harvest(path, dry_run=True)]
    prompts = sum(map(_prompts, paths))
    found = sum(
        any(name == lesson["session"] and _holds(draft, lesson) for name, draft in drafts)
        for lesson in lessons
    )
    rate = f"{100 * len(drafts) / max(prompts, 1):.1f}"
    table(
        ["Conversations", "Prompts", "Drafts", "Per 100 prompts", "Labelled lessons found"],
        [[len(paths), prompts, len(drafts), rate, f"{found} of {len(lessons)}"]],
    )
    for name, draft in drafts:
        print(f"{name}: {draft.title}")


def _prompts(path):
    with path.open("rb") as file:
        return sum(turn.role == "user" for turn in Transcript(file))


def _holds(draft, lesson):
    return sum(term in draft.text.lower() for term in lesson["gist"]) >= 2


def write_large(path, megabytes):
    """File reads, replies and copies of the request, as in real use, with a marked lesson now and then."""
    path.unlink(missing_ok=True)
    sources = itertools.cycle(sorted(Path(efm.__file__).parent.rglob("*.py")))
    for number, source in enumerate(sources):
        code = source.read_text(encoding="utf-8")
        blob = {"type": "api-request-blob", "message": {"role": "user", "content": code * 3}}
        prompt = "go on" if number % 50 else f"LESSON: ledger {number} rejects unsorted batches."
        reply = f"I have read {source.name}. It needs no change, so the next file follows.\n\n" * 5
        append(path, user(prompt), tool("Read", code, file_path="a.py"), blob, agent(reply), agent("Done."))
        if path.stat().st_size >= megabytes * 1_000_000:
            break
    return path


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
    parser.add_argument("--conversations", type=Path, help="a folder of transcripts, to count the drafts")
    parser.add_argument("--work", type=Path, help="a scratch folder, to measure the cost")
    parser.add_argument("--entries", type=int, default=10_000)
    parser.add_argument("--megabytes", type=int, default=50)
    options = parser.parse_args(argv)
    if not (options.conversations or options.work):
        parser.error("give --conversations, --work or both")
    if options.conversations:
        quality(options.conversations)
    if options.work:
        cost(options.work, options.entries, options.megabytes)


if __name__ == "__main__":
    main()
