"""Having a person approve what changes the memory. It stops mistakes, and is no sandbox."""

from __future__ import annotations

import os

from efm.agents.edits import proposed
from efm.core.project import STORE, user_home

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.agents.event import Edit

# The commands that `efm init` pre-approves. The client matches them by prefix, so no flag of theirs may
# change the log or the settings.
READ_ONLY = (
    "efm search",
    "efm digest",
    "efm show",
    "efm why",
    "efm status",
    "efm stats",
    "efm doctor",
    "efm check",
    "efm graph",
    "efm evolve",
    "efm reason",
    "efm drafts add",
    "efm drafts list",
    "efm drafts show",
    "efm plan start",
    "efm plan status",
    "efm plan resume",
    "efm plan note",
)
# Pre-approved as well while review is off.
SAVING = ("efm add", "efm update", "efm deprecate", "efm archive", "efm restore", "efm drafts approve")

_USE_A_COMMAND = (
    "EFM's log is written only by `efm`, which validates an entry and pins its evidence. Propose a new entry "
    "with `efm drafts add -` (JSON on stdin) or save it with `efm add -`. Change one with `efm update ID`, "
    "and retire one with `efm deprecate ID`. For damage or conflict markers, run `efm repair`."
)


def gate(call: Call) -> None:
    """Deny or ask. Silence leaves the call to the client's own permission rules."""
    if call.event.kind == "command":
        _gate_command(call, call.event.command)
    for edit in call.event.edits:
        _gate_edit(call, edit)


def _gate_edit(call: Call, edit: Edit) -> None:
    if (name := _protected(call, edit.path, _folder(call))) is not None:
        if _is_log(name):
            call.decide("deny", _USE_A_COMMAND)
        else:
            call.decide("ask", f"EFM: this changes {name}, which needs a person's approval.")
    elif (change := proposed(call, edit)) and change.after and "efm:" in change.after.lower():
        from efm.guards.waivers import new_waivers

        if waived := new_waivers(change.before or "", change.after):
            call.decide(
                "ask", f"EFM: this edit adds an `efm: allow` comment, waiving {', '.join(waived):.500}."
            )


def _gate_command(call: Call, command: str) -> None:
    folder = _folder(call)
    plain = command.lower().translate({ord(mark): None for mark in "\"'\\"})
    if not any(sign in plain for sign in ("efm", STORE, user_home().lower())) and STORE not in folder:
        return
    from efm.agents.approval.commands import Reviewer
    from efm.agents.approval.efm_calls import ALLOWS_A_SECRET

    review = call.config.automation.human_review_required
    reviewer = Reviewer(review, lambda *at: _protected(call, *at), drafting=call.event.drafts_saves)
    reason = reviewer.objection(command, folder)
    if reason == ALLOWS_A_SECRET:  # asking would not help: `efm` refuses it inside a conversation
        call.decide("deny", f"EFM: {reason}, which only a person can do, in their own terminal.")
    elif reason:
        call.decide("ask", f"EFM: {reason}, which needs a person's approval.")


def _folder(call: Call) -> str:
    return call.event.folder or call.project.root


def _protected(call: Call, path: str, folder: str) -> str | None:
    """What to call the path, such as `.memory/config.json`. None if it may be written freely.

    Any store counts, such as the main checkout's from a worktree, and so does the user's own folder.
    """
    real, root = (
        _spelling(os.path.join(folder, os.path.expanduser(path.replace("\0", "")))),
        _spelling(call.project.root),
    )
    store, home = _spelling(call.project.store), _spelling(user_home())
    _, found, name = ("/" + real.removeprefix(root)).rpartition(f"/{STORE}/")
    if real.startswith(store):
        name = real.removeprefix(store)
    elif not found:
        mine = real.startswith(home) and not root.startswith(home)
        return os.path.join(user_home(), real.removeprefix(home).rstrip("/")) if mine else None
    name = f"{STORE}/{name}"
    plans = call.config.v3.working_memory_dir.lower().rstrip("/") + "/"
    free = name.startswith(f"{STORE}/working/") or (plans.count("/") > 1 and name.startswith(plans))
    return None if free and not _is_log(name.rstrip("/")) else name.rstrip("/")


def _spelling(path: str) -> str:
    """With symlinks resolved and a final slash, in lower case because some file systems ignore it."""
    real = os.path.realpath(path.replace("\\", "/"))
    return os.path.join(real, "").replace(os.sep, "/").lower()


def _is_log(name: str) -> bool:
    folder, _, file = name.rpartition("/")
    if folder.startswith(f"{STORE}/working"):
        return False
    is_shard = file.startswith("events") and file.endswith(".jsonl")
    return is_shard or folder in (f"{STORE}/segments", f"{STORE}/archive")
