"""Asking for a key on each item of the review queue, and carrying it out."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import click

from efm.cli.common import say, say_remarks
from efm.cli.review.cards import HEADINGS, say_card, say_sides
from efm.core import files, limits
from efm.core.errors import EfmError

if TYPE_CHECKING:
    from efm import Entry, Memory, ReviewItem, ReviewQueue, Saved

_TEXTS = ("title", "type", "classification", "severity", "rule", "implication")
_LISTS = ("content", "source", "paths", "tags", "triggers", "situations")
_WORDS = ("approve", "edit", "reject", "skip", "undo", "quit")


@dataclass
class _Step:
    """What one key did. An edit or a skip does not `settle` its item."""

    item: ReviewItem
    outcome: str
    undo: Callable[[], None] = lambda: None
    settles: bool = True
    approved: list[Entry] = field(default_factory=list)


class Dialogue:
    def __init__(self, opened: Memory, queue: ReviewQueue) -> None:
        self._memory = opened
        self._queue = queue
        self._steps: list[_Step] = []
        self._unsaved_edit: str | None = None

    @property
    def approved(self) -> list[Entry]:
        return [entry for step in self._steps for entry in step.approved]

    def has_settled(self, item: ReviewItem) -> bool:
        return any(step.item is item and step.settles for step in self._steps)

    def run(self, items: Sequence[ReviewItem]) -> None:
        position, key = 0, ""
        while items and key != "q":
            if position < len(items):
                key = self._decide(items[position], f"{position + 1} of {len(items)}")
            elif sys.stdin.isatty() and any(step.outcome != "skipped" for step in self._steps):
                say("\nThat was the last.")
                key = _read_key({"u": "[u]ndo", "q": "[q]uit"}, otherwise="q")
            else:
                break
            if key == "u":
                if undone := self._undo():
                    position = next(at for at, item in enumerate(items) if item is undone)
            elif key != "e":
                position += 1
        if items:
            self._say_summary(items)

    def _say_summary(self, items: Sequence[ReviewItem]) -> None:
        outcomes = Counter(step.outcome for step in self._steps if step.settles)
        always = ("approved", "rejected") if any(item.kind == "draft" for item in items) else ()
        words = ("approved", "rejected", "confirmed", "retired", "settled")
        parts = [f"{outcomes[word]} {word}" for word in words if outcomes[word] or word in always]
        say("\n" + ", ".join([*parts, f"{len(items) - outcomes.total()} left."]))

    def _decide(self, listed: ReviewItem, place: str) -> str:
        """Ask until a key has had its effect, and return that key."""
        self._unsaved_edit = None
        if item := self._queue.current(listed):
            say(f"\n── {HEADINGS[item.kind]} {place} ──", fg="cyan")
            say_card(self._memory, item)
        while item:
            key, take = self._ask(item)
            if key == "s":
                self._steps.append(_Step(listed, "skipped", settles=False))
            if key in "suq":
                return key
            try:
                with self._queue.undoable(item) as undo:
                    step = _Step(listed, "", undo, settles=key != "e")
                    step.outcome = self._carry_out(key, item, take, step.approved)
            except (EfmError, click.ClickException) as error:
                say(f"error: {error}", fg="red")
                item = self._queue.current(listed)
                continue
            if step.outcome:
                self._steps.append(step)
                return key
        if self._steps and self._steps[-1].item is listed:
            self._steps[-1].settles, self._steps[-1].outcome = True, "settled"  # the edit was all it took
        else:
            say(f"\n{HEADINGS[listed.kind]} {place} has been dealt with already.")
            self._steps.append(_Step(listed, "elsewhere"))
        return "s"

    def _ask(self, item: ReviewItem) -> tuple[str, dict[str, int]]:
        """The key, and of a conflict the side that was picked for each field."""
        keys = {"e": "[e]dit", "r": "[r]etire", "s": "[s]kip", "u": "[u]ndo", "q": "[q]uit"}
        if item.kind == "draft":
            keys = {"a": "[a]pprove", **keys, "r": "[r]eject"}
        elif item.kind == "contradiction":
            del keys["r"]
            keys = {"1": "keep only [1]", "2": "only [2]", "c": "[c]onfirm both", **keys, "e": "[e]dit 2"}
        elif "confirm" in item.commands:
            keys = {"c": "[c]onfirm", **keys}
        take = {}
        for name, values in item.sides.items():
            say_sides(name, values)
            key = _read_key({**{str(n): f"take [{n}]" for n in range(1, len(values) + 1)}, **keys})
            if not key.isdigit():
                return key, {}
            take[name] = int(key)
        return (key, take) if take else (_read_key(keys), {})

    def _carry_out(self, key: str, item: ReviewItem, take: Mapping[str, int], approved: list[Entry]) -> str:
        """The outcome in a word, or "" if nothing changed."""
        opened, name = self._memory, item.ids[-1]
        if key == "e":
            return self._edit(item)
        if key == "a":
            saved = opened.approve(name)
            approved += saved
            say(f"Saved {saved[0].id}", fg="green")
            say_remarks(notice for notice in saved.remarks if notice.kind != "survey")  # the card had it
            return "approved"
        if item.kind == "draft":
            opened.reject(name)
            say("Rejected; it will not be proposed again.")
            return "rejected"
        if key == "r":
            return _told("retired", opened.deprecate(name))
        if take:
            return _told("settled", opened.update(name, {}, take=take))
        if item.kind == "evidence":
            opened.verify(name, confirm=True)
            say(f"Confirmed {name}", fg="green")
            return "confirmed"
        if key == "c":
            return _told("confirmed", opened.update(name, {"links": [*item.records[1].links, item.ids[0]]}))
        kept, retired = item.ids if key == "1" else item.ids[::-1]
        return _told("retired", opened.deprecate(retired, by=kept))

    def _edit(self, item: ReviewItem) -> str:
        """An edit that is refused is kept for the next try."""
        record = item.records[-1]
        data = record.data
        fields = {name: data.get(name) for name in _TEXTS} | {name: data.get(name) or [] for name in _LISTS}
        fields["guard"] = data.get("guard")
        shown = self._unsaved_edit or json.dumps(fields, indent=2, ensure_ascii=False) + "\n"
        typed = click.edit(shown.encode(), extension=".json", require_save=False)
        self._unsaved_edit = files.decode(bytes(typed or b""), "What you typed")
        try:
            edited = limits.parse_json(self._unsaved_edit)
        except ValueError as error:
            raise EfmError(f"That is not valid JSON ({error}). Press e to correct it.") from None
        if not isinstance(edited, dict):
            raise EfmError("An entry is one JSON object. Press e to correct it.")
        edited = dict.fromkeys(fields) | edited
        changes = {name: value for name, value in edited.items() if value != fields.get(name)}
        if changes and item.kind == "draft":
            self._memory.edit_draft(record.id, changes)
        elif changes:
            say_remarks(self._memory.update(record.id, changes).remarks)
        self._unsaved_edit = None
        say("Edited." if changes else "Nothing changed.", fg="cyan")
        return "edited" if changes else ""

    def _undo(self) -> ReviewItem | None:
        """Take back what the last key did, and return its item."""
        last = max((at for at, step in enumerate(self._steps) if step.outcome != "elsewhere"), default=None)
        if last is None:
            say("There is nothing to undo.")
            return None
        step = self._steps[last]
        try:
            step.undo()
        except EfmError as error:
            say(f"error: {error}", fg="red")
            return None
        del self._steps[last:]
        say("Undone.", fg="green")
        return step.item


def _told(what: str, saved: Saved) -> str:
    say(f"{what.title()} {saved.entry.id}", fg="green")
    say_remarks(saved.remarks)
    return what


def _read_key(offered: Mapping[str, str], otherwise: str = "") -> str:
    """From the terminal without Enter, or else from stdin. Its end, or Ctrl-C, means quit."""
    click.echo(f"{'  '.join(offered.values())} > ", nl=False)
    key = ""
    while key not in offered:
        try:
            key = (click.getchar() if sys.stdin.isatty() else _piped_key()).lower()
        except (KeyboardInterrupt, EOFError):
            key = "q"
        if otherwise and key not in offered:
            key = otherwise
    click.echo(key)
    return key


def _piped_key() -> str:
    """A line holds one key, or one word such as `approve`."""
    line = sys.stdin.readline()
    if not line:
        raise EOFError
    word = line.strip().lower()
    return word[0] if word in _WORDS else word
