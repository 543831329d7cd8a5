"""`efm init`, `uninstall`, `doctor`, `config` and `stores`."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from efm.cli.common import command, fail, memory, print_json, say, warn
from efm.cli.completion import complete_setting

if TYPE_CHECKING:
    from efm.agents.setup.installer import Setup

_TARGET = click.option(
    "--target",
    metavar="DIR",
    help="The project's folder. Default: the nearest store, else the top of the repository.",
)
_DRY_RUN = click.option("--dry-run", is_flag=True, help="List the changes without making them.")
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "red"}
_VERBS = ("get", "set", "unset", "list", "show")


def _agent_option(text: str) -> Callable[[Callable[..., None]], Callable[..., None]]:
    names = click.Choice(["claude", "codex", "copilot", "gemini"], case_sensitive=False)
    return click.option("--agent", "agents", type=names, multiple=True, help=text)


@command(
    example="efm init\nefm init --agent claude --agent codex\n"
    "efm init --preset minimal --archetype web --team"
)
@_agent_option("A client to connect; repeat it for more. Default: those already connected, else claude.")
@_TARGET
@_DRY_RUN
@click.option("--force", is_flag=True, help="Also replace commands and rulesets that were edited.")
@click.option("--upgrade", is_flag=True, help="Replace the setup of EFM 3.2, keeping its data.")
@click.option(
    "--preset",
    type=click.Choice(["minimal", "standard", "full"], case_sensitive=False),
    help="The defaults under config.json. A new store gets standard.",
)
@click.option(
    "--archetype",
    type=click.Choice(["quant", "ml", "web"], case_sensitive=False),
    help="Add the guards for this kind of project.",
)
@click.option("--team", is_flag=True, help="Give each save its own file, so pull requests never conflict.")
@click.option("--local", is_flag=True, help="Wire this clone only: no hooks in .claude/settings.json.")
def init(target: str | None, as_json: bool, **options: Any) -> None:
    """Create the project's memory and connect it to your coding agents.

    It merges with what is there and never touches an entry, so it is safe to run again.
    """
    from efm.agents.setup import installer
    from efm.memory import Memory

    if options["force"] and options["upgrade"]:
        raise click.UsageError("Give --force or --upgrade, not both: --force upgrades too.")
    outcome = Memory.init(installer.locate(target).root, announce=lambda text: say(text, err=True), **options)
    if not as_json:
        _say_changes(outcome, done="Set up EFM in", unchanged="EFM is up to date in")
    _conclude(outcome, as_json)


@command(example="efm uninstall --dry-run\nefm uninstall --agent gemini")
@_agent_option("A client to disconnect; repeat it for more. Default: all.")
@_TARGET
@_DRY_RUN
@click.option("--local", is_flag=True, help="Unwire this clone only, and leave the team's files alone.")
def uninstall(target: str | None, as_json: bool, **options: Any) -> None:
    """Undo `efm init`. Whatever the memory holds is kept."""
    from efm.agents.setup import installer, uninstaller

    # Not through Memory, since the store may be gone already.
    outcome = uninstaller.uninstall(installer.locate(target), **options)
    if not as_json:
        part = f"'s wiring for {', '.join(options['agents'])}" if options["agents"] else ""
        _say_changes(outcome, done=f"Removed EFM{part} from", unchanged="Nothing to remove in")
    _conclude(outcome, as_json)


@command(example="efm doctor")
@click.option("--forget", is_flag=True, help="First clear the record of failed hooks, once they are mended.")
def doctor(forget: bool, as_json: bool) -> None:
    """Check the setup, and run the hooks as they are wired.

    Exits 1 if a check fails; warnings alone exit 0.
    """
    diagnosis = memory().doctor(forget=forget)
    if as_json:
        print_json(asdict(diagnosis))
    else:
        for check in diagnosis.checks:
            say(f"{check.status:4}  {check.name:12}  {check.message}", fg=_COLOURS[check.status])
    if not diagnosis.ok:
        fail()


@command(
    example="efm config\nefm config search.max_results\nefm config automation.human_review_required false\n"
    "efm config unset rules.enabled",
    context_settings={"ignore_unknown_options": True},  # a value may start with a dash
)
@click.argument("words", nargs=-1, metavar="[get|set|unset] [KEY [VALUE]]", shell_complete=complete_setting)
def config(words: tuple[str, ...], as_json: bool) -> None:
    """Show or change the settings in .memory/config.json.

    A value is checked before it is written. Give a list as `a,b` or as JSON.
    """
    verb, key, value = _parse_config(list(words))
    if verb == "get":
        shown = memory().setting(key) if key else memory().settings()
        (print_json if as_json else _say_settings)(shown)
    else:
        _change_setting(key, value, as_json)


def _parse_config(words: list[str]) -> tuple[str, str, str | None]:
    verb = words.pop(0) if words and words[0] in _VERBS else None
    if len(words) == 1 and verb in (None, "set"):
        words = words[0].split("=", 1)
    if words and words[0].startswith("-"):
        raise click.NoSuchOption(words[0])
    match verb, words:
        case ((None | "get" | "list" | "show"), ([] | [_])):
            return "get", "".join(words), None
        case ((None | "set"), [key, value]):
            return "set", key, value
        case ("unset", [key]):
            return "set", key, None
    raise click.UsageError("Give KEY to read a setting, KEY VALUE to change it, or `unset KEY` to reset it.")


def _change_setting(key: str, value: str | None, as_json: bool) -> None:
    change = memory().configure(key, value)
    if as_json:
        print_json(change)
        return
    say(f"{change['key']} = {json.dumps(change['value'], ensure_ascii=False)}")
    if change["permissions_updated"]:
        say("The agent's permissions in .claude/settings.local.json were updated to match.")
    for warning in change["warnings"]:
        warn(warning)


def _say_settings(value: object) -> None:
    from efm.store.setup.config_file import flatten

    if isinstance(value, dict):
        for key, item in flatten(value):
            say(f"{key} = {json.dumps(item, ensure_ascii=False)}")
    else:
        say(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _say_changes(outcome: Setup, *, done: str, unchanged: str) -> None:
    heading = "A dry run. These changes would be made in" if outcome.dry_run else done
    say(f"{heading if outcome.changes else unchanged} {outcome.root}", bold=True)
    for change in sorted(outcome.changes, key=lambda change: change.path):
        say(f"  {change.action:6}  {change.path}")


def _conclude(outcome: Setup, as_json: bool) -> None:
    if as_json:
        print_json(asdict(outcome))
        return
    for warning in outcome.warnings:
        warn(warning)
    for note in outcome.notes:
        say(note)


@command(example="efm stores --add org ~/src/org-lessons\nefm stores --remove org")
@click.option(
    "--add", nargs=2, metavar="NAME FOLDER", help="Also read the memory in FOLDER, in all your projects."
)
@click.option("--remove", metavar="NAME", help="Stop reading a store.")
def stores(add: tuple[str, str] | None, remove: str | None, as_json: bool) -> None:
    """List or change the read-only stores that you draw on."""
    from efm.memory import Memory

    listed = Memory.stores(add=add, remove=remove)
    if as_json:
        print_json(listed)
        return
    for name, folder in listed.items():
        say(f"{name}: {folder}" + ("" if os.path.isdir(folder) else " (missing)"))
    if not listed:
        say("No read-only stores. Add one with `efm stores --add NAME FOLDER`.")
