"""Reading rulesets. Each check becomes an entry in memory, so the guard engine needs no second path."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from efm.core import globs
from efm.core.errors import InvalidError, NotTextError
from efm.core.files import read_text
from efm.core.git import project_files
from efm.core.glob_spelling import misspelling
from efm.core.project import Project, asset
from efm.core.record import Record
from efm.core.text import count
from efm.evidence.checkout import Checkout
from efm.guards.engine import Guard
from efm.guards.trial import try_out
from efm.schema.ruleset import Rule, Ruleset
from efm.schema.settings import ruleset_files

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.schema.config import Config

ARCHETYPES = ("quant", "ml", "web")
NOWHERE = "\0"  # a variable set to [] switches its checks off, and no file has this name
_BUILT_IN = ("schema", "source", "verify", "staleness", "supersession")
_VARIABLE = re.compile(r"\$\{([^{}]*)\}")
_LARGEST_FILE = 1_000_000
_MOST_PATHS = 500


@dataclass
class Loaded:
    """The usable checks, and a (status, message) for all that is not. One bad rule spoils no other."""

    records: list[Record] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)
    variables: set[str] = field(default_factory=set)


def load(project: Project, config: Config, checkout: Project | None = None) -> Loaded:
    """`checkout` has the files that the rules are about, if `project` is only a copy of the rulesets."""
    loaded = Loaded()
    for path, name in {
        project.relative(name) or name: name for name in ruleset_files(project, config)
    }.items():
        if project.relative(name) is None:
            loaded.problems.append(("fail", f"Ruleset {name} is outside the project, so it was not read."))
        elif not os.path.isfile(project.absolute(path)):
            advice = "Remove it from verify.rulesets, or run `efm init --archetype NAME`."
            loaded.problems.append((_missing(config), f"Ruleset {path} does not exist. {advice}"))
        else:
            _load_file(project, config, path, loaded)
    loaded.problems += _misspelled_paths(checkout or project, loaded.records)
    return loaded


def problems(project: Project, config: Config) -> list[tuple[str, str]]:
    """What `efm verify` says of the rulesets, each with "warn" or "fail"."""
    loaded = load(project, config)
    found = list(loaded.problems)
    for record in loaded.records:
        try:
            try_out(Guard(record))
        except InvalidError as error:
            found.append(("fail", f"Ruleset {record.source[0]}, rule {record.id}: {error}"))
    for name in sorted(loaded.variables & config.paths.keys()):
        for folder in filter(lambda folder: not _exists(project, folder), config.paths[name]):
            message = f"paths.{name} names {folder}, which is not in the project, so no ruleset checks it."
            found.append((_missing(config), f"{message} Point it at the right folder in config.json."))
    return found


def archetype(name: str) -> tuple[dict[str, str], Json]:
    """The files to write, by their path in `.memory/`, and the settings to lay under the user's own."""
    if (known := name.strip().lower()) not in ARCHETYPES:
        raise InvalidError(f"There is no archetype {name!r}. Choose one of: {', '.join(ARCHETYPES)}.")
    folder = Path(asset("archetypes", known))
    files = {f"rules/{file.name}": read_text(file) for file in sorted(folder.glob("*.rules.json"))}
    return files, json.loads(read_text(folder / "config.json"))


def _load_file(project: Project, config: Config, path: str, loaded: Loaded) -> None:
    try:
        written = _read(project.absolute(path))
    except ValueError as error:
        step = "" if isinstance(error, NotTextError) else ". Correct the file."
        loaded.problems.append(("fail", f"Ruleset {path} is not applied: {error}{step}"))
        return
    templates = []
    for number, raw in enumerate(written, 1):
        try:
            rule = Rule.model_validate(raw)
            if rule.guard:
                loaded.records.append(_as_record(rule, path, config, loaded))
            elif rule.command_template:
                templates.append(rule.id)
            elif rule.type not in _BUILT_IN:
                raise ValueError("it has no `guard`")
        except ValueError as error:
            label = raw.get("id", number) if isinstance(raw, dict) else number
            loaded.problems.append(
                ("fail", f"Ruleset {path}, rule {label} is not applied: {_explain(error)}.")
            )
    if templates:
        message = (
            f"Ruleset {path}: {count(len(templates), 'shell template')} ({', '.join(templates)}) unsupported "
            "and never run. Give each rule a `guard`, or replace the file with `efm init --archetype NAME`."
        )
        loaded.problems.append(("warn", message))


def _read(file: str) -> list[Any]:
    """The rules as written, to be validated one by one."""
    try:
        if os.path.getsize(file) > _LARGEST_FILE:
            raise ValueError(f"it is larger than {_LARGEST_FILE:,} bytes")
        written = json.loads(read_text(file))
        if not isinstance(written, dict) or not isinstance(written.get("rules"), list):
            raise ValueError('it must be an object with a list of "rules"')
        Ruleset.model_validate({**written, "rules": []})
    except OSError as error:
        raise ValueError(f"it cannot be read ({error.strerror})") from None
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"it is not valid JSON ({error})") from None
    except ValidationError as error:
        raise ValueError(_explain(error)) from None
    return list(written["rules"])


def _as_record(rule: Rule, path: str, config: Config, loaded: Loaded) -> Record:
    assert rule.guard
    if any(record.id == rule.id for record in loaded.records):
        raise ValueError("an earlier rule has the same id")
    if rule.guard.on == "edit" and not rule.paths:
        raise ValueError("an edit guard needs `paths`")
    paths = [expanded for pattern in rule.paths for expanded in _substitute(pattern, config)]
    loaded.variables.update(name.removeprefix("paths.") for name in _VARIABLE.findall(" ".join(rule.paths)))
    record = Record(
        {
            "id": rule.id,
            "classification": "hard" if rule.severity == "FAIL" else "soft",
            "title": rule.name or rule.id,
            "implication": rule.description,
            "source": [path],
            "paths": paths or [NOWHERE],
            "guard": rule.guard.model_dump(exclude_none=True),
        }
    )
    if fault := Guard(record).fault:
        raise ValueError(fault)
    return record


def _misspelled_paths(project: Project, records: list[Record]) -> Iterator[tuple[str, str]]:
    """Such a rule stays on for the files that it does match."""
    files = cache(lambda: project_files(project.root))
    for record in records:
        for pattern in record.paths:
            reason = misspelling(pattern, files)
            if ".." in pattern.split("/") or pattern.startswith(project.root):
                reason = f"{pattern!r} matches nothing; write it from the project's root"
            if reason:
                yield "fail", f"Ruleset {record.source[0]}, rule {record.id}: {reason}."


def _substitute(pattern: str, config: Config) -> Iterator[str]:
    """One glob for each folder of each variable. A folder is never searched for variables in its turn."""
    texts = [""]
    for position, piece in enumerate(_VARIABLE.split(pattern)):
        options = _folders(piece, config) if position % 2 else [piece]
        texts = [text + option for text in texts for option in options][:_MOST_PATHS]
    yield from texts


def _folders(variable: str, config: Config) -> list[str]:
    section, _, name = variable.partition(".")
    if section != "paths" or name not in config.paths:
        raise ValueError(f'${{{variable}}} is not set; name its folders under "paths" in config.json')
    return [folder.strip().rstrip("/\\") or "." for folder in config.paths[name]]


def _exists(project: Project, folder: str) -> bool:
    places = (project.relative(globs.fixed_prefix(option)) for option in globs.expand(folder))
    absent = Checkout(project).why_absent
    return any(place and (os.path.exists(project.absolute(place)) or absent(place)) for place in places)


def _missing(config: Config) -> str:
    return "fail" if config.verify.fail_on_missing_path else "warn"


def _explain(error: ValueError) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    return "; ".join(f"{'.'.join(map(str, e['loc'])) or 'rule'}: {e['msg']}" for e in error.errors())
