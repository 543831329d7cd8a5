"""An entry: `NewEntry` is what may be written, and `Entry` is whatever may be read."""

from __future__ import annotations

import difflib
from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, ValidationError, model_validator
from pydantic_core import ErrorDetails

from efm.core import limits
from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.core.sources import FORMS, parse_source
from efm.core.text import well_formed
from efm.core.tolerant import normalise, with_situations

ID_PATTERN = r"^[a-z]+-[a-z0-9_]{1,80}-[0-9a-f]{8}$"
Text = Annotated[str, StringConstraints(min_length=1, max_length=10_000)]
Name = Annotated[str, StringConstraints(min_length=1, max_length=500)]
Timestamp = Annotated[str, StringConstraints(pattern=r"^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$")]
SourceText = Annotated[str, StringConstraints(min_length=1, max_length=2000), Field(description=FORMS)]
_NOT_BOTH_EMPTY: Any = [
    {"required": [name], "properties": {name: {"type": "string"}}} for name in ("rule", "implication")
]


class Guard(BaseModel):
    """A rule that can be checked mechanically."""

    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True, defer_build=True)

    forbid: Annotated[str, StringConstraints(min_length=1, max_length=2000)]
    """A regular expression that new text must not match."""
    unless: Annotated[str, StringConstraints(max_length=2000)] | None = None
    """A regular expression that excuses a match."""
    on: Literal["edit", "command"] = "edit"
    """What is checked: edits within the entry's `paths`, or shell commands."""
    action: Literal["deny", "ask", "warn"] = "deny"
    """What happens on a match. Only a hard entry can deny."""
    bad: list[Text] = Field(default=[], max_length=50)
    """Examples that the guard must flag; checked on save."""
    good: list[Text] = Field(default=[], max_length=50)
    """Examples that it must pass."""


class NewEntry(BaseModel):
    """One lesson, decision, constraint, risk or fact, with its evidence."""

    model_config = ConfigDict(
        title="EFM entry",
        extra="allow",
        use_attribute_docstrings=True,
        defer_build=True,
        json_schema_extra={"anyOf": _NOT_BOTH_EMPTY},
    )

    id: Annotated[str, StringConstraints(pattern=ID_PATTERN)] | None = None
    """Made on saving from the type, the first source and the title. It never changes."""
    type: Literal["decision", "lesson", "constraint", "risk", "fact"]
    """What kind of knowledge this is."""
    classification: Literal["hard", "soft"]
    """A hard entry is a rule to obey; a soft one is advice."""
    severity: Literal["S1", "S2", "S3"] | None = None
    """What breaking it costs: S1 is an incident, S2 real rework, S3 a nuisance."""
    title: Annotated[str, StringConstraints(min_length=1, max_length=120)]
    """The claim, in up to 120 characters."""
    content: list[Text] = Field(min_length=1, max_length=6)
    """One to six bullets: what happened, and why."""
    rule: Text | None = None
    """What to do or avoid. An entry needs this or an implication."""
    implication: Text | None = None
    """What goes wrong if it is ignored."""
    verify: Text | None = None
    """A read-only command that a person could run to check it. EFM analyses it and never runs it."""
    source: list[SourceText] = Field(min_length=1, max_length=100)
    """The evidence: at least one source."""
    tags: list[Name] = Field(default=[], max_length=100)
    """Topics."""
    paths: list[Name] = Field(default=[], max_length=100)
    """Globs where it applies. Default: the files that it cites or names."""
    triggers: list[Name] = Field(default=[], max_length=100)
    """Literal strings; a command or an error that contains one recalls the entry."""
    situations: list[Name] = Field(default=[], max_length=100)
    """Moments at which it matters, each in the words that a prompt, an edit or an error would then hold."""
    guard: Guard | None = None
    """A mechanical check. An edit guard needs `paths`."""
    links: list[Name] = Field(default=[], max_length=200)
    """Ids of related entries. `[[id]]` or `[[title]]` in the text counts too."""
    created_at: Timestamp | None = None
    """When it was learned, in UTC. Default: now."""
    last_verified: Timestamp | None = None
    """When a person last re-read its evidence."""
    deprecated: bool = False
    """Retired: no longer true or wanted."""
    meta: dict[str, Any] = Field(default={}, alias="_meta")
    """EFM's own records: pins, provenance, ancestry, `superseded_by`, `confidence`."""

    @model_validator(mode="after")
    def _says_something(self) -> NewEntry:
        if not self.rule and not self.implication:
            raise ValueError("rule: give a rule (what to do) or an implication (what goes wrong)")
        return self

    @model_validator(mode="after")
    def _excludes_nothing(self) -> NewEntry:
        if any(pattern.startswith("!") for pattern in self.paths):
            raise ValueError("paths: `!` excludes nothing; list only the places where the entry applies")
        return self


class Entry(BaseModel):
    """A stored entry. Older and typed ones may break the limits of a new one; unknown fields are kept."""

    model_config = ConfigDict(extra="allow", frozen=True, serialize_by_alias=True, defer_build=True)

    id: str
    type: str | None = None
    classification: str | None = None
    severity: str | None = None
    title: str = ""
    content: list[str] = []
    rule: str | None = None
    implication: str | None = None
    verify: str | None = None
    source: list[str] = []
    tags: list[str] = []
    paths: list[str] = []
    triggers: list[str] = []
    guard: dict[str, Any] | None = None
    links: list[str] = []
    created_at: str | None = None
    last_verified: str | None = None
    deprecated: bool = False
    meta: dict[str, Any] = Field(default={}, alias="_meta")

    @property
    def situations(self) -> list[str]:
        return Record(self.model_extra or {}).situations

    def to_dict(self) -> dict[str, Any]:
        """The entry as `efm show --json` prints it."""
        return self.model_dump(exclude_unset=True)


FIELDS = tuple(field.alias or name for name, field in NewEntry.model_fields.items())
_OPTIONAL = ("paths", "triggers", "situations", "guard", "links")
_FIXES = {
    "id": "leave it out, and EFM makes one",
    "type": "use decision, lesson, constraint, risk or fact",
    "classification": "use hard (a rule to obey) or soft (advice)",
    "severity": "use S1, S2, S3 or null",
    "title": "state the claim in 1 to 120 characters, and move detail to content",
    "content": "give 1 to 6 bullets",
    "source": f"cite at least one of: {FORMS}",
    "situations": "give a few short strings, each one moment at which the entry matters",
    "guard": 'write it like {"forbid": "regex", "on": "edit", "action": "deny"}',
}


def validate(raw: object, *, only: set[str] | None = None) -> dict[str, Any]:
    """The entry in its standard form. InvalidError names each bad field and its fix.

    With `only`, faults in other fields are let through, so that an old entry can still be edited.
    """
    data = tolerate(raw, only)
    problems = [
        f"{key}: no such field; did you mean {nearest[0]}?"
        for key in data
        if key not in FIELDS and (only is None or key in only)
        if (nearest := difflib.get_close_matches(key.lower(), FIELDS, n=1, cutoff=0.75))
    ]
    try:
        data = NewEntry.model_validate(data).model_dump(by_alias=True) if only is None else _check(data)
    except ValidationError as error:
        problems += [_explain(fault) for fault in error.errors() if only is None or _concerns(fault, only)]
    if data.get("guard") and not problems and (only is None or "guard" in only):
        guard = Guard.model_validate(data["guard"]).model_dump()
        data["guard"] = {key: value for key, value in guard.items() if value}
    if problems:
        raise InvalidError("; ".join(problems))
    return {key: value for key, value in data.items() if value or key not in _OPTIONAL}


def tolerate(raw: object, only: set[str] | None = None) -> dict[str, Any]:
    """Input in the standard spelling, or InvalidError."""
    if not isinstance(raw, Mapping) or not all(isinstance(key, str) for key in raw):
        raise InvalidError(f"an entry must be a JSON object, not {raw!r:.40}")
    notes: list[str] = []
    try:
        limits.check_nesting(raw)
        data = normalise(dict(raw), notes)
        if only is None or "situations" in only:
            data = with_situations(data)
    except ValueError as error:
        raise InvalidError(str(error)) from None
    if unreadable := [note for note in notes if only is None or note.partition(":")[0] in only]:
        raise InvalidError("; ".join(unreadable))
    if "source" in data:  # a file name that is not UTF-8 has a quoted spelling that is
        data["source"] = [s if well_formed(s) == s else str(parse_source(s)) for s in data["source"]]
    return {**data, "_meta": data.get("_meta") or {}}


def _check(data: dict[str, Any]) -> dict[str, Any]:
    NewEntry.model_validate(data)
    return data


def _concerns(fault: ErrorDetails, fields: set[str]) -> bool:
    return fault["loc"][0] in fields if fault["loc"] else bool(fields & {"rule", "implication"})


def _explain(fault: ErrorDetails) -> str:
    if not fault["loc"]:
        return fault["msg"].removeprefix("Value error, ")
    where = ".".join(map(str, fault["loc"]))
    if fault["type"] == "missing" or fault["input"] is None:
        what = "missing"
    elif fault["type"] in ("literal_error", "string_pattern_mismatch"):
        what = f"{fault['input']!r:.40} is not allowed"
    else:
        what = fault["msg"][0].lower() + fault["msg"][1:].replace(" after validation", "")
    fix = _FIXES.get(str(fault["loc"][0]))
    return f"{where}: {what}" + (f"; {fix}" if fix else "")
