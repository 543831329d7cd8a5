"""Editing one of Claude Code's JSON settings files, while all that is not ours stays as it is."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from efm.agents.claude.install.wiring import hooks_in, is_ours, table
from efm.core.errors import InvalidError, NotTextError
from efm.core.files import decode
from efm.store.setup.changes import Changes, newline

if TYPE_CHECKING:
    from efm.core.record import Json


class SettingsFile:
    """Raises InvalidError for a file that could not be edited without guessing."""

    def __init__(self, changes: Changes, path: str) -> None:
        self._changes = changes
        self.path = path
        self.data = parse(changes.read(path), path)

    @property
    def allowed(self) -> list[str]:
        return list((self.data.get("permissions") or {}).get("allow") or [])

    def allow(self, rules: Iterable[str]) -> list[str]:
        """Returns the rules that were not there yet."""
        if added := [rule for rule in rules if rule not in self.allowed]:
            self.data["permissions"] = {**(self.data.get("permissions") or {}), "allow": self.allowed + added}
        return added

    def revoke(self, rules: Iterable[str]) -> None:
        revoked = list(rules)
        kept = [rule for rule in self.allowed if rule not in revoked]
        if kept != self.allowed:
            self.data["permissions"]["allow"] = kept
            _drop_empty(self.data, "permissions", "allow")

    def wire(self, command: Callable[[str], str]) -> None:
        """Make EFM's hooks those of its table, each with the `command` for its event."""
        wanted = {
            event: {**group, "hooks": [{**group["hooks"][0], "command": command(event)}]}
            for event, group in table().items()
        }
        present = [(event, group) for event, group, hook in hooks_in(self.data) if is_ours(hook)]
        if len(present) != len(wanted) or dict(present) != wanted:
            self.remove_hooks(is_ours)
            events = self.data["hooks"] = self.data.get("hooks") or {}
            for event, group in wanted.items():
                events[event] = [*(events.get(event) or []), group]

    def remove_hooks(self, chosen: Callable[[Json], bool]) -> None:
        """A group that also holds other hooks keeps them."""
        for event, group, hook in list(hooks_in(self.data)):
            if chosen(hook):
                group["hooks"].remove(hook)
                if not group["hooks"]:
                    self.data["hooks"][event].remove(group)
                    _drop_empty(self.data, "hooks", event)

    def means(self, content: bytes | None) -> bool:
        """Whether `content` has the same settings, whatever its layout and its empty containers."""
        return _essence(parse(content, self.path)) == _essence(self.data)

    def save(self) -> None:
        """Plan the write, with the file's own indentation and line ends."""
        old = self._changes.read(self.path)
        if self.means(old):
            return
        text = decode(old or b"", self.path, as_saved=True)
        indent = re.search(r"^[ \t]+(?=\")", text, re.MULTILINE)
        written = json.dumps(self.data, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        data = written.replace("\n", newline(text)).encode("utf-8", "backslashreplace")
        self._changes.write(self.path, data if self.data else None)

    def save_or_restore(self, original: bytes | None) -> None:
        """If the edits have brought back the settings of `original`, the file gets those very bytes."""
        if not self.means(self._changes.read(self.path)) and self.means(original):
            self._changes.write(self.path, original)
        else:
            self.save()


def parse(content: bytes | None, path: str) -> Json:
    try:
        text = decode(content or b"")
        data = json.loads(text) if text.strip() else {}
    except NotTextError:
        raise _refusal(path, "is not saved as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise _refusal(path, f"is not valid JSON ({error})") from None
    if not isinstance(data, dict):
        raise _refusal(path, "must hold a JSON object")
    for key in ("hooks", "permissions"):
        if not isinstance(data.get(key), dict | None):
            raise _refusal(path, f"must have an object for `{key}`")
    lists = {f"hooks.{event}": groups for event, groups in (data.get("hooks") or {}).items()}
    lists["permissions.allow"] = (data.get("permissions") or {}).get("allow")
    for key, value in lists.items():
        if not isinstance(value, list | None):
            raise _refusal(path, f"must have a list for `{key}`")
    return data


def _refusal(path: str, problem: str) -> InvalidError:
    return InvalidError(f"{path} {problem}. Nothing was changed. Correct the file, then try again.")


def _drop_empty(data: Json, section: str, key: str) -> None:
    if not data[section][key]:
        del data[section][key]
    if not data[section]:
        del data[section]


def _essence(data: Json) -> Json:
    shared = {
        section: {key: value for key, value in (data.get(section) or {}).items() if value}
        for section in ("hooks", "permissions")
    }
    return {**data, **shared}
