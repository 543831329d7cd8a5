"""`efm evolve`, `consolidate` and `reason`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from efm.analysis import advice
from efm.cli.common import command, complete_id, memory, print_json, say, say_entry, section, warn
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.analysis.confidence import Confidence
    from efm.analysis.evolution import Evolution
    from efm.analysis.reasoning import Pair, Reasoning

_IDS_SHOWN = 4


@command(example="efm evolve\nefm evolve --confidence lesson-refund-aa9057e3")
@click.argument("entry_id", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option("--confidence", is_flag=True, help="Each entry's confidence, with its four parts.")
@click.option("--duplicates", is_flag=True, help="Groups of entries that say the same.")
@click.option("--merges", is_flag=True, help="The same groups: which entry to keep, and the command.")
@click.option("--deprecations", is_flag=True, help="Entries to deprecate, or to verify again.")
@click.option("--untaught", is_flag=True, help="Entries that name no situation in which they matter.")
def evolve(
    entry_id: str | None,
    confidence: bool,
    duplicates: bool,
    merges: bool,
    deprecations: bool,
    untaught: bool,
    as_json: bool,
) -> None:
    """Report the memory's health and suggest what to merge or retire. Changes no entry."""
    asked = {"confidence": confidence, "duplicates": duplicates or merges, "deprecations": deprecations}
    parts = [part for part, wanted in asked.items() if wanted] + ["untaught"] * untaught
    report = memory().evolve(entry_id, parts=parts or None)
    if as_json:
        print_json(report.to_dict())
    elif report.health.score is None and not entry_id:
        say("There are no live entries yet.")
    else:
        _say_evolution(report, limit=None if parts else 10)


def _say_evolution(report: Evolution, limit: int | None) -> None:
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
    for entry in section(
        "Untaught (they name no situation; /memory-evolve adds them)", report.untaught, limit
    ):
        say(f"  {one_line(entry.id)}: {one_line(entry.title, 80)}")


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


@command(example='efm reason --contradictions\nefm reason --risks "move refunds to the new queue"')
@click.option("--contradictions", is_flag=True, help="Entries that conflict, and pairs to judge.")
@click.option("--correlations", is_flag=True, help="Groups that share a file or tags.")
@click.option("--syntheses", is_flag=True, help="Groups that one principle might sum up.")
@click.option("--risks", metavar="QUERY", help="What the memory holds against this task.")
@click.option("--no-llm", is_flag=True, help="Ask no language model, even if one is enabled.")
def reason(
    contradictions: bool, correlations: bool, syntheses: bool, risks: str | None, no_llm: bool, as_json: bool
) -> None:
    """Find contradictions, related entries and the risks of a task. Changes no entry."""
    asked = {"contradictions": contradictions, "correlations": correlations, "syntheses": syntheses}
    parts = [part for part, wanted in asked.items() if wanted]
    report = memory().reason(parts=parts or None, risks=risks, llm=not no_llm)
    for notice in report.notices:
        warn(notice)
    if as_json:
        print_json(report.to_dict())
        return
    if not no_llm:
        say(f"Reasoned {'with' if report.stage == 2 else 'without'} a language model.", dim=True)
    _say_reasoning(report, limit=40 if parts else 10)


def _say_reasoning(report: Reasoning, limit: int) -> None:
    for pair in section("Contradictions", report.contradictions, None):
        _say_pair(pair)
        say(f"    If the second replaces the first: {one_line(pair.command)}")
    for older, newer in section("Duplicates", report.duplicates or None, limit):
        say(f"  {one_line(older)} and {one_line(newer)}")
        say(f"    To keep the first alone: {one_line(advice.command('deprecate', newer, '--by', older))}")
    for pair in section("To judge (they may repeat or contradict each other)", report.to_judge, limit):
        _say_pair(pair)
    for group in section("Correlations", report.correlations, limit):
        say(f"  {count(len(group.ids), 'entry')} {one_line(group.reason, 120)}: {_some(group.ids)}")
    for synthesis in section("Syntheses", report.syntheses, limit):
        say(f"  {one_line(synthesis.theme, 120)}: {_some(synthesis.ids)}")
        for line in [synthesis.summary] if synthesis.summary else synthesis.rules:
            say(f"    - {line}")
    for risk in section("Risks", report.risks, None):
        say(f"  [{risk.level}] {one_line(risk.id)}: {one_line(risk.title, 100)}")
        for note in risk.notes:
            say(f"    - {one_line(note)}")


def _say_pair(pair: Pair) -> None:
    say(f"  {pair.reason}" + (" (says the model)" if pair.by == "model" else ""))
    for entry_id, rule in zip(pair.ids, pair.rules, strict=True):
        say(f"    {one_line(entry_id)}: {rule}")


def _some(ids: list[str]) -> str:
    return one_line(", ".join(ids[:_IDS_SHOWN]) + (", …" if len(ids) > _IDS_SHOWN else ""))
