"""Telling the agent what applies: at a prompt, a file, a command, and a failure."""

from __future__ import annotations

import os

from efm.agents.claude import moments
from efm.agents.claude.turn import Turn
from efm.core.text import one_line
from efm.delivery.selection import Delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from efm.agents.claude.call import Call
    from efm.core.record import Json
    from efm.delivery.by_place import Places
    from efm.index.reader import Index

_HELD = (
    "EFM held this edit back, once: {} is under a hard S1 rule that you have not seen. Nothing was written. "
    "Check the edit against what follows, then send it again, changed or as it is."
)
_HELD_TOO = (
    "EFM held this edit back too: you wrote it before you saw [{}], which also applies to this file. "
    "Nothing was written. Check it against that rule, then send it again."
)


def on_prompt(call: Call) -> None:
    _advise(call, "prompt", moments.at_prompt)


def on_failure(call: Call) -> None:
    if call.tool == "Bash":
        _advise(call, "failure", moments.at_failure)


def on_tool(call: Call) -> None:
    if call.tool == "Bash":
        _advise(call, "command", moments.at_command)
    elif call.tool in ("Read", "Edit", "MultiEdit", "Write", "NotebookEdit"):
        _advise(call, "read" if call.tool == "Read" else "edit", moments.at_file)


def on_instructions(call: Call) -> None:
    """The client has loaded a file. If it is a rule file, its entry needs no telling."""
    folder, file = os.path.split(call.text("file_path"))
    if os.path.basename(folder) != os.path.basename(call.project.rules):
        return
    from efm.delivery.rule_files import manifest

    with Turn(call) as turn:
        for name, rule in manifest(call.project)["rules"].items():
            if rule["file"] == file:
                turn.context.load(name, rule)
        turn.keep()


def _advise(call: Call, kind: str, look: Callable[[Call, Index], moments.Moment]) -> None:
    if (index := call.index) is None:
        with Turn(call) as turn:
            _record(call, turn, moments.Moment(kind, "the index was catching up with the log"))
        return
    refused = call.decision == "deny"
    # Before the lock is taken, since a model may have to load.
    moment = moments.Moment(kind, "the call was refused") if refused else look(call, index)
    with Turn(call) as turn:
        delivery = Delivery(index, turn.context, call.rules, call.config.hooks.max_entries)
        delivery.told(_named_by_guards(call))
        hold = None if refused else _choose(call, moment, delivery)
        moved, turn.context.moved_files = turn.context.moved_files, moment.moves_files
        if not turn.keep():
            hold = None  # a hold that is not remembered would never end
        text = delivery.text(hold or moment.heading, moment.further) or hold or ""
        _record(call, turn, moment, text, {**delivery.account(), "held": bool(hold)})
    if hold:
        call.decide("deny", text)
    elif text:
        call.tell_model(text)
    if delivery.evidence_is_news or moved:
        call.enqueue("evidence")


def _record(
    call: Call, turn: Turn, moment: moments.Moment, text: str = "", outcome: Json | None = None
) -> None:
    account: Json = {"moment": moment.kind, "paths": moment.paths, "quiet": moment.quiet}
    account |= outcome or {"held": False, "delivered": [], "corrected": []}
    counts = {
        "moments": 1,
        "deliveries": bool(text),
        "delivered": len(account["delivered"]),
        "corrections": len(account["corrected"]),
        "blocked": call.decision == "deny",
        "asked": call.decision == "ask",
        "held": account["held"],
        "characters": len(text),
    }
    # Asking why must not become the last thing that happened.
    asking = not text and "efm why" in str(call.tool_input.get("command"))
    turn.record(counts, None if asking else account)


def _choose(call: Call, moment: moments.Moment, delivery: Delivery) -> str | None:
    """Returns the reason, if the edit must wait."""
    files = []
    if moment.paths and not moment.quiet:
        from efm.delivery.by_place import Places

        files = [Places(delivery.index, path) for path in moment.paths]
    hold = _hold(call, files[0], moment, delivery) if moment.kind == "edit" and files else None
    if not hold:
        for path in moment.carried:
            delivery.load_rules(path)
        if moment.kind == "edit" and files:
            delivery.offer_file(files[0], moment.matches, "edit")
        else:
            delivery.offer(moment.matches)
            for places in files:
                delivery.offer_file(places, [], "read")
    if delivery.chosen or not hold:
        delivery.correct()
    return hold


def _hold(call: Call, places: Places, moment: moments.Moment, delivery: Delivery) -> str | None:
    if not call.config.hooks.hold_unseen_s1 or call.store.settings.error:
        return None
    context, this_call = delivery.context, call.text("tool_use_id")
    if context.held and call.text("transcript_path"):
        from efm.agents.claude.batches import sent_together

        if not sent_together(call, str(context.held.get("call")), this_call):
            context.held = {}
        elif unread := [c.id for c in places.among(context.held["entries"]) if c.is_s1]:
            return _HELD_TOO.format(one_line(unread[0], 200))
    if not delivery.hold(places, moment.matches):
        return None
    context.held = {
        "call": this_call,
        "entries": [*context.held.get("entries", []), *(c.n for c in delivery.chosen)],
    }
    return _HELD.format(one_line(places.path, 200))


def _named_by_guards(call: Call) -> list[str]:
    output = call.reply().get("hookSpecificOutput", {})
    text = f"{output.get('permissionDecisionReason', '')}\n{output.get('additionalContext', '')}"
    return [line[1:].partition("] ")[0] for line in text.split("\n") if line.startswith("[")]
