"""The way in: an entry is validated, screened for secrets and pinned to its evidence before it is saved."""

from __future__ import annotations

import json
import os
import re
from collections import defaultdict
from collections.abc import Collection
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING

from efm.core import git, limits, times
from efm.core.errors import InvalidError
from efm.core.glob_spelling import misspelling
from efm.core.notices import Notice
from efm.core.places import named_files
from efm.core.project import Project
from efm.core.record import Record
from efm.core.screening import ALLOWED, allowed_in, mark, secrets_in, texts, without_hidden
from efm.core.secrets import strip_private
from efm.core.sources import parse_source, tidy_path
from efm.evidence.pins import Pinner
from efm.schema.entry import FIELDS, tolerate, validate

if TYPE_CHECKING:
    from efm.core.record import Json

# Only EFM sets these. Input that has them, such as the output of `efm show --json`, loses them.
RESERVED_META = frozenset(
    {"ancestors", "revisions", "version", "tombstone", "purged", "updated_at", "updated_by", "pins"}
    | {"provenance", "named_files", "scope", "elsewhere", "repository", "consolidates", "withdrawn", ALLOWED}
)
_TEXT_FIELDS = {"title", "content", "rule", "implication"}


class Intake:
    """Remembers the files that it has read, so use one for a batch and then let it go."""

    def __init__(self, project: Project, notices: list[Notice]) -> None:
        self.project = project
        self.notices = notices
        self._pinner = Pinner(project)

    @cached_property
    def author(self) -> str:
        return git.author(self.project.root)

    def prepare(self, raw: object, provenance: Json, *, allow_secret: bool = False) -> Record:
        entry = validate(self._visible(raw))
        entry["_meta"] = {key: value for key, value in entry["_meta"].items() if key not in RESERVED_META}
        if allow_secret and (marks := marks_of_secrets(entry)):
            entry["_meta"][ALLOWED] = marks
        screen(entry, allowed_in(entry))
        self._pin(entry, {})
        entry["id"] = entry["id"] or make_id(entry["type"], entry["title"], entry["source"][0])
        entry["created_at"] = entry["created_at"] or times.stamp()
        entry["_meta"]["provenance"] = provenance
        return self._finish(entry, set(entry), [])

    def revise(self, current: Record, fields: Json, meta: Json) -> Record:
        """The entry with `fields` from a user and `meta` from EFM applied. Only what differs is checked.

        A None in `meta` removes that key. With `pins` in `meta`, the sources are taken as they are.
        """
        given = tolerate(self._visible(fields))
        if given.pop("id", current.id) != current.id:
            raise InvalidError("id: an id never changes; add a new entry and deprecate this one `--by` it")
        own_meta = {key: value for key, value in given.pop("_meta").items() if key not in RESERVED_META}
        changed = {key for key, value in given.items() if (value or None) != (current.data.get(key) or None)}
        allowed = allowed_in({"_meta": {**current.meta, **meta}})
        screen({**{key: given[key] for key in changed}, "_meta": own_meta}, allowed)
        entry = validate({**current.data, **{key: given[key] for key in changed}}, only=changed)
        merged_meta = {**current.meta, **own_meta, **meta}
        entry["_meta"] = {key: value for key, value in merged_meta.items() if value is not None}
        if "source" in changed and "pins" not in meta:
            self._pin(entry, {source: current.pins.get(source) for source in current.source})
        return self._finish(entry, changed, current.paths)

    def _visible(self, raw: object) -> Json:
        entry = tolerate(raw)
        shown: Json = without_hidden(entry)
        if fields := [key for key in shown if shown[key] != entry.get(key)]:
            self.notices.append(
                Notice("warning", f"invisible characters were removed from {', '.join(fields)}")
            )
        return shown

    def _pin(self, entry: Json, kept: dict[str, Json | None]) -> None:
        pins = dict((text, kept[text]) if text in kept else self._pin_one(text) for text in entry["source"])
        entry["source"] = list(pins)
        entry["_meta"].pop("pins", None)
        if any(pins.values()):
            entry["_meta"]["pins"] = {source: pin for source, pin in pins.items() if pin}

    def _pin_one(self, source: str) -> tuple[str, Json | None]:
        try:
            return self._pinner.pin(source)
        except InvalidError as error:
            message = str(error)
            raise InvalidError(
                message if message.lower().startswith("source") else f"source: {message}"
            ) from None

    def _finish(self, entry: Json, changed: set[str], old_paths: list[str]) -> Record:
        if "paths" in changed and entry.get("paths"):
            entry["paths"] = [p if p in old_paths else self._pattern(p) for p in entry["paths"]]
        if changed & _TEXT_FIELDS:
            entry["_meta"].pop("named_files", None)
            if named := self._resolve_names(Record(entry).text):
                entry["_meta"]["named_files"] = named
        record = Record(entry)
        notes = [f"{key} is not a field that EFM knows; it is kept" for key in sorted(changed - set(FIELDS))]
        if record.hard and record.severity in (None, "S3") and changed & {"classification", "severity"}:
            notes.append("a hard entry should have severity S1 or S2; if it matters less, make it soft")
        self.notices += [Notice("warning", note, record.id) for note in notes]
        if record.guard and changed & {"guard", "paths", "classification"}:
            from efm.guards.trial import review_guard

            if record.guard.get("on", "edit") == "edit" and not record.paths:
                raise InvalidError('paths: an edit guard needs them stated, such as ["src/**/*.py"]')
            self.notices += review_guard(self.project, record)
        return record

    def _pattern(self, pattern: str) -> str:
        if reason := misspelling(pattern, lambda: self._files):
            raise InvalidError(f"paths: {reason}")
        pattern = tidy_path(pattern)
        if not os.path.isabs(pattern) and ".." not in pattern.split("/"):
            return pattern
        if inside := self.project.relative(pattern):
            return inside
        raise InvalidError(f"paths: {pattern!r} is outside the project; write it from the project's root")

    def _resolve_names(self, text: str) -> list[str]:
        """The files that the text names by less than their whole path, where that leaves no doubt."""
        found = []
        for name in named_files(text):
            candidates = self._files_by_name.get(name.rpartition("/")[2], [])
            matching = [path for path in candidates if path == name or path.endswith("/" + name)]
            if len(matching) == 1 and matching != [name]:
                found += matching
        return found

    @cached_property
    def _files(self) -> list[str]:
        return git.citable_files(self.project.root)

    @cached_property
    def _files_by_name(self) -> dict[str, list[str]]:
        by_name = defaultdict(list)
        for path in self._files:
            by_name[path.rpartition("/")[2]].append(path)
        return by_name


def make_id(kind: str, title: str, first_source: str) -> str:
    source = parse_source(first_source)
    stem = os.path.splitext(os.path.basename(source.path.rstrip("/")))[0] if source.path else source.kind
    slug = re.sub(r"[^a-z0-9]+", "_", stem.lower())[:30].strip("_") or "source"
    return f"{kind}-{slug}-{sha256((title + first_source).encode()).hexdigest()[:8]}"


def marks_of_secrets(entry: Json) -> list[str]:
    """What to keep under `ALLOWED`, so that the entry's texts are neither refused nor redacted."""
    return sorted({mark(text) for _, _, text in secrets_in(without_hidden(entry))})


def screen(entry: Json, allowed: Collection[str] = ()) -> None:
    """Refuse what cannot be stored, or must not be: a secret, naming its field."""
    try:
        size = len(json.dumps(entry, ensure_ascii=False, allow_nan=False).encode())
    except (TypeError, ValueError) as error:
        raise InvalidError(f"the entry cannot be written as JSON ({error})") from None
    if size > limits.LINE_BYTES:
        raise InvalidError(
            f"the entry has {size:,} bytes, past the limit of {limits.LINE_BYTES:,}; shorten it"
        )
    for field, value in entry.items():
        text = "\n".join(texts(value))
        if "</private>" in text.lower() and strip_private(text) != text:
            raise InvalidError(f"{field}: holds text in <private> tags, which is never saved; take it out")
    for field, kind, _ in secrets_in(entry, allowed):
        step = "use a value with EXAMPLE in it" if field == "guard" else "describe it without its value"
        raise InvalidError(
            f"{field}: holds what looks like a secret ({kind}); {step}. If it is none, a person can save it "
            "with `efm add --allow-secret` or `efm update --allow-secret`, in their own terminal"
        )
