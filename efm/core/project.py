"""Where a project and its memory are on disk."""

from __future__ import annotations

import os

from efm.core.errors import NotFoundError
from efm.core.files import as_on_disk, is_same, private_folder, read_text

STORE = ".memory"
RULES = ".claude/rules/ef-memory"


class Project:
    """`root` is the folder that sources are relative to; `store` holds the log."""

    def __init__(self, root: str | os.PathLike[str], store: str | None = None) -> None:
        self.root = os.path.realpath(root)
        self.store = store or os.path.join(self.root, STORE)
        self.config = os.path.join(self.store, "config.json")
        self.rules = os.path.join(self.root, *RULES.split("/"))
        self._ignores_case: bool | None = None

    @classmethod
    def find(cls, start: str | os.PathLike[str] | None = None) -> Project | None:
        """The project named by EFM_ROOT, else the nearest one at or above `start` (the working folder)."""
        if override := os.environ.get("EFM_ROOT"):
            return cls(override) if os.path.isdir(os.path.join(override, STORE)) else None
        return cls.nearest(start or os.getcwd())

    @classmethod
    def nearest(cls, start: str | os.PathLike[str]) -> Project | None:
        root = holder(os.path.realpath(start), STORE + os.sep)
        return cls(root) if root else None

    @classmethod
    def around(cls, start: str) -> list[Project]:
        """Every project that holds `start`, nearest first.

        The search ends at the top of a checkout, unless that is a submodule: a worktree kept inside the main
        checkout is another copy of the project, and no part of it.
        """
        found, folder = [], os.path.realpath(start)
        while True:
            if os.path.isdir(os.path.join(folder, STORE)):
                found.append(cls(folder))
            parent = os.path.dirname(folder)
            if parent == folder or (found and _is_top(folder)):
                return found
            folder = parent

    @classmethod
    def require(cls, start: str | os.PathLike[str] | None = None) -> Project:
        """An explicit `start` outranks EFM_ROOT."""
        if project := cls.nearest(start) if start else cls.find():
            return project
        where = start or os.environ.get("EFM_ROOT") or os.getcwd()
        raise NotFoundError(f"There is no {STORE}/ in {where} or above it. Run `efm init` in your project.")

    def cache(self, *names: str) -> str:
        """A path in the git-ignored folder of things that can be deleted without loss."""
        return os.path.join(self.store, "cache", *names)

    def make_cache(self, *folders: str) -> str:
        """Create the cache, or a folder in it, and return its path."""
        path = os.path.join(private_folder(self.cache()), *folders)
        os.makedirs(path, exist_ok=True)
        return path

    def relative(self, path: str, start: str | None = None) -> str | None:
        """The one spelling of a path: from the root, symlinks resolved, with `/`. None if it is outside.

        A relative `path` starts at `start`, by default the root. The root itself is ".".
        """
        if "\0" in path:
            return None
        if "\\" in path and not os.path.lexists(os.path.join(start or self.root, path)):
            path = path.replace("\\", "/")
        real = os.path.realpath(os.path.join(start or self.root, path))
        if self._ignores_case is None:
            self._ignores_case = is_same(self.absolute(STORE.upper()), self.absolute(STORE))
        if self._ignores_case:
            real = as_on_disk(self.root, real)
        inside = os.path.join(self.root, "")
        if os.path.normcase(os.path.join(real, "")).startswith(os.path.normcase(inside)):
            return real[len(inside) :].replace(os.sep, "/") or "."
        return None

    def absolute(self, relative: str) -> str:
        return os.path.join(self.root, *relative.split("/"))

    def git_dir(self) -> str | None:
        """This checkout's own git folder, found without starting git."""
        top = holder(self.root, ".git")
        if top is None:
            return None
        marker = os.path.join(top, ".git")
        if os.path.isdir(marker):
            return marker
        pointed = read_text(marker, lossless=True).removeprefix("gitdir:").strip()
        return os.path.normpath(os.path.join(top, pointed))

    def main_store(self) -> str:
        """The store of the main checkout, where things that must outlive a linked worktree are kept."""
        git_dir, top = self.git_dir(), holder(self.root, ".git")
        if git_dir and top and os.path.isfile(pointer := os.path.join(git_dir, "commondir")):
            common = os.path.realpath(os.path.join(git_dir, read_text(pointer, lossless=True).strip()))
            store = os.path.join(os.path.dirname(common), os.path.relpath(self.store, top))
            # A bare repository, or a main checkout on a branch without a store, lends its git folder.
            return store if os.path.isdir(store) else os.path.join(common, "efm")
        return self.store


def user_home() -> str:
    """The folder for what belongs to the user and not to a repository."""
    return os.environ.get("EFM_HOME") or os.path.join(os.path.expanduser("~"), ".efm")


def asset(*names: str) -> str:
    """A file shipped with EFM, by its path in EFM's own repository (such as `hooks`, `hooks.json`)."""
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    shipped = os.path.join(package, "_assets")
    return os.path.join(shipped if os.path.isdir(shipped) else os.path.dirname(package), *names)


def _is_top(folder: str) -> bool:
    """A submodule's `.git` is a file, as a linked worktree's is, but it points to a whole repository."""
    marker = os.path.join(folder, ".git")
    if os.path.isfile(marker):
        return os.path.isfile(os.path.join(Project(folder).git_dir() or marker, "commondir"))
    return os.path.isdir(marker)


def holder(folder: str, name: str) -> str | None:
    while not os.path.exists(os.path.join(folder, name)):
        parent = os.path.dirname(folder)
        if parent == folder:
            return None
        folder = parent
    return folder
