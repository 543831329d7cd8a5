"""`efm harvest`: drafts from a Claude Code transcript."""

from __future__ import annotations

import click

from efm.cli.common import command, memory, say
from efm.cli.completion import complete_path
from efm.cli.drafts import report
from efm.core.text import count


@command(example="efm harvest ~/.claude/projects/-home-me-shop/02300d46.jsonl --dry-run")
@click.argument("transcript", shell_complete=complete_path)
@click.option("--dry-run", is_flag=True, help="Show the drafts without making them.")
@click.option("--full", is_flag=True, help="Read from the start, not only what is new.")
def harvest(transcript: str, dry_run: bool, full: bool, as_json: bool) -> None:
    """Make drafts of what a conversation marks: LESSON:, a capital MUST, "from now on".

    The hooks do this after each reply; run it for a conversation that took place without them.
    """
    drafts = memory().harvest(transcript, full=full, dry_run=dry_run)
    report(drafts, "Would draft" if dry_run else "Drafted", as_json)
    if not as_json and not (drafts and dry_run):
        say(f"{count(len(drafts), 'new draft')}: run `efm review`." if drafts else "Nothing new to draft.")
