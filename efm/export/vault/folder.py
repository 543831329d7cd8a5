"""Writing into someone else's folder: only files that an export wrote, and that nobody has edited since."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING

from efm.core import cache, files
from efm.core.errors import InvalidError
from efm.export.vault.names import folded

if TYPE_CHECKING:
    from efm.core.record import Json

MANIFEST = ".efm-export.json"
_FORBIDDEN = {".git", ".obsidian"}


def notes_in(vault: Path) -> Iterator[Path]:
    """Markdown files, but not hidden ones, and none behind a symlink."""
    for folder, folders, names in os.walk(vault):
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name != "node_modules")
        paths = (Path(folder, name) for name in sorted(names) if name.lower().endswith(".md"))
        yield from (path for path in paths if path.is_file() and not path.is_symlink())


class Folder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.root = Path(path).resolve()
        if _FORBIDDEN.intersection(part.lower() for part in self.root.parts):
            raise InvalidError(f"{path} is inside .git or .obsidian. Name the vault's own folder.")
        if self.root.exists() and not self.root.is_dir():
            raise InvalidError(f"{path} is a file. Name a folder.")
        self._ours: dict[str, str] = cache.load(str(self.root / MANIFEST), dict) or {}
        theirs = (
            note for note in notes_in(self.root) if note.relative_to(self.root).as_posix() not in self._ours
        )
        self._their_names = {folded(note.stem) for note in theirs if not _is_exported(note)}

    def is_foreign(self, name: str) -> bool:
        return folded(name) in self._their_names

    def update(self, notes: dict[str, str]) -> Json:
        """Make the export hold `notes`, by path. Returns the paths `written`, `removed` and `skipped`."""
        for name in [*notes, MANIFEST]:
            if not self._is_inside(name):
                raise InvalidError(
                    f"{self.root / name} leads out of the vault through a symlink. Remove the link."
                )
        report: Json = {"vault": str(self.root), "written": [], "removed": [], "skipped": [], "unchanged": 0}
        manifest = {}
        for name in sorted(self._ours.keys() - notes.keys()):
            if self._is_inside(name) and name.endswith(".md") and self._digest(name) == self._ours[name]:
                files.remove(str(self.root / name))
                report["removed"].append(name)
        for name, text in notes.items():
            present, wanted = self._digest(name), _digest(text)
            if present == wanted:
                report["unchanged"] += 1
            elif present is None or present == self._ours.get(name):
                files.write_atomic(self.root / name, text)
                report["written"].append(name)
            else:
                report["skipped"].append(name)
                wanted = self._ours.get(name, "")
            manifest[name] = wanted
        if manifest != self._ours:
            files.write_atomic(self.root / MANIFEST, json.dumps(manifest, indent=0, sort_keys=True) + "\n")
        return report

    def _is_inside(self, name: str) -> bool:
        real = (self.root / name).resolve()
        return real.is_relative_to(self.root) and not _FORBIDDEN.intersection(map(str.lower, real.parts))

    def _digest(self, name: str) -> str | None:
        path = self.root / name
        if not os.path.lexists(path):
            return None
        return (
            _digest(files.read_text(path, lossless=True))
            if path.is_file() and not path.is_symlink()
            else "not a note"
        )


def _is_exported(note: Path) -> bool:
    """An export that was cut short has left notes but no manifest; their names are still its own."""
    with note.open("rb") as file:
        return file.read(12).replace(b"\r", b"").startswith(b"---\nefm_")


def _digest(text: str) -> str:
    return sha256(files.encode(text)).hexdigest()[:16]
