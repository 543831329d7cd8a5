"""What `efm check` looks at: uncommitted work, the staged changes, a branch, or whole files."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass

from efm.checks import git_diff
from efm.checks.git_diff import Diff
from efm.core.errors import InvalidError
from efm.core.project import Project


@dataclass(frozen=True)
class Subject:
    """`tip` ends a branch in place of the working tree. `files`, which are absolute, narrow `whole`."""

    staged: bool = False
    base: str | None = None
    whole: bool = False
    tip: str | None = None
    files: Sequence[str] | None = None

    @classmethod
    def chosen(cls, staged: bool, base: str | None, whole: bool, pre_commit: Sequence[str] | None) -> Subject:
        if staged + (base is not None) + whole + (pre_commit is not None) > 1:
            raise InvalidError("Choose one of staged changes, a base, the whole tree and pre-commit's files.")
        return cls(staged, base, whole) if pre_commit is None else cls._of_pre_commit(pre_commit)

    @classmethod
    def _of_pre_commit(cls, files: Sequence[str]) -> Subject:
        """pre-commit tells a hook of a range of commits. Of `--all-files`, only the names are a sign."""
        base, tip = os.environ.get("PRE_COMMIT_FROM_REF"), os.environ.get("PRE_COMMIT_TO_REF")
        if base and tip:
            return cls(base=base, tip=tip)
        staged = {file.path for diff in cls(staged=True).diffs(Project(os.getcwd())) for file in diff.files}
        if staged.issuperset(name.replace(os.sep, "/") for name in files):
            return cls(staged=True)
        return cls(whole=True, files=[os.path.abspath(name) for name in files])

    def diffs(self, project: Project) -> list[Diff]:
        """One, or during a merge one from each parent."""
        if self.whole:
            return [git_diff.whole_tree(project, self.files)]
        if self.base is not None:
            return [git_diff.branch(project, self.base, self.tip)]
        since = git_diff.staged if self.staged else git_diff.uncommitted
        return [since(project, parent) for parent in git_diff.parents(project)]
