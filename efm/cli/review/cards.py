"""How an item of the review queue is shown."""

from __future__ import annotations

import json
import shutil
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

from efm.cli.common import label, say, say_entry, section
from efm.cli.drafts import say_dossier
from efm.core.text import count, one_line, printable

if TYPE_CHECKING:
    from efm import Memory, ReviewItem
    from efm.delivery.usage import Usage

HEADINGS = {
    "draft": "Draft",
    "evidence": "Evidence in doubt",
    "conflict": "Merge conflict",
    "contradiction": "Contradiction",
}
_MOST_LISTED = 50


def say_card(opened: Memory, item: ReviewItem) -> None:
    if item.kind == "draft":
        say_dossier(opened.draft(item.ids[0]))
        if item.expires:
            say(f"It expires on {item.expires[:16].replace('T', ' at ')} UTC.", fg="yellow")
        return
    for number, record in enumerate(item.records, 1):
        if item.kind == "contradiction":
            say(one_line(f"[{number}] Created: {record.created_at or 'unknown'}"), fg="cyan")
        say_entry(record.data, full=False)
        say(f"  Use: {_use(item.usage[record.id])}")
    for evidence in item.evidence:
        if evidence.state == "changed":
            place = f", now at {evidence.now}" if evidence.now not in (None, evidence.source) else ""
            say(one_line(f"Changed: {evidence.source}{place}"), fg="yellow")
            _say_side_by_side(evidence.detail)
        else:
            say(one_line(f"Gone: {evidence.source} ({evidence.detail})"), fg="red")
    _say_reason(item)


def _say_reason(item: ReviewItem) -> None:
    if item.reason:
        lead = "It cannot be confirmed" if item.evidence else "They seem to contradict each other"
        say(f"  {lead}: {one_line(item.reason)}.", fg="yellow")


def say_sides(field: str, values: list[object]) -> None:
    say(f"  Branches differ over its {one_line(field)}:", fg="yellow")
    for number, value in enumerate(values, 1):
        text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        say(f"    [{number}] {one_line(text) if value else '(none)'}{'  (in force)' * (number == 1)}")


def say_commands(items: Sequence[ReviewItem]) -> None:
    if not items:
        return
    for item in section("To decide, by these commands or by `efm review` in a terminal", items, _MOST_LISTED):
        say(f"\n{HEADINGS[item.kind]}", fg="cyan")
        for number, record in enumerate(item.records, 1):
            mark = f"[{number}] " if item.kind == "contradiction" else ""
            say(f"  {mark}{one_line(f'{record.id} ({label(record)}) {record.title}')}")
        for field, values in item.sides.items():
            say_sides(field, values)
        for evidence in item.evidence:
            say(f"  {evidence.state}: {one_line(evidence.source)}")
        _say_reason(item)
        for purpose, line in item.commands.items():
            say(f"  {purpose + ':':9}{line}")
    say("\nTo edit, give a field's flag to `efm update ID` or `efm drafts approve ID`.")


def _use(usage: Usage) -> str:
    if not usage.last:
        return "it has never fired in this checkout"
    counts = f"delivered {count(usage.delivered, 'time')}, denied {usage.denied:,}, waived {usage.waived:,}"
    return f"{counts}; last on {usage.last[:10]}" + "; it fires so often that it is noise" * usage.is_noisy


def _say_side_by_side(difference: str) -> None:
    """`difference` is what `efm verify` prints: each run of removed lines, then the lines in their place."""
    lines = list(map(printable, difference.splitlines()))
    if not any(line.startswith("- L") for line in lines):  # lines were only added, or git lacks the old ones
        for line in lines:
            say(f"  {line}")
        return
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    runs: list[tuple[list[Text], list[Text]]] = [([], [])]
    for line in lines:
        removed = line.startswith("-")
        if removed and runs[-1][1]:
            runs.append(([], []))
        runs[-1][not removed].append(Text(line, style={"-": "red", "+": "green"}.get(line[:1], "")))
    table = Table(box=box.MINIMAL, show_edge=False, expand=True)
    for heading in ("When it was cited", "Now"):
        table.add_column(heading, ratio=1, overflow="fold")
    for old, new in runs:
        for row in zip_longest(old, new):
            table.add_row(*row)
    Console(width=min(shutil.get_terminal_size().columns, 200)).print(table)
