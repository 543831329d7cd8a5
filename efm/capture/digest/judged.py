"""What has been judged on this machine. Standard library only, for SessionStart.

It is kept beside the drafts, since losing it would have a model read everything again.
"""

from __future__ import annotations

import os
from itertools import islice

from efm.core import cache, files, quick
from efm.core.project import Project
from efm.drafts import listing

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.drafts.transcript import Transcripts


class Judged:
    """The `keys` of items, and for each transcript the `positions` up to which it has been dealt with."""

    def __init__(self, keys: list[str] | None = None, positions: dict[str, int] | None = None) -> None:
        self.keys = set(keys or ())
        self.positions = {path: int(end) for path, end in (positions or {}).items()}

    @classmethod
    def read(cls, path: str) -> Judged:
        """A missing or damaged file says that nothing was."""
        return cache.load(path, lambda saved: cls(**saved)) or cls()

    @classmethod
    def so_far(cls, project: Project) -> Judged:
        return cls.read(_path(project))

    def dumps(self) -> str:
        return quick.dumps({"keys": sorted(self.keys), "positions": self.positions})

    def position(self, transcript: str) -> int:
        """Where to go on. A file that has shrunk is another file."""
        end = self.positions.get(transcript, 0)
        return end if os.path.isfile(transcript) and end <= os.path.getsize(transcript) else 0

    def add_to(self, project: Project) -> None:
        from efm.core.lock import FileLock

        with FileLock(os.path.join(files.private_folder(listing.folder(project)), ".lock")):
            known = self.so_far(project)
            known.keys |= self.keys
            known.positions = {
                path: max(known.position(path), self.position(path))
                for path in known.positions | self.positions
                if os.path.isfile(path)
            }
            files.write_atomic(_path(project), known.dumps())


def unjudged(
    project: Project, transcripts: Transcripts, judged: Judged | None = None, *, limit: int | None = None
) -> list[str]:
    """The project's transcripts that have grown past their mark, the latest first.

    A `limit` is for a caller that must not wait, and settles for those that are found without a search.
    """
    marks = judged or Judged.so_far(project)
    found = transcripts.of_project(
        project, lambda path: marks.position(path) < os.path.getsize(path), search=limit is None
    )
    return list(islice(found, limit))


def _path(project: Project) -> str:
    return os.path.join(listing.folder(project), ".judged")
