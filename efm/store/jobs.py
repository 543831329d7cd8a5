"""Slow work, queued on disk for one short-lived detached process, and the notices that it leaves."""

from __future__ import annotations

import os
import sys

from efm.core import files, quick
from efm.core.lock import BusyError, FileLock
from efm.core.project import Project


def enqueue(project: Project, kind: str, **args: object) -> None:
    """The same job is queued only once. `efm.worker` lists the kinds."""
    import zlib

    job = quick.dumps({"kind": kind, "args": args})
    path = os.path.join(project.make_cache("queue"), f"{kind}-{zlib.crc32(job.encode()):08x}.json")
    if not os.path.exists(path):
        files.write_atomic(path, job)


def queued(project: Project) -> list[str]:
    try:
        names = sorted(os.listdir(project.cache("queue")))
    except FileNotFoundError:
        return []
    return [project.cache("queue", name) for name in names if name.endswith(".json")]


def worker_lock(project: Project, timeout: float = 0) -> FileLock:
    return FileLock(project.cache("worker.lock"), timeout)


def start_worker(project: Project) -> None:
    """Start the worker, unless one is running."""
    try:
        with worker_lock(project):
            pass
    except BusyError:
        return  # it looks at the queue once more after letting go of the lock
    detach("efm.worker", project.root)


def detach(module: str, *arguments: str) -> None:
    """Run a module in a process that outlives this one and holds none of its pipes."""
    if os.environ.get("EFM_NO_WORKER"):
        return
    command = [sys.executable, "-E", "-P", "-m", module, *arguments]
    if sys.platform == "win32":
        import subprocess

        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        quiet = subprocess.DEVNULL
        subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet, creationflags=flags)
    else:  # importing subprocess would cost the Stop hook a third of its time
        to_null = [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_RDWR, 0) for descriptor in range(3)]
        os.posix_spawn(sys.executable, command, os.environ, file_actions=to_null, setpgroup=0)


def leave_notices(project: Project, notices: list[str], *, for_start: bool = False) -> None:
    """For the user, once: from the next hook, or with `for_start` at the next start."""
    if notices:
        project.make_cache()
        with open(_notices(project, for_start), "a", encoding="utf-8", errors="replace") as file:
            file.write("".join(" ".join(notice.split()) + "\n" for notice in notices))


def take_notices(project: Project, *, for_start: bool = False) -> list[str]:
    path = _notices(project, for_start)
    taken = f"{path}.{os.getpid()}"
    try:
        os.rename(path, taken)  # of two hooks at once, one gets them
    except OSError:
        return []
    notices = files.read_text(taken, lossless=True).splitlines()
    files.remove(taken)
    return list(dict.fromkeys(notices))


def _notices(project: Project, for_start: bool) -> str:
    return project.cache("findings.txt" if for_start else "notices.txt")
