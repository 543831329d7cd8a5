"""Reading files as people save them, and writing them so that a crash leaves the old or the new."""

from __future__ import annotations

import os
import sys

from efm.core.errors import StorageError

TYPE_CHECKING = False  # importing typing would cost every hook several milliseconds
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable


def decode(data: bytes) -> str:
    """Text with `\\n` line ends, from UTF-8, UTF-16 with a BOM, or failing those Windows-1252."""
    if data[:2] in (b"\xff\xfe", b"\xfe\xff"):
        text = data.decode("utf-16", "replace")
    else:
        try:
            text = data.decode("utf-8").removeprefix("\ufeff")
        except UnicodeDecodeError:
            text = data.decode("cp1252", "replace")
    return unix_lines(text)


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: str | os.PathLike[str]) -> str:
    with open(path, "rb") as file:
        return decode(file.read())


def signature(path: str) -> str:
    """Changes whenever the file does, even if its size and modification time are put back."""
    try:
        stat = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"


def storage_error(path: str | os.PathLike[str], error: OSError) -> StorageError:
    import errno

    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    step = "Free some disk space" if full else "Check that the folder exists and is writable"
    return StorageError(f"Cannot write {os.fspath(path)}: {error.strerror or error}. {step}, then try again.")


def write_atomic(
    path: str | os.PathLike[str], data: str | bytes | Iterable[bytes], *, durable: bool = False
) -> None:
    """Replace the file in one step, keeping its mode. `durable` also flushes it to the disk."""
    path = os.fspath(path)
    folder, name = os.path.split(path)
    temporary = os.path.join(folder, f".{name[:80]}.{os.urandom(4).hex()}.tmp")
    if isinstance(data, str):
        data = data.encode("utf-8", "replace")
    try:
        os.makedirs(folder or ".", exist_ok=True)
        with open(temporary, "wb", 2**16) as file:
            file.writelines([data] if isinstance(data, bytes) else data)
            if durable:
                file.flush()
                os.fsync(file.fileno())
        if os.path.exists(path):
            os.chmod(temporary, os.stat(path).st_mode & 0o777)
        _patiently(os.replace, temporary, path)
        if durable:
            sync_folder(folder)
    except OSError as error:
        raise storage_error(path, error) from error
    finally:
        remove(temporary)


def _patiently(change: Callable[..., None], *paths: str) -> None:
    """On Windows a file cannot be replaced or deleted while a reader, such as a hook, has it open."""
    if sys.platform == "win32":
        import time

        for _ in range(100):
            try:
                return change(*paths)
            except PermissionError:
                time.sleep(0.05)
    return change(*paths)


def sync_folder(folder: str) -> None:
    """Make a new or renamed file's name survive a power cut. Windows has no such call."""
    if sys.platform != "win32":
        descriptor = os.open(folder or ".", os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def remove(path: str) -> None:
    """Delete a file if it is there."""
    if os.path.lexists(path):
        try:
            _patiently(os.unlink, path)
        except FileNotFoundError:
            pass


def remove_leftovers(*folders: str) -> None:
    """Delete what a killed `write_atomic` of a `.jsonl` file left. Hold the lock that its writers take."""
    for folder in filter(os.path.isdir, folders):
        for name in os.listdir(folder):
            if name.startswith(".") and ".jsonl." in name and name.endswith(".tmp"):
                remove(os.path.join(folder, name))


def private_folder(path: str) -> str:
    """Create a folder that git ignores by itself, whatever the project's ignore files say."""
    marker = os.path.join(path, ".gitignore")
    if not os.path.exists(marker):
        write_atomic(marker, "*\n")
    return path
