"""A lock held by the operating system, so that a killed process never leaves it stuck."""

from __future__ import annotations

import os
import sys
import time

from efm.core.errors import StorageError
from efm.core.files import private_folder, storage_error

if sys.platform == "win32":
    import msvcrt

    _HELD = PermissionError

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

    _HELD = (BlockingIOError, PermissionError)  # a Windows share gives the second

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
        self._descriptor = self._wait_for(self._open(), time.monotonic() + self.timeout)

    def __exit__(self, *_: object) -> None:
        _release(self._descriptor)

    def _open(self) -> int:
        try:
            return os.open(self.path, os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise storage_error(self.path, error) from error

    def _wait_for(self, descriptor: int, deadline: float) -> int:
        """Returns the descriptor once it is locked, and closes it if it cannot be."""
        try:
            while not self._try(descriptor):
                if time.monotonic() >= deadline:
                    raise BusyError(
                        f"Another efm process has held {self.path} for {self.timeout:g} s. "
                        "Wait for it to finish, then try again."
                    )
                time.sleep(0.003)
        except BaseException:
            os.close(descriptor)
            raise
        return descriptor

    def _try(self, descriptor: int) -> bool:
        try:
            _take(descriptor)
        except _HELD:
            return False
        except OSError as error:
            raise StorageError(
                f"Cannot lock {self.path}: {error.strerror}. EFM writes only under a lock. "
                "Turn on file locking for this disk, or work on a local one."
            ) from error
        return True


class FolderLock(FileLock):
    """A lock on a folder that holds even if its `cache/`, where the lock's file is, is deleted meanwhile.

    It takes the folder itself, and then the file, which is all that EFM 4.0 and other machines can see.
    The file alone must do where a folder cannot be locked, as on Windows, which deletes no open file.
    """

    def __init__(self, folder: str, timeout: float = 120.0) -> None:
        super().__init__(os.path.join(folder, "cache", "lock"), timeout)
        self._folder = folder

    def __enter__(self) -> None:
        deadline = time.monotonic() + self.timeout
        self._outer = self._hold_folder(deadline)
        try:
            self._descriptor = self._wait_for(self._open_in_cache(), deadline)
        except BaseException:
            self._release_folder()
            raise

    def __exit__(self, *_: object) -> None:
        try:
            super().__exit__()
        finally:
            self._release_folder()

    def _hold_folder(self, deadline: float) -> int | None:
        try:
            os.makedirs(self._folder, exist_ok=True)
            return self._wait_for(os.open(self._folder, os.O_RDONLY), deadline)
        except BusyError:
            raise
        except (OSError, StorageError):
            return None

    def _release_folder(self) -> None:
        if self._outer is not None:
            _release(self._outer)

    def _open_in_cache(self, retries: int = 5) -> int:
        try:
            private_folder(os.path.dirname(self.path))
            return self._open()
        except StorageError as error:
            if retries and isinstance(error.__cause__, FileNotFoundError | FileExistsError):
                return self._open_in_cache(retries - 1)  # the cache went while it was being made
            raise
