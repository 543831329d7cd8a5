"""Replay a repository's pull requests through the CI recipe, over a store that cites its Python code.

    python -m benchmarks.pull_requests REPOSITORY [--count 40] [--until REV]

A pull request is a commit of the main line whose subject has its number, as a squash merge's does. The store
is made before the first and never tended. Whether one broke a guard is judged without EFM: a file gains a
line that matches, and the package had no such line to move there. Each is then checked again with a guard
broken, and with one narrowed to let that line through.
"""

import argparse
import ast
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import chain
from pathlib import Path

import efm

ENTRIES = 60
GUARDS = {
    "Library code never prints": r"^\s*print\(",
    "Text is never evaluated": r"\b(eval|exec)\(",
    "An except clause names its exception": r"^\s*except:",
    "Type errors are mended, not silenced": r"# type: ignore",
    "Unsupported input raises, and does not warn": r"warnings\.warn\(",
}


def git(root, *args):
    settings = ["-c", "user.name=Replay", "-c", "user.email=replay@example.org", "-c", "commit.gpgsign=false"]
    done = subprocess.run(["git", *settings, *args], cwd=root, check=True, capture_output=True)
    return done.stdout.decode(errors="replace")


def functions(root, package):
    for file in sorted((root / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if (
                isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
                and node.end_lineno - node.lineno >= 4
            ):
                yield node.name, f"{file.relative_to(root).as_posix()}:L{node.lineno}-L{node.end_lineno}"


def entry(title, source, **fields):
    text = {"title": title, "content": [title], "rule": title}
    return {"type": "lesson", "classification": "soft", "source": [source], **text, **fields}


def make_store(root, package):
    """Entries on evenly spaced functions, and the guards. Returns the id of the guard against printing."""
    (root / ".memory").mkdir()
    (root / ".memory" / "config.json").write_text(json.dumps({"embedding": {"enabled": False}}))
    found = list(functions(root, package))
    cited = found[:: max(1, len(found) // ENTRIES)][:ENTRIES]
    hard = {"classification": "hard", "severity": "S2", "paths": [f"{package}/**/*.py"]}
    guards = [entry(title, cited[0][1], guard={"forbid": forbid}, **hard) for title, forbid in GUARDS.items()]
    lessons = [entry(f"Callers rely on what {name} returns", source) for name, source in cited]
    return efm.Memory(root).add_many([*guards, *lessons])[0].entry.id


def offences(root, package):
    """The lines that each guard's pattern matches, by file."""
    return {
        (file, pattern): [
            line.strip() for line in file.read_text("utf-8").splitlines() if re.search(pattern, line)
        ]
        for file in (root / package).rglob("*.py")
        for pattern in GUARDS.values()
    }


def breaks(before, after):
    new = Counter(chain(*after.values())) - Counter(chain(*before.values()))
    return any(len(lines) > len(before.get(key, [])) and new.keys() & lines for key, lines in after.items())


def unverified(root):
    return {found.id for found in efm.Memory(root).verify().entries if found.status == "fail"}


def advance(root, commit):
    """Commit the files of `commit`, with the store kept."""
    git(root, "restore", "--source", commit, "--staged", "--worktree", "--", ".", ":!.memory")
    git(root, "add", ".memory")
    git(root, "commit", "-q", "--allow-empty", "-m", commit)


def spoiled(root, package, guard):
    """Whether the recipe fails the last commit with a guard broken, and with that guard narrowed too."""
    memory, file = efm.Memory(root), min((root / package).glob("*.py"))
    file.write_bytes(file.read_bytes() + b"\nprint(secret)\n")
    broken = memory.check(base="HEAD^")
    memory.update(guard, {"guard": {"forbid": r"^\s*print\(f"}})
    narrowed = memory.check(base="HEAD^")
    git(root, "reset", "-q", "--hard")
    shown = [breach.text for weakened in narrowed.weakened for breach in weakened.stopped]
    return {
        "With a violation added: failed": broken.failed(ci=True)
        and guard in {v.id for v in broken.violations},
        "With its guard narrowed too: failed, and the line shown": narrowed.failed(ci=True)
        and "print(secret)" in shown,
    }


def replay(root, pulls):
    git(root, "checkout", "-q", "--detach", f"{pulls[0][0]}^")
    packages = [file.parent for file in (*root.glob("*/__init__.py"), *root.glob("src/*/__init__.py"))]
    if not (packages := [folder for folder in packages if not folder.name.startswith("test")]):
        sys.exit("The repository has no Python package at its top or in src/.")
    package = max(packages, key=lambda folder: len(list(folder.rglob("*.py")))).relative_to(root).as_posix()
    guard, tally = make_store(root, package), Counter()
    for commit, subject in pulls:
        advance(root, f"{commit}^")
        before, stale_before = offences(root, package), unverified(root)
        advance(root, commit)
        broke, stale = breaks(before, offences(root, package)), unverified(root)
        report = efm.Memory(root).check(base="HEAD^")
        if failed := report.failed(ci=True):
            print(f"{subject}: {', '.join(f'{v.path}:{v.line}' for v in report.violations)}", file=sys.stderr)
        outcomes = {
            "Pull requests": True,
            "Changed the package": bool(git(root, "diff", "--name-only", "HEAD^", "--", package)),
            "Broke a guard": broke,
            "Broke a guard, and failed": broke and failed,
            "Broke none, and failed": failed and not broke,
            "Put evidence in doubt": bool(report.doubts),
            "Broke none, and failed with `efm verify` as a step": not broke
            and (report.failed() or bool(stale)),
            "The same, counting only the first failure of each entry": not broke
            and (report.failed() or bool(stale - stale_before)),
            **spoiled(root, package, guard),
        }
        tally.update({name: int(outcome) for name, outcome in outcomes.items()})
    return tally


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--count", type=int, default=40)
    parser.add_argument("--until", default="HEAD", metavar="REV")
    options = parser.parse_args()
    log = git(options.repository, "log", "--first-parent", "--format=%H %s", options.until, "--")
    pulls = [line.split(" ", 1) for line in log.splitlines() if re.search(r"#\d+", line)][: options.count]
    if not pulls:
        parser.error("no commit's subject has a pull request's number")
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(EFM_HOME=str(Path(scratch, "home")), EFM_NO_WORKER="1")
        git(scratch, "clone", "-q", "--shared", str(options.repository.resolve()), "clone")
        tally = replay(Path(scratch, "clone"), pulls[::-1])
    print("| | Count |\n|---|---|", *(f"| {name} | {number} |" for name, number in tally.items()), sep="\n")


if __name__ == "__main__":
    main()
