"""`efm completion`."""

from __future__ import annotations

import click
from click.shell_completion import get_completion_class

from efm.cli.common import command, print_json


@command(example='eval "$(efm completion bash)"\nefm completion fish > ~/.config/fish/completions/efm.fish')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes commands, flags and ids."""
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(context.find_root().command, {}, "efm", "_EFM_COMPLETE").source()
    if as_json:
        print_json({"shell": shell, "script": script})
    else:
        click.echo(script)
