"""`efm evolve` and `efm consolidate`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from efm.cli.common import command, complete_id, memory, print_json, say, say_entry
from efm.cli.listing import section
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.analysis.confidence import Confidence
    from efm.analysis.evolution import Evolution


@command(example="efm evolve\nefm evolve --confidence lesson-refund-aa9057e3")
@click.argument("entry_id", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option("--confidence", is_flag=True, help="Each entry's confidence, with its four parts.")
@click.option("--duplicates", is_flag=True, help="Groups of entries that say the same.")
@click.option("--merges", is_flag=True, help="The same groups: which entry to keep, and the command.")
@click.option("--deprecations", is_flag=True, help="Entries to deprecate, or to verify again.")
def evolve(
    entry_id: str | None, confidence: bool, duplicates: bool, merges: bool, deprecations: bool, as_json: bool
) -> None:
    """Report the memory's health and suggest what to merge or retire. Changes no entry."""
    asked = {"confidence": confidence, "duplicates": duplicates or merges, "deprecations": deprecations}
    parts = [part for part, wanted in asked.items() if wanted]
    report = memory().evolve(entry_id, parts=parts or None)
    if as_json:
        print_json(report.to_dict())
    elif report.health.score is None and not entry_id:
        say("There are no live entries yet.")
    else:
        _say_report(report, limit=None if parts else 10)


def _say_report(report: Evolution, limit: int | None) -> None:
    health = report.health
    if health.score is not None:
        levels = f"{health.high} high, {health.medium} medium, {health.low} low"
        say(
            f"Health {health.score:.2f} over {count(health.entries, 'entry')} ({levels} confidence)",
            bold=True,
        )
    for score in section("Confidence, lowest first", report.confidence, limit):
        _say_confidence(score)
    for merge in section("Duplicates", report.merges, limit):
        say(f"  {one_line(merge.title, 100)}")
        say(f"    {one_line(', '.join(merge.ids))}", dim=True)
        say("    Merge their bullets and sources with `efm consolidate`, or keep the first alone:")
        say(f"    {one_line(merge.command)}")
    for title, suggestions in (("To deprecate", report.deprecations), ("To verify again", report.reverify)):
        for suggestion in section(title, suggestions, limit):
            say(f"  {one_line(suggestion.id)}: {one_line(suggestion.title, 80)}")
            say(f"    {one_line(suggestion.reason)}: {one_line(suggestion.command)}")
    for orphan in section("Orphans (tied to no other entry; search for one to link)", report.orphans, limit):
        say(f"  {one_line(orphan.id)}: {one_line(orphan.command)}")


def _say_confidence(score: Confidence) -> None:
    age = "undated" if score.age_days is None else count(score.age_days, "day")
    say(f"  {score.score:.2f} {one_line(score.id)}")
    say(
        f"       source quality {score.source_quality:.2f}, age {score.age_factor:.2f} ({age}), "
        f"verification {score.verification_boost:.2f}, source validity {score.source_validity:.2f}",
        dim=True,
    )


@command(example="efm consolidate\nefm consolidate --apply")
@click.argument("ids", metavar="[ID]...", nargs=-1, shell_complete=complete_id)
@click.option("--apply", is_flag=True, help="Save the proposals and supersede their originals.")
def consolidate(ids: tuple[str, ...], apply: bool, as_json: bool) -> None:
    """Propose one entry for each group of older duplicates. With IDs, only for their groups."""
    from efm.analysis import advice

    result = memory().consolidate(ids, apply=apply)
    if as_json:
        print_json(result.to_dict())
        return
    for proposal in result.proposals:
        say_entry(proposal.entry.data)
        for original in proposal.originals:
            say(f"  Replaces: {one_line(original.id)} ({one_line(original.title, 80)})")
            if original.rule and original.rule != proposal.entry.rule:
                say(f"    Its rule: {one_line(original.rule)}", dim=True)
        for value in proposal.left_out:
            say(f"  Left out: {one_line(value)}", fg="yellow")
        if result.applied:
            restores = (advice.command("restore", original.id) for original in proposal.originals)
            say(f"  To undo: {one_line(' && '.join(restores))}")
        say()
    for note in result.notes:
        say(one_line(note))
    if not result.proposals:
        say("Nothing to consolidate.")
    elif result.applied:
        replaced = sum(len(proposal.originals) for proposal in result.proposals)
        say(f"Consolidated {count(replaced, 'entry')} into {len(result.proposals)}.")
    else:
        say(f"This is a preview. To carry it out: {advice.command('consolidate', '--apply', *ids)}")
