"""Noting the guarded files before a command, and looking at them again when it has run."""

from __future__ import annotations

import os

from efm.agents import writes
from efm.agents.writes.steps import steps
from efm.core.errors import StorageError
from efm.core.files import remove, write_atomic
from efm.guards import ruleset_cache

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.agents.writes.snapshot import Snapshot
    from efm.core.record import Json

_LAST = "last.json"  # saves reading the same files again
_MOST_WAITING = 32  # a command that is refused has no end, so its snapshot stays behind
_TOO_MUCH = (
    "EFM does not check what shell commands write in this conversation: too many guarded files are "
    "uncommitted. Commit them, have git ignore them, or narrow the guards' `paths`."
)


def before(call: Call) -> None:
    planned = steps(call.event.command, call.event.folder or call.project.root)
    only_reads = not any(step.may_write for step in planned)
    if call.reply.decision == "deny" or only_reads or not (scope := _scope(call)):
        return
    if any(step.action == "commit" for step in planned):
        from efm.agents.writes.commits import guard_commits

        guard_commits(call, planned)
    if "deny" not in call.reply.reasons:
        try:
            _note(call, scope)
        except (StorageError, PermissionError):
            call.tell_user("EFM cannot write to .memory/cache, so this command's writes are not checked.")


def after(call: Call) -> None:
    """Only for a command whose snapshot is waiting."""
    from efm.agents.writes.snapshot import Snapshot

    earlier = Snapshot.load(waiting := writes.snapshot_path(call.project, call.event))
    os.replace(waiting, call.project.cache(writes.FOLDER, _LAST))
    if not earlier or not (now := _take(call, earlier.scope, earlier, use_git=earlier.head is not None)):
        return
    if earlier.head is not None and now.head is None:
        return  # the command removed or broke the repository, and every file would seem new
    changed = [path for path, (mark, _) in now.files.items() if mark != earlier.files.get(path, [""])[0]]
    if now.reflog > earlier.reflog or any(now.files[path][1] for path in changed):
        from efm.agents.writes.aftermath import report

        report(call, earlier, now, changed)


def _scope(call: Call) -> Json:
    """What the guards on edits look for, and where. Empty if there are none."""
    rows = call.edit_guards() + ruleset_cache.edit_guards(call.project, call.config)
    columns = zip(("ids", "needles", "patterns"), zip(*rows, strict=True), strict=False)
    return {name: sorted(set(column)) for name, column in columns}


def _note(call: Call, scope: Json) -> None:
    from efm.agents.writes.snapshot import Snapshot, sweep

    folder = call.project.make_cache(writes.FOLDER)
    earlier = Snapshot.load(last := os.path.join(folder, _LAST))
    if snapshot := _take(call, scope, earlier):
        snapshot.save(writes.snapshot_path(call.project, call.event))
        if not earlier or earlier.scope != scope:  # all was read, and the next may start before this ends
            snapshot.save(last)
    try:
        if len(files := list(os.scandir(folder))) > _MOST_WAITING:
            for file in sorted(files, key=lambda file: file.stat().st_mtime_ns)[: -_MOST_WAITING // 2]:
                remove(file.path)
        if snapshot:
            sweep(call.project, snapshot)
    except FileNotFoundError:
        pass  # another hook is at work here, and the next one will tidy up


def _take(call: Call, scope: Json, earlier: Snapshot | None, *, use_git: bool = True) -> Snapshot | None:
    """None if there is too much to look at, which the user is told once in a conversation."""
    from efm.agents.writes.snapshot import TooMuchError, take

    given_up = call.project.cache(writes.FOLDER, f"off-{writes.plain(call.event.session)}")
    try:
        return None if os.path.exists(given_up) else take(call.project, scope, earlier, use_git=use_git)
    except TooMuchError:
        write_atomic(given_up, "")
        call.tell_user(_TOO_MUCH)
        return None
