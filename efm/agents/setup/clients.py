"""Wiring the clients other than Claude Code, each by what its `install.py` says."""

from __future__ import annotations

from collections.abc import Collection, Iterable

from efm.agents.claude.install import claude_md, wiring
from efm.agents.codex.install import CLIENT as CODEX
from efm.agents.copilot.install import CLIENT as COPILOT
from efm.agents.gemini.install import CLIENT as GEMINI
from efm.agents.merging import instructions, launching, mcp
from efm.agents.merging.client import Client
from efm.agents.merging.receipt import Receipt
from efm.agents.merging.settings_file import SettingsFile
from efm.core.errors import EfmError, InvalidError
from efm.core.project import Project
from efm.store.setup.changes import Changes

CLAUDE = "claude"
OTHERS = {client.name: client for client in (CODEX, COPILOT, GEMINI)}
# Each may read the instructions of those before it.
_BY_REACH = (CODEX.name, GEMINI.name, CLAUDE, COPILOT.name)


def named(agents: str | Iterable[str]) -> set[str]:
    names = {name.lower() for name in ([agents] if isinstance(agents, str) else agents)}
    if unknown := names - {CLAUDE, *OTHERS}:
        raise InvalidError(f"There is no agent {min(unknown)!r}. Choose from {', '.join([CLAUDE, *OTHERS])}.")
    return names


def others(names: Collection[str]) -> list[Client]:
    return [client for name, client in OTHERS.items() if name in names]


def wired(project: Project) -> set[str]:
    """By the clients' own files, so that every clone agrees."""
    names = {name for name, client in OTHERS.items() if _is_wired(project, client)}
    return names | {CLAUDE} if _is_claudes(Changes(project), names) else names


def _is_claudes(changes: Changes, names: set[str]) -> bool:
    """After an `init --local` in another clone, only the instructions show it."""
    files = map(changes.project.absolute, (wiring.LOCAL_SETTINGS, wiring.SHARED_SETTINGS))
    if any(wiring.is_wired(wiring.read_settings(path)) for path in files):
        return True
    theirs = [client.instructions(changes)[0] for client in others(names)]
    return any(
        instructions.SECTION.found(changes.text(path)) and not instructions.reaches(changes, theirs, [path])
        for path in (claude_md.PLACES if names else ())
    )


def _is_wired(project: Project, client: Client) -> bool:
    """By its text, so that a file with a typing error is reported and not passed over."""
    try:
        text = Changes(project).text(client.hooks_file)
    except EfmError:
        return False
    return any(f'"{opening}' in text for opening in launching.openings(client.name))


def hooks_file(changes: Changes, client: Client) -> SettingsFile:
    return SettingsFile(changes, client.hooks_file, flat=client.flat, allows_comments=client.allows_comments)


def obstacles(project: Project, client: Client) -> list[str]:
    found = client.obstacles(hooks_file(Changes(project), client))
    return [f"{client.title} would skip EFM's hooks: {obstacle}" for obstacle in found]


def install(changes: Changes, receipt: Receipt, client: Client) -> None:
    settings = hooks_file(changes, client)
    if not _is_wired(changes.project, client):
        receipt.remember(changes, client.hooks_file)
        receipt.remember(changes, client.mcp_file)
    settings.data = {**client.header, **settings.data}
    settings.wire(client.hooks, client.is_ours)
    settings.save()
    # None of these clients can read a file that starts with a byte order mark.
    changes.write(settings.path, changes.text(settings.path).removeprefix("\ufeff").encode())
    settings.warn_if_ignored()
    if not mcp.can_serve():  # the client would complain at every start
        return
    if client.mcp_file.endswith(".toml"):
        mcp.add_table(changes, client.mcp_file)
    else:
        servers = SettingsFile(changes, client.mcp_file, allows_comments=client.allows_comments)
        mcp.add(servers)
        servers.save()


def uninstall(changes: Changes, receipt: Receipt, client: Client) -> None:
    files = {client.hooks_file: (settings := hooks_file(changes, client))}
    settings.remove_hooks(client.is_ours)
    if settings.data == client.header and not settings.means(receipt.originals.get(settings.path)):
        settings.data = {}
    if client.mcp_file.endswith(".toml"):
        mcp.remove_table(changes, receipt, client.mcp_file)
    else:
        servers = files.get(client.mcp_file) or SettingsFile(changes, client.mcp_file)
        mcp.remove(files.setdefault(servers.path, servers), receipt.originals.get(servers.path))
    for path, file in files.items():
        file.save_or_restore(receipt.originals.get(path))
    for path in (client.hooks_file, client.mcp_file):
        receipt.originals.pop(path, None)


def place_instructions(
    changes: Changes, receipt: Receipt, names: Collection[str], leaving: Collection[str] = ()
) -> None:
    """Have each of these clients get EFM's section, from as few files as can be.

    It is cut from their other files, and from those of the clients that are `leaving`.
    """
    concerned = {*names, *leaving}
    places = [*claude_md.PLACES] if CLAUDE in concerned else []
    places += (path for client in others(concerned) for path in client.instructions(changes))
    holders: list[str] = []
    for name in (name for name in _BY_REACH if name in names):
        if name == CLAUDE:
            if (
                CODEX.name in leaving or GEMINI.name in leaving
            ):  # its place depends on whether AGENTS.md stays
                _cut(changes, receipt, places, [*holders, *claude_md.PLACES])
            holders += filter(None, [claude_md.install(changes, receipt, holders)])
            continue
        client = OTHERS[name]
        own = client.instructions(changes)
        if not instructions.reaches(changes, [*own, *client.also_loads], holders):
            instructions.put(changes, own[0])
            holders.append(own[0])
        changes.warnings += client.cautions(changes)
    _cut(changes, receipt, places, holders)


def _cut(changes: Changes, receipt: Receipt, places: list[str], kept: list[str]) -> None:
    seen = {instructions.real(changes, path) for path in kept}
    for path in places:
        if instructions.real(changes, path) not in seen:
            seen.add(instructions.real(changes, path))
            receipt.cut(changes, instructions.section_in(path))


def plan_launcher(project: Project, *, wanted: bool) -> Changes:
    """Apart from the other changes, since git's folder can lie outside the project."""
    changes = Changes(project, follow_links=True)
    if path := launching.launcher_path(project):
        changes.write(path, launching.launcher() if wanted else None)
    return changes
