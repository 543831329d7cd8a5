"""The checks of a project's rulesets, kept ready so that a hook need not import pydantic."""

from __future__ import annotations

from efm import __version__
from efm.core import cache, globs, quick
from efm.core.errors import EfmError
from efm.core.files import signature, write_atomic
from efm.core.project import Project
from efm.core.record import Record
from efm.schema.settings import ruleset_files

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.schema.config import Config


def candidates(project: Project, config: Config, on: str, path: str, text: str) -> list[Record]:
    """The checks on "edit" (of `path`) or "command" that could match the text, as entries."""
    if not (files := ruleset_files(project, config)):
        return []
    lowered = text.lower()
    records = [
        Record(check["entry"])
        for check in _ready(project, config, files)[0]
        if check["on"] == on and any(needle in lowered for needle in check["needles"] or [""])
    ]
    return [r for r in records if on == "command" or any(globs.matches(pattern, path) for pattern in r.paths)]


def edit_guards(project: Project, config: Config) -> list[tuple[str, str, str]]:
    """The checks on edits: a row for each id, needle and expanded path pattern."""
    files = ruleset_files(project, config)
    checks = _ready(project, config, files)[0] if files else []
    return [row for c in checks if c["on"] == "edit" for row in scope_rows(Record(c["entry"]), c["needles"])]


def scope_rows(record: Record, needles: list[str]) -> list[tuple[str, str, str]]:
    patterns = [option for pattern in record.paths for option in globs.expand(pattern)]
    return [(record.id, needle, pattern) for needle in needles or [""] for pattern in patterns]


def problems(project: Project, config: Config) -> list[tuple[str, str]]:
    """What could not be loaded, each with "warn" or "fail"."""
    files = ruleset_files(project, config)
    return _ready(project, config, files)[1] if files else []


def _parse(saved: Json) -> tuple[list[Json], list[tuple[str, str]]]:
    return list(saved["checks"]), [(status, message) for status, message in saved["problems"]]


def _ready(project: Project, config: Config, files: list[str]) -> tuple[list[Json], list[tuple[str, str]]]:
    kept = project.cache("rulesets.json")
    signatures = [signature(project.absolute(path)) for path in files]
    key = [__version__, config.paths, config.verify.fail_on_missing_path, files, signatures]
    if (known := cache.load(kept, _parse, key)) is not None:
        return known
    from efm.guards.engine import guards_of
    from efm.guards.literals import needles
    from efm.guards.rulesets import load

    loaded = load(project, config)
    guards = guards_of(loaded.records)
    checks = [
        {"on": guard.on, "needles": needles(guard.forbid), "entry": guard.record.data} for guard in guards
    ]
    try:
        project.make_cache()
        write_atomic(kept, quick.dumps({"key": key, "checks": checks, "problems": loaded.problems}))
    except (EfmError, OSError):
        pass  # a read-only store is still guarded
    return checks, loaded.problems
