"""Where the report goes."""

import os

from efm.core.errors import InvalidError
from efm.core.files import write_atomic
from efm.export.report.facts import gather
from efm.export.report.page import render
from efm.store import Store


def write_report(store: Store, path: str | os.PathLike[str] | None, *, all_scopes: bool) -> str:
    path = os.path.abspath(path or os.path.join(store.project.make_cache(), "report.html"))
    if os.path.exists(path) and not (os.path.isfile(path) and path.lower().endswith((".html", ".htm"))):
        raise InvalidError(f"{path} exists and is not an HTML page. Name a file such as memory.html.")
    write_atomic(path, render(gather(store, all_scopes=all_scopes)))
    return path
