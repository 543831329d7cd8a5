"""Guards on files that the agent writes, or commits, through the shell."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Event
    from efm.core.project import Project

FOLDER = "shell"


def snapshot_path(project: Project, event: Event) -> str:
    """Where the state of the files waits while a command runs. Without it, its end needs no work."""
    if not (name := event.call_id):  # commands may run side by side
        import zlib

        name = f"{event.session}{event.agent}{zlib.crc32(event.command.encode(errors='replace'))}"
    return project.cache(FOLDER, f"call-{plain(name)}.json")


def plain(name: str) -> str:
    return "".join(filter(str.isalnum, name))[-100:]
