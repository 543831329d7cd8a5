"""Local counts of what the hooks did, and the reasons for the last delivery and the last silence."""

from __future__ import annotations

import os
import time

from efm.core import cache, files, quick
from efm.core.errors import StorageError
from efm.core.lock import FileLock
from efm.core.project import Project
from efm.delivery.context import FOLDER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

COUNTS = ("moments", "deliveries", "delivered", "corrections", "blocked", "held", "asked", "characters")
_WAIT_SECONDS = 2.0
_USES_BYTES = 2_000_000  # some 15,000 lines; one older file is kept


def lock(project: Project) -> FileLock:
    """Over the ledger and every context."""
    folder = project.cache(FOLDER)
    if not os.path.isdir(folder):
        project.make_cache(FOLDER)
    return FileLock(os.path.join(folder, "lock"), _WAIT_SECONDS)


def read(project: Project) -> Json:
    """`since`, `counts`, and the last `delivery` and `silence`, each None if there has been none."""

    def parse(known: Json) -> Json:
        counts = {name: int(known["counts"][name]) for name in COUNTS}
        return {"counts": counts, **{name: known[name] for name in ("since", "delivery", "silence")}}

    empty = {"counts": dict.fromkeys(COUNTS, 0), "since": None, "delivery": None, "silence": None}
    return cache.load(project.cache(FOLDER, "ledger.json"), parse) or empty


def record(project: Project, counts: dict[str, int], account: Json | None = None) -> None:
    """Hold `lock`. An account has ids, paths and the entries' own words: never a prompt, code or output."""
    known = read(project)
    now = _now()
    known["since"] = known["since"] or now
    for name, number in counts.items():
        known["counts"][name] += number
    if account and (account.get("delivered") or account.get("corrected")):
        known.update(delivery={"at": now, **account}, silence=None)
    elif account:
        known["silence"] = {"at": now, **account}
    files.write_atomic(project.cache(FOLDER, "ledger.json"), quick.dumps(known))


def use_files(project: Project) -> tuple[str, str]:
    """The older and the current record of `note_uses`."""
    return project.cache(FOLDER, "uses.1.jsonl"), project.cache(FOLDER, "uses.jsonl")


def note_uses(project: Project, session: str, characters: int, uses: dict[str, str]) -> None:
    """What one hook added to a context. A single append needs no lock, and costs the same in any store."""
    older, current = use_files(project)
    try:
        if not os.path.exists(current):
            project.make_cache(FOLDER)
        elif os.path.getsize(current) > _USES_BYTES:
            os.replace(current, older)
        with open(current, "ab", buffering=0) as file:
            file.write(quick.dumps([_now(), session, characters, uses]).encode() + b"\n")
    except (OSError, StorageError):
        pass  # a read-only or full disk costs the counts, and not the advice


def _now() -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime())
