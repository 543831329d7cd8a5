"""Reading files as people save them, and writing them so that a crash leaves the old or the new."""

from __future__ import annotations

import os
import sys

from efm.core.errors import NotTextError, StorageError

TYPE_CHECKING = False  # importing typing would cost every hook several milliseconds
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable

# Longest first: UTF-32's starts with UTF-16's.
_BOMS = {
    b"\xff\xfe\0\0": "utf-32-le",
    b"\0\0\xfe\xff": "utf-32-be",
    b"\xff\xfe": "utf-16-le",
    b"\xfe\xff": "utf-16-be",
}
_MOST_LISTINGS = 5000
_listings: dict[str, tuple[int, set[str]]] = {}


def codec_of(data: bytes) -> str:
    """What a byte order mark (BOM) declares, else UTF-8."""
    return _BOMS.get(data[:4]) or _BOMS.get(data[:2], "utf-8")


def decode(data: bytes, name: str = "The input", *, lossless: bool = False, as_saved: bool = False) -> str:
    """The one way from bytes to text. It never guesses: NotTextError refuses what `codec_of` does not fit.

    `lossless` is for file names, and for what is only compared or searched. It never fails, and keeps each
    stray byte as an escape. `as_saved` keeps the BOM and the line ends, which `tidy` otherwise removes.
    """
    codec = codec_of(data)
    # A surrogate cannot stand for a byte below 128, and in UTF-16 those can be stray too.
    escape = "surrogateescape" if codec == "utf-8" else "backslashreplace"
    try:
        text = data.decode(codec, escape if lossless else "strict")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise NotTextError(
            f"{name} is not valid {codec.upper()} (byte 0x{data[error.start]:02X} on line {line}). "
            "Save it as UTF-8, then try again."
        ) from None
    return text if as_saved else tidy(text)


def encode(text: str) -> bytes:
    """As UTF-8, with the stray bytes that a lossless `decode` kept."""
    return text.encode("utf-8", "surrogateescape")


def tidy(text: str) -> str:
    """Without a BOM, and with `\\n` line ends."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def read_text(path: str | os.PathLike[str], *, lossless: bool = False) -> str:
    with open(path, "rb") as file:
        return decode(file.read(), os.fspath(path), lossless=lossless)


def tail(path: str, size: int) -> bytes:
    """The file's last `size` bytes. Empty if it cannot be read, or is no regular file: a pipe would block."""
    if not os.path.isfile(path):
        return b""
    try:
        with open(path, "rb") as file:
            file.seek(max(os.fstat(file.fileno()).st_size - size, 0))
            return file.read(size)
    except OSError:
        return b""


def signature(path: str) -> str:
    """Changes whenever the file does, even if its size and modification time are put back."""
    try:
        stat = os.stat(path)
    except (FileNotFoundError, NotADirectoryError):
        return "absent"
    return f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}:{stat.st_ino}"


def is_same(one: str, other: str) -> bool:
    try:
        return os.path.samefile(one, other)
    except OSError:
        return False


def as_on_disk(root: str, path: str) -> str:
    """Where letter case is ignored: a path below `root`, with each name spelled as its folder lists it."""
    top, names = path[: len(root)], path[len(root) :].split(os.sep)
    if names[0] or (top != root and not (top.lower() == root.lower() and is_same(top, root))):
        return path
    for name in names[1:]:
        root = os.path.join(root, _listed(root, name))
    return root


def _listed(folder: str, name: str) -> str:
    try:
        changed = os.stat(folder).st_mtime_ns
        if folder not in _listings or _listings[folder][0] != changed:
            if len(_listings) > _MOST_LISTINGS:
                _listings.clear()
            _listings[folder] = changed, set(os.listdir(folder))
    except OSError:
        return name
    names = _listings[folder][1]
    if name in names or not os.path.lexists(os.path.join(folder, name)):
        return name
    from unicodedata import normalize  # macOS also takes an accent in either of its two forms

    wanted = normalize("NFD", name).casefold()
    return next((other for other in names if normalize("NFD", other).casefold() == wanted), name)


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
