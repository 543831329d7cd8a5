"""The daily cap on unattended calls, counted over all of the user's projects."""

from __future__ import annotations

import os
import time

from efm.core.files import read_text, write_atomic
from efm.core.lock import FileLock
from efm.core.project import user_home

CALLS_A_DAY = 20


def turn(timeout: float) -> FileLock:
    """Held by the one process that may spend calls."""
    return FileLock(os.path.join(user_home(), "judge.lock"), timeout)


def left() -> int:
    return max(0, CALLS_A_DAY - len(_calls_today()))


def spend() -> None:
    """Before the call, since one that fails may be billed too."""
    write_atomic(_path(), "".join(f"{day}\n" for day in [*_calls_today(), _today()]))


def _calls_today() -> list[str]:
    days = read_text(_path(), lossless=True).split() if os.path.isfile(_path()) else []
    return [day for day in days if day == _today()]


def _today() -> str:
    return time.strftime("%Y-%m-%d")


def _path() -> str:
    return os.path.join(user_home(), "judge-calls.txt")
