"""The entry point of every hook. It reads the event from stdin, and exits 0 whatever happens."""

from __future__ import annotations

import os
import sys

from efm.agents.callers import event_of
from efm.agents.event import Event, Reply
from efm.agents.writes import snapshot_path
from efm.core import quick
from efm.core.files import decode
from efm.core.project import Project
from efm.core.text import well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.agents.event import Kind
    from efm.core.record import Json

_CHECKS = ("approval.gate.gate", "guarding.guard")
_WATCHES = ("writes.watching.before", "writes.watching.after")
_IN_EVERY_PROJECT = (*_CHECKS, *_WATCHES)
_ENDINGS = ("capturing.on_stop", "planning.on_stop")
# Functions in this package, each given the Call. Only those of the event at hand are imported.
HANDLERS: dict[Kind, tuple[str, ...]] = {
    "start": ("starting.on_start", "planning.on_start", "judging.on_start"),
    "subagent": ("starting.on_subagent",),
    "loaded": ("advising.on_loaded",),
    "prompt": ("advising.advise", "planning.on_prompt"),
    "read": ("advising.advise",),
    "search": ("advising.advise",),
    "edit": (*_CHECKS, "advising.advise"),
    "command": (*_CHECKS, "writes.watching.before", "advising.advise"),
    "ran": ("writes.watching.after",),
    "failure": ("writes.watching.after", "advising.advise"),
    "plan_started": ("planning.on_started",),
    "plan_approved": ("planning.on_approved",),
    "stop": _ENDINGS,
    "compact": (*_ENDINGS, "starting.on_compact"),
    "end": (*_ENDINGS, "judging.on_end"),
    "other": (),
}
_UPKEEP = {"start": ("pipeline",), "stop": ("compact", "pipeline")}


def main() -> None:
    try:
        wired_for = sys.argv[sys.argv.index("--agent") + 1] if "--agent" in sys.argv[:-1] else ""
        if reply := respond(_read(), wired_for):
            sys.stdout.write(quick.dumps(reply))
            sys.stdout.flush()
    except BaseException:  # any exit status but 0 can block the agent
        return


def _read() -> Json:
    try:
        payload = quick.loads(well_formed(decode(sys.stdin.buffer.read(), lossless=True)))
    except (ValueError, RecursionError):
        return {}
    return payload if isinstance(payload, dict) else {}


def respond(payload: Json, wired_for: str = "") -> Json:
    """The client's answer to one payload; empty for silence."""
    if not (event := event_of(payload, "" if wired_for == "claude" else wired_for)):
        return {}
    if not event.understood:
        _not_understood(event, payload)
        return {}
    return event.answer(handle(event))


def _not_understood(event: Event, payload: Json) -> None:
    """A rule may have gone unchecked. Only the names of the fields are kept, since a value may be private."""
    from efm.store.failures import record_failure

    given = payload.get("tool_input")
    fields = ", ".join(map(str, given if isinstance(given, dict) else payload)) or "none"
    what = " of ".join(filter(None, [event.name, str(payload.get("tool_name") or "")])) or "no event"
    problem = f"a payload was not understood, so no rule was checked. Update EFM ({what}; fields: {fields})"
    for project in _projects(event)[:1]:
        record_failure(project, "A client's hook", problem)


def handle(event: Event) -> Reply:
    """The first project is given the whole event. The others only have their rules enforced."""
    reply, handlers = Reply(), HANDLERS[event.kind]
    if projects := _projects(event):
        if checks := tuple(handler for handler in handlers if handler in _IN_EVERY_PROJECT):
            for other in projects[1:]:
                _run(checks, event, other, reply)
        _run(handlers, event, projects[0], reply)
    if watches := tuple(handler for handler in handlers if handler in _WATCHES):
        for other in _reached(event, projects):
            _run(watches, event, other, reply)
    if event.hears_late and projects:
        from efm.agents import postponed

        postponed.exchange(projects[0], event, reply)
    return reply


def _reached(event: Event, known: list[Project]) -> list[Project]:
    """The further projects whose files a command may write or commit."""
    if os.environ.get("EFM_ROOT"):
        return []
    from efm.agents.writes.steps import folders_reached

    try:
        folders = folders_reached(event.command, event.folder or os.getcwd())
        found = {project.root: project for folder in folders for project in Project.around(folder)}
    except Exception:  # the answer so far must not be lost, and the handlers have recorded a reader's failure
        return []
    return [found[root] for root in sorted(found.keys() - {project.root for project in known})]


def _projects(event: Event) -> list[Project]:
    """A file is under the guards of every project that holds it, wherever the agent stands.

    Anything else is under those around the working folder, and those where the conversation was started.
    """
    if os.environ.get("EFM_ROOT"):
        return [project] if (project := Project.find()) else []
    here = event.folder or os.getcwd()
    folders = [here]
    folders += [os.path.dirname(os.path.join(here, e.path)) for e in event.edits if "\0" not in e.path]
    found = [project for folder in dict.fromkeys(folders) for project in Project.around(folder)]
    if event.first_folder not in ("", here) and not (event.edits and found):
        found += Project.around(event.first_folder)
    return list({project.root: project for project in found}.values())


def _run(handlers: tuple[str, ...], event: Event, project: Project, reply: Reply) -> None:
    if event.kind in ("ran", "failure") and not os.path.exists(snapshot_path(project, event)):
        # The command only read, or nothing is guarded.
        handlers = tuple(handler for handler in handlers if handler not in _WATCHES)
        if not handlers:
            return
    try:
        from efm.agents.call import Call
        from efm.store import Store

        call = Call(event, Store(project, lenient=True), reply)
    except Exception as error:
        _cannot_start(project, event, reply, error)
        return
    for handler in (*handlers, "hook._wind_up"):
        _attempt(call, handler)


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
            record_failure(call.project, f"The {call.event.name} hook", error)


def _wind_up(call: Call) -> None:
    if call.uses or call.characters:
        from efm.delivery.ledger import note_uses

        note_uses(call.project, call.event.session, call.characters, call.uses)
    if not call.store.settings.error:
        for kind in _UPKEEP.get(call.event.kind, ()):
            call.enqueue(kind)
    if call.queued or os.path.exists(call.project.cache("notices.txt")):
        from efm.store import jobs

        if call.event.reaches_user:
            for notice in jobs.take_notices(call.project):
                call.tell_user(notice if notice.startswith("EFM") else f"EFM: {notice}")
        if call.queued:
            jobs.start_worker(call.project)


def _cannot_start(project: Project, event: Event, reply: Reply, error: Exception) -> None:
    from efm.store.failures import record_failure
    from efm.store.setup.identity import ForeignStoreError

    if not isinstance(error, ForeignStoreError):
        record_failure(project, f"The {event.name} hook", error)
        if event.kind == "start":
            reply.for_user.append(f"EFM is not working: {error} (`efm doctor`)")
