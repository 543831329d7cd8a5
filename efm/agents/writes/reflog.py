"""Git's record of where HEAD has been, and of the stashes.

It is wanted before and after every shell command, so where git keeps it in plain files, they are read
without starting git. A reftable repository has no such files, and there git is asked.
"""

from __future__ import annotations

import os

from efm.core.files import decode, read_text
from efm.core.git import git

_NO_COMMIT = "0" * 40


class Reflog:
    def __init__(self, root: str, git_dir: str) -> None:
        self._root = root
        self._common = git_dir
        if os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
            self._common = os.path.join(git_dir, read_text(pointer, lossless=True).strip())
        self._in_files = not os.path.isdir(os.path.join(self._common, "reftable"))
        self._head = os.path.join(git_dir, "logs", "HEAD")

    def size(self) -> int:
        """A number that grows with each move of HEAD."""
        if self._in_files:
            return os.path.getsize(self._head) if os.path.isfile(self._head) else 0
        return int(git(self._root, "rev-list", "--walk-reflogs", "--count", "HEAD", "--") or 0)

    def moves(self, since: int, until: int) -> list[tuple[str, str, str]]:
        """Between two sizes, oldest first: from which commit to which HEAD moved, and git's word for why."""
        if self._in_files:
            with open(self._head, "rb") as file:
                file.seek(since)
                lines = [line.split(" ", 2) for line in decode(file.read(), lossless=True).split("\n")]
            return [(fields[0], fields[1], fields[2].partition("\t")[2]) for fields in lines if fields[2:]]
        moves, steps = [], self._ask("HEAD", f"-{until - since + 1}")
        for (new, reason), (old, _) in zip(
            steps[: until - since], [*steps[1:], (_NO_COMMIT, "")], strict=False
        ):
            if not since and reason.startswith("commit (initial)"):
                # Git shows nothing while a branch has no commit, so all before this may be much older.
                moves.append((_NO_COMMIT, new, reason))
                break
            moves.append((old, new, reason))
        return moves[::-1]

    def stashes(self) -> list[str]:
        """Newest first. All worktrees share them."""
        if not self._in_files:
            return [commit for commit, _ in self._ask("refs/stash")]
        if not os.path.isfile(log := os.path.join(self._common, "logs", "refs", "stash")):
            return []
        lines = read_text(log, lossless=True).split("\n")
        return [line.split(" ")[1] for line in reversed(lines) if " " in line]

    def _ask(self, ref: str, *options: str) -> list[tuple[str, str]]:
        """Each commit that `ref` moved to, and why, newest first."""
        listed = git(self._root, "log", "--walk-reflogs", "-z", "--format=%H %gs", *options, ref, "--") or ""
        return [(commit, why) for commit, _, why in (step.partition(" ") for step in listed.split("\0")[:-1])]
