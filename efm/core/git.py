"""Asking git. A project need not be a repository, and git need not be installed."""

from __future__ import annotations

import io
import os
import sys
import time

from efm.core.errors import StorageError
from efm.core.files import decode, encode
from efm.core.project import holder
from efm.core.text import well_formed

STAGED, UNSTAGED, UNTRACKED = "staged", "unstaged", "untracked"
_FIELDS_BEFORE_PATH = {"1": 8, "u": 10, "?": 1}  # by the kind of line in `git status --porcelain=v2`
_QUICK_WALK = 20_000  # files
# Whatever the user has set, git is to print UTF-8, and nothing but what was asked for.
_PLAIN = ("-c", "core.quotepath=off", "-c", "i18n.logOutputEncoding=UTF-8", "-c", "log.showSignature=false")
_SIGKILL = 9
_PIPE = 4096  # bytes that any pipe holds before its reader has started
_SKIPPED = {"node_modules", "__pycache__", "venv", "dist", "build"}


class Status:
    """`head` is empty before the first commit. `files` marks each one that differs from it."""

    def __init__(self) -> None:
        self.head = ""
        self.files: dict[str, str] = {}


def git(root: str, *args: str, stdin: str | None = None, timeout: float = 60) -> str | None:
    """What the command printed, or None if it failed. Pass it through `well_formed` before storing it."""
    output = _output(root, args, stdin, timeout)
    return None if output is None else decode(output, lossless=True, as_saved=True)


def status(root: str, names: list[str], *, start: str | None = None, timeout: float = 20) -> Status | None:
    """The uncommitted files below `root`, by their path from it.

    `names` narrow the search. They are plain paths, or with `start`, what was typed to git in that folder.
    """
    options = ("--porcelain=v2", "-z", "--branch", "--no-ahead-behind", "--no-renames", "-uall")
    command = ("status", *options, "--ignore-submodules", "--", *names)
    listing = git(start or root, *([] if start else ["--literal-pathspecs"]), *command, timeout=timeout)
    if listing is None or not (top := top_of(root)):
        return None
    state = Status()
    prefix = os.path.join(root, "").removeprefix(os.path.join(top, "")).replace(os.sep, "/")
    for line in listing.split("\0"):
        if line.startswith("# branch.oid "):
            state.head = line.split()[2].removeprefix("(initial)")
        elif fields := _FIELDS_BEFORE_PATH.get(line[:1]):
            path = line.split(" ", fields)[-1]
            mark = UNTRACKED if line[0] == "?" else UNSTAGED if line[2] == "." else STAGED
            if path.startswith(prefix):
                state.files.setdefault(path.removeprefix(prefix), mark)
    return state


def stored_files(root: str, revision: str, paths: list[str]) -> dict[str, bytes]:
    """Those of the files that a commit has, or with an empty `revision`, that are staged."""
    paths = [path for path in paths if "\n" not in path]
    names = "".join(f"{revision}:./{path}\n" for path in paths)
    replies = io.BytesIO((_output(root, ("cat-file", "--batch"), names, 20) or b"") if paths else b"")
    files = {}
    for path in paths:
        header = replies.readline().split()
        if len(header) == 3 and header[2].isdigit():
            content = replies.read(int(header[2]) + 1)[:-1]
            if header[1] == b"blob":
                files[path] = content
    return files


def common_dir(root: str) -> str | None:
    """The git folder that a repository's worktrees share."""
    folder = (git(root, "rev-parse", "--git-common-dir") or "").rstrip("\n")
    return os.path.realpath(os.path.join(root, folder)) if folder else None


def in_main_checkout(root: str) -> str:
    """For a folder in a linked worktree, its counterpart. Any other is its own."""
    main, name = os.path.split(common_dir(root) or "")
    if name != ".git" or not (top := top_of(root)):
        return root
    return os.path.normpath(os.path.join(main, os.path.relpath(root, top)))


def is_tracked(root: str, path: str) -> bool:
    return bool(git(root, "ls-files", "--", path))


def is_ignored(root: str, path: str) -> bool:
    """Whether an ignore rule matches it, which has no effect on a file that is tracked."""
    return git(root, "check-ignore", "--no-index", "--quiet", "--", path) is not None


def require_checked_out(root: str, paths: list[str]) -> None:
    """Refuse if a sparse checkout leaves out any of these files, or of those in these folders.

    Git takes a file made in such a place for an edit, and the next commit loses what the tracked one held.
    """
    listed = git(root, "--literal-pathspecs", "ls-files", "-zt", "--", *paths) if paths else None
    skipped = [line[2:] for line in (listed or "").split("\0") if line.startswith("S ")]
    if absent := [path for path in skipped if not os.path.lexists(os.path.join(root, path))]:
        import shlex

        folders = shlex.join(sorted({path.partition("/")[0] for path in absent}))
        raise StorageError(
            f"Git tracks {absent[0]}, but this sparse checkout leaves it out. "
            f"Run `git sparse-checkout add {folders}` in {root}, then try again."
        )


def other_worktrees(root: str) -> list[str]:
    """The same folder in each of the repository's other checkouts."""
    if not (top := top_of(root)):
        return []
    lines = (git(root, "worktree", "list", "--porcelain") or "").split("\n")
    tops = [line.removeprefix("worktree ") for line in lines if line.startswith("worktree ")]
    folders = [os.path.realpath(os.path.join(other, os.path.relpath(root, top))) for other in tops]
    return [folder for folder in folders if folder != root]


def top_of(folder: str) -> str | None:
    """The top of the checkout that holds a folder, found without starting git."""
    return holder(os.path.realpath(folder), ".git")


def _output(root: str, args: tuple[str, ...], stdin: str | None, timeout: float) -> bytes | None:
    command = ["git", "-C", os.fspath(root), *_PLAIN, "--no-optional-locks", *args]
    try:
        given = encode(stdin or "")
        return (_spawn if len(given) <= _PIPE and sys.platform != "win32" else _run)(command, given, timeout)
    except OSError:
        return None


def _run(command: list[str], stdin: bytes, timeout: float) -> bytes | None:
    import subprocess

    try:
        return subprocess.run(
            command, env=_environment(), input=stdin, capture_output=True, timeout=timeout, check=True
        ).stdout
    except subprocess.SubprocessError:
        return None


def _spawn(command: list[str], stdin: bytes, timeout: float) -> bytes | None:
    """Hooks come this way, and importing `subprocess` takes about as long as starting Python."""
    import select

    fed, feeding = os.pipe()
    with open(feeding, "wb") as sink:
        sink.write(stdin)
    reading, writing = os.pipe()
    with open(fed, "rb"), open(reading, "rb", buffering=0) as source:
        streams = [
            (os.POSIX_SPAWN_DUP2, fed, 0),
            (os.POSIX_SPAWN_DUP2, writing, 1),
            (os.POSIX_SPAWN_OPEN, 2, os.devnull, os.O_RDWR, 0),
        ]
        try:
            child = os.posix_spawnp(command[0], command, _environment(), file_actions=streams)
        finally:
            os.close(writing)
        ready, pieces, deadline = select.poll(), [], time.monotonic() + timeout
        ready.register(source)
        while in_time := ready.poll(max(deadline - time.monotonic(), 0) * 1000):
            if not (piece := source.read(1 << 16)):
                break
            pieces.append(piece)
    if not in_time:
        os.kill(child, _SIGKILL)
    try:
        failed = os.waitpid(child, 0)[1]
    except ChildProcessError:  # whoever started us ignores SIGCHLD, so the system has reaped it
        failed = not in_time
    return None if failed else b"".join(pieces)


def _environment() -> dict[str, str]:
    """A git hook in a linked worktree has GIT_DIR alone, with which git takes any folder for the top."""
    return {
        key: value for key, value in os.environ.items() if key != "GIT_DIR" or "GIT_WORK_TREE" in os.environ
    }


def citable_files(root: str) -> list[str]:
    """The `project_files` whose names are UTF-8, as the log and the index need them to be."""
    return [path for path in project_files(root) if well_formed(path) == path]


def project_files(root: str, *, hurried: bool = False) -> list[str]:
    """Paths of the files that git tracks or would track. Some may be deleted, or be symlinks.

    If `hurried`, there are none unless they can be listed in about a second.
    """
    listed = git(
        root, "ls-files", "-z", "--cached", "--others", "--exclude-standard", timeout=1 if hurried else 60
    )
    if listed:
        return sorted(set(listed.split("\0")) - {""})
    most = _QUICK_WALK if hurried else sys.maxsize
    return sorted(walked) if len(walked := walked_files(root, most=most)) <= most else []


def walked_files(root: str, start: str = ".", most: int = sys.maxsize) -> list[str]:
    """Without git's help: a file, or those in a folder. The walk ends once it has more than `most`."""
    if os.path.isfile(os.path.join(root, start)):
        return [start]
    found: list[str] = []
    for folder, folders, names in os.walk(os.path.join(root, start)):
        folders[:] = [name for name in folders if name not in _SKIPPED and not name.startswith(".")]
        inside = os.path.relpath(folder, root).replace(os.sep, "/")
        found += names if inside == "." else [f"{inside}/{name}" for name in names]
        if len(found) > most:
            break
    return found


def author(root: str) -> str:
    """Who is working here: git's user name, else the login name."""
    import getpass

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
