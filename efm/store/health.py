"""What needs a person's attention, for `efm status` and for the start of a conversation."""

from __future__ import annotations

import os

from efm import __version__
from efm.core.errors import StorageError
from efm.core.text import count
from efm.guards import ruleset_cache
from efm.log.files import WRITABLE_SCOPES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.index.reader import Index
    from efm.store.store import Store


def concerns(store: Store, index: Index | None) -> list[str]:
    """One line each, ending with the command to run. Quick at any size."""
    found = [store.settings.error] if store.settings.error else list(store.settings.warnings)
    found += [message for _, message in lapses(store, index)]
    if index is None:
        return found
    found += damage(index)
    totals = index.meta["totals"]
    if conflicts := index.count_conflicted():
        found.append(f"{count(conflicts, 'entry')} with a merge conflict (`efm review`)")
    if doubts := len(index.in_doubt()):
        found.append(f"{count(doubts, 'entry')} whose evidence has changed or gone (`efm review`)")
    if obsolete := totals["lines"] - totals["kept"]:
        found.append(f"{count(obsolete, 'obsolete line')} in the log (`efm compact`)")
    found += [
        f"the folder of the listed store {log.scope!r} is missing (`efm stores`)"
        for log in store.logs
        if log.scope not in WRITABLE_SCOPES and not os.path.isdir(log.folder)
    ]
    if (stamped := store.config.efm_version) and stamped != __version__:
        step = "upgrade the efm-memory package" if is_later(stamped) else "`efm init --upgrade`"
        found.append(f"set up by EFM {stamped}, but this is {__version__} ({step})")
    return found


def is_later(release: str) -> bool:
    """Whether a teammate's release is ahead of this one, whose `init` would then undo their upgrade."""
    theirs, ours = (
        [int(part) for part in text.split(".")[:3] if part.isdecimal()] for text in (release, __version__)
    )
    return theirs > ours


def lapses(store: Store, index: Index | None) -> list[tuple[str, str]]:
    """The guards and rulesets that cannot be loaded, each with "warn" or "fail"."""
    found = [*(guard_faults(index) if index else []), *ruleset_cache.problems(store.project, store.config)]
    if not os.path.lexists(store.log.path):
        try:
            store.log.require_checked_out()
        except StorageError as error:
            found.append(("fail", f"The project's entries are not in force. {error}"))
    return found


def guard_faults(index: Index) -> list[tuple[str, str]]:
    return [guard_lapse(name, fault) for name, fault in index.guard_faults()]


def guard_lapse(name: str, fault: str) -> tuple[str, str]:
    return "fail", f"The guard {name} is not enforced: {fault} (`efm update {name} --guard ...`)"


def damage(index: Index) -> list[str]:
    """A line on what is wrong with the log's lines, if anything is."""
    if not (problems := index.meta["problems"]):
        return []
    first = problems[0]
    step = "efm repair" if any(problem["skipped"] for problem in problems) else "efm status"
    return [
        f"{count(index.meta['problem_count'], 'problem')} in the log, the first at "
        f"{first['file']}:{first['line']}: {first['problem']} (`{step}`)"
    ]


def untracked(store: Store) -> list[str]:
    """Store files that teammates will not get, because git has not been told of them."""
    from efm.core.git import git

    listed = git(
        store.project.root, "ls-files", "-z", "--others", "--exclude-standard", "--", store.project.store
    )
    return [path for path in (listed or "").split("\0") if path]
