"""`efm doctor`: whether the memory works in this clone, and what to do if it does not. It mends nothing."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial

from efm import __version__
from efm.agents.claude.install import claude_md, local_settings
from efm.agents.claude.install.wiring import LOCAL_SETTINGS
from efm.agents.merging import commands
from efm.agents.setup import client_checks, clients
from efm.agents.setup.diagnosis import Check, Diagnosis, Findings
from efm.core.errors import EfmError
from efm.core.git import git, is_ignored, is_tracked
from efm.core.project import STORE, Project
from efm.core.text import count
from efm.index import fulltext
from efm.providers.chain import embedders
from efm.schema import settings
from efm.store import Store, health
from efm.store.failures import failures
from efm.store.health import is_later
from efm.store.setup.changes import Changes
from efm.store.setup.identity import refuse_foreign

_RECENT_COMMITS = 200


def examine(project: Project) -> Diagnosis:
    refuse_foreign(project)
    names = clients.wired(project) or ({clients.CLAUDE} if client_checks.expects_claude(project) else set())
    claude = [
        ("hooks", client_checks.claude_hooks),
        ("clones", client_checks.claude_clones),
        ("permissions", client_checks.claude_permissions),
    ]
    parts: list[tuple[str, Callable[[Project], Findings]]] = [
        ("config", _config),
        ("store", _store),
        ("guards", _guards),
        ("search", _search),
        *(claude if clients.CLAUDE in names else ()),
        *((client.name, partial(client_checks.other, client)) for client in clients.others(names)),
        ("hooks", _failures),
        ("instructions", partial(_instructions, names)) if names else ("hooks", _unconnected),
        ("git", _git),
    ]
    checks = []
    for name, part in parts:
        try:
            for status, message in part(project):
                checks.append(Check(name, status, message))
        except (EfmError, OSError) as error:
            checks.append(Check(name, "fail", str(error)))
    return Diagnosis(all(check.status != "fail" for check in checks), checks)


def path_warning() -> str | None:
    """The hooks know their Python, but the agent and the slash commands type `efm`."""
    if shutil.which("efm"):
        return None
    return (
        "`efm` is not on PATH, so the agent cannot search or propose drafts. Start the agent with "
        f"{os.path.dirname(sys.executable)} on PATH, or install EFM with `uv tool install` or `pipx install`."
    )


def _config(project: Project) -> Findings:
    loaded = settings.load(project)
    if loaded.error:
        yield "fail", loaded.error
        return
    yield from (("warn", warning) for warning in loaded.warnings)
    if loaded.config.efm_version == __version__:
        yield "ok", f"EFM {__version__}, preset {loaded.config.preset}"
    else:
        stamp = loaded.config.efm_version or "an unknown release"
        step = "Upgrade the efm-memory package" if is_later(stamp) else "Run `efm init --upgrade`"
        yield "warn", f"Set up by EFM {stamp}, and this is {__version__}. {step}."


def _store(project: Project) -> Findings:
    store = Store(project, lenient=True)
    with store.reading() as index:
        if index.unusable:
            yield "fail", index.unusable
        if index.meta["problems"]:
            problems = count(index.meta["problem_count"], "problem")
            damaged = any(problem["skipped"] for problem in index.meta["problems"])
            step = "`efm status` lists them" + (", and `efm repair` sets damage aside" if damaged else "")
            yield "fail" if damaged else "warn", f"The log has {problems}: {step}."
        else:
            yield "ok", f"{count(index.meta['totals']['live'], 'live entry')}, and the log reads cleanly"
    if not os.access(store.log.path if os.path.exists(store.log.path) else project.store, os.W_OK):
        yield "fail", f"{store.log.path} cannot be written, so nothing can be saved. Check its permissions."


def _guards(project: Project) -> Findings:
    store = Store(project, lenient=True)
    lapses = store.read(lambda index: health.lapses(store, index))
    yield from (("fail" if status == "fail" else "warn", message) for status, message in lapses)
    if not lapses:
        yield "ok", "Every guard and ruleset loads"


def _search(project: Project) -> Findings:
    if not fulltext.is_available():
        yield "warn", "This Python's SQLite lacks FTS5, so search is basic. Install EFM under another Python."
    config = settings.load(project).config
    if not config.embedding.enabled:
        yield "ok", "By keyword; `embedding.enabled` is off"
        return
    ready, reasons = embedders(project, config)
    if ready:
        yield "ok", f"By keyword and by meaning ({ready[0].name})"
    yield from (("warn", f"{'Skipped' if ready else 'By keyword only'}: {reason}.") for reason in reasons)


def _failures(project: Project) -> Findings:
    for failure in failures(project):
        yield "fail", f"{failure} (once it is mended, `efm doctor --forget` clears this)"


def _unconnected(_: Project) -> Findings:
    choices = "|".join([clients.CLAUDE, *clients.OTHERS])
    yield "fail", f"No client is connected, so no agent gets this memory. Run `efm init --agent {choices}`."


def _instructions(names: set[str], project: Project) -> Findings:
    changes, receipt = Changes(project), local_settings.find_receipt(project)
    clients.place_instructions(changes, receipt, names)
    stale = ["EFM's section of the instructions"] if changes.summary() else []
    kinds = ["EFM's section"]
    if clients.CLAUDE in names:
        kinds.append("the slash commands")
        stale += map(os.path.basename, commands.outdated(changes))
    if clients.others(names):
        kinds.append("the skills")
        stale += commands.outdated(changes, commands.SKILLS)
    if stale:
        yield "warn", f"Missing or out of date: {', '.join(stale)}. Run `efm init`."
    else:
        yield "ok", f"{', '.join(kinds[:-1])} and {kinds[-1]} are current"
    if clients.CLAUDE in names and (hidden := claude_md.hidden_by_us(on_disk := Changes(project), receipt)):
        changes.warnings.append(claude_md.hiding_warning(on_disk, hidden))
    yield from (("warn", warning) for warning in dict.fromkeys(changes.warnings))
    if warning := path_warning():
        yield "warn", warning


def _git(project: Project) -> Findings:
    if git(project.root, "rev-parse", "--git-dir") is None:
        if project.git_dir():
            yield "warn", "git cannot read this repository; `git status` says why."
        else:
            yield (
                "warn",
                "This is no git repository, so the memory is not shared and moved code is harder to follow.",
            )
        return
    warnings = list(_git_warnings(project))
    yield from (("warn", warning) for warning in warnings)
    if not warnings:
        yield "ok", "The log merges by union, and nothing local is tracked"


def _git_warnings(project: Project) -> Iterator[str]:
    log = f"{STORE}/events.jsonl"
    if is_ignored(project.root, log) and not is_tracked(project.root, log):
        yield f"git ignores {log}, so nobody else gets this memory. Remove the ignore rule to share it."
    if not (git(project.root, "check-attr", "merge", "--", log) or "").strip().endswith("union"):
        yield f"{log} lacks merge=union, so branches will conflict. Run `efm init`."
    if is_tracked(project.root, LOCAL_SETTINGS):
        yield f"git tracks {LOCAL_SETTINGS}. Run `git rm --cached {LOCAL_SETTINGS}`, then `efm init`."
    elif os.path.exists(project.absolute(LOCAL_SETTINGS)) and not is_ignored(project.root, LOCAL_SETTINGS):
        yield f"git does not ignore {LOCAL_SETTINGS}, which holds paths on this machine. Run `efm init`."
    if not settings.load(project).config.team.enabled and git(project.root, "remote"):
        authors = _authors(project)
        if authors > 1:
            yield (
                f"This repository has a remote and {authors} recent authors. GitHub ignores merge=union, "
                "so pull requests that both save will conflict; `efm init --team` prevents that."
            )


def _authors(project: Project) -> int:
    """People, so neither bots nor one person's second address."""
    lines = (
        (git(project.root, "log", f"-{_RECENT_COMMITS}", "--format=%aN%x00%aE") or "").lower().splitlines()
    )
    people = [line.partition("\0") for line in lines if "[bot]" not in line]
    return min(len({name for name, _, _ in people}), len({address for _, _, address in people}))
