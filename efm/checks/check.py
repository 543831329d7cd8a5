"""`efm check`: the guards over a diff, and what the diff does to the memory."""

from __future__ import annotations

from collections.abc import Iterator

from efm.checks import check_entries
from efm.checks import git_diff as diffs
from efm.checks.check_report import Breach, CheckReport, Problem, Waiver
from efm.checks.git_diff import Diff, FileChange
from efm.core import globs
from efm.core.errors import InvalidError
from efm.guards import rulesets
from efm.guards.changes import Change, as_text, is_guarded, line_in_file, size_limit, visible
from efm.guards.engine import Guard, Violation, guards_of, introduced
from efm.guards.waivers import new_waivers, waived_ids
from efm.index import listings
from efm.store import Store

_BATCH = 500  # files held in memory at a time; code is seen to move only between files of one batch


def check(store: Store, *, staged: bool = False, base: str | None = None, whole: bool = False) -> CheckReport:
    if staged + (base is not None) + whole > 1:
        raise InvalidError("Choose one of staged changes, a base and the whole tree.")
    project = store.project
    if base is not None:
        diff = diffs.branch(project, base)
    else:
        diff = (diffs.whole_tree if whole else diffs.staged if staged else diffs.uncommitted)(project)
    report = CheckReport(files=sum(is_guarded(file.path) for file in diff.files))
    _apply(_guards(store, report), diff, report)
    if whole:
        report.doubts = check_entries.all_doubts(store)
    else:
        report.doubts = check_entries.doubts(store, diff)
        report.added, report.updated, report.retired = check_entries.saved(store, diff)
    return report


def _guards(store: Store, report: CheckReport) -> list[Guard]:
    loaded = rulesets.load(store.project, store.config)
    report.problems += [Problem(*problem) for problem in loaded.problems]
    records = store.read(listings.with_guards)
    guards = guards_of([*records, *loaded.records])
    for guard in guards:
        if guard.flaw:
            report.problems.append(
                Problem("warn", f"The guard {guard.record.id} never applies: {guard.flaw}.")
            )
    usable = [guard for guard in guards if guard.on == "edit" and not guard.flaw]
    report.guards = len(usable)
    return usable


def _apply(guards: list[Guard], diff: Diff, report: CheckReport) -> None:
    patterns = {pattern for guard in guards for pattern in guard.record.paths}
    files = [
        file
        for file in diff.files
        if is_guarded(file.path)
        and any(globs.matches(pattern, path) for path in {file.path, file.old_path} for pattern in patterns)
    ]
    unanswered: dict[tuple[Guard, str], list[str]] = {}
    for start in range(0, len(files), _BATCH):
        stored = list(_read(diff, files[start : start + _BATCH], report))
        texts = {change.path: change.after or "" for change in stored}
        changes = [
            Change(c.path, visible(c.old_path, c.before), visible(c.path, c.after), c.old_path)
            for c in stored
        ]
        violations, skipped = introduced(guards, changes)
        report.violations += [_breach(violation, texts[violation.path]) for violation in violations]
        report.waivers += [waiver for change in stored for waiver in _waivers(change, guards)]
        for skip in skipped:
            unanswered.setdefault((skip.guard, skip.reason), []).append(skip.path)
    report.violations.sort(key=lambda breach: (breach.path, breach.line))
    for (guard, reason), paths in unanswered.items():
        where = paths[0] + (f" and {len(paths) - 1:,} more" if paths[1:] else "")
        message = f"The guard {guard.record.id} did not check {where}: {reason}. Correct the guard."
        report.problems.append(Problem("fail" if guard.action == "deny" else "warn", message))


def _read(diff: Diff, files: list[FileChange], report: CheckReport) -> Iterator[Change]:
    sides = diff.read(files, "before", size_limit), diff.read(files, "after", size_limit)
    for file, before, after in zip(files, *sides, strict=True):
        text = as_text(after)
        if text and after and len(after) > (limit := size_limit(file.path)):
            report.problems.append(
                Problem("warn", f"{file.path} was not checked: it is over {limit // 10**6} MB.")
            )
        else:
            yield Change(file.path, as_text(before), text, file.old_path)


def _breach(violation: Violation, text: str) -> Breach:
    record = violation.guard.record
    return Breach(
        id=record.id,
        path=violation.path,
        line=line_in_file(violation.path, text, violation.line),
        action=violation.guard.action,
        title=record.title,
        rule=record.rule,
        reason=violation.guard.reason or None,
        source=record.source,
        text=violation.excerpt(),
    )


def _waivers(change: Change, guards: list[Guard]) -> Iterator[Waiver]:
    """A reviewer should see each way out that was taken."""
    before, after = change.before or "", change.after or ""
    if new := set(new_waivers(before, after)) & {guard.record.id for guard in guards}:
        old_lines = set(before.split("\n"))
        for number, line in enumerate(after.split("\n"), 1):
            if line not in old_lines:
                yield from (Waiver(name, change.path, number) for name in waived_ids(line) if name in new)
