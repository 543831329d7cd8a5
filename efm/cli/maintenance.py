"""Commands that keep the store in order."""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from efm.cli.common import command, fail, memory, print_json, progress_bar, say
from efm.core.text import count

if TYPE_CHECKING:
    from efm.core.record import Json


@command(example="efm sync --full")
@click.option(
    "--full", is_flag=True, help="Rebuild the index from nothing. Vectors of unchanged text are kept."
)
def sync(full: bool, as_json: bool) -> None:
    """Bring the index and the vectors up to date."""
    with progress_bar("Embedding") as progress:
        result = memory().sync(full=full, progress=progress)
    _report([result], result if as_json else None)


@command(example="efm pipeline")
@click.option("--sync-only", is_flag=True, help="Only the index, the vectors and the rule files.")
@click.option("--harvest-only", is_flag=True, help="Only harvest the findings of plans.")
@click.option("--startup", is_flag=True, help="Only the health check that a conversation starts with.")
@click.pass_context
def pipeline(
    context: click.Context, sync_only: bool, harvest_only: bool, startup: bool, as_json: bool
) -> None:
    """Run the configured steps: sync, rules, evolution, reasoning."""
    if sync_only + harvest_only + startup > 1:
        raise click.UsageError("Give at most one of --sync-only, --harvest-only and --startup.")
    if startup:
        from efm.cli.status import status

        context.invoke(status, as_json=as_json)
        return
    steps = (
        ["sync_embeddings", "generate_rules"] if sync_only else ["harvest_check"] if harvest_only else None
    )
    with progress_bar("Embedding") as progress:
        results = memory().pipeline(steps, progress=progress)
    _report(results, {"steps": results} if as_json else None)


@command(example="efm rules --dry-run")
@click.option("--dry-run", is_flag=True, help="Say what would change.")
@click.option(
    "--clean", is_flag=True, help="Remove the rule files. Set rules.enabled to false to keep them away."
)
def rules(dry_run: bool, clean: bool, as_json: bool) -> None:
    """Write the hard entries to Claude Code's rule files."""
    changes = memory().rules(dry_run=dry_run, clean=clean)
    if as_json:
        print_json(changes)
        return
    for how, verb in (("written", "write"), ("removed", "remove")):
        for name in changes[how]:
            say(f"{f'Would {verb}' if dry_run else how.title()}: {name}")
    if not changes["written"] and not changes["removed"]:
        say(f"Up to date: {count(len(changes.get('unchanged', [])), 'rule file')}.")
    if left := changes.get("left_to_hooks"):
        say(f"Left to the hooks, for want of room or with rule files off: {count(left, 'hard entry')}.")


@command(example="efm compact --stats")
@click.option("--stats", is_flag=True, help="Only count what is obsolete.")
@click.option("--dry-run", is_flag=True, help="Say what would move.")
def compact(stats: bool, dry_run: bool, as_json: bool) -> None:
    """Move superseded and deprecated lines from the log to the archive."""
    done = memory().compact(dry_run=stats or dry_run)
    before, after = done["lines_before"], done["lines_after"]
    if as_json:
        print_json({**done, "dry_run": stats or dry_run})
    elif stats:
        say(f"The log has {count(before, 'line')} for {count(done['entries_kept'], 'live entry')}.")
        say(f"Compaction would keep {after:,}: {max(before - after, 0):,} obsolete.")
    elif not done["changed"]:
        say(f"Nothing to compact: the log's {count(before, 'line')} are all current.")
    else:
        moved = f"{count(done['lines_archived'], 'line')} to the archive"
        folded = f" and {count(done['segments_folded'], 'segment')} into the log" * bool(
            done["segments_folded"]
        )
        say(f"{'Would move' if dry_run else 'Moved'} {moved}{folded}. Log: {before:,} -> {after:,} lines.")


@command(example="efm repair --dry-run")
@click.option("--dry-run", is_flag=True, help="Only list the damage.")
def repair(dry_run: bool, as_json: bool) -> None:
    """Set damaged lines of the log aside. Nothing is discarded."""
    report = memory().repair(dry_run=dry_run)
    if as_json:
        print_json(report)
        return
    for problem in report["damaged"]:
        say(f"{problem['file']}:{problem['line']}: {problem['problem']}")
    for name in report["recovered"]:
        say(f"{'Would recover' if dry_run else 'Recovered'} {name}, which was joined to a damaged line.")
    if not report["damaged"]:
        say("No damage found.")
    elif dry_run:
        say(f"`efm repair` would set {count(len(report['damaged']), 'line')} aside.")
    else:
        say(f"Set {count(len(report['damaged']), 'line')} aside in {', '.join(report['set_aside'])}.")


def _report(results: list[Json], as_json: Json | None) -> None:
    if as_json:
        print_json(as_json)
    for result in [] if as_json else results:
        name = result["step"].removeprefix("generate_").partition("_")[0]
        say(f"{name}: {'FAILED: ' * (result['status'] == 'failed')}{result['summary']}")
        for finding in result["findings"]:
            say(f"  {finding}")
    if any(result["status"] == "failed" for result in results):
        fail()
