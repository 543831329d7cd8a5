"""`efm status` and `efm stats`."""

from __future__ import annotations

import json
from collections import Counter
from typing import TYPE_CHECKING

from efm.cli.common import command, memory, print_json, say
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.core.record import Json

_MOST_LISTED = 20
_GROUPS = {
    "noisy": "Noise: in more than half of the conversations. Narrow with `efm update ID --path ...`",
    "never_fired": "Never fired. Say when one matters with `efm update ID --situation ...`",
    "too_new": "Not fired yet, but too new to tell: fewer than ten conversations since they were saved",
}


@command(example="efm status")
def status(as_json: bool) -> None:
    """Show what the memory holds, what it has done, and what needs attention."""
    opened = memory()
    report = {**opened.status(), "delivery": opened.delivery_counts()}
    if as_json:
        print_json(report)
        return
    entries, delivery = report["entries"], report["delivery"]
    say(f"{report['root']} ({report['preset']} preset{', team mode' * report['team']})", bold=True)
    say(
        f"{count(entries['live'], 'live entry')} ({entries['hard']:,} hard, {entries['guards']:,} guarded), "
        f"{entries['archived']:,} archived, {entries['deprecated']:,} deprecated"
    )
    if entries["other_scopes"]:
        say(f"{entries['other_scopes']:,} of the live ones come from local, user or shared memories")
    if report["drafts"]:
        say(f"{count(report['drafts'], 'draft')} to review (`efm review`)")
    if line := _conversations(report["conversations"], report["root"]):
        say(line)
    say(delivery["summary"])
    for line in _attention(report):
        say(line, fg="yellow")


@command(example="efm stats")
def stats(as_json: bool) -> None:
    """Show which entries have helped, which never fired, and which are noise."""
    report = memory().stats()
    if as_json:
        return print_json(report)
    if not report["conversations"]:
        return say("Nothing is counted yet. The hooks count from the next conversation in this checkout.")
    sizes, used = report["characters"], [row for row in report["entries"] if row["last"]]
    say(f"{count(report['conversations'], 'conversation')} since {report['since'][:10]}", bold=True)
    say(f"Characters added to a conversation: {sizes['median']:,} (median), {sizes['most']:,} at most")
    if used:
        say("\nDelivered  Denied  Waived  Last        Entry", bold=True)
    for row in used[:_MOST_LISTED]:
        numbers = f"{row['delivered']:9,}  {row['denied']:6,}  {row['waived']:6,}  {row['last'][:10]}"
        say(f"{numbers}  {one_line(row['id'])}  {one_line(row['title'], 60)}")
    _say_rest(used)
    for key, heading in _GROUPS.items():
        ids = set(report[key]) - set(report["too_new"] if key == "never_fired" else ())
        if rows := [row for row in report["entries"] if row["id"] in ids]:
            say(f"\n{heading}", bold=True)
        for row in rows[:_MOST_LISTED]:
            say(f"  {one_line(row['id'])}  {one_line(row['title'], 80)}")
        _say_rest(rows)
    return None


def _say_rest(rows: list[Json]) -> None:
    if rest := rows[_MOST_LISTED:]:
        say(f"  and {len(rest):,} more (`efm stats --json`)")


def _conversations(standing: Json, root: str) -> str:
    waiting = f"{count(standing['unjudged'], 'conversation')} not judged yet"
    if standing["judge"]:
        calls = count(standing["calls_left"], "call")
        return f"{waiting}; {standing['judge']} judges those that have ended ({calls} left today)"
    if not standing["unjudged"]:
        return ""
    from efm.agents.setup import clients
    from efm.core.project import Project

    marks = {"$" if name == "codex" else "/" for name in clients.wired(Project(root))} or {"/"}
    return f"{waiting} ({' or '.join(f'{mark}memory-learn' for mark in sorted(marks))})"


def _attention(report: Json) -> list[str]:
    lines = [
        f"! {one_line(line).removesuffix(' (`efm status`)')}"
        for line in report["warnings"] + report["failures"]
    ]
    if untracked := report["untracked"]:
        names = ", ".join(untracked[:3]) + ", ..." * (len(untracked) > 3)
        lines.append(f"! {count(len(untracked), 'untracked store file')}: {names} (`git add .memory`)")
    lines += [
        f"  {p['file']}:{p['line']}: {one_line(p['problem'])}" for p in report["problems"][:_MOST_LISTED]
    ]
    return lines + conflict_lines(report["conflicts"][:_MOST_LISTED])


def conflict_lines(conflicts: list[Json]) -> list[str]:
    lines = []
    others = Counter[tuple[str, str]]()
    for conflict in conflicts:
        name, field = conflict["id"], conflict["field"]
        others[name, field] += 1
        kept, other = (
            one_line(json.dumps(conflict[side], ensure_ascii=False), 300) for side in ("kept", "other")
        )
        lines += [
            f"  Conflict in {name}, {field}: kept {kept}; another branch has {other}.",
            f"    Settle it with `efm update {name}`, adding `--take {field}={others[name, field] + 1}` "
            "for the other value.",
        ]
    return lines
