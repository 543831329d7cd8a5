"""The `efm` command group. A command's module is imported only when it runs."""

from __future__ import annotations

import io
import sys
from contextlib import suppress
from importlib import import_module
from itertools import takewhile

import click

from efm import __version__
from efm.cli.common import examples, print_json, say, warn
from efm.cli.unasked import refuse_changes
from efm.core.errors import EfmError, IndexDamagedError
from efm.core.project import Project

# Each heading of the help, with its commands by the module that defines them.
COMMANDS = {
    "Set up": {
        "setup": "init uninstall doctor config stores",
        "status": "status stats",
        "consent": "consent",
    },
    "Save and change": {"entries": "add update deprecate archive restore purge"},
    "Look up": {"search": "search", "entries": "show list", "why": "why", "graph": "graph"},
    "Check": {"verify": "verify", "check": "check"},
    "Capture": {
        "digest": "digest",
        "drafts": "drafts harvest",
        "review": "review",
        "documents": "import scan",
        "plan": "plan",
    },
    "Keep in order": {
        "maintenance": "sync rules pipeline compact repair",
        "analysis": "evolve consolidate reason",
    },
    "Use elsewhere": {"views": "export report mcp", "completion": "completion"},
}
_HOMES = {
    name: module for group in COMMANDS.values() for module, names in group.items() for name in names.split()
}

# These report such trouble themselves, or are not about the store in the working folder.
_SILENT = {
    "init",
    "uninstall",
    "doctor",
    "config",
    "status",
    "repair",
    "verify",
    "consent",
    "completion",
    "mcp",
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_HOMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _HOMES:
            return None
        defined = vars(import_module(f"efm.cli.{_HOMES[cmd_name]}"))
        found: click.Command = defined.get(cmd_name + "_") or defined[cmd_name]
        return found

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """`efm help add` and `efm add -h` ask for help. -h is no option, since a query may hold it."""
        if args[:1] == ["help"]:
            # Without the options, one of which might take `--help` for its value and let the command run.
            args = [*takewhile(lambda word: not word.startswith("-"), args[1:]), "--help"]
        elif args[-1:] == ["-h"] and self._names_a_command(ctx, args[:-1]):
            args = [*args[:-1], "--help"]
        return super().parse_args(ctx, args)

    def _names_a_command(self, ctx: click.Context, words: list[str]) -> bool:
        found: click.Command | None = self
        for word in words:
            found = found.get_command(ctx, word) if isinstance(found, click.Group) else None
        return found is not None

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in _HOMES and not ctx.resilient_parsing:
            from difflib import get_close_matches

            if nearest := get_close_matches(args[0], _HOMES, n=1):
                ctx.fail(f"No such command {args[0]!r}. Did you mean {nearest[0]!r}?")
        if not ctx.resilient_parsing:
            refuse_changes(args)
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, group in COMMANDS.items():
            commands = [(name, self.get_command(ctx, name)) for name in " ".join(group.values()).split()]
            with formatter.section(heading):
                formatter.write_dl([(f"{name:11}", c.get_short_help_str(80)) for name, c in commands if c])


@click.group(
    "efm",
    cls=LazyGroup,
    context_settings={"help_option_names": ["--help"], "max_content_width": 100},
    epilog=examples('efm init\nefm search "why are refunds rounded once?"'),
)
@click.version_option(__version__, message="efm %(version)s")
def efm() -> None:
    """Evidence-first project memory for coding agents."""


@efm.result_callback()
def _warn_of_trouble(_: object) -> None:
    """A skipped line or a misspelt setting changes any answer, so every command mentions it."""
    if click.get_current_context().invoked_subcommand not in _SILENT and (project := Project.find()):
        from efm.store import Store, health

        store = Store(project, lenient=True)
        warnings = list(store.settings.warnings)
        if index := store.fresh_index():
            with index:
                warnings += health.damage(index)
        for warning in warnings:
            warn(warning)


def run() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # a legacy code page cannot spell every entry
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        try:
            efm(prog_name="efm", windows_expand_args=False)
        except IndexDamagedError:  # it has been thrown away, and the second run builds a new one
            efm(prog_name="efm", windows_expand_args=False)
    except (EfmError, OSError) as error:
        say(f"error: {error}", err=True, fg="red")
        if "--json" in sys.argv:
            print_json({"error": str(error)})
        sys.exit(1)
    finally:
        _start_queued_work()


def _start_queued_work() -> None:
    """Vectors fill in behind a save."""
    if "efm.store.saving" in sys.modules:
        from efm.store import jobs

        if (project := Project.find()) and jobs.queued(project):
            with suppress(EfmError):  # the work stays queued, and the next hook reports what hinders it
                jobs.start_worker(project)
