"""A draft against the project as it is now: its file may have been edited, and its evidence moved."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from efm.core import globs
from efm.core.errors import InvalidError
from efm.core.files import read_text
from efm.core.git import project_files
from efm.core.notices import Notice
from efm.core.places import places
from efm.core.project import Project
from efm.core.record import Record
from efm.core.secrets import redact, strip_private
from efm.core.sources import parse_source
from efm.core.text import count, well_formed
from efm.drafts import file_format
from efm.evidence.locate import Locator
from efm.guards.trial import review_guard
from efm.schema.entry import tolerate, validate
from efm.store import Store
from efm.store.intake import screen

if TYPE_CHECKING:
    from efm.core.record import Json

_EXCERPT_LINES = 8
_FEWEST_LINES = 4
_FILES_SHOWN = 4


@dataclass(frozen=True)
class Exhibit:
    """A source, its state and present place as `efm verify` gives them, and the start of what it holds."""

    source: str
    state: str
    now: str | None
    excerpt: list[str]
    following: list[str]  # a cited comment means little without the code under it


def exhibits(project: Project, draft: Record) -> list[Exhibit]:
    locator = Locator(project, explain=False)
    found = [locator.locate(source, draft.pins.get(source)) for source in draft.source]
    return [
        Exhibit(each.source, each.state, each.now, *_excerpt(project, each.source, each.now))
        for each in found
    ]


def reach(project: Project, draft: Record) -> str:
    """Where it would apply, in words."""
    patterns = list(places(draft))
    if not patterns:
        return "no file in particular"
    starts = tuple(map(globs.fixed_prefix, patterns))
    candidates = (path for path in project_files(project.root) if path.startswith(starts))
    found = sorted(path for path in candidates if any(globs.matches(pattern, path) for pattern in patterns))
    shown = ", ".join(found[:_FILES_SHOWN] + ["…"] * (len(found) > _FILES_SHOWN))
    basis = "its paths cover" if draft.paths else "it cites or names"
    return f"the {count(len(found), 'file')} that {basis}" + (f": {shown}" if found else " so far")


def guard_remarks(project: Project, draft: Record) -> list[Notice]:
    """What its guard matches today, or why approval would refuse it."""
    try:
        return review_guard(project, draft)
    except InvalidError as error:
        return [Notice("warning", str(error), draft.id)]


def recheck(store: Store, draft: Record, changes: Json, approval: Json | None = None) -> Record:
    """The draft with `changes`, checked like any input. Whatever approval its file claims is dropped."""
    provenance = {**proposal_of(draft), **(approval or {})}
    try:
        changes = {key: value for key, value in tolerate(changes).items() if key not in ("id", "_meta")}
        entry = {**file_format.as_entry(draft), **file_format.each_text(changes, strip_private)}
        if entry.get("source") == draft.source:
            if file_format.replaced_by(draft):  # a merge keeps the pins of the originals, stale or not
                screen(entry := validate(entry))
                return Record({**entry, "_meta": {**entry["_meta"], "provenance": provenance}})
            entry["source"] = _sources_now(store.project, draft)
        return store.prepare(entry, provenance)
    except InvalidError as error:
        step = "" if changes else " Edit it in `efm review`, or give `efm drafts approve` that field's flag."
        raise InvalidError(f"{draft.id}: {str(error).rstrip('.')}.{step}") from None


def proposal_of(draft: Record) -> dict[str, str]:
    """`proposed_by`, and the `request` if there was one."""
    claimed = draft.meta.get("provenance")
    claimed = claimed if isinstance(claimed, dict) else {}
    known = {key: claimed[key] for key in ("proposed_by", "request") if isinstance(claimed.get(key), str)}
    return {"proposed_by": "harvest" if draft.meta.get("auto_harvested") else "unknown", **known}


def _sources_now(project: Project, draft: Record) -> list[str]:
    """Pinning the line numbers of last week would cite something else."""
    locator = Locator(project, explain=False)
    sources = []
    for source in draft.source:
        found = locator.locate(source, draft.pins[source]) if source in draft.pins else None
        if not found or found.state != "gone":
            sources.append((found and found.citation) or source)
        elif not (draft.meta.get("quote") and parse_source(source).kind == "path"):
            raise InvalidError(f"source: what {source} held is gone")  # a file only touched is let go
    return sources


def _excerpt(project: Project, source: str, now: str | None) -> tuple[list[str], list[str]]:
    """The cited lines and, if they are few, those that follow."""
    place = parse_source(now or "")
    if parse_source(source).kind != "path" and place.lines and (path := project.relative(place.path)):
        first, last = place.lines
        with suppress(OSError):
            rows = well_formed(read_text(project.absolute(path), lossless=True)).rstrip("\n").split("\n")
            shown = redact("\n".join(rows[first - 1 : max(last, first - 1 + _FEWEST_LINES)])).split("\n")
            cited = last - first + 1
            return shown[: min(cited, _EXCERPT_LINES)], shown[cited:_FEWEST_LINES]
    return [], []
