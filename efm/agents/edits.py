"""The file as it would be after an edit."""

from __future__ import annotations

from efm.core.files import tidy
from efm.guards.changes import Change, as_text, cells, read_file, size_limit, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.agents.event import Edit
    from efm.core.record import Json


def proposed(call: Call, edit: Edit) -> Change | None:
    """None unless the file is in the project."""
    if (path := call.relative(edit.path)) is None:
        return None
    limit = max(size_limit(path), 2 * len(edit.content or ""))  # a rewrite keeps its old violations
    data = read_file(call.project.absolute(path), limit)
    before = as_text(data) if data is None or len(data) <= limit else None
    if edit.cell:
        return Change(path, visible(path, before), _edit_cell(cells(before or "") or [], *edit.cell))
    if (after := _apply(before, edit)) is not None:
        return Change(path, visible(path, before), visible(path, after))
    # The file is too large, or the client matches more loosely than we do: judge the fragments alone.
    old, new = edit.fragments()
    return Change(path, tidy(old), tidy(new))


def _apply(text: str | None, edit: Edit) -> str | None:
    if edit.content is not None:
        return tidy(edit.content)
    for old, new, everywhere in edit.replacements:
        if text is None or not tidy(old) or tidy(old) not in text:
            return None
        text = text.replace(tidy(old), tidy(new), -1 if everywhere else 1)
    return text


def _edit_cell(notebook: list[Json], wanted: str, mode: str, source: str) -> str:
    sources = [cell["source"] for cell in notebook]
    at = next((i for i, cell in enumerate(notebook) if wanted and cell["id"] == wanted), None)
    if at is None:  # by position, for notebooks whose cells have no ids
        at = next((i for i in range(len(notebook)) if wanted in (f"cell-{i}", str(i))), None)
    new = [] if mode == "delete" else [tidy(source)]
    if at is None:
        return "\n".join(new + sources)
    return "\n".join(sources[: at + (mode == "insert")] + new + sources[at + 1 :])
