"""`efm import` and `efm scan`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from efm.cli.common import command, memory, print_json, progress_bar, say, say_entry
from efm.cli.completion import complete_path
from efm.core.text import count

if TYPE_CHECKING:
    from efm import Entries

_MOST_LISTED = 10  # `efm review` shows each draft in turn
_dry_run = click.option("--dry-run", is_flag=True, help="Show the drafts without keeping them.")


@command("import", example="efm import docs/INCIDENTS.md --dry-run")
@click.argument("file", shell_complete=complete_path)
@_dry_run
def import_(file: str, dry_run: bool, as_json: bool) -> None:
    """Draft entries from a document, a source file or a Markdown vault."""
    path = os.path.abspath(file) if os.path.lexists(file) else file
    _report(memory().import_from(path, dry_run=dry_run), dry_run=dry_run, as_json=as_json)


@command(example="efm scan --dry-run\nefm scan --auto-memory")
@_dry_run
@click.option(
    "--all", "everything", is_flag=True, help="Use every file, even if unchanged or loaded by Claude Code."
)
@click.option("--auto-memory", is_flag=True, help="Also read Claude Code's own notes about this project.")
def scan(dry_run: bool, everything: bool, auto_memory: bool, as_json: bool) -> None:
    """Draft entries from what the project has written down.

    It reads rule files, decision records, post-mortems and marked comments. Other prose and the git history
    take a model: see `efm digest`.
    """
    with progress_bar("Reading files") as progress:
        drafts = memory().scan(
            dry_run=dry_run, everything=everything, auto_memory=auto_memory, progress=progress
        )
    _report(drafts, dry_run=dry_run, as_json=as_json)


def _report(drafts: Entries, *, dry_run: bool, as_json: bool) -> None:
    listed = drafts if dry_run else drafts[:_MOST_LISTED]
    for draft in () if as_json else listed:
        say_entry(draft.to_dict(), full=False)
        say()
    if not as_json and len(drafts) > len(listed):
        say(f"... and {len(drafts) - len(listed)} more.")
    for notice in drafts.notices:
        say(notice, err=True)
    if as_json:
        print_json([draft.to_dict() for draft in drafts])
    elif not drafts:
        say("Found nothing new.")
    elif dry_run:
        say(f"Would make {count(len(drafts), 'draft')}. Run again without --dry-run to review them.")
    else:
        say(f"Made {count(len(drafts), 'draft')}. Run `efm review` to approve or reject each.")
