"""What `efm why` says: which entries apply to a file, and what the hooks last did."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.core import globs
from efm.core.record import Record
from efm.core.text import count
from efm.delivery import ledger
from efm.delivery.briefing import Standing, label
from efm.delivery.by_place import Places
from efm.index.reader import Index

if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.record import Json
    from efm.delivery.candidate import Candidate
    from efm.schema.config import Config

_CHARACTERS_PER_TOKEN = 4
_DEEDS = (("delivered", "entry", "delivered"), ("blocked", "call", "blocked"), ("held", "edit", "held back"))
_MOST_SHOWN = 50
_MOST_RETIRED = 10


def of_file(index: Index, config: Config, rules: Json, path: str) -> Json:
    places = Places(index, path)
    found = places.first(_MOST_SHOWN, due_only=False)
    records = index.many(candidate.id for candidate in found)
    entries = [
        {
            **_brief(record),
            "why": candidate.reasons[0],
            "broad": candidate.broad,
            "arrives": _routes(record, candidate, config, rules),
            "doubts": Standing(index, record).doubts,
        }
        for candidate, record in zip(found, records, strict=True)
    ]
    return {
        "path": path,
        "total": places.count(due_only=False),
        "entries": entries,
        "retired": _retired(index, places),
    }


def of_last(index: Index) -> Json:
    """The last delivery, and the last silence if one has followed it."""
    known = ledger.read(index.project)
    return {name: known[name] and _filled(index, known[name]) for name in ("delivery", "silence")}


def _filled(index: Index, account: Json) -> Json:
    def titled(item: Json) -> Json:
        record = index.get(item["id"])
        return {**item, "title": record.title if record else None}

    filled = {"corrected": [], "left_out": 0, **account}
    filled["broad"] = 0
    if account["moment"] in ("read", "edit") and account["paths"] and not account["quiet"]:
        places = Places(index, account["paths"][0])  # counted now, which spares the hook
        places.first(_MOST_SHOWN)
        filled["broad"] = places.count(due_only=False) - places.count()
    return filled | {key: list(map(titled, account.get(key, []))) for key in ("delivered", "passed_over")}


def _brief(record: Record) -> Json:
    return {
        "id": record.id,
        "title": record.title,
        "kind": label(record),
        "rule": record.rule or record.implication,
        "situations": record.situations,
    }


def _routes(record: Record, candidate: Candidate, config: Config, rules: Json) -> list[str]:
    hooks, routes = config.hooks, []
    if record.id in rules:
        routes.append("by its rule file" + ("" if rules[record.id]["paths"] else ", in every conversation"))
    elif hooks.pre_edit_search_enabled and candidate.comes_by_place:
        routes.append("by a hook, when the file is read or edited")
    elif hooks.pre_edit_search_enabled:
        routes.append("by a hook, only when an edit fits its words or situations")
    if record.urgency == 0 and hooks.pre_edit_search_enabled and hooks.hold_unseen_s1:
        routes.append("by holding back an edit, if it has not been seen")
    if record.guard and (record.guard.get("on") or "edit") == "edit":
        routes.append("by its guard, when an edit breaks it")
    return routes or ["only by search, since hooks.pre_edit_search_enabled is off"]


def _retired(index: Index, places: Places) -> list[Json]:
    """Those that would apply, were they not archived or deprecated."""
    return [
        {"id": record.id, "title": record.title, "state": "deprecated" if record.deprecated else "archived"}
        for record in index.retired_at(globs.prefixes(places.path), places.patterns, _MOST_RETIRED)
    ]


def of_counts(project: Project) -> Json:
    known = ledger.read(project)
    counts = known["counts"]
    tokens = round(counts["characters"] / _CHARACTERS_PER_TOKEN)
    summary = "nothing delivered or blocked yet"
    if known["since"]:
        done = ", ".join(f"{count(counts[key], noun)} {verb}" for key, noun, verb in _DEEDS if counts[key])
        cost = f"; about {count(tokens, 'token')} of context" if tokens else ""
        summary = f"{done or 'nothing delivered or blocked'}{cost} since {str(known['since'])[:10]}"
    return {**counts, "tokens": tokens, "since": known["since"], "summary": summary}
