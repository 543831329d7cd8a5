"""A draft on disk and on its way in or out: an entry with `_meta.draft_status` and `capture_timestamp`."""

from __future__ import annotations

import itertools
import json
import os
import re
from collections.abc import Callable
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from efm.core import files, limits, times
from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.core.screening import cleaned
from efm.core.secrets import redact
from efm.schema.entry import ID_PATTERN, tolerate

if TYPE_CHECKING:
    from efm.core.record import Json

OWN_META = ("draft_status", "capture_timestamp", "originals")


def read(path: str) -> Record:
    """InvalidError says what is wrong with the file. A secret that was typed into it is not passed on."""
    try:
        if os.path.getsize(path) > limits.LINE_BYTES:
            raise ValueError(f"it is past the limit of {limits.LINE_BYTES:,} bytes")
        data = tolerate(cleaned(limits.parse_json(files.read_text(path))))
    except (OSError, ValueError, InvalidError) as error:
        raise InvalidError(f"{path} is not a draft ({error}). Correct or delete it.") from None
    return Record({**data, "id": redact(data.get("id") or os.path.basename(path).removesuffix(".json"))})


def pending(record: Record) -> Record:
    meta = {"draft_status": "pending", "capture_timestamp": times.now().isoformat(timespec="microseconds")}
    return Record({**record.data, "_meta": {**record.meta, **meta}})


def write(folder: str, draft: Record) -> None:
    slug = re.sub(r"[^a-z0-9]+", "_", draft.title.lower())[:50].strip("_") or "untitled"
    stem = os.path.join(folder, f"{times.now():%Y%m%d_%H%M%S}_{slug}")
    names = (f"{stem}_{number:03}.json" if number else f"{stem}.json" for number in itertools.count())
    rewrite(next(name for name in names if not os.path.lexists(name)), draft)


def rewrite(path: str, draft: Record) -> None:
    files.write_atomic(path, json.dumps(draft.data, indent=2, ensure_ascii=False) + "\n")


def as_entry(draft: Record) -> Json:
    """What to save. EFM 3.2 made drafts with any id, and with neither a rule nor an implication."""
    entry = dict(draft.data)
    entry["_meta"] = {key: value for key, value in draft.meta.items() if key not in OWN_META}
    if not re.fullmatch(ID_PATTERN, draft.id):
        del entry["id"]
    if not draft.rule and not draft.implication:
        entry["implication"] = next(iter(draft.content), draft.title)
    return entry


def replaced_by(draft: Record) -> list[str]:
    """The entries that approving this draft retires."""
    ids = draft.meta.get("consolidates")
    return [each for each in ids if isinstance(each, str)] if isinstance(ids, list) else []


def fingerprint(originals: list[Record]) -> str:
    """Of all that a merge would retire. A draft keeps it in `_meta.originals`, to notice a later edit."""
    said = [(*record.substance, record.deprecated, record.archived) for record in originals]
    return sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()[:16]


def each_text(value: Any, change: Callable[[str], str]) -> Any:
    """A copy of a JSON value with every string changed."""
    if isinstance(value, dict):
        return {key: item if key == "pins" else each_text(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) else value
