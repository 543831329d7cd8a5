"""A quick look at a source, for the hooks: the standard library, the cited file, and no git."""

from __future__ import annotations

from efm.core.sources import parse_source
from efm.evidence.document import Documents
from efm.evidence.examination import examine

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.record import Json


def glance(project: Project, source: str, pin: Json | None) -> tuple[str, str | None]:
    """The state and the present place.

    Text that left for another file is `gone` here, until a full verification finds it. Commits, and files
    too large for a hook to compare, are `unverifiable`.
    """
    sighting = examine(Documents(project, hurried=True), parse_source(source), pin)
    return sighting.state, str(sighting.place) if sighting.place else None
