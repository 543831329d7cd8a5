"""A check's report for a terminal, as GitHub annotations, and as Markdown. Stored text stays text in each."""

from __future__ import annotations

import html
import re
from collections.abc import Iterator, Sequence

from efm.checks.check_report import Breach, CheckReport, Doubt, Saved
from efm.core.sources import parse_source
from efm.core.text import count, one_line

_MOST_ROWS = 40  # a comment on a pull request holds 65,536 characters
_MOST_DETAIL = 6
_WAY_OUT = "Mend each line, or mark a true exception with the comment `efm: allow <id>`."
_SECOND_LOOK = "Read each again, then run `efm verify ID --confirm`, `efm update ID` or `efm deprecate ID`."


def summary(report: CheckReport) -> str:
    errors = sum(breach.action == "deny" for breach in report.violations)
    findings = [count(errors, "violation") if errors else "No violations"]
    if warnings := len(report.violations) - errors:
        findings.append(count(warnings, "warning"))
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
    for doubt in report.doubts:
        yield one_line(f"In doubt: {doubt.title} [{doubt.id}]")
        yield f"  {_evidence(doubt)}"
        yield from (f"    {one_line(line, 200)}" for line in (doubt.detail or "").splitlines()[:_MOST_DETAIL])
    if report.doubts:
        yield from (_SECOND_LOOK, "")
    for verb, entry in _saves(report):
        yield one_line(f"{verb}: {entry.title} ({_kind(entry)}) [{entry.id}]")
    for waiver in report.waivers:
        yield one_line(f"Waived: {waiver.id} at {waiver.path}:{waiver.line}")
    for problem in report.problems:
        yield one_line(f"{'error' if problem.status == 'fail' else 'warning'}: {problem.message}")
    yield summary(report)


def github(report: CheckReport, prefix: str) -> Iterator[str]:
    """`prefix` is the project's folder in its repository."""
    for breach in report.violations:
        message = [f"{breach.title} [{breach.id}]", *_explanation(breach)]
        yield _annotation(_level(breach), breach.id, message, prefix + breach.path, breach.line)
    for doubt in report.doubts:
        place = parse_source(doubt.now or doubt.source)
        message = [f"This change puts an entry in doubt: {doubt.title}", _evidence(doubt), _SECOND_LOOK]
        yield _annotation(
            "warning", doubt.id, message, prefix + place.path, place.lines[0] if place.lines else 1
        )
    for verb, entry in _saves(report):
        yield _annotation("notice", entry.id, [f"{verb}: {entry.title} ({_kind(entry)})"])
    for waiver in report.waivers:
        yield _annotation(
            "notice", waiver.id, ["This guard is waived here."], prefix + waiver.path, waiver.line
        )
    for problem in report.problems:
        yield _annotation("error" if problem.status == "fail" else "warning", "efm check", [problem.message])
    yield summary(report)


def markdown(report: CheckReport) -> Iterator[str]:
    yield from ("## EFM check", "", summary(report))
    violations = [
        (_level(v), _code(f"{v.path}:{v.line}"), _code(v.text), _prose(v.rule or v.title), _code(v.id))
        for v in sorted(report.violations, key=_level)
    ]
    yield from _table("Violations", ("Level", "Where", "Code", "Rule", "Entry"), violations, _WAY_OUT)
    doubts = [(_prose(d.title), _code(d.source), d.state, _code(d.id)) for d in report.doubts]
    yield from _table("Entries in doubt", ("Title", "Evidence", "State", "Entry"), doubts, _SECOND_LOOK)
    saves = [(verb, _prose(entry.title), _kind(entry), _code(entry.id)) for verb, entry in _saves(report)]
    yield from _table("Changes to the memory", ("Change", "Title", "Kind", "Entry"), saves)
    waivers = [(_code(f"{waiver.path}:{waiver.line}"), _code(waiver.id)) for waiver in report.waivers]
    yield from _table("Waived guards", ("Where", "Entry"), waivers)
    problems = [(problem.status, _prose(problem.message)) for problem in report.problems]
    yield from _table("Not checked", ("Status", "Problem"), problems)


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
    """No markup, HTML, link or @mention survives. A backslash would not stop a mention."""
    plain = re.sub(r"[\\`*_\[\]|~$!#:]", r"\\\g<0>", one_line(text, 200))
    return html.escape(plain, quote=False).replace("@", "@&#8203;")


def _code(text: str) -> str:
    """A code span, fenced by more backticks than it holds. In a table, a bar must be escaped even there."""
    text = re.sub(r"\\(?=\|)", r"\\ ", one_line(text, 200)).replace("|", "\\|")
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {text} {fence}" if "`" in text or not text else f"`{text}`"
