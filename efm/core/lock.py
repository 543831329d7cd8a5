"""A lock held by the operating system, so that a killed process never leaves it stuck."""

from __future__ import annotations

import os
import sys
import time

from efm.core.errors import StorageError
from efm.core.files import storage_error

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

    def _release(descriptor: int) -> None:
        """Windows takes its time over a lock that is left to the closing of its file."""
        try:
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
        finally:
            os.close(descriptor)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)

    _release = os.close


class BusyError(StorageError):
    """Another process held the lock for the whole wait."""


class FileLock:
    """Exclusive between processes and between threads. Not re-entrant."""

    def __init__(self, path: str, timeout: float = 120.0) -> None:
        self.path = path
        self.timeout = timeout

    def __enter__(self) -> None:
        try:
            self._descriptor = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise storage_error(self.path, error) from error
        deadline = time.monotonic() + self.timeout
        while True:
            try:
                return _take(self._descriptor)
            except OSError:
                if time.monotonic() >= deadline:
                    os.close(self._descriptor)
                    raise BusyError(
                        f"Another efm process has held {self.path} for {self.timeout:g} s. "
                        "Wait for it to finish, then try again."
                    ) from None
                time.sleep(0.003)

    def __exit__(self, *_: object) -> None:
        _release(self._descriptor)
