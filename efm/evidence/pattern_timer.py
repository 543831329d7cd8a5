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

from efm.evidence.pattern_search import Hit, Job, search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import BinaryIO

TOO_SLOW = "its pattern ran out of time"
_NOT_REACHED = "other patterns used up the time"
_STARTED = b"started"
_SECONDS = 0.25
_SECONDS_PER_CHARACTER = 5e-7
_SHORTEST = 0.02
_MOST_OVERRUNS = 3


def search_all(jobs: list[Job], deadline: float | None = None) -> list[list[Hit] | str]:
    """For each job its hits, or why there is no answer. `deadline` is a `time.monotonic()`."""
    answers: dict[int, list[Hit] | str] = {}
    overruns: list[Job] = []
    seconds = _SECONDS
    while pending := [i for i in range(len(jobs)) if i not in answers]:
        if deadline is not None and time.monotonic() > deadline:
            break
        done = _run([jobs[i] for i in pending], seconds)
        answers.update(zip(pending, done, strict=False))
        if len(done) < len(pending):
            answers[pending[len(done)]] = TOO_SLOW
            overruns.append(slow := jobs[pending[len(done)]])
            if sum(job[:3] == slow[:3] for job in overruns) >= _MOST_OVERRUNS:
                answers.update({i: TOO_SLOW for i in pending[len(done) :] if jobs[i][:3] == slow[:3]})
            if deadline is not None:  # leave time for the sound guards behind a run of slow ones
                seconds = max(seconds / 2, _SHORTEST)
    return [answers.get(i, _NOT_REACHED) for i in range(len(jobs))]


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
    assert sys.platform != "win32"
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
    import signal

    assert sys.platform != "win32"
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, seconds)


def _end_after_clock_time(seconds: float) -> None:
    """The fault handler's watchdog is a native thread, which needs no turn at the interpreter's lock."""
    import faulthandler

    faulthandler.dump_traceback_later(seconds * 2, exit=True, file=2)


def _work(jobs: list[Job], seconds: float, sink: BinaryIO, end_after: Callable[[float], None]) -> None:
    sys.stderr = sys.stdout = io.StringIO()  # compiling may warn, and a hook's output must stay JSON
    sink.write(_STARTED)
    sink.flush()
    for job in jobs:
        end_after(seconds + len(job[-1]) * _SECONDS_PER_CHARACTER)
        answer: list[Hit] | str
        try:
            answer = search(job)
        except (re.error, Warning, OverflowError, RecursionError, ValueError, MemoryError) as error:
            answer = f"its pattern is not a valid regular expression ({error})"
        marshal.dump(answer, sink)
        sink.flush()
