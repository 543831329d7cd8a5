"""Finding and removing what EFM 3.2 set up in Claude Code. Its data is never touched."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Collection
from typing import TYPE_CHECKING

from efm.agents.claude.install import claude_md, wiring
from efm.agents.merging import commands, hooks_in
from efm.agents.merging.sections import Section
from efm.agents.merging.settings_file import SettingsFile
from efm.core.errors import InvalidError
from efm.core.project import RULES, STORE, Project
from efm.delivery.rule_files import is_from_3_2
from efm.schema.config import Config
from efm.schema.settings import read_config
from efm.store import Store
from efm.store.setup.changes import Changes, newline

if TYPE_CHECKING:
    from efm.core.record import Json

SECTION = Section("CLAUDE.md", "<!-- EF-MEMORY-START -->", "<!-- EF-MEMORY-END -->")
_BLANKET_PERMISSIONS = ("Bash(python3:*)", "Bash(bash:*)")
# Shipped in 3.2's own log, which its instructions had users copy. They tell the agent to run its scripts.
_SAMPLE_ENTRIES = (
    "lesson-efm_autostart-b52cad04",
    "fact-efm_injection_tiers-8ace09ce",
    "decision-efm_init_claude_md-18972a69",
    "decision-pwf_integration-505a06e0",
    "decision-pwf_efm_integration_points-b7b55529",
    "fact-pwf_hooks-554210e9",
)

_SETTINGS = (wiring.LOCAL_SETTINGS, wiring.SHARED_SETTINGS)
_STARTUP_RULE = ".claude/rules/ef-memory-startup.md"
_HOOKS_FILE = ".claude/hooks.json"
_BACKUP = f"{STORE}/local/efm-3.2"
_COMMANDS = (
    "save",
    "search",
    "import",
    "scan",
    "verify",
    "plan",
    "init",
    "evolve",
    "reason",
    "compact",
    "repair",
)
_DERIVED = (
    "vectors.db",
    "vectors.db-wal",
    "vectors.db-shm",
    "pipeline_state.json",
    "evolution_checkpoint.json",
)
_PROGRAM = ("lib", "scripts", "hooks", "tests")
_HOOK = re.compile(
    r"""(^|[;&|({]|\bthen )\s*(echo ["']?\[EF Memory\]|(\S*(python[\d.]*|sh) +)?\S*"""
    r"\.memory[/\\](scripts[/\\]pipeline_cli\.py|hooks[/\\]"
    r"(session_start\.sh|(pre_edit_search|plan_start|stop_harvest|compact_harvest)\.py)))"
)


def traces(changes: Changes) -> list[str]:
    """The files through which 3.2 still acts."""
    found = [path for path in _SETTINGS if _has_hooks(changes.project, path)]
    if SECTION.found(changes.text(SECTION.path)):
        found.append(SECTION.path)
    if changes.read(_STARTUP_RULE) is not None:
        found.append(_STARTUP_RULE)
    return found


def needs_upgrade(changes: Changes, *, asked: bool) -> bool:
    """Whether to remove 3.2's setup. Unless that was `asked` for, one that still acts is a refusal."""
    if found := traces(changes):
        if asked:
            return True
        raise InvalidError(
            f"EFM 3.2 is set up here ({', '.join(found)}). Nothing was changed. "
            "`efm init --upgrade` replaces it and keeps all its data."
        )
    stamp = str(read_config(changes.project).get("efm_version") or "3")  # early releases left none
    has_log = os.path.exists(os.path.join(changes.project.store, "events.jsonl"))
    return asked and has_log and stamp.partition(".")[0] in ("1", "2", "3")


def blanket_warning(allowed: Collection[object]) -> str | None:
    if rules := [rule for rule in _BLANKET_PERMISSIONS if rule in allowed]:
        return (
            f"The agent may run any code without asking, through {' and '.join(rules)}. EFM 3.2 added such "
            f"rules to {wiring.LOCAL_SETTINGS}; remove them unless they are your own choice."
        )
    return None


def samples_warning(store: Store) -> str | None:
    found = store.read(lambda index: index.many(_SAMPLE_ENTRIES))
    if live := [record.id for record in found if not record.deprecated]:
        return (
            "These entries came with EFM 3.2 and describe that program, not your project. "
            f"Retire each with `efm deprecate ID`: {', '.join(live)}"
        )
    return None


def remove(changes: Changes) -> None:
    for path in _SETTINGS:
        if _has_hooks(changes.project, path):
            settings = SettingsFile(changes, path)
            settings.remove_hooks(_is_old)
            settings.save()
    _replace_section(changes)
    _clean_hooks_file(changes)
    for path in (_STARTUP_RULE, *(f"{commands.FOLDER}/memory-{name}.md" for name in _COMMANDS)):
        content = changes.read(path)
        if content is not None and not commands.is_stamped(content):
            changes.write(f"{_BACKUP}/{os.path.basename(path)}", content)  # someone may have added to it
            changes.write(path, None)
    for name in changes.names(RULES):
        if is_from_3_2(name, changes.text(f"{RULES}/{name}")):
            changes.write(f"{RULES}/{name}", None)
    for name in _DERIVED:  # they hold copies of entries, which `efm purge` would not reach
        changes.write(f"{STORE}/{name}", None)


def advice(project: Project, config: Config) -> list[str]:
    """What the upgrade leaves for a person to decide."""
    blanket = blanket_warning(SettingsFile(Changes(project), wiring.LOCAL_SETTINGS).allowed)
    lines = [blanket] if blanket else []
    if program := [
        f"{STORE}/{name}/" for name in _PROGRAM if os.path.isdir(os.path.join(project.store, name))
    ]:
        lines.append(
            f"EFM 3.2's program is still in {', '.join(program)}. Delete it once every clone has run "
            "`efm init --upgrade`: until then, an old hook whose script is gone would block each edit."
        )
    if not config.automation.human_review_required:
        lines.append(
            "Your config.json has review off, so the agent saves without asking. "
            "`efm config automation.human_review_required true` turns it on."
        )
    if not config.embedding.enabled:
        lines.append(
            "Your config.json has search by meaning off. It no longer needs a key: "
            "`efm config embedding.provider local`, then `efm config embedding.enabled true`."
        )
    return lines


def _is_old(hook: Json) -> bool:
    return _HOOK.search(str(hook.get("command"))) is not None


def _has_hooks(project: Project, path: str) -> bool:
    settings = wiring.read_settings(project.absolute(path))
    return any(_is_old(hook) for _, _, hook in hooks_in(settings))


def _replace_section(changes: Changes) -> None:
    """Leave an empty section of ours in its place, without the `---` line that 3.2 put before it."""
    text = changes.text(SECTION.path)
    line_end = newline(text)
    while span := SECTION.span(text):
        before = re.sub(r"(\r?\n){2,}---(\r?\n)+\Z", line_end * 2, text[: span[0]])
        # 3.2 ate the newline after its end marker, so the user's text can start on that line.
        after = re.sub(r"\A(\r?\n)?", line_end, text[span[1] :], count=1)
        text = before + claude_md.SECTION.start + line_end + claude_md.SECTION.end + after
        changes.write_text(SECTION.path, text)


def _clean_hooks_file(changes: Changes) -> None:
    """The client never read this file, but it may hold items of the user's."""
    data = wiring.read_settings(changes.project.absolute(_HOOKS_FILE))
    events = data.get("hooks")
    if not isinstance(events, dict) or not isinstance(items := events.get("pre-compact"), list):
        return
    kept = [i for i in items if not (isinstance(i, dict) and str(i.get("message")).startswith("[EF Memory]"))]
    if kept == items:
        return
    events["pre-compact"] = kept
    if not kept:
        del events["pre-compact"]
    text = json.dumps(data, indent=2, ensure_ascii=False) + "\n"
    changes.write(_HOOKS_FILE, None if data == {"hooks": {}} else text.encode("utf-8", "backslashreplace"))
