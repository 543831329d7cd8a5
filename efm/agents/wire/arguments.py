"""The files and edits in a tool's arguments, which each client spells in its own way."""

from __future__ import annotations

from efm.agents.event import Edit
from efm.core import quick

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_PATH = ("file_path", "filePath", "path")
_CONTENT = ("content", "contents", "file_text")
_OLD = ("old_string", "oldString", "old_str")
_NEW = ("new_string", "newString", "new_str", "insert_text", "code", "newCode")
_EVERYWHERE = ("replace_all", "allow_multiple")
_PATCH = ("command", "input", "patch")


def unpacked(given: object) -> Json:
    """As an object, also where a client sends its JSON as a string, or a bare patch."""
    if isinstance(given, str):
        try:
            given = quick.loads(given) if given.startswith("{") else {"patch": given}
        except ValueError:
            return {}
    return given if isinstance(given, dict) else {}


def path_in(given: Json) -> str:
    path = _first(given, _PATH) or ""
    if path.startswith("file://"):  # VS Code's tools take either
        from urllib.request import url2pathname

        return url2pathname(path.removeprefix("file://"))
    return path


def edits_in(given: Json) -> list[Edit]:
    """One for each file. None if the arguments are of no known form."""
    if "*** Begin Patch" in (patch := _first(given, _PATCH) or ""):
        from efm.agents.wire.patches import edits_of

        return edits_of(patch)
    edits: dict[str, Edit] = {}
    listed = given.get("replacements") or given.get("edits")
    for part in map(unpacked, listed) if isinstance(listed, list) else [given]:
        path, content, new = path_in(part) or path_in(given), _first(part, _CONTENT), _first(part, _NEW)
        old = _first(part, _OLD)
        if path and (content, old, new) != (None, None, None):
            edit = edits.setdefault(path, Edit(path))
            if content is not None:
                edit.content = content
            else:
                everywhere = any(part.get(name) for name in _EVERYWHERE)
                edit.replacements = [*edit.replacements, (old or "", new or "", everywhere)]
    return list(edits.values())


def _first(fields: Json, names: tuple[str, ...]) -> str | None:
    return next((value for value in map(fields.get, names) if isinstance(value, str)), None)
