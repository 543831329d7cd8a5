"""Where a source's evidence is now, and whether it is as it was."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from efm.core.project import Project
from efm.core.sources import Source, parse_source
from efm.evidence.commits import Commits
from efm.evidence.document import Document, Documents
from efm.evidence.elsewhere import Elsewhere
from efm.evidence.examination import Sighting, examine, place_of
from efm.evidence.pin_format import Pin

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.evidence.difference import Differences
    from efm.evidence.examination import State


@dataclass(frozen=True)
class Evidence:
    """One source of an entry, checked."""

    source: str
    state: State
    now: str | None = None
    """Its present place, such as `a.py:L7-L19`."""
    detail: str = ""
    """Why, in words; for changed evidence, what differs, a line each."""
    citation: str | None = None
    """The source that cites the present place. Unlike `now`, it keeps a symbol or heading."""


class Locator:
    """Reads each file once, so use one for a run and then let it go.

    Without `explain`, changed evidence comes without its difference, which saves asking git.
    """

    def __init__(self, project: Project, *, explain: bool = True) -> None:
        self._project = project
        self._explain = explain
        self._documents = Documents(project)
        self._elsewhere = Elsewhere(self._documents)
        self._commits = Commits(project.root)

    def locate(self, source: str, pin: Json | None) -> Evidence:
        parsed = parse_source(source)
        if parsed.kind == "commit":
            return self._commit(source, parsed.name)
        sighting = examine(self._documents, parsed, pin)
        if pin and sighting.state in ("intact", "moved", "changed") and (whole := self._renewed(parsed, pin)):
            pin, sighting = whole, examine(self._documents, parsed, whole)
        if lost := sighting.lost:
            sighting = self._follow(parsed, lost, sighting) or sighting
            if sighting.state == "gone" and self._is_out_of_sight(parsed, lost):
                sighting = Sighting("unverifiable", detail="it is in a file that this checkout leaves out")
        detail = sighting.detail
        if sighting.state == "changed" and sighting.match and pin and self._explain:
            detail = self._differences.describe(Pin(pin), sighting.match)
        if sighting.place is None:
            return Evidence(source, sighting.state, detail=detail)
        citation = _citation(parsed, sighting.place, sighting.match.document if sighting.match else None)
        return Evidence(source, sighting.state, str(sighting.place), detail, str(citation))

    def locate_all(self, cited: Iterable[tuple[str, Json | None]]) -> list[Evidence]:
        """In the order given. Quicker than one by one: it asks git once, and goes file by file."""
        pairs = list(cited)
        commits = [parse_source(source) for source, _ in pairs if source[:6].lower() == "commit"]
        self._commits.load(source.name for source in commits if source.kind == "commit")
        order = sorted(range(len(pairs)), key=lambda at: pairs[at][0])
        found = {at: self.locate(*pairs[at]) for at in order}
        return [found[at] for at in range(len(pairs))]

    def _commit(self, source: str, name: str) -> Evidence:
        if self._commits.exists(name):
            return Evidence(source, "intact")
        if self._commits.blind_spot:
            return Evidence(source, "unverifiable", detail=f"not found, but {self._commits.blind_spot}")
        return Evidence(source, "gone", detail="this repository has no such commit")

    def _renewed(self, source: Source, stored: Json) -> Json | None:
        """For a section whose end EFM 4.0 mistook: a pin of it as it was then, if git has that file."""
        now = self._documents.open(source.path)
        if not source.name or source.lines or not isinstance(now, Document):
            return None
        if not now.markup or now.as_divided_for(pin := Pin(stored)) is now:
            return None
        from efm.evidence.pins import text_pin

        then = self._differences.as_pinned(pin, now.path)
        parts = [part for part in then.named(source) if part.first == pin.lines[0]] if then else []
        return text_pin(then, (parts[0].first, parts[0].last), source) if then and parts else None

    def _is_out_of_sight(self, source: Source, pin: Pin) -> bool:
        """Whether the cited file was renamed to a place that is not checked out."""
        is_there = isinstance(self._documents.open(source.path), Document)
        return not is_there and self._documents.checkout.hides(pin.blob)

    def _follow(self, source: Source, pin: Pin, at_home: Sighting) -> Sighting | None:
        home, whole_file = self._documents.open(source.path).path, source.kind == "path"
        if pin.kind != "text":
            path = self._elsewhere.path(home, pin)
            return Sighting("moved", place_of(path)) if path else None
        match = self._elsewhere.copy(home, pin, whole_file=whole_file)
        if not match and not at_home.match:
            match = self._elsewhere.edit(home, pin, whole_file=whole_file)
        if not match:
            return None
        place = place_of(match.document.path, None if whole_file else match.lines(pin))
        return Sighting("moved" if match.exact else "changed", place, match=match)

    @cached_property
    def _differences(self) -> Differences:
        from efm.evidence.difference import Differences

        return Differences(self._project.root)


def _citation(source: Source, place: Source, searched: Document | None) -> Source:
    """`searched` is the file at `place`, unless the source was found just as it is written."""
    if not source.name:
        return place
    moved = Source(source.kind, place.path, source.name, place.lines if source.lines else None)
    if searched is None or not place.lines:
        return moved
    first, last = place.lines
    spans = [(part.first, part.last) for part in searched.named(moved)]
    if spans[:1] == [place.lines] or (source.lines and any(a <= first and last <= b + 1 for a, b in spans)):
        return moved
    for part in [] if source.lines else searched.parts:
        moved.name = part.names[-1] if part.kind == "heading" else ".".join(part.names)
        if (part.first, part.last) == place.lines and [p.head for p in searched.named(moved)] == [part.head]:
            return moved
    return place
