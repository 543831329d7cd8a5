"""A log's files: where they are, whether they have changed, and appending to them."""

from __future__ import annotations

import os

from efm.core import files, quick
from efm.core.errors import InvalidError, StorageError
from efm.core.lock import FolderLock
from efm.core.project import STORE, Project, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.schema.config import Config

WRITABLE_SCOPES = ("project", "local", "user")


class Log:
    """`events.jsonl` with its segments and its archive."""

    def __init__(self, scope: str, folder: str, *, archive: str | None = None, team: bool = False) -> None:
        self.scope = scope
        self.folder = folder
        self.team = team
        self.path = os.path.join(folder, "events.jsonl")
        self.segment_folder = os.path.join(folder, "segments")
        self.archive = archive or os.path.join(folder, "archive")
        self.damaged = os.path.join(folder, "damaged")

    def segments(self) -> list[str]:
        return _listed(self.segment_folder, "")

    def parts(self) -> list[str]:
        """Segments come first: a line typed into the log then succeeds them, and a reader beside a
        compaction, which moves lines from them to the log, misses none."""
        return [*self.segments(), self.path]

    def shard(self, quarter: str) -> str:
        return os.path.join(self.archive, f"events_{quarter}.jsonl")

    def shards(self) -> list[str]:
        return _listed(self.archive, "events_")

    def signature(self) -> str:
        signature = files.signature(self.path)
        if segments := self.segments():
            import zlib

            listing = " ".join(path + files.signature(path) for path in segments)
            signature += f"+{len(segments)}:{zlib.crc32(os.fsencode(listing))}"
        return signature

    def size(self) -> int:
        return sum(os.path.getsize(path) for path in self.parts() if os.path.exists(path))

    def lock(self, timeout: float = 120.0) -> FolderLock:
        """Held for every write to these files."""
        if self.scope == "local":
            files.private_folder(self.folder)
        return FolderLock(self.folder, timeout)

    def append(self, lines: list[bytes]) -> None:
        """Returns once the lines are on the disk, and leaves none of them if it fails. Hold the lock."""
        data = b"".join(line + b"\n" for line in lines)
        if self.team:
            from hashlib import sha256

            # Git compares files in 64-byte steps, and would take a new segment for a compacted one renamed,
            # which conflicts if both sides have compacted. A varying indent puts the two out of step.
            indent = b" " * (2 + sha256(data).digest()[0] % 62)
            data = b"".join(indent + line + b"\n" for line in lines)
            name = sha256(data).hexdigest()[:16] + ".jsonl"
            files.write_atomic(self.own(os.path.join(self.segment_folder, name)), data, durable=True)
        else:
            if not os.path.lexists(self.path):
                self.require_checked_out()
            append_durably(self.own(self.path), data)

    def require_checked_out(self) -> None:
        """For whatever creates these files, or must see them all."""
        if self.scope == "project":
            from efm.core.git import require_checked_out

            require_checked_out(os.path.dirname(self.folder), [self.path, self.segment_folder, self.archive])

    def own(self, path: str) -> str:
        """Refuse to write through a symlink, which a repository could aim at any of the user's files."""
        for link in (path, os.path.dirname(path)):
            if link != self.folder and os.path.islink(link):
                raise StorageError(
                    f"{link} is a symbolic link. Replace it with the real thing, then try again."
                )
        return path


def append_durably(path: str, data: bytes) -> None:
    from efm.core.migration import converted_log

    try:
        os.makedirs(os.path.dirname(path), exist_ok=True)
        with open(path, "a+b", buffering=0) as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if (converted := converted_log(path, file.read(65536))) is None:
                file.seek(max(size - 1, 0))
                rest = memoryview((b"\n" if file.read(1) not in (b"", b"\n") else b"") + data)
                try:
                    while rest:
                        rest = rest[file.write(rest) :]
                    os.fsync(file.fileno())
                except BaseException:
                    file.truncate(size)
                    raise
                if not size:
                    files.sync_folder(os.path.dirname(path))
                return
        files.write_atomic(path, converted.rstrip(b"\n") + b"\n" + data, durable=True)
    except OSError as error:
        raise files.storage_error(path, error) from error


def logs_of(project: Project, config: Config) -> list[Log]:
    """Every log that the project reads, its own first. The first that has an id wins."""
    archive = None
    if config.compaction.archive_dir != f"{STORE}/archive":
        inside = project.relative(config.compaction.archive_dir)
        if inside is None:
            raise InvalidError("compaction.archive_dir is outside the project. Set it to a folder inside.")
        archive = project.absolute(inside)
    return [
        Log("project", project.store, archive=archive, team=config.team.enabled),
        Log("local", os.path.join(project.main_store(), "local")),
        Log("user", os.path.join(user_home(), "memory")),
        *(Log(name, folder) for name, folder in shared_stores().items() if folder != project.store),
    ]


def signature_of(logs: list[Log]) -> str:
    return " ".join(f"{log.scope}={log.signature()}" for log in logs)


def shared_stores_file() -> str:
    return os.path.join(user_home(), "stores.json")


def shared_stores() -> dict[str, str]:
    """The read-only stores that the user has listed, as folders by name. A repository cannot add one."""
    try:
        listed = quick.loads(files.read_text(shared_stores_file()))
        return {name: os.fspath(folder) for name, folder in listed.items() if name not in WRITABLE_SCOPES}
    except FileNotFoundError:
        return {}
    except (OSError, ValueError, AttributeError, TypeError) as error:
        raise InvalidError(
            f"{shared_stores_file()} must map names to folders ({error}). Correct or delete it."
        ) from None


def _listed(folder: str, prefix: str) -> list[str]:
    try:
        names = sorted(os.listdir(folder))
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [
        os.path.join(folder, name) for name in names if name.startswith(prefix) and name.endswith(".jsonl")
    ]
