"""`efm completion`, and what the Tab key offers."""

from __future__ import annotations

import click
from click.shell_completion import CompletionItem, get_completion_class

from efm.cli.common import command, print_json
from efm.core.project import Project


@command(example='eval "$(efm completion bash)"\nefm completion fish > ~/.config/fish/completions/efm.fish')
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str, as_json: bool) -> None:
    """Print the script that completes commands, flags, ids and settings."""
    completer = get_completion_class(shell)
    assert completer is not None
    script = completer(context.find_root().command, {}, "efm", "_EFM_COMPLETE").source()
    if as_json:
        print_json({"shell": shell, "script": script})
    else:
        click.echo(script)


def complete_path(_context: click.Context, _parameter: click.Parameter, start: str) -> list[CompletionItem]:
    """Leave it to the shell."""
    return [CompletionItem(start, type="file")]


def complete_draft(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from efm.drafts.pending import Drafts
    from efm.store import Store

    if not (project := Project.find()):
        return []
    return [
        draft.id for draft in Drafts(Store(project, lenient=True)).pending() if draft.id.startswith(start)
    ]


def complete_setting(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    from efm.schema.config import keys

    return [key for key in keys() if key.startswith(start)]
