"""What a client other than Claude Code has to say about itself, for EFM to be wired into it."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from efm.agents.merging import launching

if TYPE_CHECKING:
    from efm.agents.merging.settings_file import SettingsFile
    from efm.core.record import Json
    from efm.store.setup.changes import Changes


@dataclass(frozen=True)
class Client:
    name: str
    title: str
    hooks_file: str
    hooks: Json
    """By event, what EFM adds to that event's list."""
    mcp_file: str
    instructions: Callable[[Changes], list[str]]
    """Its own files that it loads in every conversation. EFM's section goes into the first."""
    obstacles: Callable[[SettingsFile], Iterable[str]]
    """Why it would skip EFM's hooks in that file, by this user's settings. Each gives the next step."""
    reading: Json
    """The payload on which it is told the entries for probe.py."""
    also_loads: tuple[str, ...] = ()
    """The instructions of other clients that it reads too."""
    cautions: Callable[[Changes], Iterable[str]] = lambda _: ()
    """How one file of instructions hides another from it."""
    command_key: str = "command"
    flat: bool = False
    allows_comments: bool = False
    header: Json = field(default_factory=dict)
    """What the hooks file needs besides hooks."""

    def is_ours(self, hook: Json) -> bool:
        return str(hook.get(self.command_key)).startswith(launching.openings(self.name))
