"""What every command shares: `--json`, an example in its help, and printing that keeps text as text."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from efm.core.hidden import spelled_out
from efm.core.record import Record
from efm.core.text import one_line, printable

if TYPE_CHECKING:
    from efm.core.notices import Notice
    from efm.core.record import Json
    from efm.memory import Memory

T = TypeVar("T")
Decorator = Callable[[Callable[..., Any]], click.Command]


def command(
    name: str | None = None, *, example: str, group: click.Group | None = None, **settings: Any
) -> Decorator:
    """Like `click.command`. The function gets `as_json`; `example` is one or more command lines."""

    def decorate(function: Callable[..., Any]) -> click.Command:
        made: click.Command = click.command(name, epilog=examples(example), **settings)(function)
        made.params.append(click.Option(["--json", "as_json"], is_flag=True, help="Print only JSON."))
        if group:
            group.add_command(made)
        return made

    return decorate


def examples(lines: str) -> str:
    """An epilog that click does not re-wrap."""
    return "\b\nExample:\n" + "\n".join(f"  {line.strip()}" for line in lines.strip().splitlines())


def memory() -> Memory:
    from efm.memory import Memory

    return Memory()


def complete_id(_context: click.Context, _parameter: click.Parameter, start: str) -> list[str]:
    """For the shell's Tab key. An index that is a little behind will do, and is quick."""
    from efm.core.project import Project
    from efm.index.reader import Index

    if not (project := Project.find()) or not (index := Index.open(project)):
        return []
    with index:
        return index.ids_starting(start, 200)


def print_json(value: object) -> None:
    text = json.dumps(value, indent=2 if sys.stdout.isatty() else None, ensure_ascii=False)
    click.echo(spelled_out(text.translate(_ESCAPES), lambda character: json.dumps(character).strip('"')))


# JSON escapes the first 32 control characters by itself; these can also steer a terminal or split a line.
_ESCAPES = {
    code: f"\\u{code:04x}" for code in (*range(127, 160), *range(0x2028, 0x202F), *range(0x2066, 0x206A))
}


def say(text: str = "", *, err: bool = False, **style: Any) -> None:
    """Print a line without control characters. `style` is that of `click.style`, for terminals only."""
    text = printable(text)
    click.echo(click.style(text, **style) if style and not os.environ.get("NO_COLOR") else text, err=err)


def warn(text: str) -> None:
    say(f"warning: {text}", err=True, fg="yellow")


def fail() -> None:
    """Exit 1: there are findings."""
    raise click.exceptions.Exit(1)


def label(record: Record) -> str:
    """Such as `hard S1 lesson, archived`."""
    kind = " ".join(filter(None, ["hard" if record.hard else "soft", record.severity, record.type]))
    notes = [f"{record.scope} memory"] if record.scope != "project" else []
    if record.deprecated:
        notes.append(
            f"deprecated, replaced by {record.superseded_by}" if record.superseded_by else "deprecated"
        )
    elif record.archived:
        notes.append("archived")
    return one_line(", ".join([kind, *notes]))


def say_entry(data: Json, *, full: bool = True) -> None:
    """An entry for people; without `full`, only its title, id, rule and sources."""
    record = Record(data)
    say(one_line(record.title) or "(its text is in an archive that this clone lacks)", bold=True)
    say(f"  {one_line(record.id)} ({label(record)})", dim=True)
    guard = record.guard or {}
    rows: dict[str, str | None] = {
        "Rule": record.rule,
        "Implication": record.implication if full or not record.rule else None,
    }
    rows["Source"] = ", ".join(record.source)
    if full:
        for bullet in record.content:
            say(f"  - {one_line(bullet)}")
        rows |= {
            name.title(): ", ".join(data.get(name) or []) for name in ("tags", "paths", "triggers", "links")
        }
        if guard:
            rows["Guard"] = (
                f"{guard.get('action') or 'deny'} on {guard.get('on') or 'edit'}: {guard.get('forbid')}"
            )
        rows |= {"Unless": guard.get("unless"), "Verify": record.verify, "Quote": record.meta.get("quote")}
        rows |= {"Created": record.created_at, "Verified": record.last_verified}
    for name, value in rows.items():
        if value:
            say(f"  {name}: {one_line(str(value))}")
    say_situations(record.situations if full else [])


def say_situations(situations: list[str]) -> None:
    for situation in situations:
        say(f"  Situation: {one_line(situation)}")


def say_remarks(remarks: Iterable[Notice]) -> None:
    """On stderr. What a guard matches today is news, and no warning."""
    for notice in remarks:
        if notice.kind == "survey":
            say(one_line(str(notice)), err=True)
        else:
            warn(str(notice))


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a function of (done, total), which draws on stderr once there is work to show."""
    bar: Any = None
    shown = 0

    def report(done: int, total: int) -> None:
        nonlocal bar, shown
        if sys.stderr.isatty():
            if bar is None:
                from rich.console import Console
                from rich.progress import Progress

                bar = Progress(console=Console(stderr=True), transient=True)
                bar.add_task(title)
                bar.start()
            bar.update(bar.task_ids[0], completed=done, total=total)
        elif total >= 100 and (tenth := 10 * done // total) > shown:
            shown = tenth
            say(f"{title}: {done:,} of {total:,}", err=True)

    try:
        yield report
    finally:
        if bar:
            bar.stop()


def section(title: str, items: Sequence[T] | None, limit: int | None) -> Iterator[T]:
    """Prints the title, yields the items to show, then says how many are left. None prints nothing."""
    if items is None:
        return
    say(f"\n{title}: {f'{len(items):,}' if items else 'none'}", bold=True)
    yield from items[:limit]
    if limit is not None and len(items) > limit:
        say(f"  … and {len(items) - limit:,} more; --json lists all.", dim=True)
