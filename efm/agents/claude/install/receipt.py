"""What this clone was like before `efm init`, so that `efm uninstall` can put it back."""

from __future__ import annotations

import os
from pathlib import Path

from pydantic import BaseModel, ConfigDict, ValidationError

from efm.agents.claude.install.wiring import RECEIPT
from efm.agents.sections import Section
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


def _is_empty(path: Path) -> bool:
    return not any(path.iterdir()) if path.is_dir() else path.is_file() and not path.stat().st_size
