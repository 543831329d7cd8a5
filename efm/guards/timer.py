"""Running patterns under a time limit.

Python cannot stop a running match from a thread, and notices a signal late or, on Windows, never. So
matching happens in a child process that has the system end it when one job overruns. Nothing outlives a
killed parent, and a new child goes on with the next job.
"""

from __future__ import annotations

import io
import marshal
import os
import re
import sys
import time

from efm.guards.search import Hit, Job, search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

TOO_SLOW = "its pattern ran out of time"
_STARTED = b"started"
_SECONDS = 0.25
_CHARACTERS_PER_LIMIT = 500_000  # a text of this length gets twice the time
_FIRST_TRY = 0.02
_FIRST_TRIES = 10.0  # seconds for all of them, well within a hook's timeout
_MOST_OVERRUNS = 3


def search_all(jobs: list[Job], patience: float | None = None) -> list[list[Hit] | str]:
    """For each job its hits, or why there is no answer.

    Every job gets a brief try before any gets its full time, so that slow patterns cannot crowd out sound
    ones. `patience` is the seconds after which no further slow job is started.
    """
    answers: dict[int, list[Hit] | str] = {}
    _round(jobs, answers, _FIRST_TRY, _FIRST_TRIES if patience else None)
    _round(jobs, answers, _SECONDS, patience)
    return [answers.get(i, TOO_SLOW) for i in range(len(jobs))]


def _round(
    jobs: list[Job], answers: dict[int, list[Hit] | str], seconds: float, patience: float | None
) -> None:
    """Try each unanswered job once. A guard that keeps overrunning is not tried on further texts."""
    started = time.monotonic()
    pending = [i for i in range(len(jobs)) if i not in answers]
    overruns = []
    while pending and (patience is None or time.monotonic() - started < patience):
        done = _run([jobs[i] for i in pending], seconds)
        answers.update(zip(pending, done, strict=False))
        if pending := pending[len(done) :]:
            overruns.append(slow := jobs[pending.pop(0)][:3])
            if overruns.count(slow) >= _MOST_OVERRUNS:
                pending = [i for i in pending if jobs[i][:3] != slow]


def _run(jobs: list[Job], seconds: float) -> list[list[Hit] | str]:
    """The answers up to the first job that overruns."""
    try:
        stream = io.BytesIO((_fork if _can_fork() else _spawn)(jobs, seconds))
    except OSError:
        stream = io.BytesIO()
    if stream.read(len(_STARTED)) != _STARTED:
        return ["no process could be started to match its pattern" for _ in jobs]
    answers = []
    try:
        while True:
            answers.append(marshal.load(stream))
    except EOFError:
        return answers


def _can_fork() -> bool:
    """Forking takes a millisecond, but is safe only in a process with one thread."""
    threading = sys.modules.get("threading")
    return hasattr(os, "fork") and (threading is None or threading.active_count() == 1)


def _fork(jobs: list[Job], seconds: float) -> bytes:
    if sys.platform == "win32":
        raise OSError("Windows cannot fork")
    reading, writing = os.pipe()
    with open(reading, "rb") as source:
        with open(writing, "wb") as sink:
            if (child := os.fork()) == 0:
                try:
                    source.close()
                    _work(jobs, seconds, sink, _end_after_processor_time)
                finally:
                    os._exit(0)
        output = source.read()
    try:
        os.waitpid(child, 0)
    except ChildProcessError:
        pass  # whoever started us ignores SIGCHLD, so the system has reaped it
    return output


def _spawn(jobs: list[Job], seconds: float) -> bytes:
    import subprocess

    home = os.path.dirname(os.path.dirname(os.path.dirname(os.path.abspath(__file__))))
    code = f"import sys; sys.path.append(sys.argv[1]); from {__name__} import _serve; _serve()"
    command = [sys.executable, "-I", "-S", "-c", code, home]
    return subprocess.run(command, input=marshal.dumps((jobs, seconds)), capture_output=True).stdout


def _serve() -> None:
    jobs, seconds = marshal.loads(sys.stdin.buffer.read())
    _work(jobs, seconds, sys.stdout.buffer, _end_after_clock_time)


def _end_after_processor_time(seconds: float) -> None:
    """A busy machine does not use this limit up."""
    import _signal  # type: ignore[import-not-found]  # `signal` spends a millisecond building its enums

    _signal.signal(_signal.SIGPROF, _signal.SIG_DFL)
    _signal.setitimer(_signal.ITIMER_PROF, seconds)


def _end_after_clock_time(seconds: float) -> None:
    """The fault handler's watchdog is a native thread, which needs no turn at the interpreter's lock."""
    import faulthandler

    faulthandler.dump_traceback_later(seconds * 2, exit=True, file=2)


def _work(jobs: list[Job], seconds: float, sink: BinaryIO, end_after: Callable[[float], None]) -> None:
    sys.stderr = sys.stdout = io.StringIO()  # compiling may warn, and a hook's output must stay JSON
    sink.write(_STARTED)
    sink.flush()
    for job in jobs:
        end_after(seconds * (1 + len(job[-1]) / _CHARACTERS_PER_LIMIT))
        answer: list[Hit] | str
        try:
            answer = search(job)
        except (re.error, Warning, OverflowError, RecursionError, ValueError, MemoryError) as error:
            answer = f"its pattern is not a valid regular expression ({error})"
        marshal.dump(answer, sink)
        sink.flush()
