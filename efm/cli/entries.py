"""Commands that save, change and show entries."""

from __future__ import annotations

import json
import sys
from typing import TYPE_CHECKING, Any

import click

from efm.cli.common import command, complete_id, label, memory, print_json, say, say_entry, say_remarks
from efm.cli.completion import complete_path
from efm.cli.entry_input import entry_options, fields_from, read_entries, read_json
from efm.cli.status import conflict_lines
from efm.cli.unasked import saves_are_drafts
from efm.core.errors import EfmError, InvalidError
from efm.core.project import Project
from efm.core.record import Record
from efm.core.text import one_line
from efm.log.files import WRITABLE_SCOPES

if TYPE_CHECKING:
    from efm import Saved
    from efm.core.record import Json

entry_id = click.argument("entry_id", metavar="ID", shell_complete=complete_id)
entry_ids = click.argument("ids", metavar="ID...", nargs=-1, required=True, shell_complete=complete_id)
allow_secret = click.option(
    "--allow-secret", is_flag=True, help="Save text that only looks like a secret. Refused to the agent."
)


@command(
    example="""efm add --title "Round only the total" --rule "Round once" --source billing.py::total
    efm add entries.json"""
)
@click.argument("file", required=False, shell_complete=complete_path)
@entry_options
@click.option(
    "--scope",
    type=click.Choice(WRITABLE_SCOPES),
    default="project",
    help="project is shared through git, local is this clone's, user is for all your projects.",
)
@allow_secret
def add(file: str | None, scope: str, allow_secret: bool, as_json: bool, **flags: Any) -> None:
    """Save entries, from flags or from FILE (- for stdin).

    FILE holds a JSON object, an array or JSON Lines. One invalid entry refuses all. With review on, the
    agent of Codex, Copilot or Gemini makes drafts instead.
    """
    if saves_are_drafts() and not allow_secret:
        _draft_instead(read_entries(file, flags), scope, as_json)
        return
    results = memory().add_many(read_entries(file, flags), scope=scope, allow_secret=allow_secret)
    _report(results, "Saved", "Already saved", as_json)
    if as_json:
        print_json([saved.entry.to_dict() for saved in results])


def _draft_instead(entries: list[Any], scope: str, as_json: bool) -> None:
    from efm.cli.drafts import report

    if scope != "project":
        raise InvalidError(f"Only a person can save to the {scope} memory. Drop --scope to make a draft.")
    drafts = memory().propose(entries)
    report(drafts, "Drafted", as_json)
    if drafts:
        say("Not saved yet: it needs approval. Tell the user to run `efm review`.", err=as_json)


def _sides(_context: click.Context, _parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, int]:
    pairs = [text.rpartition("=") for text in given]
    if not all(field and number.strip().isdecimal() for field, _, number in pairs):
        raise click.BadParameter("give a field and the number of a side, such as rule=2.")
    return {field.strip().lower(): int(number) for field, _, number in pairs}


@command(
    example="""efm update lesson-billing-aa9057e3 --severity S1
    efm update lesson-billing-aa9057e3 --take rule=2
    echo '{"tags": ["money"]}' | efm update ID -"""
)
@entry_id
@click.argument("file", required=False, shell_complete=complete_path)
@entry_options
@click.option(
    "--take",
    metavar="FIELD=N",
    multiple=True,
    callback=_sides,
    help="Pick a side of a merge conflict: 1 is the value in force, 2 the other branch's; repeatable.",
)
@allow_secret
def update(
    entry_id: str, file: str | None, take: dict[str, int], allow_secret: bool, as_json: bool, **flags: Any
) -> None:
    """Change some fields of an entry, from flags or from FILE (- for stdin).

    Any update, even of no field, settles all of the entry's merge conflicts.
    """
    given = read_json(file) if file else [{}]
    if len(given) != 1 or not isinstance(given[0], dict):
        raise InvalidError("Give one JSON object, holding the fields to change.")
    saved = memory().update(
        entry_id, {**given[0], **fields_from(flags)}, take=take, allow_secret=allow_secret
    )
    _report_changes([saved], "Updated", as_json, several=False)


@command(example="efm deprecate decision-auth-29f1895c --by decision-tokens-59c82936")
@entry_ids
@click.option("--by", metavar="ID", shell_complete=complete_id, help="The entry that replaces them.")
def deprecate(ids: tuple[str, ...], by: str | None, as_json: bool) -> None:
    """Retire entries that are no longer true or wanted.

    One refusal stops all. With several IDs, --json prints an array.
    """
    _report_changes(memory().deprecate_many(ids, by=by), "Deprecated", as_json, several=len(ids) > 1)


@command(example="efm archive lesson-migration-3c1d90aa")
@entry_ids
def archive(ids: tuple[str, ...], as_json: bool) -> None:
    """Put finished but true entries out of the way; they stay searchable.

    One refusal stops all. With several IDs, --json prints an array.
    """
    _report_changes(memory().archive_many(ids), "Archived", as_json, several=len(ids) > 1)


@command(example="efm restore decision-auth-29f1895c")
@entry_ids
def restore(ids: tuple[str, ...], as_json: bool) -> None:
    """Bring back deprecated or archived entries.

    One refusal stops all. With several IDs, --json prints an array.
    """
    _report_changes(memory().restore_many(ids), "Restored", as_json, several=len(ids) > 1)


@command(example="efm purge lesson-deploy-5d2e77b1")
@entry_id
@click.option("--yes", is_flag=True, help="Do not ask.")
def purge(entry_id: str, yes: bool, as_json: bool) -> None:
    """Erase every version of an entry that holds a secret. This cannot be undone."""
    opened = memory()
    if not yes:
        say(f"Erase every version of {entry_id}, for good? [y/N] ", err=True)
        if sys.stdin.readline().strip().lower() not in ("y", "yes"):
            raise EfmError("Nothing was purged. Answer y, or pass --yes.")
    worktrees = opened.purge(entry_id)
    note = (
        "Git history still holds the text if it was ever committed, as do other clones and worktrees, "
        "exported vaults and saved reports: revoke the secret."
    )
    if as_json:
        print_json({"id": entry_id, "deprecated": True, "purged": True, "note": note, "worktrees": worktrees})
    else:
        say(f"Purged {entry_id}.\n{note}")
        for folder in worktrees:
            say(f"The worktree {folder} still holds it. Run `efm purge {entry_id}` there.")


@command(example="efm show lesson-billing-aa9057e3 --history")
@entry_id
@click.option("--history", is_flag=True, help="Each version: what changed, who changed it and when.")
def show(entry_id: str, history: bool, as_json: bool) -> None:
    """Show an entry, or its history."""
    if as_json:
        print_json(memory().history(entry_id) if history else memory().get(entry_id).to_dict())
    elif history:
        for position, version in enumerate(memory().history(entry_id)):
            _say_version(version, first=not position)
    else:
        opened = memory()
        entry = opened.get(entry_id)
        say_entry(entry.to_dict())
        _say_trouble(opened.root, entry.id)


def _say_trouble(root: str, entry_id: str) -> None:
    """Straight from the index, since `Memory.status` would also ask git and count the drafts."""
    from efm.store import Store

    store = Store(Project(root), lenient=True)
    conflicts, in_doubt = store.read(lambda index: (index.conflicts(), index.in_doubt()))
    lines = conflict_lines([conflict for conflict in conflicts if conflict["id"] == entry_id])
    if entry_id in in_doubt:
        lines.append(f"  Its evidence has changed or gone: `efm verify {entry_id}`")
    for line in lines:
        say(line, fg="yellow")


@command("list", example="efm list --tag billing")
@click.option("--tag", help="Only entries with this tag.")
@click.option("--deprecated", "--all", "deprecated", is_flag=True, help="Include deprecated entries.")
def list_(tag: str | None, deprecated: bool, as_json: bool) -> None:
    """List the live entries, the most severe first."""
    records = [Record(entry.to_dict()) for entry in memory().entries(deprecated=deprecated)]
    records = [record for record in records if not tag or tag.lower() in record.topics]
    records.sort(key=lambda record: (record.deprecated, record.urgency, record.id))
    if as_json:
        print_json([record.data for record in records])
        return
    for record in records:
        say(one_line(f"{record.id} ({label(record)}) {record.title}"))
    if not records:
        say("No entries." + ("" if tag else " Save one with `efm add`, or find some with `efm scan`."))


def _report(results: list[Saved], done: str, idle: str, as_json: bool) -> None:
    for saved in results:
        if not as_json:
            say(one_line(f"{done if saved.written else idle} {saved.entry.id}: {saved.entry.title}"))
        say_remarks(saved.remarks)


def _report_changes(results: list[Saved], done: str, as_json: bool, *, several: bool) -> None:
    _report(results, done, "No change to", as_json)
    if as_json:
        entries = [saved.entry.to_dict() for saved in results]
        print_json(entries if several else entries[0])


def _say_version(version: Json, *, first: bool) -> None:
    when = (version["at"] or "undated")[:19].replace("T", " ")
    say(one_line(f"{when} by {version['by'] or 'someone unrecorded'} ({version['version']})"), bold=True)
    if not version["changes"]:
        say(f"  {'created' if first else 'no field changed'}: {one_line(version['title'])}")
    for field, change in version["changes"].items():
        old, new = (one_line(json.dumps(change[side], ensure_ascii=False), 200) for side in ("from", "to"))
        replaced = field == "deprecated" and version["_meta"].get("superseded_by")
        detail = "pinned anew" if old == new else f"{old} -> {new}"
        say(f"  {field.removeprefix('_meta.')}: {detail}" + (f", replaced by {replaced}" if replaced else ""))
