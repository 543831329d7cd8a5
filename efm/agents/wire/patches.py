"""The patches that OpenAI's models write, in whichever client: several files, and no line numbers."""

from __future__ import annotations

from efm.agents.event import Edit

_HEADERS = ("*** Add File:", "*** Update File:", "*** Delete File:")
_MOVE = "*** Move to:"


def edits_of(patch: str) -> list[Edit]:
    files: list[tuple[str, list[str]]] = []
    for line in patch.replace("\r\n", "\n").removesuffix("\n").split("\n"):
        # An indented header counts too, but not among a file's changes, where it is a line of context.
        in_changes = bool(files) and files[-1][0].startswith("*** Update")
        if (line if in_changes else line.lstrip()).startswith(_HEADERS):
            files.append((line.strip(), []))
        elif files:
            files[-1][1].append(line)
    return [edit for header, lines in files for edit in _edits(header, lines)]


def _edits(header: str, lines: list[str]) -> list[Edit]:
    edit = Edit(header.partition(":")[2].strip())
    if not header.startswith("*** Update"):
        edit.content = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
        return [edit]
    edit.replacements = _replacements(lines)
    if not (lines and lines[0].startswith(_MOVE)):
        return [edit]
    left = Edit(edit.path)
    left.content, edit.path = "", lines[0].removeprefix(_MOVE).strip()
    return [left, edit]


def _replacements(lines: list[str]) -> list[tuple[str, str, bool]]:
    """A hunk's lines of context are part of both its old and its new text."""
    hunks: list[list[str]] = [[]]
    for line in lines:
        if line.startswith(("@@", "***")):
            hunks.append([])
        else:
            hunks[-1].append(line)
    return [(_side(hunk, "+"), _side(hunk, "-"), False) for hunk in hunks if hunk]


def _side(hunk: list[str], without: str) -> str:
    return "".join(f"{line[1:]}\n" for line in hunk if not line.startswith(without))
