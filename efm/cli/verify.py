"""`efm verify`."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from efm.cli.common import command, complete_id, fail, memory, print_json, say
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.checks.verify import Verdict
    from efm.evidence.locate import Evidence

_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red", "+": "green", "-": "red"}
_STATES = ("intact", "moved", "changed", "gone", "unpinned", "unverifiable")
_MOST_SHOWN = 30  # of the entries that do not fail; a store that was never verified has thousands


@command(example="efm verify\nefm verify --fix\nefm verify lesson-refund-aa9057e3 --confirm")
@click.argument("entry_id", metavar="[ID]", required=False, shell_complete=complete_id)
@click.option(
    "--fix", is_flag=True, help="Record moves of sources and paths, and pin sources that have no pin."
)
@click.option("--confirm", is_flag=True, help="Record that you re-read ID, or else every changed entry.")
def verify(entry_id: str | None, fix: bool, confirm: bool, as_json: bool) -> None:
    """Check that each entry's evidence is still there, and unchanged.

    Also checks the schema, paths, staleness, links, rulesets and the safety of `verify` commands, which are
    never run. Exits 1 on a failure.
    """
    result = memory().verify(entry_id, fix=fix, confirm=confirm)
    if as_json:
        print_json([verdict.to_dict() for verdict in result.entries])
    else:
        _say_entries(result.entries, always=entry_id is not None)
    for problem in result.problems:
        say(f"{problem.status:4}  {one_line(problem.message)}", err=as_json, fg=_COLOURS[problem.status])
    if not as_json:
        say("\n".join([_summary(result.entries), *_next_steps(result.entries, entry_id or "ID")]))
    if result.status == "fail":
        fail()


def _say_entries(verdicts: list[Verdict], *, always: bool) -> None:
    """Failures come last, next to the summary."""
    failed = [verdict for verdict in verdicts if verdict.status == "fail"]
    others = [v for v in verdicts if v.status != "fail" and (always or _is_notable(v))]
    others.sort(key=lambda verdict: (not verdict.recorded, verdict.status == "ok"))
    for verdict in others[:_MOST_SHOWN]:
        _say_entry(verdict)
    if hidden := others[_MOST_SHOWN:]:
        say(f"... and {count(len(hidden), 'more entry')} without a failure; --json lists all.\n")
    for verdict in failed:
        _say_entry(verdict)


def _is_notable(verdict: Verdict) -> bool:
    plain = all(evidence.state in ("intact", "unverifiable") for evidence in verdict.evidence)
    return bool(verdict.problems or verdict.recorded) or not plain


def _say_entry(verdict: Verdict) -> None:
    say(
        f"{verdict.status:4}  {one_line(verdict.id)}  {one_line(verdict.title, 120)}",
        fg=_COLOURS[verdict.status],
    )
    for evidence in verdict.evidence:
        _say_evidence(evidence)
    for problem in verdict.problems:
        say(f"      {problem.check:13} {one_line(problem.message)}")
    for note in verdict.recorded:
        say(f"      {'recorded':13} {one_line(note)}")
    say()


def _say_evidence(evidence: Evidence) -> None:
    place = f" -> {evidence.now}" if evidence.now not in (None, evidence.source) else ""
    reason = f" ({evidence.detail})" if evidence.detail and evidence.state != "changed" else ""
    say(f"      {evidence.state:13} {one_line(evidence.source + place + reason, 400)}")
    for line in evidence.detail.splitlines() if evidence.state == "changed" else ():
        say(f"        {line}", fg=_COLOURS.get(line[:1]))


def _summary(verdicts: list[Verdict]) -> str:
    if not verdicts:
        return "No entries to verify."
    statuses = Counter(verdict.status for verdict in verdicts)
    states = Counter[str](evidence.state for verdict in verdicts for evidence in verdict.evidence)
    entries = ", ".join(
        f"{statuses[status]:,} {status}" for status in ("ok", "warn", "fail") if statuses[status]
    )
    sources = ", ".join(f"{states[state]:,} {state}" for state in _STATES if states[state])
    return f"{count(len(verdicts), 'entry')}: {entries}. Sources: {sources or 'none'}."


def _next_steps(verdicts: list[Verdict], name: str) -> Iterator[str]:
    states = {evidence.state for verdict in verdicts for evidence in verdict.evidence}
    checks = {problem.check for verdict in verdicts for problem in verdict.problems}
    if states & {"moved", "unpinned"}:
        yield "`efm verify --fix` records the moves, and pins unpinned sources as they read today."
    if "changed" in states or "staleness" in checks:
        yield f"Re-read what changed or is stale. If the entry still holds: `efm verify {name} --confirm`."
    if states & {"changed", "gone"}:
        yield f"Otherwise cite anew with `efm update {name} --source ...`, or run `efm deprecate {name}`."
