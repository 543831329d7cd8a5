"""`efm reason`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from efm.cli.common import command, memory, print_json, say, warn
from efm.cli.listing import section
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.analysis.reasoning import Pair, Reasoning

_IDS_SHOWN = 4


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
    _say_report(report, limit=40 if parts else 10)


def _say_report(report: Reasoning, limit: int) -> None:
    from efm.analysis import advice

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
