"""What one context has been told. A conversation is a context until it is compacted; so is each subagent."""

from __future__ import annotations

import os
import time

from efm.core import files, quick
from efm.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json

FOLDER = "delivery"
_PREFIX = "context-"
_KEPT_SECONDS = 30 * 86400  # as long as the client keeps a conversation that could be resumed
_MOST_KEPT = 500


class Context:
    """Hold `efm.delivery.ledger.lock` from loading to saving: hooks run in parallel.

    `seen` has the stamp under which each id was told, and `loaded` the rule files that the client has
    read. `passed` has, for each moment and path pattern whose entries did not all fit, the newest entry
    there was. `checked` is the log's signature when `seen` was last compared with it.
    """

    def __init__(self, project: Project, session: str, agent: str = "") -> None:
        self._path = file_of(project, session, agent, "json")
        try:
            self._text = files.read_text(self._path)
            self._set(quick.loads(self._text))
        except (OSError, ValueError, TypeError, AttributeError):
            self._text = ""
            self.clear()

    def _set(self, state: Json) -> None:
        self.seen: dict[str, str] = dict(state.get("seen", {}))
        self.loaded: list[str] = list(state.get("loaded", []))
        self.always: dict[str, str] = dict(state.get("always", {}))  # the part of `seen` that subagents get
        self.started = bool(state.get("started"))  # whether its start was seen, and so what `loaded` lacks
        self.held: Json = dict(state.get("held", {}))  # the last edit held back: its `call` and `ids`
        self.moved_files = bool(state.get("moved_files"))  # by its last command
        self.passed: dict[str, int] = dict(state.get("passed", {}))
        self.checked: object = state.get("checked")
        self.born: object = state.get("born")  # of the index whose entry numbers `passed` holds

    def clear(self) -> None:
        self._set({})

    def load(self, entry_id: str, rule: Json) -> bool:
        """Note that the client reads a rule file. It does so once, even if the file changes afterwards."""
        if rule["file"] in self.loaded:
            return False
        self.loaded.append(rule["file"])
        self.seen[entry_id] = rule["stamp"]
        self.checked = None
        if not rule["paths"]:
            self.always[entry_id] = rule["stamp"]
        return True

    def save(self) -> None:
        state = {name: value for name, value in vars(self).items() if name[0] != "_"}
        if (text := quick.dumps(state)) != self._text and (
            self._text or self.seen or self.moved_files or self.started
        ):
            files.write_atomic(self._path, text)
            self._text = text


def file_of(project: Project, session: str, agent: str, suffix: str) -> str:
    """A file that belongs to one context, and that `prune` removes in time."""
    return project.cache(FOLDER, f"{_PREFIX}{_safe(session)}.{_safe(agent)}.{suffix}")


def prune(project: Project) -> None:
    """Forget the contexts that are too old, or too many, to come back."""
    with os.scandir(project.cache(FOLDER)) as listing:
        aged = sorted((file.stat().st_mtime, file.path) for file in listing if file.name.startswith(_PREFIX))
    oldest = time.time() - _KEPT_SECONDS
    for place, (written, path) in enumerate(aged):
        if written < oldest or place < len(aged) - _MOST_KEPT:
            files.remove(path)


def _safe(name: str) -> str:
    """Ids come from outside, and must not choose where a file goes."""
    if len(name) <= 64 and not name.strip("abcdefghijklmnopqrstuvwxyz0123456789-_"):
        return name
    import zlib

    data = name.encode("utf-8", "backslashreplace")
    return f"={zlib.crc32(data):08x}{zlib.adler32(data):08x}"
