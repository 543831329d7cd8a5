"""Trying a guard out before it is saved."""

from __future__ import annotations

import time
from collections.abc import Iterator, Sequence, Sized

from efm.core.errors import InvalidError
from efm.core.files import tidy
from efm.core.git import project_files
from efm.core.notices import Notice
from efm.core.project import Project
from efm.core.record import Record
from efm.core.text import count, one_line
from efm.guards import literals
from efm.guards.changes import Change, as_text, read_file, size_limit, visible
from efm.guards.commands import in_what_runs
from efm.guards.engine import Guard, introduced
from efm.guards.stress import stress_texts
from efm.guards.timer import TOO_SLOW, search_all

_SURVEY_SECONDS = 5.0
_SURVEY_BATCH = 200
_SHOWN = 3
_ONLY_WHAT_RUNS = (
    " A command guard sees what will run. It sees a message only if its pattern names the command that "
    "takes it, as in `git commit.*WIP`."
)


def review_guard(project: Project, record: Record) -> list[Notice]:
    """Notes for whoever saves the entry. InvalidError if its guard is unsafe or fails its own examples."""
    if not record.guard:
        return []
    guard = Guard(record)
    try_out(guard)
    notes = []
    if not record.hard and (record.guard.get("action") or "deny") == "deny":
        notes.append(Notice("warning", "Only a hard entry can deny, so this guard will warn.", record.id))
    return notes + (_survey(project, guard) if guard.on == "edit" else [])


def try_out(guard: Guard) -> None:
    """InvalidError unless the guard is complete, quick, and right about its examples."""
    if guard.flaw:
        raise InvalidError(
            f'guard: {guard.flaw}. Example: "paths": ["src/**"], "guard": {{"forbid": "eval"}}.'
        )
    for field, pattern in (("forbid", guard.forbid), ("unless", guard.unless)):
        if pattern:
            _try_pattern(f"guard.{field}", pattern)
    for kind in ("bad", "good"):
        _try_examples(guard, kind)


def _try_pattern(field: str, pattern: str) -> None:
    try:
        literals.parse(pattern, strict=True)
    except ValueError as error:
        raise InvalidError(
            f"{field} is not a valid regular expression: {error}. It is read as Python's `re` reads it; "
            "put a backslash before a bracket or another sign that is meant literally."
        ) from None
    answers = search_all([("", pattern, "", text) for text in ["", "a", "0 -", *stress_texts(pattern)]])
    if TOO_SLOW in answers:
        raise InvalidError(
            f"{field} is unsafe: it backtracks without end on a short text that almost matches. Remove a "
            "repetition that is nested in another or can match the same text, as in (a+)+ or (a|aa)*."
        )
    if isinstance(answers[0], str):
        raise InvalidError(f"{field}: {answers[0]}. Correct it and try again.")
    if all(answers[:3]) and "(?!" not in pattern:
        raise InvalidError(
            f"{field} matches every text, even an empty one. Look for a stray `|` or `*` in it."
        )


def _try_examples(guard: Guard, kind: str) -> None:
    examples = (guard.record.guard or {}).get(kind) or []
    if not isinstance(examples, list) or not all(isinstance(example, str) for example in examples):
        raise InvalidError(f"guard.{kind} must be a list of text.")
    answers: Sequence[Sized]
    if guard.on == "command":
        outcomes = (in_what_runs([guard], example) for example in examples)
        answers = [skipped[0].reason if skipped else found for found, skipped in outcomes]
    else:
        answers = search_all([(guard.record.id, guard.forbid, guard.unless, tidy(text)) for text in examples])
    for example, answer in zip(examples, answers, strict=True):
        if isinstance(answer, str):
            raise InvalidError(f"guard.{kind}: {answer} on {example!r:.80}. Simplify the pattern.")
        if bool(answer) != (kind == "bad"):
            fault = "flags its good" if answer else "does not flag its bad"
            advice = "Correct the pattern or the example." + (
                _ONLY_WHAT_RUNS if guard.on == "command" else ""
            )
            raise InvalidError(f"guard {fault} example {example!r:.200}. {advice}")


def _survey(project: Project, guard: Guard) -> list[Notice]:
    """How the guard fares on the code that is there."""
    paths = list(filter(guard.covers, project_files(project.root)))
    deadline = time.monotonic() + _SURVEY_SECONDS
    violations, notes, seen = [], [], 0
    while seen < len(paths) and time.monotonic() < deadline:
        batch = paths[seen : seen + _SURVEY_BATCH]
        found, skipped = introduced([guard], list(_as_new(project, batch)))
        violations += found
        notes += [f"The guard cannot check {skip.path}: {skip.reason}. Simplify it." for skip in skipped]
        seen += len(batch)
    summary = f"The guard matches {count(len(violations), 'existing line')}"
    if seen < len(paths):
        summary += f" in the first {seen:,} of {len(paths):,} files"
    if first := violations[:_SHOWN]:
        places = [f"{each.path}:{each.line}" for each in first] + ["…"] * (len(violations) > _SHOWN)
        code = dict.fromkeys(f"`{each.excerpt()}`" for each in first)
        summary += f" ({one_line(', '.join(places))}): {', '.join(code)}; only new ones are stopped"
    summary += "." if paths else ": no file is within its `paths` yet."
    failures = [Notice("warning", note, guard.record.id) for note in notes[:1]]
    return [Notice("survey", summary, guard.record.id), *failures]


def _as_new(project: Project, paths: list[str]) -> Iterator[Change]:
    for path in paths:
        data = read_file(project.absolute(path), size_limit(path)) if project.relative(path) else None
        if data and len(data) <= size_limit(path):
            yield Change(path, None, visible(path, as_text(data)))
