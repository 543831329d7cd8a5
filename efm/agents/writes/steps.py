"""What a command line does to a checkout: whether it may write, and what it asks of git."""

from __future__ import annotations

import os

from efm.text import shell

_NOWHERE = ("/dev/null", "/dev/stderr", "/dev/stdout", "$null", "nul")
_MOVERS = ("cd", "pushd", "set-location", "push-location")
_GIT_OPTIONS_WITH_VALUE = ("-C", "-c", "--git-dir", "--work-tree", "--namespace", "--config-env")


class Step:
    """One program's call, and the folder that it runs in. For git, `action` is the subcommand."""

    def __init__(self, call: shell.Simple, folder: str) -> None:
        first, *self.arguments = shell.unwrapped(call.words) or ["true"]
        self.program = "true" if first in shell.KEYWORDS else shell.program(first)
        self.outputs = [name for name in call.outputs if name.lower() not in _NOWHERE]
        self.folder = folder
        self.action = ""
        if self.program in _MOVERS and self.arguments:
            self._enter(self.arguments[-1])
        while self.program == "git" and self.arguments and not self.action:
            word = self.arguments.pop(0)
            if word in _GIT_OPTIONS_WITH_VALUE and self.arguments:
                value = self.arguments.pop(0)
                if word == "-C":
                    self._enter(value)
            elif not word.startswith("-"):
                self.action = word

    def _enter(self, name: str) -> None:
        """A name that only the shell can work out, such as `"$ROOT"`, is taken for the folder at hand."""
        if "$" not in name and "`" not in name and "\0" not in name:
            self.folder = os.path.normpath(os.path.join(self.folder, os.path.expanduser(name)))

    @property
    def may_write(self) -> bool:
        if self.outputs:
            return True
        if self.program == "git":
            return self.action not in shell.GIT_READERS
        if pattern := shell.WRITES_WITH.get(self.program):
            import re

            return any(re.fullmatch(pattern, word) for word in self.arguments)
        return self.program not in shell.IDLE


def steps(command: str, folder: str) -> list[Step]:
    try:
        calls = shell.simple_commands(command)
    except RecursionError:  # too deep to read, so it counts as a program that may do anything
        calls = shell.simple_commands("sh")
    found = []
    for call in calls:
        found.append(step := Step(call, folder))
        if step.program in _MOVERS:
            folder = step.folder
    return found
