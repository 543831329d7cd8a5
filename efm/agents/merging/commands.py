"""Claude Code's /memory-* commands, and the skills that are made from them for the other clients.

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
SKILLS = ".agents/skills"
# A skill takes no argument, and these clients cannot be made to ask as Claude Code can.
_SKILL_NOTES = {
    "memory-learn": "If you cannot start a subagent, do that task yourself.",
    "memory-save": "This client may show no permission prompt. Where `efm` makes a draft instead, or an "
    "approval is denied, do not try another way: tell the user to run `efm review` in their own terminal.",
}
_REPLACED = ".memory/local/replaced"
_STAMP = re.compile(r"^[ \t]*# Installed by `efm init` \((\w+)\)[ \t]*\n", re.MULTILINE)
# The commands of 4.0, whose stamps counted white space too, by today's checksum.
_FROM_4_0 = (
    *("8f1fdd54", "9e2e1748", "c3d0fb81", "eaf6bd7e", "5d9849bf", "29719d18"),
    *("dcd63435", "d1a9cedd", "af853c21", "d79af996", "e155cacc"),
)


def shipped(folder: str = FOLDER) -> dict[str, str]:
    """The text of each command, or of each skill, by its path in a project."""
    texts = {
        file.stem: read_text(file) for file in sorted(Path(asset(*FOLDER.split("/"))).glob("memory-*.md"))
    }
    if folder == SKILLS:
        return {f"{SKILLS}/{name}/SKILL.md": _as_skill(name, texts[name]) for name in _SKILL_NOTES}
    return {f"{FOLDER}/{name}.md": text for name, text in texts.items()}


def _as_skill(name: str, command: str) -> str:
    head, _, body = command.partition("\n---\n")
    description = next(line for line in head.splitlines() if line.startswith("description:"))
    body = body.replace("$ARGUMENTS", "(see the user's request)")
    return f"---\nname: {name}\n{description}\n---\n{body}\n{_SKILL_NOTES[name]}\n"


def install(changes: Changes, folder: str, *, force: bool) -> None:
    commands = shipped(folder)
    for path in _installed(changes, folder):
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


def uninstall(changes: Changes, folder: str) -> None:
    """Remove EFM's copies, and put back what --force replaced."""
    for path in _installed(changes, folder):
        changes.write(path, changes.read(_backup(path)))
        changes.write(_backup(path), None)
    for path in shipped(folder):
        if is_stamped(changes.read(path) or b""):
            changes.warnings.append(f"{path} was edited, and was kept.")


def outdated(changes: Changes, folder: str = FOLDER) -> list[str]:
    """The commands that `install` would write."""
    return [
        path
        for path, text in shipped(folder).items()
        if (old := changes.read(path)) is None or (_untouched(old) and not _says(old, text))
    ]


def is_stamped(content: bytes) -> bool:
    return bool(_unstamped(content)[1])


def _installed(changes: Changes, folder: str) -> list[str]:
    found = [f"{folder}/{name}" for name in changes.names(folder) if name.startswith("memory-")]
    paths = dict.fromkeys([*found, *shipped(folder)])
    return [path for path in paths if _untouched(changes.read(path) or b"")]


def _backup(path: str) -> str:
    return f"{_REPLACED}/{path.removeprefix(f'{FOLDER}/')}"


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
