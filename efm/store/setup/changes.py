"""File changes gathered first and made afterwards, so that a refusal or a dry run touches nothing."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Literal

from efm.core.errors import StorageError
from efm.core.files import codec_of, decode, storage_error, write_atomic
from efm.core.git import require_checked_out
from efm.core.project import Project


@dataclass(frozen=True)
class Change:
    action: Literal["create", "update", "remove"]
    path: str


class Changes:
    """Paths start at the project's root. A read sees what has been planned so far.

    A symlink that leads out of the project is left alone, with a warning, unless `follow_links` is set.
    """

    def __init__(self, project: Project, *, follow_links: bool = False) -> None:
        self.project = project
        self.warnings: list[str] = []
        self._follow_links = follow_links
        self._planned: dict[str, bytes | None] = {}

    def read(self, path: str) -> bytes | None:
        return self._planned[path] if path in self._planned else self._on_disk(path)

    def text(self, path: str) -> str:
        """The file, or "", with its BOM, line ends and stray bytes: `write_text` keeps them."""
        data = self.read(path) or b""
        return decode(data, path, lossless=codec_of(data) == "utf-8", as_saved=True)

    def write_text(self, path: str, text: str) -> None:
        self.write(path, text.encode(codec_of(self.read(path) or b""), "surrogateescape"))

    def write(self, path: str, data: bytes | None) -> None:
        """Plan the file's content; None removes it."""
        if data == self._on_disk(path):
            self._planned.pop(path, None)
        elif self._follow_links or self.project.relative(path) is not None:
            self._planned[path] = data
        else:
            self.warnings.append(
                f"{path} links out of the project and was skipped. --force follows the link."
            )

    def names(self, folder: str) -> list[str]:
        """The files directly in a folder, as it is on disk."""
        try:
            return sorted(item.name for item in os.scandir(self.project.absolute(folder)) if item.is_file())
        except OSError:
            return []

    def summary(self) -> list[Change]:
        """What `apply` will do."""
        return [
            Change("remove" if data is None else "create" if self._on_disk(path) is None else "update", path)
            for path, data in self._planned.items()
        ]

    def check(self) -> None:
        """Refuse to create a file that git tracks, and a sparse checkout has left out."""
        created = [change.path for change in self.summary() if change.action == "create"]
        require_checked_out(self.project.root, created)

    def apply(self) -> None:
        self.check()
        for path, data in self._planned.items():
            target = os.path.realpath(self.project.absolute(path))  # a link stays a link
            if data is not None:
                write_atomic(target, data)
                continue
            try:
                os.unlink(self.project.absolute(path))
            except OSError as error:
                raise storage_error(path, error) from error
        self._planned.clear()

    def _on_disk(self, path: str) -> bytes | None:
        try:
            with open(self.project.absolute(path), "rb") as file:
                return file.read()
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StorageError(
                f"Cannot read {path}: {error.strerror}. Make it a readable file or move it, then try again."
            ) from error


def newline(text: str) -> str:
    """The line end that the text uses."""
    return "\r\n" if "\r\n" in text else "\n"
