"""`efm check`."""

from __future__ import annotations

import os

import click

from efm.cli.common import command, fail, print_json, say


@command(example="efm check --staged\nefm check --base origin/main --ci --format github")
@click.option("--staged", is_flag=True, help="Check what is staged for the next commit.")
@click.option("--base", metavar="REV", help="Check this branch, from where it left REV.")
@click.option("--all", "whole", is_flag=True, help="Check every file, old violations included.")
@click.option(
    "--pre-commit", is_flag=True, help="Check what this run of pre-commit is about, given its FILES."
)
@click.argument("files", nargs=-1)
@click.option(
    "--format",
    "style",
    type=click.Choice(["terminal", "github", "markdown"], case_sensitive=False),
    default="terminal",
    help="Print for a terminal, as GitHub annotations, or for a pull request.",
)
@click.option(
    "--ci", is_flag=True, help="Also fail on a weakened guard, and not on what was wrong before the change."
)
@click.option("--strict", is_flag=True, help="Also fail on weakened guards, warnings and entries in doubt.")
def check(
    staged: bool,
    base: str | None,
    whole: bool,
    pre_commit: bool,
    files: tuple[str, ...],
    style: str,
    ci: bool,
    strict: bool,
    as_json: bool,
) -> None:
    """Apply the guards to a change, and show what it does to the memory.

    Without an option, the change is all that is uncommitted, untracked files included. Stores in subfolders
    apply too. Exits 1 if it breaks a guard that denies, or if a guard or a ruleset cannot be loaded.
    """
    from efm.checks import check as checking
    from efm.checks.subject import Subject
    from efm.cli import check_formats
    from efm.core.git import git
    from efm.core.project import Project

    if staged + (base is not None) + whole + pre_commit > 1:
        raise click.UsageError("Give only one of --staged, --base, --all and --pre-commit.")
    if files and not pre_commit:
        raise click.UsageError("File names are taken only with --pre-commit.")
    project = Project(os.getcwd())  # the top of a monorepo need have no store of its own
    if Project.find() or not project.git_dir() or not checking.nested_projects(project):
        project = Project.require()
    report = checking.check(project, Subject.chosen(staged, base, whole, files if pre_commit else None))
    if as_json:
        print_json(report.as_json())
    elif style == "github":
        prefix = (git(project.root, "rev-parse", "--show-prefix") or "").strip("\n")
        say("\n".join(check_formats.github(report, prefix)))
    else:
        say("\n".join((check_formats.markdown if style == "markdown" else check_formats.terminal)(report)))
    if not (report.files or staged or base is not None or whole or pre_commit or as_json):
        say("Nothing is uncommitted. To check a branch, as in CI: `efm check --base origin/main`", err=True)
    if report.failed(strict=strict, ci=ci):
        fail()
