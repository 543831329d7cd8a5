"""`efm review`: all that needs a person, one key each."""

from __future__ import annotations

import os
import sys
from contextlib import redirect_stdout

import click

from efm.cli.common import command, memory, print_json, say, warn
from efm.cli.completion import complete_path


@command(example="efm review\nefm review --kind evidence --path src/billing\nefm review --list --json")
@click.option(
    "--kind",
    "kinds",
    type=click.Choice(["draft", "evidence", "conflict", "contradiction"], case_sensitive=False),
    multiple=True,
    help="Only items of this kind; repeatable.",
)
@click.option("--source", help="Only those with this text in a source or in their proposer, such as harvest.")
@click.option(
    "--path", shell_complete=complete_path, help="Only those that cite or apply to this file, folder or glob."
)
@click.option("--list", "only_list", is_flag=True, help="List the items and their commands; decide nothing.")
def review(
    kinds: tuple[str, ...], source: str | None, path: str | None, only_list: bool, as_json: bool
) -> None:
    """Go through drafts, changed evidence and conflicts, one key each.

    The most severe come first. Editing opens $VISUAL or $EDITOR. Without a terminal, keys on stdin decide the
    drafts, oldest first, and what is left is listed with the commands that decide it. With --json, the
    dialogue is on stderr and the approved entries on stdout.
    """
    from efm.cli.review.cards import say_commands
    from efm.cli.review.dialogue import Dialogue

    opened = memory()
    inside = os.path.abspath(path) if path and os.path.lexists(path) else path
    queue = opened.review_queue(kinds=kinds, source=source, path=inside)
    for warning in queue.warnings:
        warn(warning)
    if only_list and as_json:
        return print_json([item.to_dict() for item in queue])
    dialogue = Dialogue(opened, queue)
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        if not queue:
            say("Nothing to review matches." if kinds or source or path else "No drafts. Nothing else waits.")
        elif only_list:
            say_commands(queue)
        elif sys.stdin.isatty():
            dialogue.run(queue)
        else:
            # A script's keys were meant for the drafts in this order, and must not retire an entry instead.
            drafts = [item for item in queue if item.kind == "draft"]
            dialogue.run(sorted(drafts, key=lambda item: str(item.records[0].meta.get("capture_timestamp"))))
            say_commands([item for item in queue if not dialogue.has_settled(item)])
    return print_json([entry.to_dict() for entry in dialogue.approved]) if as_json else None
