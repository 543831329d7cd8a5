"""`efm drafts` and `efm harvest`: proposing entries, and deciding on them."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from efm.cli.common import command, examples, label, memory, print_json, say, say_entry, say_remarks, warn
from efm.cli.completion import complete_draft, complete_path
from efm.cli.entry_input import entry_options, fields_from, read_entries
from efm.core.record import Record
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm import Dossier, Entries, Memory

draft_ids = click.argument("ids", metavar="ID...", nargs=-1, shell_complete=complete_draft)
every_draft = click.option("--all", "everything", is_flag=True, help="Every pending draft.")


@click.group(epilog=examples("efm drafts list\nefm drafts approve 5d2e77b1"), invoke_without_command=True)
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
@click.pass_context
def drafts(context: click.Context, as_json: bool) -> None:
    """Propose, list, show, approve, reject or restore drafts.

    A draft is an entry that waits for a person. An ID can be shortened to its last characters.
    """
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)
    elif as_json:
        context.default_map = {context.invoked_subcommand: {"as_json": True}}


@command(
    group=drafts,
    example="""efm drafts add --title "Round only the total" --rule "Round once" --source a.py::total
    efm drafts add --title "Install with pnpm" --rule "Never run npm install" --quote "we use pnpm here\"""",
)
@click.argument("file", required=False, shell_complete=complete_path)
@entry_options
@click.option("--quote", help="Exact words from a source, or from this conversation, which is then cited.")
def add(file: str | None, quote: str | None, as_json: bool, **flags: Any) -> None:
    """Propose entries, from flags or from FILE (- for stdin).

    The input is that of `efm add`. What is already saved, drafted or rejected is left out.
    """
    entries = read_entries(file, flags)
    if quote is not None:
        if file:
            raise click.UsageError('--quote goes with the other flags. In FILE, write "quote": "...".')
        entries[0]["_meta"] = {"quote": quote}
    report(memory().propose(entries), "Drafted", as_json)


@command("list", group=drafts, example="efm drafts list")
@click.option("--expired", is_flag=True, help="List those that expired unreviewed.")
def list_(expired: bool, as_json: bool) -> None:
    """List the pending drafts, oldest first."""
    from efm.core.project import Project
    from efm.drafts.listing import expiry_notices
    from efm.store import Store

    opened = memory()
    listed = opened.drafts(expired=expired)
    report(listed, "", as_json)
    if not as_json:
        step = "to bring back with `efm drafts restore`" if expired else "to go through with `efm review`"
        say(f"{count(len(listed), 'draft')} {step}." if listed else f"No {'expired ' * expired}drafts.")
    project = Project(opened.root)
    for notice in [] if expired else expiry_notices(project, Store(project).config):
        warn(notice)


@command(group=drafts, example="efm drafts show 5d2e77b1")
@click.argument("draft_id", metavar="ID", shell_complete=complete_draft)
def show(draft_id: str, as_json: bool) -> None:
    """Show a draft with its evidence and similar entries."""
    dossier = memory().draft(draft_id)
    if as_json:
        evidence = [asdict(exhibit) for exhibit in dossier.evidence]
        similar = [{"id": entry.id, "title": entry.title, "rule": entry.rule} for entry in dossier.similar]
        print_json({**dossier.entry.to_dict(), "evidence": evidence, "similar": similar})
        say_remarks(dossier.remarks)
    else:
        say_dossier(dossier)


@command(group=drafts, example="efm drafts approve 5d2e77b1 --severity S1 --path 'billing/**'")
@draft_ids
@every_draft
@entry_options
def approve(ids: tuple[str, ...], everything: bool, as_json: bool, **flags: Any) -> None:
    """Save drafts to the log. Flags change the fields of one draft first."""
    opened = memory()
    chosen = _chosen(opened, ids, everything)
    if changes := fields_from(flags):
        if len(ids) != 1:
            raise click.UsageError("Flags change one draft: give exactly one ID.")
        opened.edit_draft(ids[0], changes)
    report(opened.approve(*chosen), "Saved", as_json)


@command(group=drafts, example="efm drafts reject 5d2e77b1")
@draft_ids
@every_draft
@click.option("--expired", is_flag=True, help="With --all: every expired draft instead.")
def reject(ids: tuple[str, ...], everything: bool, expired: bool, as_json: bool) -> None:
    """Delete drafts; they are not proposed again."""
    opened = memory()
    report(opened.reject(*_chosen(opened, ids, everything, expired=expired)), "Rejected", as_json)


@command(group=drafts, example="efm drafts restore 5d2e77b1\nefm drafts restore --all")
@draft_ids
@click.option("--all", "everything", is_flag=True, help="Every expired draft.")
def restore(ids: tuple[str, ...], everything: bool, as_json: bool) -> None:
    """Bring back drafts that expired unreviewed."""
    opened = memory()
    restored = opened.restore_drafts(*_chosen(opened, ids, everything, expired=True))
    report(restored, "Restored", as_json)
    if not restored and not as_json:
        say("No expired drafts.")


def _chosen(opened: Memory, ids: tuple[str, ...], everything: bool, *, expired: bool = False) -> list[str]:
    if bool(ids) == everything:
        raise click.UsageError("Give either the IDs of drafts, or --all.")
    return list(ids) or [draft.id for draft in opened.drafts(expired=expired)]


def report(entries: Entries, done: str, as_json: bool) -> None:
    if as_json:
        print_json([entry.to_dict() for entry in entries])
    else:
        for entry in entries:
            say(one_line(f"{done} {entry.id} ({label(Record(entry.to_dict()))}) {entry.title}"))
    say_remarks(entries.remarks)


def say_dossier(dossier: Dossier) -> None:
    from efm.drafts.file_format import replaced_by
    from efm.drafts.recheck import proposal_of

    draft = Record(dossier.entry.to_dict())
    bullets = [bullet for bullet in draft.content if bullet != draft.rule]
    say_entry({**draft.data, "source": [], "content": bullets})
    say(f"  Would apply to: {one_line(dossier.reach)}")
    for notice in dossier.remarks:
        say(f"  {one_line(notice.text)}", fg="yellow" if notice.kind == "warning" else None)
    proposal = proposal_of(draft)
    say(f"  Proposed by: {one_line(proposal['proposed_by'])}")
    if "request" in proposal:
        say(f"  Request: {one_line(proposal['request'])}")
    if replaced := replaced_by(draft):
        say(f"  Replaces: {one_line(', '.join(replaced))}", fg="yellow")
    say("Evidence", bold=True)
    for exhibit in dossier.evidence:
        state = f"moved to {exhibit.now}" if exhibit.state == "moved" else exhibit.state
        if exhibit.source.startswith("conversation:") and draft.meta.get("quote"):
            state = "go by the quote above"
        doubtful = exhibit.state in ("changed", "gone")
        say(f"  {one_line(f'{exhibit.source} ({state})')}", fg="yellow" if doubtful else None)
        for line in exhibit.excerpt:
            say(f"    | {line[:160]}", dim=True)
        for line in exhibit.following:
            say(f"    : {line[:160]}", dim=True)
    if dossier.similar:
        say("Similar entries", bold=True)
    for entry in dossier.similar:
        say(f"  {one_line(f'{entry.id}: {entry.title}')}")


@command(example="efm harvest ~/.claude/projects/-home-me-shop/02300d46.jsonl --dry-run")
@click.argument("transcript", shell_complete=complete_path)
@click.option("--dry-run", is_flag=True, help="Show the drafts without making them.")
@click.option("--full", is_flag=True, help="Read from the start, not only what is new.")
def harvest(transcript: str, dry_run: bool, full: bool, as_json: bool) -> None:
    """Make drafts of what a conversation marks as a lesson or a rule.

    The marks include LESSON:, a capital MUST and "from now on". The hooks do this after each reply; run it
    for a conversation that took place without them.
    """
    drafts = memory().harvest(transcript, full=full, dry_run=dry_run)
    report(drafts, "Would draft" if dry_run else "Drafted", as_json)
    if not as_json and not (drafts and dry_run):
        say(f"{count(len(drafts), 'new draft')}: run `efm review`." if drafts else "Nothing new to draft.")
