"""`efm doctor`: whether the memory works in this clone, and what to do if it does not. It mends nothing."""

from __future__ import annotations

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

from efm import __version__
from efm.agents.claude.install import (
    claude_md,
    legacy,
    local_settings,
    probe,
    shared_settings,
    slash_commands,
    wiring,
)
from efm.agents.claude.install.settings_file import SettingsFile
from efm.agents.claude.install.wiring import LOCAL_SETTINGS, SHARED_SETTINGS
from efm.core.errors import EfmError
from efm.core.git import git
from efm.core.project import STORE, Project
from efm.core.text import count
from efm.index import fulltext
from efm.providers.chain import embedders
from efm.schema import settings
from efm.store import Store, health
from efm.store.failures import failures
from efm.store.setup.changes import Changes
from efm.store.setup.identity import refuse_foreign

Status = Literal["ok", "warn", "fail"]
Findings = Iterator[tuple[Status, str]]
_RECENT_COMMITS = 200


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    message: str


@dataclass(frozen=True)
class Diagnosis:
    """`ok` unless one of the `checks` failed. Each has a `name`, a `status` and a `message`."""

    ok: bool
    checks: list[Check]


def examine(project: Project) -> Diagnosis:
    refuse_foreign(project)
    parts: dict[str, Callable[[Project], Findings]] = {
        "config": _config,
        "store": _store,
        "guards": _guards,
        "search": _search,
        "hooks": _hooks,
        "clones": _clones,
        "permissions": _permissions,
        "instructions": _instructions,
        "git": _git,
    }
    checks = []
    for name, part in parts.items():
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
        "`efm` is not on PATH, so the agent cannot search or propose drafts. Start Claude Code with "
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
        yield "warn", f"Set up by EFM {stamp}, and this is {__version__}. Run `efm init --upgrade`."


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


def _hooks(project: Project) -> Findings:
    changes = Changes(project)
    SettingsFile(changes, LOCAL_SETTINGS)  # the client drops a file that it cannot parse, and says nothing
    if traces := legacy.traces(changes):
        yield "fail", f"EFM 3.2 is still set up in {', '.join(traces)}. Run `efm init --upgrade`."
    files = {path: wiring.read_settings(path) for path in wiring.settings_files(project)}
    switch = next((path for path, data in files.items() if "disableAllHooks" in data), None)
    if switch and files[switch]["disableAllHooks"]:
        yield "fail", f"{switch} sets disableAllHooks, so no hook runs. Remove that key."
    hooks, missing = probe.wired_hooks(project), wiring.unwired(project)
    if not hooks and _plugin_enabled(list(files.values())):
        hooks = [probe.WiredHook(event, local_settings.PORTABLE_COMMAND) for event in wiring.table()]
    elif missing:
        yield "fail", f"Missing from {LOCAL_SETTINGS}: {', '.join(missing)}. Run `efm init`."
    elif wiring.unwired(project, strict=True):
        yield (
            "warn",
            "No hook runs after a shell command or Grep, or for PowerShell, so a search brings no entries, "
            "and guards do not see what a command writes. `efm init` adds that.",
        )
    if problems := probe.problems(project, hooks):
        yield from (("fail", f"{problem}. Run `efm init` to wire the hooks again.") for problem in problems)
    elif hooks:
        yield "ok", f"{count(len(hooks), 'hook')} ran as wired, and a test entry was delivered"
    for failure in failures(project):
        yield "fail", f"{failure} (once it is mended, `efm doctor --forget` clears this)"


def _clones(project: Project) -> Findings:
    SettingsFile(Changes(project), SHARED_SETTINGS)
    if local_settings.find_receipt(project).local and not shared_settings.is_wired(project):
        yield "ok", "Set up with --local: each clone needs its own `efm init`"
    elif warning := shared_settings.warning(project):
        yield "warn", warning
    else:
        yield "ok", f"A new clone gets the hooks from {SHARED_SETTINGS}"


def _plugin_enabled(files: list[dict[str, object]]) -> bool:
    for data in files:
        plugins = data.get("enabledPlugins")
        for name, enabled in plugins.items() if isinstance(plugins, dict) else ():
            if name.startswith("efm@"):
                return bool(enabled)
    return False


def _permissions(project: Project) -> Findings:
    review = settings.load(project).config.automation.human_review_required
    allowed = set()
    for path in wiring.settings_files(project):
        rules = wiring.read_settings(path).get("permissions")
        if isinstance(rules, dict) and isinstance(rules.get("allow"), list):
            allowed |= set(map(str, rules["allow"]))
    wanted = set(local_settings.permissions(review=review))
    if extra := (set(local_settings.permissions(review=False)) - wanted) & allowed:
        yield (
            "warn",
            f"Review is on, yet {', '.join(sorted(extra))} is allowed. `efm init` withdraws its own rules.",
        )
    elif lacking := wanted - allowed:
        yield (
            "warn",
            f"The agent is asked about {count(len(lacking), 'efm command')} needlessly. Run `efm init`.",
        )
    else:
        yield (
            "ok",
            "A person approves each save" if review else "Review is off: the agent saves without asking",
        )
    if blanket := legacy.blanket_warning(allowed):
        yield "warn", blanket


def _instructions(project: Project) -> Findings:
    changes = Changes(project)
    stale = [os.path.basename(path) for path in slash_commands.outdated(changes)]
    if not claude_md.is_current(changes):
        stale.insert(0, "EFM's section of the instructions")
    if stale:
        yield "warn", f"Missing or out of date: {', '.join(stale)}. Run `efm init`."
    else:
        yield "ok", "EFM's section and the slash commands are current"
    if hidden := claude_md.hidden_by_us(changes, local_settings.find_receipt(project)):
        yield "warn", claude_md.hiding_warning(changes, hidden)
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
    if local_settings.is_ignored(project, log) and not local_settings.is_tracked(project, log):
        yield f"git ignores {log}, so nobody else gets this memory. Remove the ignore rule to share it."
    if not (git(project.root, "check-attr", "merge", "--", log) or "").strip().endswith("union"):
        yield f"{log} lacks merge=union, so branches will conflict. Run `efm init`."
    if local_settings.is_tracked(project, LOCAL_SETTINGS):
        yield f"git tracks {LOCAL_SETTINGS}. Run `git rm --cached {LOCAL_SETTINGS}`, then `efm init`."
    elif os.path.exists(project.absolute(LOCAL_SETTINGS)) and not local_settings.is_ignored(
        project, LOCAL_SETTINGS
    ):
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
