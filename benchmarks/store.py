"""Saving, compacting and rebuilding, and the first hook after git has changed the log."""

import argparse
import itertools
import json
import shutil

from benchmarks import corpus
from benchmarks.harness import Bench, table
from efm import Memory
from efm.core.project import Project
from efm.index.reader import discard
from efm.store import Store
from efm.store.saving import saving

FORBIDDEN = "forbidden_call("


def saves(bench, root):
    """Soft entries and hard ones, in the corpus's mix."""
    fresh = (entry for entry in corpus.entries(5000, seed=3) if "guard" not in entry)
    return bench.command(root, "add", "-", stdin=lambda: json.dumps(next(fresh)), runs=11)


def compaction(bench, root):
    """Every entry has been updated once, which is when compaction runs by itself."""
    store = Store(Project(root))
    ids = iter([record.id for record in store.records()])
    while batch := list(itertools.islice(ids, 10_000)):
        with saving(store) as save:
            for name in batch:
                save.change(name, meta={"reviewed": True})
    return bench.command(root, "compact", runs=1)


def first_hook(bench, root, change):
    """A forbidden Write, which must be denied although the index is behind."""
    write = {"file_path": str(root / corpus.QUIET_FILE), "content": FORBIDDEN}
    timing = bench.hook(root, "PreToolUse", tool_name="Write", tool_input=write, before=change, runs=3)
    if '"deny"' not in timing.output:
        raise RuntimeError(f"the guard did not hold: {timing.output}")
    return f"{timing.seconds:.2f} s ({timing.megabytes:.0f} MB)"


def measure(bench, entries):
    root = bench.project(entries, name="store")
    log, numbers = root / ".memory" / "events.jsonl", itertools.count()
    guarded = {"classification": "hard", "paths": ["src/"], "guard": {"forbid": "forbidden_call"}}
    Memory(root).add({**next(corpus.entries(1, seed=4)), **guarded})

    def pull():
        bench.run(root, "rules")
        with log.open("a", encoding="utf-8") as file:
            for entry in corpus.entries(3, seed=5):
                print(json.dumps({"id": f"pulled-{next(numbers)}", **entry}), file=file)

    def clone():
        for folder in (".memory/cache", ".claude/rules"):
            shutil.rmtree(root / folder, ignore_errors=True)

    results = {"One save": saves(bench, root), "First hook after a pull": first_hook(bench, root, pull)}
    results["First hook in a fresh clone"] = first_hook(bench, root, clone)
    # With rule files off, `rules` does nothing but bring the index up to date.
    bench.run(root, "config", "rules.enabled", "false")
    results["Index rebuild, without vectors"] = bench.command(
        root, "rules", before=lambda: discard(Project(root)), runs=3
    )
    bench.run(root, "config", "embedding.enabled", "false")
    bench.run(root, "sync")
    results["`efm sync --full`, without vectors"] = bench.command(root, "sync", "--full", runs=3)
    results["Compaction of twice as many lines"] = compaction(bench, root)
    return results


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--entries", type=int, nargs="+", default=[100, 10_000, 100_000])
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    columns = [measure(bench, entries) for entries in options.entries]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table(["", *(f"{entries:,} entries" for entries in options.entries)], rows)


if __name__ == "__main__":
    main()
