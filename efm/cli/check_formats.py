"""A check's report for a terminal, as GitHub annotations, and as Markdown. Stored text stays text in each."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence

from efm.checks.check_report import (
    Breach,
    CheckReport,
    Conflict,
    Contradiction,
    Doubt,
    FieldChange,
    Problem,
    Saved,
)
from efm.core.sources import parse_source
from efm.core.text import count, one_line

_MOST_ROWS = 40
_LONGEST_PAGE = 65_000  # a comment on a pull request holds 65,536 characters
_MOST_DETAIL = 6
_LONGEST_CELL = 400
_LITERAL_FIELDS = ("guard", "paths", "source", "verify", "links")
_WEAKENED = "Restore each guard. If the change is meant, it takes someone who may override this check."
_DISAGREE = "Correct one of each pair, or retire it with `efm deprecate ID --by OTHER`."
_SETTLE = "Choose a side with `efm review`."
_WAY_OUT = "Mend each line, or mark a true exception with the comment `efm: allow <id>`."
_SECOND_LOOK = "Read each again, then run `efm verify ID --confirm`, `efm update ID` or `efm deprecate ID`."


def summary(report: CheckReport) -> str:
    errors = sum(breach.action == "deny" for breach in report.violations)
    findings = [count(errors, "violation") if errors else "No violations"]
    if warnings := len(report.violations) - errors:
        findings.append(count(warnings, "warning"))
    if report.weakened:
        findings.append(count(len(report.weakened), "guard") + " weakened")
    if report.contradictions:
        findings.append(count(len(report.contradictions), "new contradiction"))
    if report.conflicts:
        findings.append(count(len(report.conflicts), "unresolved conflict"))
    if report.doubts:
        findings.append(count(len({doubt.id for doubt in report.doubts}), "entry") + " in doubt")
    if report.problems:
        findings.append(count(len(report.problems), "problem") + " with the checks")
    return f"{', '.join(findings)} ({count(report.files, 'file')}, {count(report.guards, 'guard')})."


def terminal(report: CheckReport) -> Iterator[str]:
    explained = set()
    for breach in report.violations:
        yield one_line(f"{breach.path}:{breach.line}: {_level(breach)}: {breach.title} [{breach.id}]")
        yield f"    {breach.text}"
        if breach.id not in explained:
            explained.add(breach.id)
            yield from (f"  {line}" for line in _explanation(breach))
    if report.violations:
        yield from (_WAY_OUT, "")
    for guard in report.weakened:
        yield one_line(f"Weakened: {guard.title} [{guard.id}]")
        yield from (f"  {one_line(how, 300)}" for how in guard.how)
        yield from (
            f"  {one_line(f'It would have stopped {b.path}:{b.line}: {b.text}')}" for b in guard.stopped
        )
    if report.weakened:
        yield from (_WEAKENED, "")
    for doubt in report.doubts:
        yield one_line(f"In doubt: {doubt.title} [{doubt.id}]")
        yield f"  {_evidence(doubt)}"
        yield from (f"    {one_line(line, 200)}" for line in (doubt.detail or "").splitlines()[:_MOST_DETAIL])
    if report.doubts:
        yield from (_SECOND_LOOK, "")
    for verb, entry in _saves(report):
        yield one_line(f"{verb}: {entry.title} ({_kind(entry)}) [{entry.id}]")
        yield from (f"  {_change(change)}" for change in entry.changes if verb != "Added")
    yield from map(_contradiction, report.contradictions)
    yield from map(_conflict, report.conflicts)
    for waiver in report.waivers:
        yield one_line(f"Waived: {waiver.id} at {waiver.path}:{waiver.line}")
    for problem in report.problems:
        yield one_line(f"{'error' if problem.status == 'fail' else 'warning'}: {_problem(problem)}")
    yield summary(report)


def github(report: CheckReport, prefix: str) -> Iterator[str]:
    """`prefix` is the project's folder in its repository."""
    for breach in report.violations:
        message = [f"{breach.title} [{breach.id}]", *_explanation(breach)]
        yield _annotation(_level(breach), breach.id, message, prefix + breach.path, breach.line)
    for guard in report.weakened:
        yield _annotation(
            "error", guard.id, [f"This change weakens a guard: {guard.title}", *guard.how, _WEAKENED]
        )
        for breach in guard.stopped:
            message = [f"The guard would have stopped this line before it was weakened: {guard.title}"]
            yield _annotation("error", guard.id, message, prefix + breach.path, breach.line)
    for pair in report.contradictions:
        yield _annotation("warning", pair.ids[0], [_contradiction(pair), _DISAGREE])
    for conflict in report.conflicts:
        yield _annotation("warning", conflict.id, [_conflict(conflict), _SETTLE])
    for doubt in report.doubts:
        place = parse_source(doubt.now or doubt.source)
        message = [f"This change puts an entry in doubt: {doubt.title}", _evidence(doubt), _SECOND_LOOK]
        yield _annotation(
            "warning", doubt.id, message, prefix + place.path, place.lines[0] if place.lines else 1
        )
    for verb, entry in _saves(report):
        changes = [_change(change) for change in entry.changes if verb != "Added"]
        yield _annotation("notice", entry.id, [f"{verb}: {entry.title} ({_kind(entry)})", *changes])
    for waiver in report.waivers:
        yield _annotation(
            "notice", waiver.id, ["This guard is waived here."], prefix + waiver.path, waiver.line
        )
    for problem in report.problems:
        level = "error" if problem.status == "fail" and not problem.inherited else "warning"
        yield _annotation(level, "efm check", [_problem(problem)])
    yield summary(report)


def markdown(report: CheckReport) -> Iterator[str]:
    length = 0
    for line in _page(report):
        if (length := length + len(line) + 1) > _LONGEST_PAGE:
            yield from ("", "The rest does not fit here. `efm check --json` has it all.")
            return
        yield line


def _page(report: CheckReport) -> Iterator[str]:
    yield from ("## EFM check", "", summary(report))
    violations = [
        (_level(v), _code(f"{v.path}:{v.line}"), _code(v.text), _prose(v.rule or v.title), _code(v.id))
        for v in sorted(report.violations, key=_level)
    ]
    yield from _table("Violations", ("Level", "Where", "Code", "Rule", "Entry"), violations, _WAY_OUT)
    yield from _weakened_tables(report)
    yield from _memory_tables(report)
    doubts = [(_prose(d.title), _code(d.source), d.state, _code(d.id)) for d in report.doubts]
    yield from _table("Entries in doubt", ("Title", "Evidence", "State", "Entry"), doubts, _SECOND_LOOK)
    waivers = [(_code(f"{waiver.path}:{waiver.line}"), _code(waiver.id)) for waiver in report.waivers]
    yield from _table("Waived guards", ("Where", "Entry"), waivers)
    problems = [(problem.status, _prose(_problem(problem))) for problem in report.problems]
    yield from _table("Not checked", ("Status", "Problem"), problems)


def _weakened_tables(report: CheckReport) -> Iterator[str]:
    guards = [
        (
            _prose(guard.title),
            "<br>".join(map(_prose, guard.how)),
            count(len(guard.stopped), "line"),
            _code(guard.id),
        )
        for guard in report.weakened
    ]
    yield from _table("Weakened guards", ("Guard", "How", "Lets through here", "Entry"), guards, _WEAKENED)
    stopped = [
        (_code(f"{breach.path}:{breach.line}"), _code(breach.text), _prose(breach.rule or breach.title))
        for guard in report.weakened
        for breach in guard.stopped
    ]
    yield from _table("What the old guards would have stopped", ("Where", "Code", "Rule"), stopped)


def _memory_tables(report: CheckReport) -> Iterator[str]:
    saves = [
        (verb, _prose(entry.title), _kind(entry), _details(verb, entry), _code(entry.id))
        for verb, entry in _saves(report)
    ]
    yield from _table("Changes to the memory", ("Change", "Title", "Kind", "Details", "Entry"), saves)
    # A weakened guard comes first, so that a long list never hides it. A ruleset's is in no other list.
    changed = {guard.id: (guard.title, guard.changes) for guard in report.weakened}
    changed |= {entry.id: (entry.title, entry.changes) for entry in report.updated}
    fields = [
        (_prose(title), _prose(change.field), *_values(change.field, change.before, change.after))
        for title, changes in changed.values()
        for change in changes
    ]
    yield from _table("Changed fields", ("Title", "Field", "Before", "After"), fields)
    pairs = [
        (
            *(f"{_prose(rule)} {_code(name)}" for rule, name in zip(p.rules, p.ids, strict=True)),
            _prose(p.reason),
        )
        for p in report.contradictions
    ]
    yield from _table("New contradictions", ("This", "Seems to contradict", "Why"), pairs, _DISAGREE)
    conflicts = [
        (_prose(c.title), _prose(c.field), *_values(c.field, c.kept, c.other), _code(c.id))
        for c in report.conflicts
    ]
    heads = ("Title", "Field", "Kept", "Another branch has", "Entry")
    yield from _table("Unresolved conflicts", heads, conflicts, _SETTLE)


def _details(verb: str, entry: Saved) -> str:
    if verb == "Updated":
        return _prose(f"Changes {', '.join(change.field for change in entry.changes)}")
    return "<br>".join(f"*{_prose(c.field)}:* {_value(c.field, c.after)}" for c in entry.changes)


def _values(field: str, one: str, other: str) -> list[str]:
    return [_value(field, text) if text else "*not set*" for text in _from_difference(one, other)]


def _value(field: str, text: str) -> str:
    return _code(text) if field.startswith(_LITERAL_FIELDS) else _prose(text)


def _from_difference(one: str, other: str) -> list[str]:
    """Long values lose the start that they share, so that the difference is not what gets cut off."""
    shared = next((at for at, letter in enumerate(one) if other[at : at + 1] != letter), len(one))
    start = shared - _LONGEST_CELL // 4
    if start <= 0 or max(len(one), len(other)) <= _LONGEST_CELL:
        return [one, other]
    return ["…" + text[start:] for text in (one, other)]


def _quoted(one: str, other: str) -> list[str]:
    return [
        f"“{one_line(text, _LONGEST_CELL)}”" if text else "not set" for text in _from_difference(one, other)
    ]


def _change(change: FieldChange) -> str:
    before, after = _quoted(change.before, change.after)
    return one_line(f"{change.field}: was {before}, is {after}")


def _contradiction(pair: Contradiction) -> str:
    one, other = (
        f"“{one_line(r, _LONGEST_CELL)}” [{name}]" for r, name in zip(pair.rules, pair.ids, strict=True)
    )
    return one_line(f"Contradiction: {one} and {other} ({pair.reason})")


def _conflict(conflict: Conflict) -> str:
    kept, other = _quoted(conflict.kept, conflict.other)
    return one_line(f"Conflict in {conflict.id}, {conflict.field}: kept {kept}; another branch has {other}")


def _problem(problem: Problem) -> str:
    return ("Not from this change: " if problem.inherited else "") + problem.message


def _level(breach: Breach) -> str:
    return "error" if breach.action == "deny" else "warning"


def _kind(entry: Saved) -> str:
    return entry.classification + (", with a guard" if entry.guard else "")


def _explanation(breach: Breach) -> list[str]:
    parts = (("Rule", breach.rule), ("Why", breach.reason), ("Source", ", ".join(breach.source)))
    return [f"{label}: {one_line(text, 500)}" for label, text in parts if text]


def _evidence(doubt: Doubt) -> str:
    now = f" (now {doubt.now})" if doubt.now and doubt.now != doubt.source else ""
    return one_line(f"{doubt.source} {'has changed' if doubt.state == 'changed' else 'is gone'}{now}")


def _saves(report: CheckReport) -> Iterator[tuple[str, Saved]]:
    for verb, entries in (("Added", report.added), ("Updated", report.updated), ("Retired", report.retired)):
        yield from ((verb, entry) for entry in entries)


def _annotation(level: str, title: str, message: list[str], path: str = "", line: int = 0) -> str:
    """A workflow command. Unescaped, a line end would let an entry's text issue commands of its own."""
    fields = {"file": path, "line": str(line), "title": title} if path else {"title": title}
    properties = ",".join(
        f"{name}={_escaped(value).replace(':', '%3A').replace(',', '%2C')}" for name, value in fields.items()
    )
    return f"::{level} {properties}::{'%0A'.join(map(_escaped, message))}"


def _escaped(text: str) -> str:
    return one_line(text).replace("%", "%25")


def _table(
    title: str, heads: tuple[str, ...], rows: Sequence[tuple[str, ...]], advice: str = ""
) -> Iterator[str]:
    if not rows:
        return
    yield from ("", f"### {title}", "")
    yield from (f"| {' | '.join(row)} |" for row in [heads, ("---",) * len(heads), *rows[:_MOST_ROWS]])
    if rest := len(rows[_MOST_ROWS:]):
        yield from ("", f"And {rest:,} more.")
    if advice:
        yield from ("", advice)


def _prose(text: str) -> str:
    """No markup, HTML or link survives.

    GitHub links `@name`, `#12` and `www.` in spite of a backslash, so a zero-width space parts those.
    """
    plain = re.sub(r"[\\`*_\[\]|~$!#]|:(?! )", r"\\\g<0>", one_line(text, _LONGEST_CELL))
    return re.sub(r"(?i)@|(#|\bGH-)(?=\d)|www(?=\.)", r"\g<0>&#8203;", html.escape(plain, quote=False))


def _code(text: str) -> str:
    """A code span, fenced by more backticks than it holds. In a table, a bar must be escaped even there."""
    if "\\|" in text:  # renderers disagree on whether that ends the cell
        return f"<code>{_prose(text)}</code>"
    text = one_line(text, _LONGEST_CELL).replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
