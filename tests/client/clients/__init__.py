"""One interface to every real client, so that a scenario is written once."""

import os
import shutil

from tests.client import drive

_NODE = os.path.dirname(shutil.which("node") or "/usr/bin/node")  # most clients start through it


class Client:
    """A subclass spells the model's calls: `read(path)`, `edit(path, old, new)`, `write(path, content)`
    and `bash(command)`. Paths are from the project's root."""

    name = ""
    unattended = ()  # the flags with which it edits and runs commands without asking
    may_commit = ()  # what it takes beyond those to let a command write to .git

    def __init__(self, repo, cache=None):
        self.repo = repo
        self.variables = {"PATH": f"{repo.installation.bin}:{drive.SYSTEM_PATH}:{_NODE}"}
        if cache:
            self.variables["XDG_CACHE_HOME"] = str(cache)

    def __call__(self, *turns, env=None, **options):
        """One conversation, in which the model gives `turns` in order: text, a call, or a list of them."""
        variables = {**self.repo.variables, **self.variables, **(env or {})}
        return drive.run(
            self.repo.root, turns, home=self.repo.home, client=self.name, env=variables, **options
        )

    def absolute(self, path):
        return str(self.repo.root / path)

    def write_all(self, files):
        """Several new files in one turn: as one patch, where the client has those."""
        return [self.write(path, content) for path, content in files.items()]


class Patching(Client):
    """For OpenAI's models, which change files by patches. A subclass has `apply(patch)`."""

    def edit(self, path, old, new):
        return self._patch(
            f"*** Update File: {self.absolute(path)}\n@@\n{_marked('-', old)}{_marked('+', new)}"
        )

    def write(self, path, content):
        return self.write_all({path: content})

    def write_all(self, files):
        return self._patch("".join(f"*** Add File: {path}\n{_marked('+', files[path])}" for path in files))

    def _patch(self, changes):
        return self.apply(f"*** Begin Patch\n{changes}*** End Patch\n")


def _marked(mark, text):
    return "".join(f"{mark}{line}\n" for line in text.splitlines())
