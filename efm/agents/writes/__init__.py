"""Guards on files that the agent writes, or commits, through the shell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Event
    from efm.core.project import Project

FOLDER = "shell"


def snapshot_path(project: Project, event: Event) -> str:
    """Where the state of the files waits while a command runs. Without it, its end needs no work."""
    return project.cache(FOLDER, f"call-{plain(event.call_id or event.session + event.agent)}.json")


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name))[-100:]
