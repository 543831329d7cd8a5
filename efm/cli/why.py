"""`efm why`."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

import click

from efm.cli.common import command, memory, print_json, say, say_situations
from efm.cli.completion import complete_path
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.core.record import Json

_MOMENTS = {
    "prompt": "a prompt",
    "read": "a read of",
    "search": "a search with Grep",
    "edit": "an edit of",
    "command": "a shell command",
    "failure": "a failed command",
}


@command(example="efm why src/billing.py\nefm why --last")
@click.argument("file", required=False, shell_complete=complete_path)
@click.option("--last", is_flag=True, help="Explain the hooks' last delivery, and their last silence since.")
def why(file: str | None, last: bool, as_json: bool) -> None:
    """Show what applies to FILE, or why the hooks last spoke or kept silent."""
    if bool(file) == last:
        raise click.UsageError("Give a FILE or --last, and not both.")
    opened = memory()
    report = opened.why(_located(file, opened.root) if file else None)
    if as_json:
        print_json(report)
    elif file:
        _say_file(report)
    elif not any(report.values()):
        say("The hooks have not run in this checkout yet. `efm doctor` checks how they are wired.")
    else:
        for name, account in report.items():
            if account:
                _say_account(name, account)


def _located(file: str, root: str) -> str:
    """From the working folder, or else from the root, which is how the hooks spell a path."""
    here = os.path.abspath(file)
    from_root = os.path.exists(os.path.join(root, file)) or not os.path.realpath(".").startswith(root)
    return file if from_root and not os.path.exists(here) else here


def _say_file(report: Json) -> None:
    path, total = one_line(report["path"]), report["total"]
    if total:
        say(f"{count(total, 'entry applies', 'entries apply')} to {path}.")
    else:
        say(f"No live entry cites or names {path}, or has it in its `paths`.")
        say("An edit there brings only the entries whose words or situations fit the new code.")
    for entry in report["entries"]:
        say()
        say(one_line(entry["title"]), bold=True)
        say(f"  {one_line(entry['id'])} ({entry['kind']})", dim=True)
        if entry["rule"]:
            say(f"  Rule: {one_line(entry['rule'])}")
        say_situations(entry["situations"])
        say(f"  Applies because {one_line(entry['why'])}.")
        if entry["broad"]:
            say("  That place is broad: it covers too many files, or too many rules, to single this one out.")
        say(f"  Arrives {'; '.join(entry['arrives'])}.")
        for doubt in entry["doubts"]:
            say(f"  Evidence: {one_line(doubt)} (`efm verify`)", fg="yellow")
    if rest := total - len(report["entries"]):
        say(f"\n{count(rest, 'less urgent entry')} not shown. `efm search {path} WORDS` narrows them down.")
    if report["retired"]:
        say("\nNot delivered:")
    for entry in report["retired"]:
        say("  " + one_line(f"{entry['id']} is {entry['state']}: {entry['title']}"))


def _say_account(name: str, account: Json) -> None:
    moment = _MOMENTS[account["moment"]]
    if account["moment"] in ("read", "edit"):
        moment += f" {''.join(account['paths']) or 'a file'}"
    held = ", which was held back" if account["held"] else ""
    say(one_line(f"Last {name}: {account['at']}, at {moment}{held}."), bold=True)
    if name == "silence" and (account["quiet"] or not account["passed_over"]):
        say(f"  Nothing was said because {account['quiet'] or 'no entry was due here, and none came near'}.")
    if waiting := account["broad"]:
        listing = f"`efm why {one_line(account['paths'][0])}`"
        say(f"  {count(waiting, 'entry covers', 'entries cover')} this file broadly ({listing}).")
        say("    Such an entry comes only when an edit fits its words or situations.", dim=True)
    for key, verb in (("delivered", "Delivered"), ("passed_over", "Not delivered")):
        for item in account[key]:
            say(f"  {verb}: " + one_line(f"{item['id']} ({item['title'] or 'no longer in the memory'})"))
            say(f"    because {one_line(item['why'])}", dim=True)
    for entry_id in account["corrected"]:
        say(f"  Corrected: {one_line(entry_id)}, which had changed since it was delivered")
    if account["left_out"]:
        say(f"  {count(account['left_out'], 'entry')} did not fit (hooks.max_entries).")
