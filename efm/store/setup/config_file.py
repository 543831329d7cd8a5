"""Reading and changing `config.json` by dotted keys. It needs no open store, so it can mend a bad value."""

from __future__ import annotations

import difflib
import json
import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

from efm.core.errors import InvalidError
from efm.core.files import write_atomic
from efm.core.git import require_checked_out
from efm.core.project import Project
from efm.core.secrets import find_secret
from efm.schema import config as schema
from efm.schema.settings import read_config

if TYPE_CHECKING:
    from efm.core.record import Json


class ConfigFile:
    """Changes are checked as they are made, and reach the disk with `save`."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.warnings: list[str] = []
        try:
            self.written = read_config(project)
        except InvalidError as error:
            raise InvalidError(f"{project.config} {error}. Correct the file, then try again.") from None

    def resolved(self) -> schema.Config:
        try:
            return schema.resolve(self.written)
        except InvalidError as error:
            step = "Correct the file, or use `efm config KEY VALUE` or `efm config unset KEY`"
            raise InvalidError(f"{self.project.config}: {error}. {step}.") from None

    def values(self) -> Json:
        """Every setting in force, nested as in the file."""
        return _dump(self.resolved())

    def defaults(self) -> Json:
        """The preset's values."""
        return _dump(schema.resolve({"preset": self.written.get("preset")}))

    def value(self, key: str) -> object:
        return _at(self.values(), key)

    def set(self, key: str, value: object) -> str:
        """Returns the key in full. Text is read as a person types it: `false`, `30`, `a,b` or JSON.

        None removes the key, even one that means nothing; so does the preset's own value.
        """
        if value is not None or _at(self.written, key) is None:
            key = full_key(key)
        readings = _readings(key, value)
        if isinstance(readings[0], dict):
            for name, item in readings[0].items():
                self.set(f"{key}.{name}", item)
            return key
        checked = None if readings[0] is None else self._checked(key, readings)
        if key == "preset":
            self._change_preset(checked)
        else:
            self.written = _with(self.written, key, None if checked == _at(self.defaults(), key) else checked)
        return key

    def content(self) -> bytes:
        return (json.dumps(self.written, indent=2, ensure_ascii=False) + "\n").encode(
            "utf-8", "backslashreplace"
        )

    def save(self) -> None:
        if self.written != read_config(self.project):
            if os.path.islink(self.project.config):
                raise InvalidError(
                    f"{self.project.config} is a symbolic link. Edit the file that it points to."
                )
            require_checked_out(self.project.root, [self.project.config])
            write_atomic(self.project.config, self.content(), durable=True)

    def _change_preset(self, preset: object) -> None:
        """A file of EFM 3.2 spells out every key, and would make the change do nothing without a word."""
        names = {str(name or "standard").strip().lower() for name in (self.written.get("preset"), preset)}
        self.written = _with(self.written, "preset", preset)
        affected = {key for name in names for key, _ in flatten(schema.PRESETS.get(name, {}))}
        defaults = self.defaults()
        kept = sorted(key for key in affected if _at(self.written, key) not in (None, _at(defaults, key)))
        if kept and len(names) > 1:
            self.warnings.append(
                f"config.json outranks the preset for {', '.join(kept)}. `efm config unset KEY` drops a key."
            )

    def _checked(self, key: str, readings: list[object]) -> object:
        """The first reading that is valid, in its standard spelling."""
        if kind := find_secret(str(readings[0])):
            raise InvalidError(f"{key}: that looks like a secret ({kind}), and git tracks config.json.")
        errors = []
        for reading in readings:
            try:
                value = _at(_dump(schema.resolve(_with({}, key, reading))), key)
            except InvalidError as error:
                errors.append(error)
                continue
            if key.endswith("_dir") and self.project.relative(str(value)) in (None, "."):
                raise InvalidError(
                    f"{key}: {value!r} must be a folder inside the project. Nothing was changed."
                )
            return value
        raise InvalidError(f"{errors[0]}. Nothing was changed.")


def full_key(key: str) -> str:
    """The dotted key, from itself or from an ending that only one key has."""
    known, typed = list(schema.keys()), key.strip().lower().replace("-", "_")
    if typed in known:
        return typed
    if typed.startswith("paths.") and all(parts := key.strip().split(".")) and len(parts) == 2:
        return f"paths.{parts[1]}"
    endings = [name for name in known if name.endswith(f".{typed}")]
    if len(endings) == 1:
        return endings[0]
    if typed in schema.INERT_KEYS:
        raise InvalidError(f"{key} is a key of EFM 3.2 that has no effect any more.")
    last = typed.rpartition(".")[2]
    nearest = endings or [max(known, key=lambda name: _likeness(name, typed, last))]
    raise InvalidError(f"There is no setting {key!r}. Did you mean {' or '.join(nearest)}?")


def flatten(values: Json, prefix: str = "") -> Iterator[tuple[str, object]]:
    for name, value in values.items():
        if isinstance(value, dict):
            yield from flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _likeness(known: str, typed: str, last: str) -> float:
    pairs = [(known, typed), (known.rpartition(".")[2], last)]
    return sum(difflib.SequenceMatcher(None, *pair).ratio() for pair in pairs)


def _readings(key: str, value: object) -> list[object]:
    if not isinstance(value, str):
        return [value]
    listed = key.startswith("paths.") or isinstance(_at(_dump(schema.resolve({})), key), list)
    plain = [part.strip() for part in value.split(",") if part.strip()] if listed else value
    try:
        return [json.loads(value), plain]
    except (ValueError, RecursionError):
        return [plain]


def _dump(config: schema.Config) -> Json:
    return config.model_dump(by_alias=True, mode="json")


def _at(values: object, key: str) -> object:
    for name in key.split("."):
        values = values.get(name) if isinstance(values, dict) else None
    return values


def _with(values: object, key: str, value: object) -> Json:
    """A copy with `key` set. None removes it, with the sections that this leaves empty."""
    changed = dict(values) if isinstance(values, dict) else {}
    name, _, rest = key.partition(".")
    changed[name] = (_with(changed.get(name), rest, value) or None) if rest else value
    if changed[name] is None:
        del changed[name]
    return changed
