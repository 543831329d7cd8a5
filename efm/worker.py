"""The detached process that drains the queue of slow work, then exits. See `efm.store.jobs`."""

from __future__ import annotations

import json
import os
import sys
import threading
import time
from collections.abc import Callable
from importlib import import_module

from efm.agents import conversations as transcripts
from efm.core import files
from efm.core.lock import BusyError
from efm.core.project import Project
from efm.core.text import count
from efm.delivery import rule_files
from efm.pipeline import SYNC, Pipeline
from efm.store import Store, indexing, jobs
from efm.store.failures import record_failure

EMBEDDING_SECONDS = 20  # what is left over is resumed by a later worker, or by `efm sync`
DEADLINE_SECONDS = 120


def _index(store: Store) -> list[str]:
    indexing.sync(store)
    rule_files.refresh(store)
    return []


def _evidence(store: Store) -> list[str]:
    from efm.checks import verification

    notices = verification.refresh(store)
    rule_files.refresh(store)
    return notices


def _compact(store: Store) -> list[str]:
    from efm.store.compacting import compact_if_due

    if done := compact_if_due(store):
        return [f"Compacted the log: {count(done.lines_archived, 'old line')} moved to the archive."]
    return []


def _harvest(store: Store, transcript: str, **args: str) -> list[str]:
    from efm.capture.conversation import harvest

    transcripts.take_note(store.project, transcript)
    return harvest.job(store, transcripts, transcript, **args)


def _pipeline(store: Store, steps: list[str] | None = None) -> list[str]:
    results = Pipeline(store, deadline=time.monotonic() + EMBEDDING_SECONDS).run(steps)
    for result in results:
        if result.status == "failed":
            record_failure(store.project, f"The pipeline's {result.step} step", result.summary)
    return [line for result in results if result.step == SYNC for line in result.findings]


# Each takes the store and the job's arguments, and returns notices. The most awaited come first.
_JOBS: dict[str, Callable[..., list[str]]] = {
    "index": _index,
    "harvest": _harvest,
    "plan": lambda store, **args: import_module("efm.capture.plans.harvest").job(store, **args),
    "judge": lambda store, **args: import_module("efm.agents.judge").job(store, **args),
    "evidence": _evidence,
    "compact": _compact,
    "pipeline": _pipeline,
}


def drain(project: Project) -> None:
    """Run jobs until none is left, unless another process is doing that."""
    while jobs.queued(project):  # a job may arrive just as the lock is let go
        try:
            with jobs.worker_lock(project, 0.1):  # a hook may be trying the lock, to see if we run
                while queued := jobs.queued(project):
                    _run(project, min(queued, key=_priority))
        except BusyError:
            return


def _priority(path: str) -> int:
    return [*_JOBS, kind := os.path.basename(path).partition("-")[0]].index(kind)


def _run(project: Project, path: str) -> None:
    try:
        try:
            job = json.loads(files.read_text(path))
        finally:
            files.remove(path)  # first, so that the same job asked for meanwhile runs again
        store = Store(project, on_saved=rule_files.refresh)
        jobs.leave_notices(project, _JOBS[job["kind"]](store, **job["args"]))
    except Exception as error:
        if os.path.isdir(project.cache()):  # the project may have been deleted under us
            record_failure(project, f"Background {os.path.basename(path).partition('-')[0]} work", error)


def main(root: str) -> None:
    project = Project(root)

    def give_up() -> None:
        record_failure(project, "Background work", f"stopped after {DEADLINE_SECONDS} s; run `efm pipeline`")
        os._exit(0)

    watchdog = threading.Timer(DEADLINE_SECONDS, give_up)
    watchdog.daemon = True
    watchdog.start()
    os.chdir(os.path.abspath(os.sep))  # on Windows, a working folder cannot be deleted
    if sys.platform != "win32":
        os.nice(10)
    drain(project)
    os._exit(0)  # a stalled provider's thread must not keep the process alive


if __name__ == "__main__":
    main(sys.argv[1])
