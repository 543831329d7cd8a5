"""An entry, or any part of one, without secrets and hidden characters."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from efm.core.hidden import spelled_out
from efm.core.secrets import find_secret, redact
from efm.core.text import visible

if TYPE_CHECKING:
    from efm.core.record import Json

ALLOWED = "allowed_texts"  # in `_meta`: the marks of the texts in which a person has allowed a secret
_FILE_NAMES = ("source", "paths", "named_files")
_MOST_IN_A_FILE_NAME = 2  # enough for a name that was pasted, and too few for a message


def mark(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]


def allowed_in(entry: Json) -> list[str]:
    marks = (entry.get("_meta") or {}).get(ALLOWED)
    return [each for each in marks if isinstance(each, str)] if isinstance(marks, list) else []


def secrets_in(entry: Json, allowed: Collection[str] = ()) -> Iterator[tuple[str, str, str]]:
    """The field, the kind of secret and the text, for each text that holds one."""
    for field, value in entry.items():
        for text in texts(value):
            if (kind := find_secret(text, in_guard=field == "guard")) and mark(text) not in allowed:
                yield field, kind, text


def texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from texts(item)


def cleaned(value: Any, allowed: Collection[str] = ()) -> Any:
    """A copy of a JSON value without hidden characters, and with its secrets redacted."""
    return _redacted(without_hidden(value), allowed, in_guard=False)


def without_hidden(value: Any, field: str = "") -> Any:
    """A copy of a JSON value with nothing that a reviewer cannot see. A guard matches what it did."""
    if isinstance(value, dict):
        key_field = "source" if field == "pins" else ""
        return {without_hidden(key, key_field): without_hidden(item, key) for key, item in value.items()}
    if isinstance(value, list):
        if field in ("bad", "good"):  # a guard's example would no longer show what it did
            return [item for item in value if without_hidden(item) == item]
        return [without_hidden(item, field) for item in value]
    if not isinstance(value, str) or field == "id":
        return value
    if field in ("forbid", "unless"):
        return spelled_out(value, lambda character: character.encode("unicode_escape").decode())
    shown = visible(value)
    is_file_name = field in _FILE_NAMES and len(value) - len(shown) <= _MOST_IN_A_FILE_NAME
    return value if is_file_name else shown


def _redacted(value: Any, allowed: Collection[str], *, in_guard: bool) -> Any:
    if isinstance(value, dict):
        return {
            key: item if key == "id" else _redacted(item, allowed, in_guard=in_guard or key == "guard")
            for key, item in value.items()
        }
    if isinstance(value, list):
        return [_redacted(item, allowed, in_guard=in_guard) for item in value]
    if isinstance(value, str) and find_secret(value, in_guard=in_guard) and mark(value) not in allowed:
        return redact(value, in_guard=in_guard)
    return value
