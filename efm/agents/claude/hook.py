"""The entry point of every hook. It reads the event from stdin, and exits 0 whatever happens."""

from __future__ import annotations

import os
import sys

from efm.core import quick
from efm.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.claude.call import Call
    from efm.core.record import Json

# Functions in this package, each given the Call. Only those of the event at hand are imported.
HANDLERS = {
    "SessionStart": ("claude.starting.on_start", "claude.planning.on_start", "claude.judging.on_start"),
    "SubagentStart": ("claude.starting.on_subagent",),
    "InstructionsLoaded": ("claude.advising.on_instructions",),
    "UserPromptSubmit": ("claude.advising.on_prompt", "claude.planning.on_prompt"),
    "PreToolUse": ("approval.gate.gate", "claude.guarding.guard", "claude.advising.on_tool"),
    "PostToolUse": ("claude.planning.on_plan_tool",),
    "PostToolUseFailure": ("claude.advising.on_failure",),
    "Stop": ("claude.capturing.on_stop", "claude.planning.on_stop"),
    "PreCompact": ("claude.capturing.on_stop", "claude.planning.on_stop"),
    "SessionEnd": ("claude.capturing.on_stop", "claude.planning.on_stop", "claude.judging.on_end"),
}
_READ_HANDLERS = ("claude.advising.on_tool",)  # a Read can break no rule
_UPKEEP = {"SessionStart": ("pipeline",), "Stop": ("compact", "pipeline")}


def main() -> None:
    try:
        payload = quick.loads(sys.stdin.buffer.read().decode("utf-8", "replace").removeprefix("\ufeff"))
        if reply := respond(payload):
            sys.stdout.write(quick.dumps(reply))
            sys.stdout.flush()
    except BaseException:  # any exit status but 0 can block the agent
        return


def respond(payload: Json) -> Json:
    """The reply to one event; empty for silence."""
    event = payload.get("hook_event_name")
    if event not in HANDLERS:
        return {}
    owner = _owner(payload) if event == "PreToolUse" else None
    if not (project := Project.find(payload.get("cwd")) or owner):
        return {}
    try:
        from efm.agents.claude.call import Call
        from efm.store import Store

        call = Call(payload, Store(project, lenient=True))
    except Exception as error:
        return _cannot_start(project, event, error)
    if owner and owner.root != project.root:
        _guard_for(owner, call)
    for handler in _READ_HANDLERS if call.tool == "Read" and event == "PreToolUse" else HANDLERS[event]:
        _attempt(call, handler)
    _attempt(call, "claude.hook._wind_up")
    return call.reply()


def _owner(payload: Json) -> Project | None:
    """The project of the file being edited, such as a worktree other than the working folder's."""
    given = payload.get("tool_input")
    if payload.get("tool_name") == "Read" or not isinstance(given, dict) or os.environ.get("EFM_ROOT"):
        return None
    path = given.get("file_path") or given.get("notebook_path")
    is_full = isinstance(path, str) and os.path.isabs(path) and "\0" not in path
    return Project.nearest(os.path.dirname(str(path))) if is_full else None


def _guard_for(owner: Project, call: Call) -> None:
    """A file is under the guards of its own project, wherever the agent stands."""
    from efm.store import Store

    try:
        there = call.within(Store(owner, lenient=True))
    except Exception as error:
        _cannot_start(owner, call.event, error)
        return
    for handler in ("approval.gate.gate", "claude.guarding.guard", "claude.hook._wind_up"):
        _attempt(there, handler)


def _attempt(call: Call, handler: str) -> None:
    """One handler's failure must not cost the others their say."""
    module, _, function = handler.rpartition(".")
    try:
        getattr(__import__(f"efm.agents.{module}", fromlist=[function]), function)(call)
    except Exception as error:
        from efm.index.reader import discard, is_corruption
        from efm.store.failures import record_failure

        if is_corruption(error):
            discard(call.project)
            call.enqueue("index")
        else:
            record_failure(call.project, f"The {call.event} hook", error)


def _wind_up(call: Call) -> None:
    from efm.agents.claude.call import HEARD_BY_USER

    if not call.store.settings.error:
        for kind in _UPKEEP.get(call.event, ()):
            call.enqueue(kind)
    if call.queued or os.path.exists(call.project.cache("notices.txt")):
        from efm.store import jobs

        if call.event in HEARD_BY_USER:
            for notice in jobs.take_notices(call.project):
                call.tell_user(notice if notice.startswith("EFM") else f"EFM: {notice}")
        if call.queued:
            jobs.start_worker(call.project)


def _cannot_start(project: Project, event: str, error: Exception) -> Json:
    from efm.store.failures import record_failure
    from efm.store.setup.identity import ForeignStoreError

    if isinstance(error, ForeignStoreError):
        return {}
    record_failure(project, f"The {event} hook", error)
    return {"systemMessage": f"EFM is not working: {error} (`efm doctor`)"} if event == "SessionStart" else {}
