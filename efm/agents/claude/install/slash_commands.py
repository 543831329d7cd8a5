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
from efm.text.markdown import FRONT_MATTER, unformatted

FOLDER = ".claude/commands"
_REPLACED = ".memory/local/replaced"
_STAMP = re.compile(r"^[ \t]*# Installed by `efm init` \((\w+)\)[ \t]*\n", re.MULTILINE)
# The commands of 4.0, whose stamps counted white space too, by today's checksum.
_FROM_4_0 = (
    *("8f1fdd54", "9e2e1748", "c3d0fb81", "eaf6bd7e", "5d9849bf", "29719d18"),
    *("dcd63435", "d1a9cedd", "af853c21", "d79af996", "e155cacc"),
)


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
        if old is not None and _says(old, text):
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
        if (old := changes.read(path)) is None or (_untouched(old) and not _says(old, text))
    ]


def is_stamped(content: bytes) -> bool:
    return bool(_unstamped(content)[1])


def _installed(changes: Changes) -> list[str]:
    paths = [f"{FOLDER}/{name}" for name in changes.names(FOLDER) if name.startswith("memory-")]
    return [path for path in paths if _untouched(changes.read(path) or b"")]


def _backup(path: str) -> str:
    return f"{_REPLACED}/{path.rpartition('/')[2]}"


def _stamped(text: str) -> str:
    """The stamp is a comment that ends the front matter, where the model does not see it."""
    stamp = f"# Installed by `efm init` ({_checksum(text)})\n"
    return text.replace("\n---\n", f"\n{stamp}---\n", 1) if text.startswith("---\n") else text + stamp


def _unstamped(content: bytes) -> tuple[str, str]:
    """The text without its stamp, and the checksum in that. One below the front matter is only quoted."""
    text = decode(content, lossless=True)
    head = FRONT_MATTER.match(text)
    stamp = _STAMP.search(text, 0, head.end() if head else 0)
    return (text[: stamp.start()] + text[stamp.end() :], stamp[1]) if stamp else (text, "")


def _says(content: bytes, text: str) -> bool:
    return unformatted(_unstamped(content)[0]) == unformatted(text)


def _untouched(content: bytes) -> bool:
    text, stamp = _unstamped(content)
    checksum = _checksum(text)
    return bool(stamp) and (stamp in (checksum, _digest(text.strip())) or checksum in _FROM_4_0)


def _checksum(text: str) -> str:
    return _digest(unformatted(text))


def _digest(text: str) -> str:
    return hashlib.sha256(encode(text)).hexdigest()[:8]
