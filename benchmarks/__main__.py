"""Runs the benchmarks one after another, and prints their tables. docs/benchmarks.md has the method."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import REPOSITORY


def plans(work, data, sizes):
    """The arguments of each benchmark, or None where it needs data that was not given."""
    timed = ["--work", work / "timed"]
    labelled = ["--data", data] if data else []
    real = data and data / "real" / "conversations"
    conversations = ["--conversations", real] if real and real.is_dir() else []
    public = ["--data", data / "retrieval", "--recall", data / "eval" / "recall"] if data else None
    sets = [data / "eval" / "recall", *data.glob("real/review"), *data.glob("real/lint*")] if data else []
    sets += [REPOSITORY / "tests" / "data" / "recall"] if sets else []
    return {
        "hooks": [*timed, "--entries", *sizes],
        "clients": [*timed, "--entries", sizes[0]],
        "store": [*timed, "--entries", 100, *sizes],
        "guards": [*timed, "--entries", sizes[0]],
        "shell": timed,
        "commands": conversations[1:] or None,
        "search_speed": [*timed, "--entries", sizes[0], "--random-vectors"],
        "pipeline": [*timed, "--entries", *sizes],
        "evidence_speed": [*timed, "--entries", sizes[0]],
        "report": [*timed, "--entries", sizes[0]],
        "harvest": [*timed, "--entries", sizes[0], *conversations],
        "digest": [*timed, *conversations],
        "evidence_replay": ["--data", work / "releases"],
        "search_quality": public and [*public, "--work", work / "search"],
        "delivery": ["--work", work / "delivery", *(part for one in sets for part in ("--data", one))],
        "pairs": labelled,
        "screening": ["--data", data / "real"] if conversations else [],
    }


def main():
    names = list(plans(Path(), None, [0]))
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(names)}")
    parser.add_argument(
        "--work", type=Path, help="a scratch folder; keeping it saves building the stores again"
    )
    parser.add_argument("--data", type=Path, help="a folder with the retrieval/ and eval/ sets")
    parser.add_argument("--entries", type=int, nargs="+", default=[10_000, 100_000])
    options = parser.parse_args()
    if unknown := set(options.names) - set(names):
        parser.error(f"no benchmark is called {min(unknown)}")
    failed = []
    with tempfile.TemporaryDirectory() as scratch:
        planned = plans((options.work or Path(scratch)).resolve(), options.data, options.entries)
        for name in options.names or names:
            print(f"## {name}\n", flush=True)
            if planned[name] is None:
                print("Skipped: it needs --data.\n")
            elif subprocess.run(
                [sys.executable, "-m", f"benchmarks.{name}", *map(str, planned[name])]
            ).returncode:
                failed.append(name)
    return f"Failed: {', '.join(failed)}" if failed else 0


if __name__ == "__main__":
    sys.exit(main())
