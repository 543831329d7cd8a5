"""Entries as commands take them: from a file, from stdin, or from flags."""

from __future__ import annotations

import json
import re
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import click

from efm.cli.completion import complete_path
from efm.core import files, limits
from efm.core.errors import InvalidError

if TYPE_CHECKING:
    from efm.core.record import Json

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = [
    click.option("--title", help="The claim, in up to 120 characters."),
    click.option(
        "--type", metavar="TYPE", help="decision, lesson, constraint, risk or fact. A new entry is a lesson."
    ),
    click.option(
        "--classification", metavar="hard|soft", help="A rule to obey, or advice. A new entry is soft."
    ),
    click.option("--hard/--soft", "hard", default=None, help="Short for --classification."),
    click.option("--severity", metavar="S1|S2|S3", help="S1 is an incident, S2 real rework, S3 a nuisance."),
    click.option("--rule", help="What to do or avoid."),
    click.option("--implication", help="What goes wrong if it is ignored."),
    click.option(
        "--content", multiple=True, help="A bullet; repeat for up to six. A new entry takes its title."
    ),
    click.option(
        "--source",
        multiple=True,
        shell_complete=complete_path,
        help="Evidence, such as src/a.py:L3-L9 or src/a.py::name; repeatable.",
    ),
    click.option("--tag", "--tags", "tags", multiple=True, help="A topic; repeatable."),
    click.option(
        "--path",
        "--paths",
        "paths",
        multiple=True,
        shell_complete=complete_path,
        help="A glob where it applies; repeatable.",
    ),
    click.option("--trigger", "triggers", multiple=True, help="Text of a command or error that recalls it."),
    click.option(
        "--situation",
        "situations",
        multiple=True,
        help="A moment at which it matters, in the words of that prompt, edit or error; repeatable.",
    ),
    click.option("--link", "links", multiple=True, help="The id of a related entry; repeatable."),
    click.option(
        "--guard", metavar="REGEX|JSON", help="What edits must not introduce, or a whole guard object."
    ),
    click.option("--verify", help="A read-only command that checks it. Never run by EFM."),
]


def entry_options(function: F) -> F:
    """Adds a flag for each field. The command takes them as `**flags`."""
    for option in reversed(_OPTIONS):
        function = option(function)
    return function


def fields_from(flags: dict[str, Any]) -> Json:
    """The fields that flags set. An empty value clears its field."""
    fields: Json = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in flags.items()
        if value not in (None, ())
    }
    if (hard := fields.pop("hard", None)) is not None:
        short = "hard" if hard else "soft"
        if fields.setdefault("classification", short).lower() != short:
            raise click.UsageError(f"--{short} and --classification disagree. Give one of them.")
    if "tags" in fields:
        fields["tags"] = [tag for given in fields["tags"] for tag in given.split(",")]
    if (guard := flags.get("guard")) is not None:
        as_object = guard.lstrip().startswith("{") and '"forbid"' in guard
        fields["guard"] = _parse(guard, "--guard")[0] if as_object else {"forbid": guard} if guard else None
    return fields


def read_entries(file: str | None, flags: dict[str, Any]) -> list[Any]:
    """New entries: an object, an array or JSON Lines from FILE (`-` is stdin), or one from flags."""
    fields = fields_from(flags)
    if bool(file) == bool(fields):
        raise click.UsageError("Give either FILE (- for stdin), or --title, --source and the other flags.")
    if file:
        return read_json(file)
    return [{"type": "lesson", "classification": "soft", "content": [fields.get("title", "-")], **fields}]


@cache  # a command is run again if it meets a corrupt index, and stdin can be read only once
def read_json(file: str) -> list[Any]:
    name = "stdin" if file == "-" else file
    if re.match(r"\s*(\[\s*)?\{", file):  # `efm add --json '{...}'` reads as naturally as a pipe
        return _parse(file, "the argument")
    try:
        with sys.stdin.buffer if file == "-" else open(file, "rb") as stream:
            data = stream.read(limits.BATCH_BYTES + 1)
    except OSError as error:
        raise InvalidError(f"Cannot read {name}: {error.strerror}.") from None
    if len(data) > limits.BATCH_BYTES:
        raise InvalidError(f"{name} is past the limit of {limits.BATCH_BYTES // 2**20} MB. Split it.")
    return _parse(files.decode(data, name), name)


def _parse(text: str, name: str) -> list[Any]:
    line = 0
    try:
        try:
            parsed = limits.parse_json(text)
            values = parsed if isinstance(parsed, list) else [parsed]
        except json.JSONDecodeError as error:
            if error.msg != "Extra data" and text.strip():
                raise
            rows = [(number, row) for number, row in enumerate(text.split("\n")) if row.strip()]
            if len(rows) > limits.BATCH_ENTRIES:
                raise ValueError(f"past the limit of {limits.BATCH_ENTRIES:,} entries; split it") from None
            values = []
            for line, row in rows:  # noqa: B007
                values.append(limits.parse_json(row))
    except json.JSONDecodeError as error:
        where = f"line {line + error.lineno}, column {error.colno}"
        raise InvalidError(f"{name} is not valid JSON at {where}: {error.msg.removesuffix(' at')}.") from None
    except ValueError as error:
        raise InvalidError(f"{name}: {error}.") from None
    if not values:
        raise InvalidError(f"{name} holds no entry. Give a JSON object, an array of them, or JSON Lines.")
    return values
