"""`efm check`: the guards over a diff, and what the diff does to the memory."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator
from functools import partial
from itertools import islice

from efm.checks import check_entries
from efm.checks.check_report import Breach, CheckReport, Problem, Waiver, include, keep_shared
from efm.checks.check_saves import list_saves
from efm.checks.check_sides import MemorySide, memory_sides
from efm.checks.check_weakening import Weakening, removed_stores
from efm.checks.git_diff import Diff, FileChange
from efm.checks.subject import Subject
from efm.core import globs
from efm.core.errors import EfmError
from efm.core.git import project_files
from efm.core.project import STORE, Project
from efm.core.text import count
from efm.guards import rulesets
from efm.guards.changes import Change, as_text, is_guarded, line_in_file, size_limit, visible
from efm.guards.engine import Guard, Violation, guards_of, introduced
from efm.guards.waivers import new_waivers, waived_ids
from efm.index import listings
from efm.index.reader import Index
from efm.log.reader import trim
from efm.store import Store, health
from efm.store.setup.identity import ForeignStoreError

_BATCH = 500  # files held in memory at a time; code is seen to move only between files of one batch


def check(project: Project, subject: Subject) -> CheckReport:
    """Under the project's store and those in its subfolders. A monorepo's top need have none of its own."""
    nested = nested_projects(project)
    has_store = os.path.isdir(project.store) or not nested
    store = Store(project) if has_store else None
    diffs = subject.diffs(project) if store or not subject.whole else []
    report = check_store(store, diffs, whole=subject.whole) if store else CheckReport()
    if not subject.whole:
        first, *others = (list(removed_stores(diff)) for diff in diffs)
        report.weakened += [gone for gone in first if all(gone in other for other in others)]
    for inner in nested:
        folder = project.relative(inner.root) or ""
        try:
            found = check_store(Store(inner), subject.diffs(inner), whole=subject.whole)
        except ForeignStoreError:
            continue
        except EfmError as error:
            touched = subject.whole or any(f.path.startswith(f"{folder}/{STORE}/") for f in diffs[0].files)
            problem = Problem("fail", f"Its guards were not applied: {error}", inherited=not touched)
            found = CheckReport(problems=[problem])
        include(report, found, folder)
        report.files += 0 if has_store else found.files
    return report


def nested_projects(project: Project) -> list[Project]:
    folders = {
        path.partition(f"/{STORE}/")[0] for path in project_files(project.root) if f"/{STORE}/" in path
    }
    inside = [folder for folder in sorted(folders) if is_guarded(f"{folder}/") and project.relative(folder)]
    return [inner for folder in inside if os.path.isdir((inner := Project(project.absolute(folder))).store)]


def check_store(store: Store, diffs: list[Diff], *, whole: bool) -> CheckReport:
    loaded = rulesets.load(store.project, store.config)
    guards = guards_of([*store.read(listings.with_guards), *loaded.records])
    report, *others = (_check_diff(store, loaded, guards, diff, whole=whole) for diff in diffs)
    for other in others:
        keep_shared(report, other)
    return report


def _check_diff(
    store: Store, loaded: rulesets.Loaded, guards: list[Guard], diff: Diff, *, whole: bool
) -> CheckReport:
    on_edits = [guard for guard in guards if guard.on == "edit" and not guard.flaw]
    report = CheckReport(files=sum(is_guarded(file.path) for file in diff.files), guards=len(on_edits))
    long_faulty: set[str] = set()
    if whole:
        report.doubts = check_entries.all_doubts(store)
        lapses = _lapses(store, loaded, MemorySide(), MemorySide(), ())
        report.problems += [Problem(lapse.status, lapse.message) for lapse in lapses]
    else:
        report.doubts = check_entries.doubts(store, diff)
        before, after = memory_sides(store, diff)
        list_saves(store, before, after, report)
        report.weakened += Weakening(diff, guards, partial(_breaches, diff)).find(before, after)
        earlier = [*(g for g in guards if g.record.id not in after.entries), *guards_of(before.records())]
        long_faulty = {guard.record.id for guard in earlier if guard.fault}
        report.problems += _lapses(store, loaded, before, after, long_faulty)
    _apply(on_edits, diff, report, long_faulty)
    report.problems += _escapes(on_edits, diff)
    return report


def _lapses(
    store: Store, loaded: rulesets.Loaded, before: MemorySide, after: MemorySide, long_faulty: Collection[str]
) -> Iterator[Problem]:
    """The guards and rulesets that cannot be loaded, and whether that was so before the diff."""
    for lapse in loaded.problems:
        is_new = before.rules and after.rules and lapse in {*after.rules.problems} - {*before.rules.problems}
        yield Problem(*lapse, inherited=not is_new)
    for name, fault in store.read(lambda index: list(index.guard_faults())):
        yield Problem(*health.guard_lapse(name, fault), inherited=name in long_faulty)
    damaged = after.damaged - before.damaged
    for message, line in store.read(_unread_guards):
        yield Problem("fail", message, inherited=line not in damaged)
    if damaged:
        lines = count(len(damaged), "line")
        yield Problem("warn", f"This change adds {lines} to the log that cannot be read. Run `efm repair`.")


def _unread_guards(index: Index) -> list[tuple[str, bytes]]:
    """The damaged lines of the log that speak of a guard, each after its message."""
    found = []
    for problem in (problem for problem in index.meta["problems"] if problem["skipped"]):
        file, number = problem["file"], problem["line"]
        with open(os.path.join(index.project.root, file), "rb") as lines:
            line = trim(next(islice(lines, number - 1, None), b""))
        if b'"guard"' in line.lower():
            found.append((f"The guard at {file}:{number} cannot be read: {problem['problem']}.", line))
    return found


def _escapes(guards: list[Guard], diff: Diff) -> Iterator[Problem]:
    """A rename can take a file out of a guard's `paths`."""
    renamed = [file for file in diff.files if file.path != file.old_path]
    for guard in guards:
        if left := [file for file in renamed if guard.covers(file.old_path) and not guard.covers(file.path)]:
            more = f" and {count(len(left) - 1, 'more file')}" if left[1:] else ""
            yield Problem(
                "warn",
                f"The guard {guard.record.id} no longer covers {left[0].old_path} (now {left[0].path})"
                f"{more}. If it should, run `efm verify --fix` or add to its `paths`.",
            )


def _apply(guards: list[Guard], diff: Diff, report: CheckReport, long_faulty: Collection[str] = ()) -> None:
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
        status = "fail" if guard.action == "deny" else "warn"
        report.problems.append(Problem(status, message, inherited=guard.record.id in long_faulty))


def _breaches(diff: Diff, guard: Guard) -> list[Breach]:
    _apply([guard], diff, report := CheckReport())
    return report.violations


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
