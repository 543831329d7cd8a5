"""Words for the model that the client cannot take at this event wait for the next at which it can."""

from __future__ import annotations

import os

from efm.core import quick
from efm.delivery import context

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.event import Event, Reply
    from efm.core.project import Project


def exchange(project: Project, event: Event, reply: Reply) -> None:
    """Hooks run in parallel: an append is whole, and a rename gives the file to one taker."""
    path = context.file_of(project, event.session, event.agent, "waiting")
    try:
        if event.reaches_model:
            os.rename(path, taken := f"{path}{os.getpid()}")
            with open(taken, "rb") as file:
                reply.for_model[:0] = [text for line in file for text in quick.loads(line.decode())]
            os.remove(taken)
        elif reply.for_model and reply.decision == "deny":
            reply.reasons["deny"] += reply.for_model
        elif reply.for_model:
            project.make_cache(context.FOLDER)
            with open(path, "ab", buffering=0) as waiting:
                waiting.write(f"{quick.dumps(reply.for_model)}\n".encode())
    except (OSError, ValueError):
        pass  # nothing waits, or nothing can be written; the decision must not be lost for that
