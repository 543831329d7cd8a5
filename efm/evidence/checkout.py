"""The files that git holds and this checkout lacks: in a sparse checkout, or an uninitialised submodule."""

from __future__ import annotations

import os

from efm.core import globs
from efm.core.git import git, top_of
from efm.core.project import Project

_SPARSE = "this sparse checkout leaves it out"
_SUBMODULE = "its submodule is not checked out"


class Checkout:
    """Asks git once for each repository, so use one for a run and then let it go."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._absent: dict[str, dict[str, str]] = {}
        self._blobs: set[str] = set()

    def why_absent(self, path: str) -> str:
        """Why a file or folder that is not on disk may exist all the same; empty if it does not."""
        place = os.path.normpath(self._project.absolute(path))
        if not (top := top_of(place)):
            return ""
        absent, inside = self._listing(top), os.path.relpath(place, top).replace(os.sep, "/")
        if any(absent.get(folder) == _SUBMODULE for folder in globs.prefixes(inside)):
            return _SUBMODULE
        return absent.get(inside, "")

    def hides(self, blob: str) -> bool:
        """Whether a file that is left out has this content, given as the start of git's name for it."""
        if top := top_of(self._project.root):
            self._listing(top)
        return bool(blob) and any(name.startswith(blob) for name in self._blobs)

    def _listing(self, top: str) -> dict[str, str]:
        if top not in self._absent:
            absent = self._absent[top] = {}
            listed = git(top, "ls-files", "-z", "-t", "--stage") if _may_lack_files(top) else ""
            for row in (listed or "").split("\0")[:-1]:
                header, _, path = row.partition("\t")
                tag, mode, blob, _ = header.split()
                if tag == "S":
                    absent.update(dict.fromkeys(globs.prefixes(path), _SPARSE))
                    self._blobs.add(blob)
                if mode == "160000" and not os.path.exists(os.path.join(top, path, ".git")):
                    absent[path] = _SUBMODULE
        return self._absent[top]


def _may_lack_files(top: str) -> bool:
    """Spares the hooks a call to git in most repositories."""
    patterns = os.path.join(Project(top).git_dir() or top, "info", "sparse-checkout")
    return os.path.exists(patterns) or os.path.exists(os.path.join(top, ".gitmodules"))
