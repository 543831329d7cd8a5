"""Asking git. A project need not be a repository, and git need not be installed."""

from __future__ import annotations

import getpass
import os
import subprocess

from efm.core.files import decode, encode
from efm.core.text import well_formed

_SKIPPED = {"node_modules", "__pycache__", "venv", "dist", "build"}


def git(root: str, *args: str, stdin: str | None = None, timeout: float = 60) -> str | None:
    """What the command printed, or None if it failed. Pass it through `well_formed` before storing it."""
    try:
        done = subprocess.run(
            ["git", "-c", "core.quotepath=off", "--no-optional-locks", *args],
            cwd=root,
            env=_environment(),
            input=encode(stdin or ""),
            capture_output=True,
            timeout=timeout,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return decode(done.stdout, lossless=True, as_saved=True) if done.returncode == 0 else None


def _environment() -> dict[str, str]:
    """A git hook in a linked worktree has GIT_DIR alone, with which git takes any folder for the top."""
    return {
        key: value for key, value in os.environ.items() if key != "GIT_DIR" or "GIT_WORK_TREE" in os.environ
    }


def citable_files(root: str) -> list[str]:
    """The `project_files` whose names are UTF-8, as the log and the index need them to be."""
    return [path for path in project_files(root) if well_formed(path) == path]


def project_files(root: str) -> list[str]:
    """Paths of the files that git tracks or would track. Some may be deleted, or be symlinks."""
    listed = git(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    if listed:
        return sorted(set(listed.split("\0")) - {""})
    found = []
    for folder, folders, names in os.walk(root):
        folders[:] = [name for name in folders if name not in _SKIPPED and not name.startswith(".")]
        found += [os.path.relpath(os.path.join(folder, name), root).replace(os.sep, "/") for name in names]
    return sorted(found)


def author(root: str) -> str:
    """Who is working here: git's user name, else the login name."""
    name = os.environ.get("GIT_AUTHOR_NAME") or (git(root, "config", "user.name") or "").strip()
    try:
        return well_formed(name or getpass.getuser())
    except (KeyError, OSError):
        return "unknown"


def repository_name(root: str) -> str:
    """The same in every clone: the remote without its scheme or credentials, else the folder's name."""
    remote = well_formed(git(root, "remote", "get-url", "origin") or "").strip()
    if "://" not in remote and "@" not in remote:  # none, or a path on this machine
        return os.path.basename(root)
    return remote.split("://")[-1].split("@")[-1].replace(":", "/").removesuffix("/").removesuffix(".git")
