"""Telling the agent what applies: at a prompt, a file, a command, and a failure."""

from __future__ import annotations

import os

from efm.claude.turn import Turn
from efm.core.text import one_line
from efm.recall.delivery import Delivery

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.claude.call import Call
    from efm.recall.candidate import Candidate

_EDITORS = ("Edit", "MultiEdit", "Write", "NotebookEdit")
_HELD = (
    "EFM held this edit back, once: {} is under a hard S1 rule that you have not seen. Nothing was written. "
    "Check the edit against what follows, then send it again, changed or as it is."
)


def on_prompt(call: Call) -> None:
    _advise(call, "prompt", [], "EFM project memory for this request:")


def on_failure(call: Call) -> None:
    _advise(call, "failure", [], "EFM project memory about this error:")


def on_tool(call: Call) -> None:
    if call.tool == "Bash":
        _advise(call, "command", [], "EFM project memory about this command:")
    elif call.tool in ("Read", *_EDITORS):
        path = call.path if call.config.hooks.pre_edit_search_enabled else None
        heading = f"EFM project memory for {one_line(path or '', 200)}:"
        _advise(call, "read" if call.tool == "Read" else "edit", [], heading, path)


def on_instructions(call: Call) -> None:
    """The client has loaded a file. If it is a rule file, its entry needs no telling."""
    folder, file = os.path.split(call.text("file_path"))
    if os.path.basename(folder) != os.path.basename(call.project.rules):
        return
    from efm.upkeep.rule_files import manifest

    with Turn(call) as turn:
        for name, rule in manifest(call.project)["rules"].items():
            if rule["file"] == file:
                turn.context.load(name, rule)
        turn.keep()


def _advise(call: Call, moment: str, matches: list[Candidate], heading: str, path: str | None = None) -> None:
    index, rules = call.index, call.rules
    counts = {"moments": 1, "blocked": call.decision == "deny", "asked": call.decision == "ask"}
    with Turn(call) as turn:
        if index is None:
            turn.record(counts)
            return
        delivery = Delivery(index, turn.context, rules, call.config.hooks.max_entries)
        delivery.told(_named_by_guards(call))
        held = False
        if call.decision != "deny":
            if path:
                held = _offer_file(call, delivery, moment, path, matches)
            else:
                delivery.offer(matches)
            delivery.correct()
        held = turn.keep() and held  # a hold that is not remembered would never end
        text = delivery.text(_HELD.format(one_line(path or "", 200)) if held else heading, f"efm why {path}")
        counts |= {"deliveries": bool(text), "delivered": len(delivery.chosen), "held": held}
        counts |= {"corrections": len(delivery.corrected), "characters": len(text)}
        turn.record(counts, {"moment": moment, "path": path, "held": held, **delivery.account()})
    if held:
        call.decide("deny", text)
    elif text:
        call.tell_model(text)
    if delivery.evidence_is_news:
        call.enqueue("evidence")


def _offer_file(call: Call, delivery: Delivery, moment: str, path: str, matches: list[Candidate]) -> bool:
    """Returns whether the edit must wait."""
    from efm.recall.by_place import Places

    places = Places(delivery.index, path)
    may_hold = moment == "edit" and call.config.hooks.hold_unseen_s1 and not call.store.settings.error
    if may_hold and delivery.hold(places, matches):
        return True
    if moment == "edit" or os.path.isfile(call.project.absolute(path)):
        delivery.load_rules(path)
    delivery.offer_file(places, matches, moment)
    return False


def _named_by_guards(call: Call) -> list[str]:
    output = call.reply().get("hookSpecificOutput", {})
    text = f"{output.get('permissionDecisionReason', '')}\n{output.get('additionalContext', '')}"
    return [line[1:].partition("] ")[0] for line in text.split("\n") if line.startswith("[")]
