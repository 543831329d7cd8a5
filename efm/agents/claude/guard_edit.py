"""The file as it would be after a tool call."""

from __future__ import annotations

from efm.guards.changes import Change, as_text, cells, read_file, size_limit, tidy, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.claude.call import Call
    from efm.core.record import Json

EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")


def text_of(fields: object, key: str) -> str:
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def proposed(call: Call) -> Change | None:
    """None unless the call edits a file in the project."""
    if call.tool not in EDITORS or (path := call.path) is None:
        return None
    fields = call.tool_input
    limit = max(size_limit(path), 2 * len(text_of(fields, "content")))  # a rewrite keeps its old violations
    data = read_file(call.project.absolute(path), limit)
    before = as_text(data) if data is None or len(data) <= limit else None
    if call.tool == "NotebookEdit":
        return Change(path, visible(path, before), _edit_cell(cells(before or "") or [], fields))
    if call.tool == "Write":
        return Change(path, visible(path, before), visible(path, tidy(text_of(fields, "content"))))
    edits = fields["edits"] if isinstance(fields.get("edits"), list) else [fields]
    if before is not None and (after := _apply(before, edits)) is not None:
        return Change(path, visible(path, before), visible(path, after))
    # The file is too large, or the client matches more loosely than we do: judge the fragments alone.
    old, new = ("\n".join(tidy(text_of(edit, key)) for edit in edits) for key in ("old_string", "new_string"))
    return Change(path, old, new)


def _apply(text: str, edits: list[Json]) -> str | None:
    for edit in edits:
        old, new = tidy(text_of(edit, "old_string")), tidy(text_of(edit, "new_string"))
        if not old or old not in text:
            return None
        text = text.replace(old, new, -1 if edit.get("replace_all") else 1)
    return text


def _edit_cell(notebook: list[Json], fields: Json) -> str:
    sources = [cell["source"] for cell in notebook]
    wanted, mode = text_of(fields, "cell_id"), text_of(fields, "edit_mode")
    # The client also accepts a cell's position, for notebooks whose cells have no ids.
    at = next((i for i, cell in enumerate(notebook) if wanted and cell["id"] == wanted), None)
    if at is None:
        at = next((i for i in range(len(notebook)) if wanted in (f"cell-{i}", str(i))), None)
    new = [] if mode == "delete" else [tidy(text_of(fields, "new_source"))]
    if at is None:
        return "\n".join(new + sources)
    return "\n".join(sources[: at + (mode == "insert")] + new + sources[at + 1 :])
