"""What this clone was like before `efm init`, so that `efm uninstall` can put it back."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from pydantic import BaseModel, ConfigDict, ValidationError

from efm.agents.merging import RECEIPT
from efm.agents.merging.sections import Section
from efm.core.files import private_folder, write_atomic
from efm.core.project import Project
from efm.store.setup.changes import Changes

# Uninstall removes these once they are empty, unless they were so before.
SHARED_FOLDERS = (".claude/commands", ".claude/rules", ".claude")
SHARED_FILES = ("CLAUDE.md", ".claude/CLAUDE.md", ".claude/.gitignore")


class Receipt(BaseModel):
    """Untracked. Without one, uninstall still recognises and removes what is EFM's."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    were_empty: list[str] = []
    """The shared files and folders that were there, but empty."""
    settings: bytes | None = None
    """settings.local.json as it was."""
    shared_settings: bytes | None = None
    """settings.json as it was."""
    originals: dict[str, bytes] = {}
    """The other clients' settings files as they were."""
    local: bool = False
    """Whether the last init was asked to leave settings.json alone."""
    granted: list[str] = []
    """The permission rules that EFM added."""
    new_store: dict[str, str] = {}
    """If init created the store, a checksum of each file that it wrote there."""

    @classmethod
    def load(cls, project: Project) -> Receipt | None:
        try:
            with open(project.absolute(RECEIPT), "rb") as file:
                return cls.model_validate_json(file.read())
        except (OSError, ValidationError):
            return None

    @classmethod
    def begin(cls, project: Project) -> Receipt:
        paths = (*SHARED_FOLDERS, *SHARED_FILES)
        return cls(were_empty=[path for path in paths if _is_empty(Path(project.absolute(path)))])

    def remember(self, changes: Changes, path: str) -> None:
        if (content := changes.read(path)) is not None:
            self.originals[path] = content

    def note_empty(self, changes: Changes) -> None:
        """Record the empty files and folders that the changes are about to fill."""
        paths = {str(part) for change in changes.summary() for part in _with_folders(change.path)}
        empty = (path for path in paths if _is_empty(Path(changes.project.absolute(path))))
        self.were_empty = sorted({*self.were_empty, *empty})

    def remove_folders(self, project: Project, paths: Iterable[str]) -> None:
        """Those at and above the paths that are empty now, and were not so before."""
        for folder in (str(part) for path in paths for part in _with_folders(path)):
            if folder not in self.were_empty:
                with suppress(OSError):
                    os.rmdir(project.absolute(folder))

    def cut(self, changes: Changes, section: Section) -> None:
        """Take a section out of its file, and remove the file if it was made for the section."""
        text = changes.text(section.path)
        if not section.found(text):
            return
        rest = section.cut(text)
        if rest or section.path in self.were_empty or os.path.islink(changes.project.absolute(section.path)):
            changes.write_text(section.path, rest)
        else:
            changes.write(section.path, None)

    def save(self, project: Project) -> None:
        if self != self.load(project):
            path = project.absolute(RECEIPT)
            private_folder(os.path.dirname(path))
            write_atomic(path, self.model_dump_json(indent=2))
            os.chmod(path, 0o600)  # settings can hold keys


def _with_folders(path: str) -> list[PurePosixPath]:
    return [PurePosixPath(path), *PurePosixPath(path).parents[:-1]]


def _is_empty(path: Path) -> bool:
    return not any(path.iterdir()) if path.is_dir() else path.is_file() and not path.stat().st_size
