"""The hooks before and after a shell command, by the number of files in the repository."""

import argparse
import json
import shutil
import subprocess

from benchmarks.harness import Bench, table

FILES_PER_FOLDER = 500
GUARDED_FOLDER = "src/part0"
TARGET = f"{GUARDED_FOLDER}/module1.py"
WRITES, READS = "python tools/generate.py", "git status --short && grep -rn total src | head"
CLEAN, FORBIDDEN = "total = 1\n", "lead = close.shift(-1)\n"


def repository(bench, files):
    root = bench.work / f"shell-{files}"
    if not (root / ".git" / "complete").exists():
        shutil.rmtree(root, ignore_errors=True)
        for number in range(files):
            path = root / f"src/part{number // FILES_PER_FOLDER}/module{number % FILES_PER_FOLDER}.py"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(f"def total(lines):\n    return sum(lines) + {number % 100}\n")
        git(bench, root, "init", "-q")
        git(bench, root, "add", ".")
        git(bench, root, "commit", "-qm", "Start")
        (root / ".git" / "complete").touch()
    git(bench, root, "reset", "-q", "--hard")
    git(bench, root, "clean", "-qfdx")
    bench.run(root, "init", "--preset", "minimal")
    for number in range(10, 20):  # work in progress
        (root / f"{GUARDED_FOLDER}/module{number}.py").write_text(CLEAN * 200)
    return root


def git(bench, root, *args):
    identity = ["-c", "user.name=Bench", "-c", "user.email=bench@example.com", "-c", "gc.auto=0"]
    subprocess.run(["git", *identity, *args], cwd=root, env=bench.env, check=True)


def add_guard(bench, root, path):
    entry = {
        "type": "lesson",
        "classification": "hard",
        "severity": "S2",
        "title": f"No look-ahead in {path}",
        "content": ["The backtest saw tomorrow"],
        "rule": f"Never shift backwards in {path}",
        "source": [f"{GUARDED_FOLDER}/module0.py"],
        "paths": [path],
        "guard": {"forbid": r"\.shift\(\s*-"},
    }
    bench.run(root, "add", "-", stdin=json.dumps(entry))
    bench.run(root, "rules")


def around(bench, root, command, written=None):
    """The hook before the command, and the one after it."""
    fields = {"tool_name": "Bash", "tool_input": {"command": command}, "tool_use_id": "call"}

    def run_command():
        (root / TARGET).write_text(CLEAN)
        payload = {"hook_event_name": "PreToolUse", "cwd": str(root), **fields}
        bench.run(root, "hook", stdin=json.dumps(payload))
        if written:
            (root / TARGET).write_text(CLEAN + written)

    before = bench.hook(root, "PreToolUse", runs=11, **fields)
    after = bench.hook(root, "PostToolUse", runs=11, before=run_command, **fields)
    if (f"{TARGET}:2" in after.output) != (written == FORBIDDEN):
        raise RuntimeError(f"the hook gave the wrong answer: {after.output!r}")
    return f"{before.ratio:.1f}, {after.ratio:.1f}"


def measure(bench, files):
    root = repository(bench, files)
    results = {"No guard": around(bench, root, WRITES, CLEAN)}
    add_guard(bench, root, f"{GUARDED_FOLDER}/**")
    results["A guard on a folder of 500 files"] = around(bench, root, WRITES, CLEAN)
    add_guard(bench, root, "**/*.py")
    results["A guard on every file"] = around(bench, root, WRITES, CLEAN)
    results["The same, the command only reads"] = around(bench, root, READS)
    results["The same, the guard runs and passes"] = around(bench, root, WRITES, "lag = close.shift(1)\n")
    results["The same, a forbidden line is reported"] = around(bench, root, WRITES, FORBIDDEN)
    return results


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--files", type=int, nargs="+", default=[5_000, 50_000])
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    columns = [measure(bench, files) for files in options.files]
    rows = [[name, *(column[name] for column in columns)] for name in columns[0]]
    table(["Before, after", *(f"{files:,} files" for files in options.files)], rows)


if __name__ == "__main__":
    main()
