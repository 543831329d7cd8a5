"""`efm plan`: working memory for a long task."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from efm.capture.plans.plan_work import summary
from efm.cli.common import command, examples, memory, print_json, say, say_entry
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.core.record import Json

_which = click.option("--plan", "name", metavar="NAME", help="The plan; by default this conversation's.")


@click.group(
    invoke_without_command=True,
    epilog=examples('efm plan start "Move refunds to the new gateway"\nefm plan status'),
)
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
@click.pass_context
def plan(context: click.Context, as_json: bool) -> None:
    """Keep a plan, findings and progress for a long task."""
    if context.invoked_subcommand:
        context.default_map = {context.invoked_subcommand: {"as_json": as_json}}
    else:
        context.invoke(status, as_json=as_json)


@command(group=plan, example='efm plan start "Move refunds to the new gateway" --step "Map the endpoints"')
@click.argument("task", nargs=-1, required=True)
@click.option("--step", "steps", multiple=True, help="A step to do; may be repeated.")
def start(task: tuple[str, ...], steps: tuple[str, ...], as_json: bool) -> None:
    """Start a plan, with what the memory knows about the task."""
    _report_plan(memory().plan_start(" ".join(task), steps=steps), as_json)


@command(group=plan, example="efm plan status")
@_which
def status(name: str | None, as_json: bool) -> None:
    """Say what is done and what is still open."""
    current = memory().plan_status(name)
    others = [each for each in memory().plans() if not current or each["name"] != current["name"]]
    if as_json:
        print_json({"active": bool(current), **(current or {}), "others": others})
        return
    say(summary(current) if current else 'No plan is open here. Start one with `efm plan start "TASK"`.')
    if others:
        say("\nOther plans, for `efm plan resume NAME`:")
    for each in others:
        say(one_line(f"- {each['name']}{' (finished)' * each['finished']}: {each['task']}", 160))


@command(group=plan, example="efm plan resume\nefm plan resume move-refunds")
@click.argument("name", required=False)
def resume(name: str | None, as_json: bool) -> None:
    """Take over a plan: the one named, or the latest unfinished one."""
    _report_plan(memory().plan_resume(name), as_json)


@command(
    group=plan,
    example="""
    efm plan note "LESSON: the gateway rejects a third decimal (src/refund.py:L40-L58)"
    efm plan note --done "Map the endpoints"
    """,
)
@click.argument("text", nargs=-1, required=True)
@click.option("--progress", "kind", flag_value="progress", help="Log where the work stands.")
@click.option("--todo", "kind", flag_value="todo", help="Add a step.")
@click.option("--done", "kind", flag_value="done", help="Tick the open step that has these words.")
@_which
def note(text: tuple[str, ...], kind: Any, name: str | None, as_json: bool) -> None:
    """Write a finding in the plan. One marked LESSON:, DECISION: or the like is harvested later."""
    standing = memory().plan_note(" ".join(text), kind=kind or "finding", name=name)
    if as_json:
        print_json(standing)
    else:
        state = (
            "It is finished"
            if standing["finished"]
            else f"It has {count(len(standing['open']), 'open step')}"
        )
        say(f"Noted in the plan {standing['name']}. {state}.")


@command(group=plan, example="efm plan harvest --dry-run")
@click.option("--dry-run", is_flag=True, help="Show what would be harvested.")
@_which
def harvest(dry_run: bool, name: str | None, as_json: bool) -> None:
    """Turn the plan's new findings into drafts or, with review off, entries."""
    _report_harvest(memory().plan_harvest(name, dry_run=dry_run), as_json, dry_run=dry_run)


@command(group=plan, example="efm plan clear --plan move-refunds")
@_which
def clear(name: str | None, as_json: bool) -> None:
    """Harvest the plan, then delete its files."""
    result = memory().plan_clear(name)
    _report_harvest(result, as_json, dry_run=False)
    if not as_json:
        say(f"Cleared the plan {result['name']}.")


def _report_plan(standing: Json, as_json: bool) -> None:
    if as_json:
        print_json(standing)
        return
    say(summary(standing))
    if ids := standing["prefilled"]:
        say(f"{count(len(ids), 'entry')} from the memory, at the top of findings.md: {', '.join(ids)}")


def _report_harvest(result: Json, as_json: bool, *, dry_run: bool) -> None:
    if as_json:
        print_json(result)
        return
    for entry in (*result["saved"], *result["drafts"]):
        say_entry(entry, full=False)
    save, make = ("Would save", "Would make") if dry_run else ("Saved", "Made")
    if result["saved"]:
        say(f"{save} {count(len(result['saved']), 'entry')}.")
    if result["drafts"]:
        say(f"{make} {count(len(result['drafts']), 'draft')}, for `efm review`.")
    if not result["saved"] and not result["drafts"]:
        say("No new findings. Each one marked LESSON:, DECISION:, WARNING: or the like is harvested once,")
        say("and a session does that by itself: `efm drafts list` shows what is waiting.")
