"""The text that guards see: a file before and after a change, and of a notebook only its cells."""

from __future__ import annotations

import os

from efm.core import quick
from efm.core.files import codec_of, decode, tidy
from efm.core.project import RULES, STORE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

LARGEST_FILE = 2_000_000
# A notebook's bulk is its outputs, which are dropped.
LARGEST_NOTEBOOK = 50_000_000


class Change:
    """A file or a command. A text is None where there is no file, and `old_path` differs after a rename."""

    def __init__(self, path: str, before: str | None, after: str | None, old_path: str | None = None) -> None:
        self.path = path
        self.before = before
        self.after = after
        self.old_path = old_path or path


def is_guarded(path: str) -> bool:
    """EFM's own files quote what the guards forbid, and so do those of a nested project."""
    return f"/{STORE}/" not in f"/{path}" and f"/{RULES}/" not in f"/{path}"


def is_notebook(path: str) -> bool:
    return path.lower().endswith(".ipynb")


def size_limit(path: str) -> int:
    return LARGEST_NOTEBOOK if is_notebook(path) else LARGEST_FILE


def read_file(path: str, limit: int) -> bytes | None:
    """None unless it is a plain file. One past the limit is cut a byte after it."""
    try:
        if os.path.isfile(path) and not os.path.islink(path):
            with open(path, "rb") as file:
                return file.read(min(os.fstat(file.fileno()).st_size, limit) + 1)
    except OSError:
        pass
    return None


def as_text(data: bytes | None) -> str | None:
    """None for a binary file."""
    if data is None or (b"\0" in data[:8000] and codec_of(data) == "utf-8"):
        return None
    return decode(data, lossless=True)


def command_text(command: str) -> str:
    """With continued lines joined, as the shell joins them."""
    return tidy(command).replace("\\\n", "")


def visible(path: str, text: str | None) -> str | None:
    found = cells(text) if text and is_notebook(path) else None
    return text if found is None else "\n".join(cell["source"] for cell in found)


def cells(notebook: str) -> list[Json] | None:
    """The `id` and `source` of each cell. None if this is no notebook."""
    try:
        return [
            {"id": cell.get("id"), "source": tidy("".join(cell.get("source", "")))}
            for cell in quick.loads(notebook)["cells"]
        ]
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return None


def line_in_file(path: str, text: str, line: int) -> int:
    """Where a line of the visible text is stored: in a notebook, inside a JSON string."""
    if not is_notebook(path) or (shown := visible(path, text) or "") == text:
        return line
    import json

    position = 0
    for wanted in filter(None, shown.split("\n")[:line]):
        spellings = (json.dumps(wanted, ensure_ascii=escape)[1:-1] for escape in (False, True))
        position = next((at + len(s) for s in spellings if (at := text.find(s, position)) >= 0), position)
    return text.count("\n", 0, position) + 1
