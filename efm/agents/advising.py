"""Telling the agent what applies: at a prompt, a file, a command, and a failure."""

from __future__ import annotations

import os

from efm.agents import moments
from efm.agents.turn import Turn
from efm.core.text import one_line
from efm.delivery.selection import Delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.core.record import Json
    from efm.delivery.by_place import Places

_MOST_EDITS = 100  # files of one patch that are advised on; guards see them all
_ROOM_FOR_UNSCOPED = 1000  # characters, beside a full delivery
_HELD = (
    "EFM held this edit back, once: {} is under a hard S1 rule that you have not seen. Nothing was written. "
    "Check the edit against what follows, then send it again, changed or as it is."
)
_HELD_TOO = (
    "EFM held this edit back too: you wrote it before you saw [{}], which also applies to this file. "
    "Nothing was written. Check it against that rule, then send it again."
)


def on_loaded(call: Call) -> None:
    """The client has loaded a file. If it is a rule file, its entry needs no telling."""
    folder, file = os.path.split(call.event.path)
    if os.path.basename(folder) != os.path.basename(call.project.rules):
        return
    from efm.delivery.rule_files import manifest

    with Turn(call) as turn:
        for name, rule in manifest(call.project)["rules"].items():
            if rule["file"] == file:
                turn.context.load(name, rule)
        turn.keep()


def advise(call: Call) -> None:
    kind = call.event.kind
    if (index := call.index) is None:
        with Turn(call) as turn:
            _record(call, turn, moments.Moment(kind, "the index was catching up with the log"))
        return
    refused = call.reply.decision == "deny"
    # Before the lock is taken, since a model may have to load.
    if refused:
        parts = [moments.Moment(kind, "the call was refused")]
    elif edits := call.event.edits[:_MOST_EDITS]:
        parts = [moments.look(call, index, edit) for edit in edits]
    else:
        parts = [moments.look(call, index)]
    moment = moments.together(parts)
    with Turn(call) as turn:
        delivery = Delivery(index, turn.context, call.rules, call.config.hooks.max_entries)
        delivery.told(call.reply.guard_ids)
        hold = None if refused else _choose(call, parts, delivery)
        always = "" if refused or hold else delivery.unscoped(_ROOM_FOR_UNSCOPED)
        moved, turn.context.moved_files = turn.context.moved_files, moment.moves_files
        if not turn.keep():
            hold = None  # a hold that is not remembered would never end
        text = delivery.text(hold or moment.heading, moment.further) or hold or ""
        text = "\n".join(filter(None, [text, always]))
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
        "blocked": call.reply.decision == "deny",
        "asked": call.reply.decision == "ask",
        "held": account["held"],
        "characters": len(text),
    }
    # Asking why must not become the last thing that happened.
    asking = not text and "efm why" in call.event.command
    turn.record(counts, None if asking else account)


def _choose(call: Call, parts: list[moments.Moment], delivery: Delivery) -> str | None:
    """Returns the reason, if the edit must wait. The files of a patch share one delivery.

    Once that is full, the other files are not looked at, so that their entries stay due.
    """
    placed = [(part, _places(part, delivery)) for part in parts]
    hold = None
    for part, files in placed:
        if part.kind == "edit" and files and not delivery.is_full:
            hold = _hold(call, files[0], part, delivery) or hold
    for part, files in [] if hold else placed:
        if not delivery.is_full:
            _offer(call, part, files, delivery)
    if delivery.chosen or not hold:
        delivery.correct()
    return hold


def _places(moment: moments.Moment, delivery: Delivery) -> list[Places]:
    if moment.quiet or not moment.paths:
        return []
    from efm.delivery.by_place import Places

    return [Places(delivery.index, path) for path in moment.paths]


def _offer(call: Call, moment: moments.Moment, files: list[Places], delivery: Delivery) -> None:
    for path in moment.carried:
        delivery.load_rules(path, lambda file: call.event.skips(call.project, file))
    if moment.kind == "edit" and files:
        delivery.offer_file(files[0], moment.matches, "edit")
    else:
        delivery.offer(moment.matches)
        for places in files:
            delivery.offer_file(places, [], "read")


def _hold(call: Call, places: Places, moment: moments.Moment, delivery: Delivery) -> str | None:
    if not call.config.hooks.hold_unseen_s1 or call.store.settings.error:
        return None
    context, this_call = delivery.context, call.event.call_id
    if context.held and call.event.transcript:
        if not call.event.sent_with(str(context.held.get("call"))):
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
