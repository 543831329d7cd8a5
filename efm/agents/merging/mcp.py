"""EFM's MCP server in a client's list of servers. One that the user has named `efm` is left as it is."""

from __future__ import annotations

import json
import tomllib
from importlib.util import find_spec
from typing import TYPE_CHECKING

from efm.agents.merging.sections import Section
from efm.agents.merging.settings_file import SettingsFile, read_foreign, refusal, within
from efm.core.files import tidy
from efm.core.project import Project
from efm.store.setup.changes import Changes

if TYPE_CHECKING:
    from efm.agents.merging.receipt import Receipt
    from efm.core.record import Json

_SERVER = {"command": "efm", "args": ["mcp"]}
_TABLE = "[mcp_servers.efm]\n" + "".join(f"{key} = {json.dumps(value)}\n" for key, value in _SERVER.items())


def can_serve() -> bool:
    return find_spec("mcp") is not None


def is_listed(project: Project, path: str) -> bool:
    data = read_foreign(project.absolute(path))
    return any("efm" in within(data, key) for key in ("mcpServers", "mcp_servers"))


def add(settings: SettingsFile) -> None:
    servers = settings.data.get("mcpServers") or {}
    settings.data["mcpServers"] = {**servers, "efm": servers.get("efm", _SERVER)}


def remove(settings: SettingsFile, original: bytes | None) -> None:
    was_there = "efm" in within(settings.parse(original), "mcpServers")
    if within(settings.data, "mcpServers", "efm") == _SERVER and not was_there:
        settings.drop("mcpServers", "efm")


def add_table(changes: Changes, path: str) -> None:
    text = changes.text(path)
    if "efm" in within(_toml(text, path), "mcp_servers"):
        return
    longer = _section(path).put(text, _TABLE)
    try:
        tomllib.loads(tidy(longer))
    except tomllib.TOMLDecodeError:
        changes.warnings.append(
            f"{path} has `mcp_servers` in a form that cannot be added to. "
            'Add the server there yourself: efm = { command = "efm", args = ["mcp"] }'
        )
    else:
        changes.write_text(path, longer)


def remove_table(changes: Changes, receipt: Receipt, path: str) -> None:
    """A client that edits the file may put its own tables between the markers, so those must be unchanged."""
    text, section = changes.text(path), _section(path)
    if not section.found(text):
        return
    if section.put(text, _TABLE) == text and within(_toml(text, path), "mcp_servers", "efm") == _SERVER:
        receipt.cut(changes, section)
    else:
        changes.warnings.append(
            f"EFM's part of {path} was edited, and was kept. Remove [mcp_servers.efm] there."
        )


def _section(path: str) -> Section:
    return Section(path, "# efm:start", "# efm:end")


def _toml(text: str, path: str) -> Json:
    try:
        return tomllib.loads(tidy(text))
    except tomllib.TOMLDecodeError as error:
        raise refusal(path, f"is not valid TOML ({error})") from None
