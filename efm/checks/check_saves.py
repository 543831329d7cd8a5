"""What a diff saves to the memory, in words, and the contradictions and conflicts that it brings."""

from __future__ import annotations

import json
from collections.abc import Iterator

from efm.checks.check_report import CheckReport, Conflict, Contradiction, FieldChange, Saved
from efm.checks.check_sides import MemorySide
from efm.core.record import Record
from efm.core.secrets import redact
from efm.guards.rulesets import NOWHERE
from efm.store import Store, alike
from efm.text.claims.claim import Claim
from efm.text.claims.verdict import judge

_NOT_SHOWN = ("id", "_meta", "guard", "deprecated")
_NOT_SHOWN_IF_NEW = ("state", "title", "classification", "type", "created_at")


def list_saves(store: Store, before: MemorySide, after: MemorySide, report: CheckReport) -> None:
    """Both sides are folded, so a compaction shows as nothing."""
    for name in sorted(before.entries.keys() | after.entries.keys()):
        old, new = before.entries.get(name), after.entries.get(name)
        if new and new.in_force:
            if old is None:
                report.added.append(_saved(new, _said(new)))
            elif changes := field_changes(old, new):
                report.updated.append(_saved(new, changes))
        elif old and old.in_force:
            report.retired.append(_saved(old, [FieldChange("state", state_of(old), state_of(new))]))
    report.conflicts = [
        Conflict(name, redact(new.title), found["field"], _words(found["kept"]), _words(found["other"]))
        for name, new in after.entries.items()
        for found in after.conflicts[name]
    ]
    if store.config.reasoning.contradiction_detection:
        report.contradictions = list(_contradictions(store, before, after))


def state_of(record: Record | None) -> str:
    if record is None:
        return "removed"
    if record.deprecated:
        return f"replaced by {record.superseded_by}" if record.superseded_by else "deprecated"
    return "archived" if record.archived else "in force"


def field_changes(old: Record, new: Record) -> list[FieldChange]:
    was, now = _fields(old), _fields(new)
    if old.deprecated and not old.title:  # compaction has moved its text to the archive
        was = {**now, "state": was["state"]}
    return [
        FieldChange(name, _words(was.get(name)), _words(now.get(name)))
        for name in {**was, **now}
        if (was.get(name) or None) != (now.get(name) or None)
    ]


def _said(record: Record) -> list[FieldChange]:
    said = {name: _words(value) for name, value in _fields(record).items() if name not in _NOT_SHOWN_IF_NEW}
    return [FieldChange(name, "", words) for name, words in said.items() if words]


def _fields(record: Record) -> dict[str, object]:
    return {
        "state": state_of(record),
        **{name: value for name, value in record.data.items() if name not in _NOT_SHOWN},
        **{f"guard.{name}": value for name, value in (record.guard or {}).items()},
    }


def _words(value: object) -> str:
    """Empty for a field that is not set."""
    if isinstance(value, list):
        return "; ".join(_words(item) for item in value if item != NOWHERE)
    if isinstance(value, dict):
        return "; ".join(f"{redact(name)}: {_words(item)}" for name, item in value.items())
    if value is None:
        return ""
    return redact(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _saved(record: Record, changes: list[FieldChange]) -> Saved:
    return Saved(
        record.id, redact(record.title), "hard" if record.hard else "soft", bool(record.guard), changes
    )


def _contradictions(store: Store, before: MemorySide, after: MemorySide) -> Iterator[Contradiction]:
    """Those of the saved entries with any of the project's, unless the pair disagreed already."""
    threshold = store.config.automation.dedup_threshold

    def disagreed(one: Record, other: Record) -> bool:
        earlier = (before.entries.get(r.id) if r.id in after.entries else r for r in (one, other))
        claims = [Claim(record) for record in earlier if record and record.in_force]
        return len(claims) == 2 and judge(claims[0], claims[1], threshold=threshold).kind == "contradiction"

    if not (saved := [record for record in after.entries.values() if record.in_force]):
        return
    compared = store.read(lambda index: [alike.compare(store, index, record) for record in saved])
    seen = set()
    for record, neighbours in zip(saved, compared, strict=True):
        for other, verdict in neighbours:
            pair = frozenset((record.id, other.id))
            if verdict.kind != "contradiction" or other.scope != "project" or pair in seen:
                continue
            seen.add(pair)
            if not disagreed(record, other):
                rules = [redact(each.rule or each.title) for each in (record, other)]
                yield Contradiction([record.id, other.id], rules, redact(verdict.reason))
