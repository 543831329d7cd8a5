"""What a command line does to a checkout: whether it may write, where, and what it asks of git."""

from __future__ import annotations

import os

from efm.core.project import STORE
from efm.text import shell

_NOWHERE = ("/dev/null", "/dev/stderr", "/dev/stdout", "$null", "nul")
_MOST_FOLDERS = 20


class Step:
    """One program's call. For git, `action` is the subcommand, and `arguments` follow that."""

    def __init__(self, call: shell.Invocation) -> None:
        self.program = call.program
        self.action = "".join(call.words[1:2]) if call.program == "git" else ""
        self.arguments = call.words[2 if self.action else 1 :]
        self.outputs = [name for name in call.outputs if name.lower() not in _NOWHERE]
        # A move that only the shell can work out, such as `cd "$ROOT"`, is taken for none.
        known, unknown, _ = call.folder.replace("`", "$").partition("$")
        self.folder = call.folder if not unknown or os.path.isdir(call.folder) else os.path.dirname(known)

    @property
    def may_write(self) -> bool:
        if self.outputs or not self.program:
            return bool(self.outputs)
        if self.program == "git":
            return self.action not in shell.GIT_READERS
        if pattern := shell.WRITES_WITH.get(self.program):
            import re

            return any(re.fullmatch(pattern, word) for word in self.arguments)
        return self.program not in shell.IDLE


def steps(command: str, folder: str) -> list[Step]:
    try:
        calls = shell.invocations(command, folder)
    except RecursionError:  # too deep to read, so it counts as a program that may do anything
        calls = shell.invocations("sh", folder)
    return list(map(Step, calls))


def folders_reached(command: str, folder: str) -> list[str]:
    """Where other stores may apply: the folders that it runs in or names, and all that it may commit."""
    named, planned = [], steps(command, folder)
    for step in planned:
        paths = [word for word in step.outputs + step.arguments if len(word) < 300 and word.isprintable()]
        paths = [path.replace("\\", "/") for path in paths]
        named += [step.folder, *(os.path.join(step.folder, os.path.dirname(path)) for path in paths)]
    found = list(filter(os.path.isdir, dict.fromkeys(map(os.path.normpath, named))))[:_MOST_FOLDERS]
    for start in {step.folder for step in planned if step.action == "commit"}:
        from efm.core.git import git

        files = (git(start, "ls-files", "-z", "--", f":/*{STORE}/*") or "").split("\0")[:-1]
        found += sorted({os.path.join(start, file.rpartition(f"{STORE}/")[0]) for file in files})
    return [path for path in found if os.path.normpath(path) != folder]
