"""The user's list of read-only stores, such as a checkout of an organisation's lessons."""

from __future__ import annotations

import json
import os
import re

from efm.core import files
from efm.core.errors import InvalidError, NotFoundError
from efm.core.project import STORE, Project
from efm.log.files import WRITABLE_SCOPES, shared_stores, shared_stores_file
from efm.store.setup.identity import refuse_foreign


def add_store(name: str, folder: str) -> None:
    """`folder` is a project with a `.memory/`, or that folder itself."""
    if name in WRITABLE_SCOPES or not re.fullmatch(r"[a-z][a-z0-9_-]{0,39}", name):
        raise InvalidError(f"{name!r} cannot name a store. Use a short lower-case word, such as org.")
    folder = os.path.realpath(folder)
    store = os.path.join(folder, STORE) if os.path.isdir(os.path.join(folder, STORE)) else folder
    if not os.path.isfile(os.path.join(store, "events.jsonl")):
        raise NotFoundError(f"There is no {STORE}/events.jsonl in {folder}. Name a checkout that has one.")
    refuse_foreign(Project(os.path.dirname(store), store))
    _write({**shared_stores(), name: store})


def remove_store(name: str) -> None:
    listed = shared_stores()
    if listed.pop(name, None) is None:
        raise NotFoundError(f"No store is called {name!r}. `efm stores` lists them.")
    _write(listed)


def _write(listed: dict[str, str]) -> None:
    files.write_atomic(shared_stores_file(), json.dumps(listed, indent=2) + "\n")
