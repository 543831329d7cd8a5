"""`efm review`: the pending drafts, one key each."""

from __future__ import annotations

import json
import sys
from collections import Counter
from contextlib import redirect_stdout
from typing import TYPE_CHECKING

import click

from efm.cli.common import command, memory, print_json, say, say_remarks, warn
from efm.cli.drafts import say_dossier
from efm.core import files, limits
from efm.core.errors import EfmError, NotFoundError

if TYPE_CHECKING:
    from efm.memory import Memory
    from efm.schema.entry import Entry

_KEYS = "[a]pprove  [e]dit  [r]eject  [s]kip  [q]uit"
_TEXTS = ("title", "type", "classification", "severity", "rule", "implication")
_LISTS = ("content", "source", "paths", "tags", "triggers", "situations")


@command(example="efm review")
def review(as_json: bool) -> None:
    """Go through the drafts: approve, edit, reject or skip on one key.

    Editing opens $VISUAL or $EDITOR. With --json, the dialogue is on stderr and the saved entries on stdout.
    """
    with redirect_stdout(sys.stderr if as_json else sys.stdout):
        saved = _Review(memory()).run()
    if as_json:
        print_json([entry.to_dict() for entry in saved])


class _Review:
    def __init__(self, opened: Memory) -> None:
        self._memory = opened
        self._saved: list[Entry] = []
        self._unsaved_edit: str | None = None

    def run(self) -> list[Entry]:
        pending = self._memory.drafts()
        for warning in pending.warnings:
            warn(warning)
        keys = Counter[str]()
        for number, draft in enumerate(pending, 1):
            self._unsaved_edit = None
            say(f"\n── Draft {number} of {len(pending)} ──", fg="cyan")
            keys[self._decide(draft.id)] += 1
            if keys["q"]:
                break
        left = len(pending) - keys["a"] - keys["r"] - keys["gone"]
        say(f"\n{keys['a']} approved, {keys['r']} rejected, {left} left." if pending else "No drafts.")
        return self._saved

    def _decide(self, draft_id: str) -> str:
        """Ask until the draft is dealt with, and return the key that did it."""
        show = True
        while True:
            try:
                if show:
                    say_dossier(self._memory.draft(draft_id))
                show = False
                if (key := _read_key()) != "e":
                    self._carry_out(key, draft_id)
                    return key
                show = self._edit(draft_id)
            except NotFoundError:
                say("This draft has been dealt with elsewhere.")
                return "gone"
            except (EfmError, click.ClickException) as error:
                say(f"error: {error}", fg="red")
                show = False

    def _carry_out(self, key: str, draft_id: str) -> None:
        if key == "a":
            saved = self._memory.approve(draft_id)
            self._saved += saved
            say(f"Saved {saved[0].id}", fg="green")
            say_remarks(saved.remarks)
        elif key == "r":
            self._memory.reject(draft_id)
            say("Rejected; it will not be proposed again.")

    def _edit(self, draft_id: str) -> bool:
        """Whether the draft changed. An edit that is refused is kept for the next try."""
        data = self._memory.draft(draft_id).entry.to_dict()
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
            raise EfmError("A draft is one JSON object. Press e to correct it.")
        if edited != fields:
            self._memory.edit_draft(draft_id, dict.fromkeys(fields) | edited)
        self._unsaved_edit = None
        say("\n── Edited ──" if edited != fields else "Nothing changed.", fg="cyan")
        return edited != fields


def _read_key() -> str:
    """From the terminal without Enter, or else from stdin. Its end, or Ctrl-C, means quit."""
    click.echo(f"{_KEYS} > ", nl=False)
    key = "?"
    while key not in "aersq":
        try:
            key = (click.getchar() if sys.stdin.isatty() else _piped_key()).lower()
        except (KeyboardInterrupt, EOFError):
            key = "q"
        key = key if len(key) == 1 else "?"  # an arrow key's escape sequence holds letters too
    click.echo(key)
    return key


def _piped_key() -> str:
    """A line holds one key, or one word such as `approve`."""
    line = sys.stdin.readline()
    if not line:
        raise EOFError
    word = line.strip().lower()
    return word[0] if word in ("approve", "edit", "reject", "skip", "quit") else word
