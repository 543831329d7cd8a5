"""The drafts folder: one JSON file a draft, as EFM 3.2 kept it. Standard library only, for SessionStart."""

from __future__ import annotations

import os
import time

from efm.core.files import decode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.schema.config import Config

_CAPTURED = b'"capture_timestamp": "'


def folder(project: Project) -> str:
    """With the main checkout, so that removing a worktree loses no draft."""
    return os.path.join(project.main_store(), "drafts")


def paths(project: Project) -> list[str]:
    """Every draft's file, oldest first, including any that EFM 3.2 left in this worktree."""
    found = []
    for place in {folder(project), os.path.join(project.store, "drafts")}:
        if os.path.isdir(place):
            with os.scandir(place) as listing:
                found += [
                    (file.name, file.path)
                    for file in listing
                    if file.name.endswith(".json")
                    and file.name[0] != "."
                    and file.is_file(follow_symlinks=False)
                ]
    return [path for _, path in sorted(found)]


def count_pending(project: Project, config: Config) -> int:
    return sum(not is_expired(path, config) for path in paths(project))


def is_expired(path: str, config: Config) -> bool:
    """By the time that the draft says it was made; failing that, by its file's."""
    if not config.v3.draft_auto_expire_days:
        return False
    oldest = max(0, time.time() - config.v3.draft_auto_expire_days * 86400)
    try:
        with open(path, "rb") as file:
            stamp = decode(file.read().partition(_CAPTURED)[2].partition(b'"')[0], lossless=True)
        if stamp[4:17:3] == "--T::" and stamp.endswith(("Z", "+00:00")):  # as EFM writes it: sorts as text
            return stamp < time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(oldest))
        from efm.core import times

        moment = times.parse_or_none(stamp)
        return (moment.timestamp() if moment else os.path.getmtime(path)) < oldest
    except OSError:  # reviewed meanwhile, or unreadable: not ours to delete
        return False
