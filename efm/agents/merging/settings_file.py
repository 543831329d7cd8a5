"""Editing one of a client's JSON settings files, while all that is not ours stays as it is."""

from __future__ import annotations

import json
import tomllib
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from efm.agents.merging import hooks_in, json_text
from efm.core.errors import InvalidError, NotTextError
from efm.core.files import decode, read_text
from efm.core.git import is_ignored, is_tracked
from efm.store.setup.changes import Changes, newline

if TYPE_CHECKING:
    from efm.core.record import Json

_SHARED = ("hooks", "permissions", "mcpServers")  # the objects that EFM adds to


class SettingsFile:
    """Raises InvalidError for a file that could not be edited without guessing."""

    def __init__(
        self, changes: Changes, path: str, *, flat: bool = False, allows_comments: bool = False
    ) -> None:
        self._changes, self._flat, self._allows_comments = changes, flat, allows_comments
        self.project = changes.project
        self.path = path
        self.data = self.parse(changes.read(path))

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
            if not kept:
                self.drop("permissions", "allow")

    def hooks(self) -> list[tuple[str, Json, Json]]:
        return list(hooks_in(self.data, flat=self._flat))

    def wire(self, wanted: Json, is_ours: Callable[[Json], bool]) -> None:
        """Leave EFM with just the `wanted` group for each event. One that is right keeps its place."""
        right = {event: hook for event, group, hook in self.hooks() if group == wanted.get(event)}
        self.remove_hooks(lambda hook: is_ours(hook) and not any(hook is kept for kept in right.values()))
        events = self.data["hooks"] = self.data.get("hooks") or {}
        for event, group in wanted.items():
            if event not in right:
                events[event] = [*(events.get(event) or []), group]

    def remove_hooks(self, chosen: Callable[[Json], bool]) -> None:
        """A group that also holds other hooks keeps them."""
        for event, group, hook in self.hooks():
            if not chosen(hook):
                continue
            if not self._flat:
                group["hooks"].remove(hook)
            if self._flat or not group["hooks"]:
                self.data["hooks"][event].remove(group)
            if not self.data["hooks"][event]:
                self.drop("hooks", event)

    def drop(self, section: str, key: str) -> None:
        del self.data[section][key]
        if not self.data[section]:
            del self.data[section]

    def means(self, content: bytes | None) -> bool:
        """Whether `content` has the same settings, whatever its layout and its empty containers."""
        return _essence(self.parse(content)) == _essence(self.data)

    def save(self) -> None:
        """Plan the write, with the file's own layout, comments and line ends."""
        old = self._changes.read(self.path)
        if self.means(old):
            return
        text = decode(old or b"")
        if not json_text.without_comments(text).strip():
            text = f"{text.strip()}\n{{}}\n".lstrip()
        written = json_text.rewritten(text, self.data)
        data = written.replace("\n", newline(self._changes.text(self.path))).encode(
            "utf-8", "backslashreplace"
        )
        self._changes.write(self.path, data if self.data or json_text.comments(text) else None)

    def save_or_restore(self, original: bytes | None) -> None:
        """If the edits have brought back the settings of `original`, the file gets those very bytes."""
        old = self._changes.read(self.path)
        then, now = (json_text.comments(decode(content or b"")) for content in (original, old))
        if not self.means(old) and self.means(original) and then == now:
            self._changes.write(self.path, original)
        else:
            self.save()

    def warn_if_ignored(self) -> None:
        if is_ignored(self.project.root, self.path) and not is_tracked(self.project.root, self.path):
            self._changes.warnings.append(
                f"git ignores {self.path}, so other clones get no hooks. Add it with `git add -f`."
            )

    def parse(self, content: bytes | None) -> Json:
        try:
            text = decode(content or b"")
            text = json_text.without_comments(text) if self._allows_comments else text
            data = json.loads(text) if text.strip() else {}
        except NotTextError:
            raise refusal(self.path, "is not saved as UTF-8") from None
        except (ValueError, RecursionError) as error:
            raise refusal(self.path, f"is not valid JSON ({error})") from None
        if not isinstance(data, dict):
            raise refusal(self.path, "must hold a JSON object")
        for key in _SHARED:
            if not isinstance(data.get(key), dict | None):
                raise refusal(self.path, f"must have an object for `{key}`")
        lists = {f"hooks.{event}": groups for event, groups in within(data, "hooks").items()}
        lists["permissions.allow"] = within(data, "permissions").get("allow")
        for key, value in lists.items():
            if not isinstance(value, list | None):
                raise refusal(self.path, f"must have a list for `{key}`")
        return data


def read_foreign(path: str) -> Json:
    """A client's JSON or TOML file that is only to be consulted. One that cannot be used counts as empty."""
    try:
        text = read_text(path, lossless=True)
        is_toml = path.endswith(".toml")
        return within(tomllib.loads(text) if is_toml else json.loads(json_text.without_comments(text)))
    except (OSError, ValueError, RecursionError):
        return {}


def within(data: object, *keys: str) -> Json:
    """The object that the keys lead to; empty if there is none."""
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data if isinstance(data, dict) else {}


def refusal(path: str, problem: str) -> InvalidError:
    return InvalidError(f"{path} {problem}. Nothing was changed. Correct the file, then try again.")


def _essence(data: Json) -> Json:
    shared = {name: {key: value for key, value in within(data, name).items() if value} for name in _SHARED}
    return {**data, **shared}
