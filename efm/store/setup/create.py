"""Creating `.memory/`, or bringing the files around its log up to this release. Entries are never touched."""

from __future__ import annotations

import json
import os

from efm import __version__
from efm.core.errors import InvalidError
from efm.core.files import decode, read_text, tidy
from efm.core.project import STORE, asset
from efm.schema.config import Config, unknown_keys
from efm.schema.published import schemas
from efm.store.setup.changes import Changes, newline
from efm.store.setup.config_file import ConfigFile, flatten
from efm.store.setup.identity import refuse_foreign

_CONFIG_SCHEMA = "config.schema.json"
_IGNORED = ("/cache/", "/damaged/", "/drafts/", "/local/", "/working/", ".*.tmp")
_ATTRIBUTES = ("*.jsonl merge=union",)  # the log, the shards and the compaction log


def plan_store(
    changes: Changes,
    *,
    preset: str | None = None,
    archetype: str | None = None,
    team: bool = False,
    force: bool = False,
) -> Config:
    """Plan the store's files, and return the settings that it will have. Existing settings are kept."""
    project = changes.project
    if os.path.lexists(project.store) and not os.path.isdir(project.store):
        raise InvalidError(f"{project.store} is not a folder. Move it away to use EFM here.")
    if project.relative(STORE) is None and not force:
        raise InvalidError(f"{project.store} links out of the project. If that is intended, add --force.")
    refuse_foreign(project)
    config = ConfigFile(project)
    before = config.written
    config.written = _stamped(config.written)
    if preset:
        config.set("preset", preset)
    if team:
        config.set("team.enabled", True)
    if archetype:
        _add_archetype(changes, config, archetype, force=force)
    settings = config.resolved()
    changes.warnings += config.warnings + [
        f"config.json: {warning}" for warning in unknown_keys(config.written)
    ]
    if config.written != before:
        changes.write(f"{STORE}/config.json", config.content())
    if not os.path.lexists(os.path.join(project.store, "events.jsonl")):
        changes.write(f"{STORE}/events.jsonl", b"")
    _add_lines(changes, f"{STORE}/.gitignore", _IGNORED)
    _add_lines(changes, f"{STORE}/.gitattributes", _ATTRIBUTES)
    _refresh(changes, f"{STORE}/SCHEMA.md", read_text(asset("SCHEMA.md")))
    _refresh(changes, f"{STORE}/{_CONFIG_SCHEMA}", json.dumps(schemas()[_CONFIG_SCHEMA], indent=2) + "\n")
    return settings


def _stamped(written: dict[str, object]) -> dict[str, object]:
    new = {"$schema": f"./{_CONFIG_SCHEMA}", "version": Config().version, "preset": Config().preset}
    return {**(written or new), "efm_version": __version__}


def _add_archetype(changes: Changes, config: ConfigFile, name: str, *, force: bool) -> None:
    """What the project has already set or written wins, unless `force`. Rulesets add up."""
    from efm.guards.rulesets import archetype

    files, settings = archetype(name)
    for path, text in files.items():
        old = changes.read(f"{STORE}/{path}")
        if old is None or force:
            _refresh(changes, f"{STORE}/{path}", text)
        elif decode(old, lossless=True) != text:
            changes.warnings.append(
                f"{STORE}/{path} differs from the archetype's, and was kept. --force replaces it."
            )
    written = dict(flatten(config.written))
    for key, value in flatten(settings):
        if key == "verify.rulesets" and isinstance(value, list):
            config.set(key, list(dict.fromkeys([*config.resolved().verify.rulesets, *value])))
        elif force or key not in written:
            config.set(key, value)


def _add_lines(changes: Changes, path: str, lines: tuple[str, ...]) -> None:
    text = changes.text(path)
    present = [line.strip() for line in tidy(text).splitlines()]
    if missing := [line for line in lines if line not in present]:
        start = text if not text or text.endswith("\n") else text + newline(text)
        changes.write_text(path, start + "".join(line + newline(text) for line in missing))


def _refresh(changes: Changes, path: str, text: str) -> None:
    """A checkout may have converted the line ends; that is no reason to write."""
    if decode(changes.read(path) or b"", lossless=True) != text:
        changes.write(path, text.encode())
