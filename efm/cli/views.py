"""Commands that take the memory elsewhere: a vault, a page, an MCP client."""

from __future__ import annotations

import click

from efm.cli.common import command, memory, print_json, say, warn
from efm.cli.completion import complete_path
from efm.core.errors import EfmError
from efm.core.text import count

all_scopes = click.option("--all-scopes", is_flag=True, help="Include local, user and shared entries.")


@command(example="efm export ~/vaults/shop")
@click.argument("folder", metavar="DIR", shell_complete=complete_path)
@all_scopes
def export(folder: str, all_scopes: bool, as_json: bool) -> None:
    """Write the memory as a Markdown vault, ready for Obsidian."""
    done = memory().export(folder, all_scopes=all_scopes)
    for name in done["skipped"]:
        warn(f"{name} has been edited and was left as it is; delete it to export it again")
    if as_json:
        print_json(done)
    else:
        written, removed = count(len(done["written"]), "note"), len(done["removed"])
        say(f"{done['vault']}: {written} written, {done['unchanged']:,} unchanged, {removed:,} removed.")


@command(example="efm report --open\nefm report --output memory.html")
@click.option(
    "--output", "-o", metavar="FILE", shell_complete=complete_path, help="Default: .memory/cache/report.html."
)
@click.option("--open", "launch", is_flag=True, help="Open it in the browser.")
@all_scopes
def report(output: str | None, launch: bool, all_scopes: bool, as_json: bool) -> None:
    """Write one HTML page that shows what your agent believes."""
    path = memory().report(output, all_scopes=all_scopes)
    if as_json:
        print_json({"path": path})
    else:
        say(f"Wrote {path}")
    if launch:
        click.launch(path)


@command(example="claude mcp add efm -- efm mcp")
def mcp(as_json: bool) -> None:
    """Serve the memory to an MCP client, over stdio."""
    try:
        from efm.mcp_server import server
    except ImportError as error:
        raise EfmError(
            f"The MCP server needs the `mcp` extra: install EFM again with `[mcp]` ({error})."
        ) from None
    server.run()
