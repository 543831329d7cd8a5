"""The latest commits and what each changed, read in a way that the user's git settings cannot alter."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from efm.core.git import git
from efm.core.secrets import redact, strip_private
from efm.core.text import well_formed

_HUNK = re.compile(r"@@ -\S+ \+(\d+)\S* @@ ?(.*)")


@dataclass(frozen=True)
class Commit:
    """`files` gives git's letter for each path from the project's root: A for added, M for modified."""

    hash: str
    date: str
    message: str
    files: dict[str, str]


@dataclass(frozen=True)
class Hunk:
    """`rows` start with `+`, `-` or a space. `start` is a line number, `inside` the definition around it."""

    path: str
    start: int
    inside: str
    rows: list[str] = field(default_factory=list)

    def marked(self, sign: str) -> list[str]:
        """The rows with this sign, without it and without their indentation."""
        return [text for row in self.rows if row[0] == sign and (text := row[1:].strip())]


def commits(root: str, limit: int) -> list[Commit]:
    """The latest that touch the project, newest first. Only trees are read, however large the files are."""
    options = ("-z", "--no-merges", "--no-color", "--date=short")
    log = git(root, "-c", "log.follow=false", "log", f"-{limit}", *options, "--format=%H %ad %B", "--", ".")
    records = [record.split(" ", 2) for record in well_formed(log or "").split("\0") if record]
    files = _files(root, [name for name, _, _ in records])
    return [Commit(name, date, message.strip(), files.get(name, {})) for name, date, message in records]


def _files(root: str, names: list[str]) -> dict[str, dict[str, str]]:
    options = ("--stdin", "-r", "-z", "--relative", "--no-renames", "--name-status")
    listed = git(root, "diff-tree", *options, stdin="".join(f"{name}\n" for name in names))
    fields = iter(well_formed(listed or "").split("\0")[:-1])
    found: dict[str, dict[str, str]] = {}
    files: dict[str, str] = {}
    for word in fields:
        if len(word) == 1:
            files[next(fields)] = word
        else:
            files = found[word] = {}
    return found


def hunks(root: str, commit: Commit, paths: list[str]) -> list[Hunk]:
    """What the commit did to these files, white space apart. A file past 1 MB counts as binary."""
    settings = ("-c", "core.bigFileThreshold=1m", "--literal-pathspecs")
    options = ("-p", "-w", "-U2", "--relative", "--no-prefix", "--no-color", "--no-commit-id")
    patch = git(root, *settings, "diff-tree", *options, commit.hash, "--", *paths)
    patch = patch and well_formed(patch)
    found: list[Hunk] = []
    for part in re.split(r"(?m)^diff --git ", patch or "")[1:]:
        path, hunk = "", None
        for row in redact(strip_private(part)).replace("\r\n", "\n").split("\n"):
            if path in paths and (header := _HUNK.match(row)):
                found.append(hunk := Hunk(path, int(header[1]), header[2]))
            elif hunk and row.startswith(("+", "-", " ")) and row != " ":
                hunk.rows.append(row)
            elif row.startswith("+++ "):
                path = row[4:].removesuffix("\t")
    return found
