"""The drafts folder: one JSON file a draft, as EFM 3.2 kept it. Standard library only, for SessionStart."""

from __future__ import annotations

import os
import time

from efm.core import files
from efm.core.text import count

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.schema.config import Config

_CAPTURED = b'"capture_timestamp": "'
WARNING_DAYS = 2


def folder(project: Project) -> str:
    """With the main checkout, so that removing a worktree loses no draft."""
    return os.path.join(project.main_store(), "drafts")


def expired_folder(project: Project) -> str:
    return os.path.join(folder(project), "expired")


def paths(project: Project) -> list[str]:
    """Every draft's file, oldest first, including any that EFM 3.2 left in this worktree."""
    return _listed({folder(project), os.path.join(project.store, "drafts")})


def expired_paths(project: Project, config: Config) -> list[str]:
    """Those that have been set aside, and those that will be when a draft is next written."""
    return _listed({expired_folder(project)}) + [path for path in paths(project) if is_expired(path, config)]


def _listed(places: set[str]) -> list[str]:
    found = []
    for place in places:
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


def expiry_notices(project: Project, config: Config, *, once: bool = False) -> list[str]:
    """Of drafts that expire soon, or have. With `once`, an expiry that has been told this way is left out."""
    notices = []
    if soon := sum(expires_soon(path, config) for path in paths(project)):
        notices.append(f"{count(soon, 'draft')} will expire within {WARNING_DAYS} days (`efm review`)")
    expired = {os.path.basename(path) for path in expired_paths(project, config)}
    if expired := _untold(project, expired) if once and expired else expired:
        notices.append(
            f"{count(len(expired), 'draft')} expired unreviewed "
            "(`efm drafts list --expired`, `efm drafts restore`)"
        )
    return notices


def _untold(project: Project, names: set[str]) -> set[str]:
    path = os.path.join(folder(project), ".told")
    told = files.read_text(path, lossless=True).split("\n") if os.path.exists(path) else []
    if (untold := names.difference(told)) and os.access(folder(project), os.W_OK):
        files.write_atomic(path, "\n".join(sorted(names)))
    return untold


def expires_soon(path: str, config: Config) -> bool:
    return is_expired(path, config, days_ahead=WARNING_DAYS) and not is_expired(path, config)


def is_expired(path: str, config: Config, *, days_ahead: int = 0) -> bool:
    """By the time that the draft says it was made; failing that, by its file's."""
    if not config.v3.draft_auto_expire_days:
        return False
    oldest = max(0, time.time() - (config.v3.draft_auto_expire_days - days_ahead) * 86400)
    try:
        with open(path, "rb") as file:
            stamp = files.decode(file.read().partition(_CAPTURED)[2].partition(b'"')[0], lossless=True)
        if stamp[4:17:3] == "--T::" and stamp.endswith(("Z", "+00:00")):  # as EFM writes it: sorts as text
            return stamp < time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(oldest))
        from efm.core import times

        moment = times.parse_or_none(stamp)
        return (moment.timestamp() if moment else os.path.getmtime(path)) < oldest
    except OSError:  # reviewed meanwhile, or unreadable: not ours to delete
        return False
