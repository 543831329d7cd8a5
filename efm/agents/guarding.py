"""Stopping an edit or a command that breaks a guard."""

from __future__ import annotations

from efm.agents.edits import proposed
from efm.core.text import one_line
from efm.guards import ruleset_cache
from efm.guards.changes import Change, command_text
from efm.schema.settings import ruleset_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.core.record import Record
    from efm.guards.engine import Skipped, Violation

PATIENCE = 0.5  # seconds
_MOST_RULES = 3
_MOST_LINES = 3
_HEADINGS = {
    "deny": "EFM stopped this {}: it breaks a hard rule of this project.",
    "ask": "EFM: this {} goes against a rule of this project, and needs a person's approval.",
    "warn": "EFM: this {} goes against a rule of this project. Correct it, or tell the user why it stands.",
}
_WAIVE = "add the comment `efm: allow {}` on that line. The user is then asked to approve it."
_HAVE_WAIVED = "tell the user: only they can do it, with the comment `efm: allow {}` on that line."


def guard(call: Call) -> None:
    if call.event.kind == "command" and (call.has_guards or ruleset_files(call.project, call.config)):
        _judge(call, "command", Change("", None, _spelled_out(call.event.command)))
    for edit in call.event.edits:
        _judge(call, "edit", proposed(call, edit))


def _spelled_out(command: str) -> str:
    """A text with all that a guard could find in the command, to rule most guards out by."""
    from efm.text import shell

    try:
        spellings = [call.spellings() for call in shell.invocations(command)]
    except RecursionError:
        spellings = []
    plain = (" | ".join(" ".join(each[which]) for each in spellings) for which in (0, -1))
    return "\n".join([command_text(command), *plain])


def candidates(call: Call, on: str, path: str, text: str) -> list[Record]:
    """The entries, and the rulesets' checks, whose guard could match the text."""
    return call.guarded(on, path, text) + ruleset_cache.candidates(call.project, call.config, on, path, text)


def _judge(call: Call, on: str, change: Change | None) -> None:
    if change is None or change.after is None or change.after == change.before:
        return
    if not (records := candidates(call, on, change.path, change.after)):
        return
    from efm.guards.engine import compared, guards_of

    guards = [guard for guard in guards_of(records) if guard.on == on]
    if on == "command":
        from efm.guards.commands import broken

        violations, skipped = broken(guards, call.event.command, PATIENCE)
    else:
        violations, rewritten, skipped = compared(guards, [change], PATIENCE)
        call.reply.still_broken[change.path] = [violation.guard.record.id for violation in rewritten]
    if "efm:" in change.after.lower():
        from efm.guards.waivers import new_waivers

        waived = set(new_waivers(change.before or "", change.after))
        call.uses.update((record.id, "waived") for record in records if record.id in waived)
    _answer(call, on, violations)
    tell_skipped(call, on, skipped)


def tell_skipped(call: Call, on: str, skipped: list[Skipped]) -> None:
    if skipped:
        causes = "; ".join(f"{skip.guard.record.id}: {skip.reason}" for skip in skipped[:_MOST_RULES])
        more = f"; and {len(skipped) - _MOST_RULES} more" if skipped[_MOST_RULES:] else ""
        call.tell_user(one_line(f"EFM skipped a guard for this {on} ({causes}{more}). Correct its pattern."))


def _answer(call: Call, on: str, violations: list[Violation]) -> None:
    """The strictest action decides. Milder findings are told with it, so that one retry can mend them all."""
    if not violations:
        return
    action = violations[0].guard.action
    parts = [_HEADINGS[action].format(on), *findings(call, violations)]
    if action == "deny":
        name = one_line(violations[0].guard.record.id, 200)
        way = (_WAIVE if call.event.asks else _HAVE_WAIVED).format(name)
        parts.append(f"Rewrite the {on} so that it follows the rule. If this is a true exception, {way}")
    message = "\n\n".join(parts)
    if action != "warn":
        call.decide("deny" if action == "deny" else "ask", message)
    if action == "warn" or (action == "ask" and call.event.asks):  # a question is shown to the person only
        call.tell_model(message)


def findings(call: Call, violations: list[Violation]) -> list[str]:
    """A paragraph for each rule that is broken."""
    by_rule: dict[str, list[Violation]] = {}
    for violation in violations:
        by_rule.setdefault(violation.guard.record.id, []).append(violation)
    for name, (first, *_) in by_rule.items():
        stopped = first.guard.action == "deny" and call.event.kind in ("edit", "command")
        call.uses[name] = "denied" if stopped else "delivered"
    call.reply.guard_ids += list(by_rule)[:_MOST_RULES]
    parts = list(map(_describe, list(by_rule.values())[:_MOST_RULES]))
    if others := list(by_rule)[_MOST_RULES:]:
        parts.append(one_line(f"It also breaks: {', '.join(others)}", 1000))
    return parts


def _describe(violations: list[Violation]) -> str:
    record = violations[0].guard.record
    lines = [f"[{one_line(record.id, 200)}] {one_line(record.title, 200)}"]
    reason = violations[0].guard.reason
    for label, text in (("Rule", record.rule), ("Why", reason), ("Source", ", ".join(record.source))):
        if text:
            lines.append(f"{label}: {one_line(text, 500)}")
    for violation in violations[:_MOST_LINES]:
        place = f" at {one_line(violation.path, 400)}:{violation.line}" if violation.path else ""
        lines.append(f"Found{place}: {violation.excerpt()}")
    rest = violations[_MOST_LINES:]
    if rest and len({violation.path for violation in violations}) > 1:
        places = ", ".join(f"{violation.path}:{violation.line}" for violation in rest)
        lines.append(f"Also at {len(rest):,} more: {one_line(places, 600)}")
    elif rest:
        lines.append(f"Also on lines {one_line(', '.join(str(violation.line) for violation in rest), 100)}")
    return "\n".join(lines)
