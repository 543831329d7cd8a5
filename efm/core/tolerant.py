"""Reading an entry as people type it: `Hard` for `hard`, `"false"` for false, one string for a list."""

from __future__ import annotations

from efm.core import times

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

_TEXTS = ("id", "type", "classification", "title", "rule", "implication", "verify")
_LISTS = ("content", "source", "tags", "paths", "triggers", "links")
_TIMES = ("created_at", "last_verified")
_FIELDS = {*_TEXTS, *_LISTS, *_TIMES, "severity", "deprecated", "guard", "_meta"}
_FALSE = ("", "false", "no", "n", "off", "0", "null", "none")


def normalise(raw: Json, notes: list[str] | None = None) -> Json:
    """A copy in the standard spelling. Absent fields stay absent, and unknown ones are kept.

    ValueError names a field whose type leaves its meaning unknown. A date that cannot be read is kept as
    it is and explained in `notes`.
    """
    data = dict(raw)
    for key in raw.keys() - _FIELDS:
        if (known := key.strip().lower()) in _FIELDS and known not in data:
            data[known] = data.pop(key)
    for key in _TEXTS:
        if (value := data.get(key)) is not None:
            if not isinstance(value, str):
                raise ValueError(f"{key} must be text, not {_describe(value)}")
            value = value.strip()
            data[key] = (value.lower() if key in ("type", "classification") else value) or None
    for key in _LISTS:
        if key in data:
            data[key] = _texts(key, data[key])
    for key in _TIMES:
        if (value := data.get(key)) is not None:
            data[key] = _time(key, value, [] if notes is None else notes)
    if data.get("severity") is not None:
        data["severity"] = _severity(data["severity"])
    if "deprecated" in data:
        value = data["deprecated"]
        data["deprecated"] = value.strip().lower() not in _FALSE if isinstance(value, str) else bool(value)
    for key in ("guard", "_meta"):
        if data.get(key) is not None and not isinstance(data[key], dict):
            raise ValueError(f"{key} must be an object, not {_describe(data[key])}")
    if data.get("guard"):
        data["guard"] = _guard(data["guard"])
    return data


def with_situations(data: Json) -> Json:
    """Input, with its situations in the standard spelling. Not for lines of the log: EFM 4.0 keeps the field
    as it finds it, and both versions must make the same of every line."""
    keys = [key for key in data if key.strip().lower() == "situations"]
    if not keys:
        return data
    rest = {key: value for key, value in data.items() if key not in keys}
    return {**rest, "situations": [text for key in keys for text in _texts("situations", data[key])]}


def _texts(key: str, value: object) -> list[str]:
    texts = []
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str):
            if item := item.strip():
                texts.append(item)
        elif isinstance(item, int | float) and item is not value:
            texts.append(str(item))
        elif item is not None:
            raise ValueError(f"{key} must be a list of text, but holds {_describe(item)}")
    return texts


def _time(key: str, value: object, notes: list[str]) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int | float):
        raise ValueError(f"{key} must be a date, not {_describe(value)}")
    if isinstance(value, str) and len(value) == 20 and value[4:20:3] == "--T::Z":
        return value
    try:
        return times.stamp(times.parse(value)) if str(value).strip() else None
    except ValueError as error:
        notes.append(f"{key}: {error}")
        return str(value)


def _severity(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ValueError(f"severity must be S1, S2, S3 or null, not {_describe(value)}")
    text = str(value).strip().upper()
    if text in ("", "NULL", "NONE"):
        return None
    return f"S{text}" if text in ("1", "2", "3") else text


def _guard(raw: Json) -> Json:
    guard = dict(raw)
    for key in ("forbid", "unless", "on", "action"):
        if (value := guard.get(key)) is not None and not isinstance(value, str):
            raise ValueError(f"guard.{key} must be text, not {_describe(value)}")
        if value and key in ("on", "action"):
            guard[key] = value.strip().lower()
    for key in ("bad", "good"):
        if isinstance(guard.get(key), str):
            guard[key] = [guard[key]]
    return guard


def _describe(value: object) -> str:
    return {dict: "an object", list: "a list", bool: "true or false"}.get(type(value), "a number")
