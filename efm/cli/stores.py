"""`efm stores`."""

from __future__ import annotations

import os

import click

from efm.cli.common import command, print_json, say
from efm.log.files import shared_stores


@command(example="efm stores --add org ~/src/org-lessons\nefm stores --remove org")
@click.option(
    "--add", nargs=2, metavar="NAME FOLDER", help="Also read the memory in FOLDER, in all your projects."
)
@click.option("--remove", metavar="NAME", help="Stop reading a store.")
def stores(add: tuple[str, str] | None, remove: str | None, as_json: bool) -> None:
    """List or change the read-only stores that you draw on."""
    from efm.store import shared

    if add:
        shared.add_store(*add)
    if remove:
        shared.remove_store(remove)
    listed = shared_stores()
    if as_json:
        print_json(listed)
        return
    for name, folder in listed.items():
        say(f"{name}: {folder}" + ("" if os.path.isdir(folder) else " (missing)"))
    if not listed:
        say("No read-only stores. Add one with `efm stores --add NAME FOLDER`.")
