"""`efm init`: create the store and connect it to the clients. It can be run again at any time."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from efm import __version__
from efm.agents.claude.install import claude_md, legacy, local_settings, shared_settings
from efm.agents.merging import commands, mcp
from efm.agents.merging.receipt import Receipt
from efm.agents.setup import clients
from efm.agents.setup.clients import CLAUDE
from efm.core.errors import InvalidError
from efm.core.git import git
from efm.core.project import STORE, Project
from efm.core.text import count
from efm.schema import settings
from efm.schema.config import Config
from efm.schema.settings import read_config
from efm.store import Store
from efm.store.compacting import keep_old_deprecations
from efm.store.health import is_later
from efm.store.setup.changes import Change, Changes
from efm.store.setup.create import plan_store


@dataclass
class Setup:
    """What `init` or `uninstall` changed, or in a dry run would change."""

    root: str
    dry_run: bool
    changes: list[Change]
    warnings: list[str]
    notes: list[str] = field(default_factory=list)


def locate(target: str | None = None) -> Project:
    """`target`, else EFM_ROOT, else the repository's nearest store, else its top, else the working folder."""
    if named := target or os.environ.get("EFM_ROOT"):
        if not os.path.isdir(named):
            raise InvalidError(
                f"{named} is not a folder. Name the project's folder, creating it first if need be."
            )
        return Project(named)
    here, home = Project(os.getcwd()), _home()
    top = Project(_top(here.root))
    # A home folder under git, or with a store of its own, does not make everything below it one project.
    in_repository = top.root != home
    nearest = Project.nearest(here.root)
    if nearest and nearest.root != home and (not in_repository or top.relative(nearest.root)):
        return nearest
    return top if in_repository else here


def init(
    project: Project,
    *,
    agents: Iterable[str] = (),
    preset: str | None = None,
    archetype: str | None = None,
    team: bool = False,
    local: bool = False,
    force: bool = False,
    upgrade: bool = False,
    dry_run: bool = False,
) -> Setup:
    """`upgrade` replaces EFM 3.2's setup; `force` does so too, and replaces files that people have edited.

    Without `agents`, those that are wired are refreshed, or else Claude Code is wired.
    """
    wired = clients.wired(project)
    names = clients.named(agents) or wired or {CLAUDE}
    _refuse_unfit(project, names - wired, local=local)
    changes = Changes(project, follow_links=force)
    receipt = local_settings.find_receipt(project)
    is_new = not os.path.lexists(project.store)
    config = plan_store(changes, preset=preset, archetype=archetype, team=team, force=force)
    if is_later(stamp := str(read_config(project).get("efm_version"))):
        changes.warnings.append(
            f"EFM {stamp} set this project up, and this is {__version__}, so these files are older than the "
            "team's. Upgrade the efm-memory package and run `efm init` again before you commit them."
        )
    if is_new:
        receipt.new_store = {change.path: checksum(changes.read(change.path)) for change in changes.summary()}
    if legacy.needs_upgrade(changes, asked=upgrade or force):
        legacy.remove(changes)
        changes.warnings += legacy.advice(project, config)
        names = names | {CLAUDE}
    clients.place_instructions(changes, receipt, names | wired)
    if CLAUDE in names:
        _install_claude(changes, receipt, config, local=local, force=force)
    if clients.others(names) and not local:
        commands.install(changes, commands.SKILLS, force=force)
        for client in clients.others(names):
            clients.install(changes, receipt, client)
    changes.check()
    receipt.note_empty(changes)
    launcher = clients.plan_launcher(project, wanted=True) if clients.others(names) else Changes(project)
    warnings = changes.warnings + _place_warnings(project)
    outcome = Setup(project.root, dry_run, changes.summary() + launcher.summary(), warnings)
    if dry_run:
        return outcome
    receipt.save(project)  # first, so that an init which fails half-way can still be undone
    changes.apply()
    launcher.apply()
    # Asked of every upgrade: shards are private, so a clone can have some that the first to upgrade lacked.
    if (upgrade or force) and (retired := keep_old_deprecations(Store(project))):
        outcome.notes.append(
            f"The log now records {count(retired, 'deprecation')} that only the archive knew."
        )
    outcome.notes += _next_steps(project, names, outcome.changes)
    return outcome


def _refuse_unfit(project: Project, names: set[str], *, local: bool) -> None:
    for client in clients.others(names):
        if local:
            raise InvalidError(
                f"--local cannot wire {client.title}: its hooks go into {client.hooks_file}, which the team "
                "shares. Nothing was changed. Leave --local out; to keep the files to yourself, list them in "
                ".git/info/exclude."
            )
        if project.root == _home():
            raise InvalidError(
                f"Your home folder holds {client.title}'s settings for every project. Nothing was changed. "
                "Run `efm init` in a project."
            )


def _install_claude(changes: Changes, receipt: Receipt, config: Config, *, local: bool, force: bool) -> None:
    changes.warnings += filter(None, [claude_md.brevity_warning(changes)])
    commands.install(changes, commands.FOLDER, force=force)
    local_settings.install(changes, receipt, review=config.automation.human_review_required)
    receipt.local = local
    if not local:
        shared_settings.install(changes, receipt)


def _next_steps(project: Project, names: set[str], changes: list[Change]) -> Iterator[str]:
    """Trust is the person's to give, so it is only ever described."""
    others = clients.others(names)
    if any(change.action == "remove" and change.path == claude_md.SECTION.path for change in changes):
        yield "CLAUDE.md held only EFM's section, and would keep Claude Code from loading AGENTS.md."
    changed = any(not change.path.startswith(f"{STORE}/") for change in changes)
    if changes and not changed:
        yield "Commit what `git status` shows."
    if changed:
        *rest, last = ["Claude Code"] * (CLAUDE in names) + [client.title for client in others]
        titles = f"{', '.join(rest)} and {last}" if rest else last
        yield f"Restart {titles} to load the hooks, and commit what `git status` shows."
    for client in others:
        yield from clients.obstacles(project, client)
    if others and changed and not mcp.can_serve():
        yield "The MCP server was left out. For that, install EFM with its `mcp` extra and run init again."


def follow_review(project: Project, warnings: list[str]) -> bool:
    """Keep the permissions in step with `automation.human_review_required`. True if they changed."""
    changes = Changes(project)
    receipt = local_settings.find_receipt(project)
    review = settings.load(project).config.automation.human_review_required
    try:
        local_settings.follow_review(changes, receipt, review=review)
    except InvalidError as error:
        warnings.append(f"The setting is saved, but the permissions could not be checked: {error}")
    warnings += changes.warnings
    if changed := bool(changes.summary()):
        receipt.save(project)
        changes.apply()
    return changed


def _place_warnings(project: Project) -> list[str]:
    if project.root == _home():
        return ["This is your home folder, so all projects below it share this store (`efm uninstall`)."]
    if _top(project.root) not in (project.root, _home()):
        return ["This is below the repository's top, so start the agent in this folder to get the hooks."]
    return []


def _home() -> str:
    return os.path.realpath(os.path.expanduser("~"))


def _top(folder: str) -> str:
    """The top of the repository. Outside one it is the home folder, which is treated alike."""
    return os.path.realpath((git(folder, "rev-parse", "--show-toplevel") or "").rstrip("\n") or _home())


def checksum(content: bytes | None) -> str:
    return hashlib.sha256(content or b"").hexdigest()[:16]
