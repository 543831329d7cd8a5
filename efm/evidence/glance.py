"""A hook's quick look at a source: the standard library, the cited file, and git only if it is absent."""

from __future__ import annotations

from efm.core.files import signature
from efm.core.sources import parse_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.record import Json


def glance(project: Project, source: str, pin: Json | None) -> tuple[str, str | None]:
    """The state and the present place.

    Text that left for another file is `gone` here, until a full verification finds it. Commits, and files
    too large for a hook to compare, are `unverifiable`.
    """
    from efm.evidence.document import Documents
    from efm.evidence.examination import examine

    sighting = examine(Documents(project, hurried=True), parse_source(source), pin)
    return sighting.state, str(sighting.place) if sighting.place else None


class Signatures:
    """A verification stores a signature beside each state. The state holds while the signature does.

    Each file is looked at once, so use one for a run and then let it go.
    """

    def __init__(self, project: Project) -> None:
        self._project = project
        self._known: dict[str, str] = {}

    def of(self, source: str, now: str | None) -> str:
        """Covers the cited file, and the one that the evidence moved to."""
        paths = {parse_source(place).path for place in {source, now} if place}
        return " ".join(map(self.of_path, sorted(paths)))

    def of_path(self, path: str) -> str:
        if path not in self._known:
            try:
                inside = self._project.relative(path) if path else None
                self._known[path] = signature(self._project.absolute(inside)) if inside else "none"
            except (OSError, ValueError):
                self._known[path] = "unreadable"
        return self._known[path]
