"""Checking entries and config.json against the published JSON Schemas."""

from __future__ import annotations

import json
import re
from bisect import bisect_right
from collections.abc import Hashable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

from jsonschema import Draft202012Validator, ValidationError

from efm.schema.published import schemas

if TYPE_CHECKING:
    from efm.checks.verify_command import Finding
    from efm.core.record import Json

# EFM 3.2 let these through, and an entry works in spite of them.
_LENIENT_KEYWORDS = frozenset(["maxLength", "maxItems", "pattern"])
_LENIENT_FIELDS = frozenset(["id", "severity", "created_at", "last_verified"])
_WORDING = {
    "enum": "must be one of {}",
    "type": "must be of type {}",
    "pattern": "does not have the form {}",
    "minLength": "is empty",
    "minItems": "is empty",
    "maxLength": "is longer than {} characters",
    "maxItems": "has more than {} items",
}


class EntrySchema:
    """jsonschema takes half a millisecond an entry, so it is asked once for all entries of the same shape."""

    def __init__(self) -> None:
        schema = _published()["entry.schema.json"]
        self._validator = Draft202012Validator(schema)
        self._fields = {name: _Shapes(field) for name, field in schema["properties"].items()}
        self._verdicts: dict[Hashable, list[Finding]] = {}

    def problems(self, entry: Json) -> list[Finding]:
        fields = self._fields
        shape = tuple([(key, fields[key].of(value)) for key, value in entry.items() if key in fields])
        if shape not in self._verdicts:
            self._verdicts[shape] = sorted({_finding(error) for error in self._validator.iter_errors(entry)})
        return self._verdicts[shape]


class _Shapes:
    """Reduces a field's value to what its schema can tell apart."""

    def __init__(self, schema: Json) -> None:
        rules = list(_keywords(schema))
        self._patterns = [re.compile(value).search for key, value in rules if key == "pattern"]
        lowest = [value for key, value in rules if key in ("minLength", "minItems")]
        self._bounds = sorted(
            lowest + [value + 1 for key, value in rules if key in ("maxLength", "maxItems")]
        )
        understood = {"anyOf", "type", "items", "description", "title", "default", *_WORDING} - {"enum"}
        self._by_value = any(key not in understood and value is not True for key, value in rules)

    def of(self, value: object) -> Hashable:
        if self._by_value:
            return json.dumps(value) if isinstance(value, dict | list) else repr(value)
        if isinstance(value, str):
            size = bisect_right(self._bounds, len(value))
            return (size, *[not search(value) for search in self._patterns]) if self._patterns else size
        if isinstance(value, list):
            return bisect_right(self._bounds, len(value)), frozenset(map(self.of, value))
        return type(value).__name__


def config_problems(written: Json) -> list[Finding]:
    """Only warnings: a file that EFM cannot make sense of has stopped the command before this."""
    errors = Draft202012Validator(_published()["config.schema.json"]).iter_errors(written)
    described = sorted({_describe(_deepest(error)) for error in errors if error.instance is not None})
    return [("warn", f"config.json: {text}, says its schema") for text in described]


@cache
def _published() -> dict[str, Json]:
    return schemas()


def _keywords(schema: Json) -> Iterator[tuple[str, Any]]:
    for key, value in schema.items():
        yield key, value
        for inner in value if key == "anyOf" else [value] if key == "items" else []:
            yield from _keywords(inner)


def _finding(error: ValidationError) -> Finding:
    if error.validator == "anyOf" and not error.path:
        return "fail", "the entry has neither a rule nor an implication"
    error = _deepest(error)
    field = error.absolute_path[0] if error.absolute_path else None
    lenient = field in _LENIENT_FIELDS or error.validator in _LENIENT_KEYWORDS
    return "warn" if lenient else "fail", _describe(error)


def _deepest(error: ValidationError) -> ValidationError:
    """Of "text or null", the complaint about the text."""
    while error.context:
        error = next((inner for inner in error.context if inner.validator_value != "null"), error.context[0])
    return error


def _describe(error: ValidationError) -> str:
    """Without the value, which entries of one shape do not share."""
    where = ".".join(step for step in error.absolute_path if isinstance(step, str))
    if wording := _WORDING.get(str(error.validator)):
        wanted = error.validator_value
        return (
            f"{where} {wording.format(', '.join(map(str, wanted)) if isinstance(wanted, list) else wanted)}"
        )
    return f"{where}: {error.message}".removeprefix(": ")
