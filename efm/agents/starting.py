"""The start of a context: a few lines of orientation, and whatever needs a person."""

from __future__ import annotations

from efm.agents.turn import Turn
from efm.core.text import count, one_line
from efm.delivery.context import Context, prune
from efm.drafts.listing import count_pending, expiry_notices
from efm.store import health, jobs
from efm.store.failures import failures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.index.reader import Index

_TOPICS = 8
_ROOM_FOR_UNSCOPED = 4500  # characters
_MOST_CONCERNS = 6


def on_start(call: Call) -> None:
    index, rules = call.index, call.rules
    concerns = _concerns(call, index)
    text = "\n".join([*_orientation(index, call.event.skill_mark), *_listed(concerns)])
    call.tell_model(text)
    # Findings are about single entries, which the model should hear of only when they apply.
    if for_user := _listed(concerns + jobs.take_notices(call.project, for_start=True)):
        call.tell_user("\n".join(for_user))
    with Turn(call) as turn:
        if call.event.has_forgotten:
            turn.context.clear()
        # The client does not report these: it has no such event, or the hook has only just written them.
        for name, rule in rules.items():
            if (
                call.event.loads_rules
                and not rule["paths"]
                and not call.event.skips(call.project, rule["file"])
            ):
                turn.context.load(name, rule)
        text += _tell_unscoped(call, turn.context)
        if turn.keep():
            prune(call.project)
        turn.record({"characters": len(text)})


def on_compact(call: Call) -> None:
    """Where no start follows a compaction, what the context had been told is due again from here on."""
    if call.event.origin == "compacted":
        with Turn(call) as turn:
            always = turn.context.always  # the client sends those files with every request
            turn.context.clear()
            turn.context.started, turn.context.always, turn.context.seen = True, always, dict(always)
            turn.keep()


def on_subagent(call: Call) -> None:
    """A subagent is a context of its own. It is told the unscoped rules that it does not inherit."""
    if not call.event.agent:
        return
    _ = call.index  # before the lock is taken, since it may have to catch up
    with Turn(call) as turn:
        if call.event.loads_rules:
            turn.context.seen = Context(call.project, call.event.session).always | turn.context.seen
        turn.record({"characters": len(_tell_unscoped(call, turn.context))})
        turn.keep()


def _tell_unscoped(call: Call, context: Context) -> str:
    """The hard rules that apply everywhere, where the client does not load their files."""
    context.started = True
    if not call.index or all(rule["paths"] or name in context.seen for name, rule in call.rules.items()):
        return ""
    from efm.delivery.selection import Delivery

    text = Delivery(call.index, context, call.rules, 0).unscoped(_ROOM_FOR_UNSCOPED)
    call.tell_model(text)
    return text


def _orientation(index: Index | None, skill_mark: str) -> list[str]:
    if index is None:
        return ["EFM project memory: the index is catching up in the background. Guards hold meanwhile."]
    totals = index.meta["totals"]
    if not totals["live"] + totals["archived"]:
        return [f"EFM project memory: no entries yet. {skill_mark}memory-save keeps a lesson."]
    kinds = [f"{totals['hard']:,} hard"] if totals["hard"] else []
    kinds += [f"{totals['guards']:,} guarded"] if totals["guards"] else []
    detail = f" ({', '.join(kinds)})" if kinds else ""
    lines = [
        f"EFM project memory: {count(totals['live'], 'entry')}{detail}. "
        "They arrive when they apply; `efm search WORDS` finds others."
    ]
    if topics := index.top_tags(_TOPICS):
        lines.append("Topics: " + ", ".join(one_line(tag, 30) for tag, _ in topics))
    return lines


def _concerns(call: Call, index: Index | None) -> list[str]:
    project = call.project
    found = health.concerns(call.store, index)
    found += [f"{failure} (`efm doctor`)" for failure in failures(project, untold=True)]
    if missing := call.event.missing_hooks(project):
        found.append(f"hooks are missing from the settings: {', '.join(missing)} (`efm init`)")
    if drafts := count_pending(project, call.config):
        found.append(f"{count(drafts, 'draft')} to review (`efm review`)")
    return found + expiry_notices(project, call.config, once=True)


def _listed(found: list[str]) -> list[str]:
    if len(found) > _MOST_CONCERNS:
        found = [
            *found[: _MOST_CONCERNS - 1],
            f"{len(found) - _MOST_CONCERNS + 1} more notices (`efm status`)",
        ]
    return [f"EFM: {one_line(concern.removeprefix('EFM: '), 400)}" for concern in found]
