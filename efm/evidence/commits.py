"""Whether cited commits exist."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from efm.core.git import git


class Commits:
    def __init__(self, root: str) -> None:
        self._root = root
        self._known: dict[str, bool] = {}

    def load(self, names: Iterable[str]) -> None:
        """Ask about many in one call to git."""
        if wanted := sorted(set(names) - self._known.keys()):
            question = "".join(f"{name}^{{commit}}\n" for name in wanted)
            answers = (git(self._root, "cat-file", "--batch-check", stdin=question) or "").splitlines()
            self._known.update(dict.fromkeys(wanted, False))
            for name, answer in zip(wanted, answers, strict=False):
                self._known[name] = not answer.endswith(" missing")

    def exists(self, name: str) -> bool:
        self.load([name])
        return self._known[name]

    @cached_property
    def object_format(self) -> str:
        """The hash by which this repository names commits and files."""
        return "sha256" if git(self._root, "rev-parse", "--show-object-format") == "sha256\n" else "sha1"

    @cached_property
    def blind_spot(self) -> str:
        """Why a commit that is not found here may exist all the same; empty if the history is whole."""
        shallow = git(self._root, "rev-parse", "--is-shallow-repository")
        if shallow is None:
            return "there is no git repository to look in"
        return "this clone is shallow" if shallow.strip() == "true" else ""
