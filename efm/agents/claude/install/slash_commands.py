"""The /memory-* commands in `.claude/commands/`.

An installed copy carries a checksum, so that any clone can tell it from a file that a person wrote or edited.
"""

from __future__ import annotations

import hashlib
import re
from pathlib import Path

from efm.core.files import decode, encode, read_text
from efm.core.project import asset
from efm.store.setup.changes import Changes

FOLDER = ".claude/commands"
_REPLACED = ".memory/local/replaced"
_STAMP = re.compile(r"^# Installed by `efm init` \((\w+)\)\n", re.MULTILINE)


def shipped() -> dict[str, str]:
    """The text of each command, by its path in a project."""
    files = sorted(Path(asset(*FOLDER.split("/"))).glob("memory-*.md"))
    return {f"{FOLDER}/{file.name}": read_text(file) for file in files}


def install(changes: Changes, *, force: bool) -> None:
    commands = shipped()
    for path in _installed(changes):
        if path not in commands:
            changes.write(path, None)
    for path, text in commands.items():
        old = changes.read(path)
        if old is not None and decode(old, lossless=True) in (text, _stamped(text)):
            continue
        if old is not None and not _untouched(old):
            if not force:
                changes.warnings.append(f"{path} is yours, or was edited, and was kept. --force replaces it.")
                continue
            changes.write(_backup(path), old)
        changes.write(path, _stamped(text).encode())


def uninstall(changes: Changes) -> None:
    """Remove EFM's copies, and put back what --force replaced."""
    for path in _installed(changes):
        changes.write(path, changes.read(_backup(path)))
        changes.write(_backup(path), None)
    for path in shipped():
        if is_stamped(changes.read(path) or b""):
            changes.warnings.append(f"{path} was edited, and was kept.")


def outdated(changes: Changes) -> list[str]:
    """The commands that `install` would write."""
    return [
        path
        for path, text in shipped().items()
        if (old := changes.read(path)) is None
        or (_untouched(old) and decode(old, lossless=True) != _stamped(text))
    ]


def is_stamped(content: bytes) -> bool:
    return _STAMP.search(decode(content, lossless=True)) is not None


def _installed(changes: Changes) -> list[str]:
    paths = [f"{FOLDER}/{name}" for name in changes.names(FOLDER) if name.startswith("memory-")]
    return [path for path in paths if _untouched(changes.read(path) or b"")]


def _backup(path: str) -> str:
    return f"{_REPLACED}/{path.rpartition('/')[2]}"


def _stamped(text: str) -> str:
    """The stamp is a comment that ends the front matter, where the model does not see it."""
    stamp = f"# Installed by `efm init` ({_checksum(text)})\n"
    return text.replace("\n---\n", f"\n{stamp}---\n", 1) if text.startswith("---\n") else text + stamp


def _untouched(content: bytes) -> bool:
    text = decode(content, lossless=True)
    stamp = _STAMP.search(text)
    return stamp is not None and stamp[1] == _checksum(_STAMP.sub("", text))


def _checksum(text: str) -> str:
    return hashlib.sha256(encode(text.strip())).hexdigest()[:8]
