"""How often the edit hook speaks while a project's last commits are replayed against its own rules.

    python -m benchmarks.delivery_replay REPOSITORY --work DIR [--commits 200]

The entries are all that `efm scan --all` drafts at the newest commit. Each commit is one conversation, and
each of its hunks one edit. Nothing is labelled, so this counts interruptions, whether right or wrong.
"""

import argparse
import os
import subprocess
from collections import Counter
from pathlib import Path

import efm
from benchmarks import delivery
from benchmarks.harness import table

# Recorded traffic and lock files are written by programs, and would make the hook look quiet.
TYPED = ("*.py", "*.ts", "*.js", "*.go", "*.rs", "*.md", "*.mdc", "*.toml", "*.yml", ":!*.lock.*")


def git(root, *arguments, given=None):
    done = subprocess.run(["git", "-C", root, *arguments], input=given, capture_output=True, check=True)
    return done.stdout


def prepare(repository, root):
    """A copy that holds the typed files, with its rules as entries. Returns how many."""
    git(root.parent, "clone", "--quiet", "--shared", "--no-checkout", repository, root)
    git(root, "read-tree", "HEAD")
    git(root, "checkout-index", "-z", "--stdin", given=git(root, "ls-files", "-z", "--", *TYPED))
    memory = efm.Memory(delivery.configure(root, vectors=False))
    return len(memory.approve(*(draft.id for draft in memory.scan(everything=True))))


def edits(root, commit):
    """The hunks that add something."""
    patch = git(root, "show", "--format=", "--no-renames", "--unified=2", commit, "--", *TYPED)
    for file in f"\n{patch.decode(errors='replace')}".split("\ndiff --git ")[1:]:
        header, *hunks = file.split("\n@@ ")
        for hunk in hunks:
            rows = hunk.split("\n")[1:]
            if any(row.startswith("+") for row in rows):
                yield {
                    "file_path": header.rpartition("\n+++ b/")[2].rstrip("\t"),
                    "old_string": "\n".join(row[1:] for row in rows if row.startswith((" ", "-"))),
                    "new_string": "\n".join(row[1:] for row in rows if row.startswith((" ", "+"))),
                }


def replay(root, commits, *, blank=False):
    """With `blank` the edits have no text, which leaves what comes by place."""
    counts = Counter()
    for commit in git(root, "rev-list", "--no-merges", f"--max-count={commits}", "HEAD").decode().split():
        session = os.urandom(8).hex()
        for edit in edits(root, commit):
            given = edit | {"old_string": "", "new_string": ""} if blank else edit
            ids = delivery.shown(root, {"kind": "edit", "input": given}, session)
            counts.update(edits=1, injections=bool(ids), entries=len(ids))
    return counts


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("repository", type=Path)
    parser.add_argument("--work", type=Path, required=True, help="a scratch folder that does not exist yet")
    parser.add_argument("--commits", type=int, default=200)
    options = parser.parse_args(argv)
    (work := options.work.resolve()).mkdir(parents=True)
    os.environ.update(EFM_HOME=str(work / "home"), EFM_NO_WORKER="1")
    rules = prepare(options.repository.resolve(), work / "copy")
    rows = []
    for name, blank in (("All", False), ("By place alone", True)):
        counts = replay(work / "copy", options.commits, blank=blank)
        rates = [f"{100 * counts[key] / counts['edits']:.1f}" for key in ("injections", "entries")]
        rows.append([name, rules, counts["edits"], *rates])
    table(["", "Rules", "Edits", "Injections per 100", "Entries per 100"], rows)


if __name__ == "__main__":
    main()
