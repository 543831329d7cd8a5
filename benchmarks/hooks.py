"""Each hook as `efm init` wires it, and search, with every feature on and all scopes in use."""

import argparse
import json
import os
import subprocess
import tempfile
import time

from benchmarks import corpus
from benchmarks.harness import Bench, table
from benchmarks.search_speed import QUERIES, store_random_vectors
from efm.core.lock import FileLock
from efm.core.project import Project
from efm.store import jobs

CITED_FILE = "src/shutil.py"
OLD, NEW = (
    "import os",
    "import os\nwith open(path) as stream:\n    copy_file_metadata(stream, follow_symlinks=False)",
)


def prepare(bench, entries):
    root = bench.project(entries, name="hooks")
    others = [entry for entry in corpus.entries(120, seed=6) if "guard" not in entry]
    for scope, batch in (("local", others[:50]), ("user", others[50:])):
        bench.run(root, "add", "-", "--scope", scope, stdin=json.dumps(batch))
    bench.run(root, "stores", "--add", "org", bench.project(100))
    store_random_vectors(root)
    bench.run(root, "pipeline")
    return root


def with_worker(bench, root, event, **fields):
    """Starting the worker is part of these hooks. Each run waits for the last one's worker to end."""
    project = Project(root)

    def wait():
        while jobs.queued(project):
            time.sleep(0.05)
        with FileLock(project.cache("worker.lock")):
            time.sleep(0.1)

    subprocess.run([bench.python, "-P", "-m", "efm.worker", root], env=bench.env, check=True)
    switch = bench.env.pop("EFM_NO_WORKER")
    try:
        return bench.hook(root, event, before=wait, runs=11, **fields)
    finally:
        wait()
        bench.env["EFM_NO_WORKER"] = switch


def measure(bench, entries):
    root = prepare(bench, entries)
    (root / "transcript.jsonl").write_text(
        json.dumps({"type": "user", "message": {"content": "Hello"}}) + "\n"
    )

    def tool(name, path=None, **given):
        given |= {"file_path": str(root / path)} if path else {}
        return bench.hook(root, "PreToolUse", tool_name=name, tool_input=given)

    def search(mode):
        timing = bench.command(root, "search", QUERIES["question"], "--mode", mode, "--json")
        if json.loads(timing.output)["mode"] != mode:
            raise RuntimeError(f"{mode} search did not answer: {timing.output}")
        return timing

    failed = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "error": QUERIES["pasted error"]}
    results = {
        "Read, nothing applies": tool("Read", corpus.QUIET_FILE),
        "Read, entries delivered": tool("Read", CITED_FILE),
        "Read of a file that hundreds of entries cite": tool("Read", corpus.HOT_FILE),
        "Edit, no entry cites the file": tool(
            "Edit", corpus.QUIET_FILE, old_string="LIMIT = 1", new_string=NEW
        ),
        "Edit of a file that hundreds of entries cite": tool(
            "Edit", corpus.HOT_FILE, old_string=OLD, new_string=NEW
        ),
        "Bash": tool("Bash", command="git status --short && python -m pytest tests/test_socket.py"),
        "Failed command": bench.hook(root, "PostToolUseFailure", **failed),
        "SessionStart": with_worker(bench, root, "SessionStart", source="startup"),
        "Stop": with_worker(bench, root, "Stop", transcript_path=str(root / "transcript.jsonl")),
        "Prompt hook": bench.hook(root, "UserPromptSubmit", prompt=QUERIES["question"], runs=11),
        "Keyword search": search("keyword"),
        "Hybrid search": search("hybrid"),
    }
    if results["Prompt hook"].megabytes < 2 * results["Keyword search"].megabytes:
        raise RuntimeError("the prompt hook did not load the model")
    if failures := json.loads(bench.run(root, "status", "--json"))["failures"]:
        raise RuntimeError(f"a hook failed: {failures}")
    return results


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--entries", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    for entries in (100, *options.entries):
        bench.project(entries)
    columns = []
    for entries in options.entries:
        # A home of its own keeps the user's and the shared entries out of the other benchmarks.
        bench.env["EFM_HOME"] = os.environ["EFM_HOME"] = tempfile.mkdtemp(dir=bench.work)
        columns.append(measure(bench, entries))
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table(["", *(f"{entries:,} entries" for entries in options.entries)], rows)


if __name__ == "__main__":
    main()
