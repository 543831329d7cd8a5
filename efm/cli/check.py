"""`efm check`."""

from __future__ import annotations

import click

from efm.cli.common import command, fail, memory, print_json, say


@command(example="efm check --staged\nefm check --base origin/main --format github")
@click.option("--staged", is_flag=True, help="Check what is staged for the next commit.")
@click.option("--base", metavar="REV", help="Check this branch, from where it left REV.")
@click.option("--all", "whole", is_flag=True, help="Check every file, old violations included.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["terminal", "github", "markdown"], case_sensitive=False),
    default="terminal",
    help="Print for a terminal, as GitHub annotations, or for a pull request.",
)
@click.option("--strict", is_flag=True, help="Also fail on warnings and on entries in doubt.")
def check(staged: bool, base: str | None, whole: bool, style: str, strict: bool, as_json: bool) -> None:
    """Apply the guards to a change, and list the entries that it puts in doubt.

    Without an option, the change is all that is uncommitted, untracked files included. Exits 1 if it breaks
    a guard that denies, or if such a guard cannot run.
    """
    from efm.cli import check_formats
    from efm.core.git import git

    if staged + (base is not None) + whole > 1:
        raise click.UsageError("Give only one of --staged, --base and --all.")
    opened = memory()
    report = opened.check(staged=staged, base=base, whole=whole)
    if as_json:
        print_json(report.as_json())
    elif style == "github":
        prefix = (git(opened.root, "rev-parse", "--show-prefix") or "").strip("\n")
        say("\n".join(check_formats.github(report, prefix)))
    else:
        say("\n".join((check_formats.markdown if style == "markdown" else check_formats.terminal)(report)))
    if report.failed(strict=strict):
        fail()
