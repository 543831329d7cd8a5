"""What needs a person, as cards. Each step on a card is a whole command that works with no other first."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

from efm.analysis import reasoning
from efm.analysis.advice import command
from efm.checks.verify import Problem, Verdict, status_of, verify, worst
from efm.core.record import Record, is_private_to
from efm.core.text import one_line
from efm.drafts.pending import Drafts
from efm.evidence.locate import Evidence
from efm.export.report.story import in_words
from efm.log.files import WRITABLE_SCOPES
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json

_LEVELS = ("fail", "warn", "draft")
_KINDS = {
    "schema": "irregular field",
    "command": "verify command",
    "staleness": "long unverified",
    "link": "broken link",
    "supersession": "replaced",
    "log": "damaged line",
    "config": "settings",
}
_GUARD_OFF = "its guard is not enforced"
# The clause of a message that advises a command, often one with a gap to fill. The card has its own steps.
_ADVICE = re.compile(r"[;.,] (?:(?![;.,] )[^`])*`efm .*", re.DOTALL)


class Finding(NamedTuple):
    kind: str
    text: str
    diff: str = ""


class Step(NamedTuple):
    purpose: str
    command: str


@dataclass
class Card:
    """`ids` are the entries that it is about: none for the store as a whole, or for a draft."""

    level: str
    findings: list[Finding]
    steps: list[Step]
    ids: list[str] = field(default_factory=list)
    title: str = ""
    urgency: int = -1


def cards(store: Store, records: dict[str, Record]) -> list[Card]:
    """Failures, warnings, then drafts; within each, the store's own first and then by severity."""
    verification = verify(store)
    verdicts = {verdict.id: verdict for verdict in verification.entries}
    conflicts = defaultdict(list)
    for conflict in store.read(lambda index: index.conflicts()):
        conflicts[conflict["id"]].append(conflict)
    found = [_of_store(problem) for problem in verification.problems]
    for name, record in records.items():
        verdict = verdicts.get(name) or Verdict(name, record.title, [], [])
        if conflicts[name] or verdict.status != "ok":
            found.append(_of_entry(record, verdict, conflicts[name]))
    for pair in reasoning.report(store, ["contradictions"], llm=False).contradictions or []:
        if all(name in records for name in pair.ids):
            found.append(_of_contradiction(pair, *(records[name] for name in pair.ids)))
    found += map(_of_draft, Drafts(store).pending())
    return sorted(found, key=lambda card: (_LEVELS.index(card.level), card.urgency))


def _on(verb: str, name: str, *options: str) -> str:
    """An id that was typed into the log may look like an option."""
    return command(verb, *options, "--", name) if name.startswith("-") else command(verb, name, *options)


def _of_store(problem: Problem) -> Card:
    damaged = problem.check == "log" and "`efm repair" in problem.message
    steps = [Step("To set damaged lines aside", command("repair"))] if damaged else []
    return Card(problem.status, [_of_problem(problem)], steps, title="The memory's files")


def _of_problem(problem: Problem) -> Finding:
    kind = "guard off" if _GUARD_OFF in problem.message else _KINDS.get(problem.check, problem.check)
    return Finding(kind, _ADVICE.sub("", problem.message))


def _of_evidence(evidence: Evidence) -> Finding:
    place = evidence.source + (f", now {evidence.now}" if evidence.now not in (None, evidence.source) else "")
    if evidence.state == "changed":
        return Finding("evidence changed", place, evidence.detail)
    reason = evidence.detail or "it has no fingerprint, so a change would go unnoticed"
    return Finding(f"evidence {evidence.state}", f"{place}: {reason}")


def _of_entry(record: Record, verdict: Verdict, conflicts: list[Json]) -> Card:
    findings = [
        Finding(
            "merge conflict",
            f"{each['field'].capitalize()} is {in_words(each['kept'])}. "
            f"Another branch has {in_words(each['other'])}.",
        )
        for each in conflicts
    ]
    findings += [_of_evidence(evidence) for evidence in verdict.evidence if status_of(evidence) != "ok"]
    findings += [_of_problem(problem) for problem in verdict.problems if problem.check != "conflict"]
    steps = []
    if record.scope in WRITABLE_SCOPES:
        steps = [*_settling(record, conflicts), *_renewing(record, verdict, bool(conflicts))]
        steps += _mending(record, verdict)
        if not record.deprecated:
            steps.append(Step("To retire it", _on("deprecate", record.id)))
    level = "fail" if conflicts else verdict.status
    return Card(level, findings, steps, [record.id], urgency=record.urgency)


def _settling(record: Record, conflicts: list[Json]) -> Iterator[Step]:
    if conflicts:
        yield Step("To keep what it says now", _on("update", record.id))
    sides = Counter[str]()
    for conflict in conflicts:
        name = conflict["field"]
        sides[name] += 1
        purpose = f"To take {one_line(in_words(conflict['other']), 60)} as its {name}"
        yield Step(purpose, _on("update", record.id, "--take", f"{name}={sides[name] + 1}"))


def _renewing(record: Record, verdict: Verdict, conflicted: bool) -> Iterator[Step]:
    """`--confirm` is refused over a conflict or a lost source, and fails over any other failure."""
    lost = [e.source for e in verdict.evidence if status_of(e) == "fail" and e.state != "changed"]
    left = [source for source in record.source if source not in lost]
    stale = any(problem.check == "staleness" for problem in verdict.problems)
    due = stale or any(status_of(evidence) != "ok" for evidence in verdict.evidence)
    if not due or not left or worst(problem.status for problem in verdict.problems) == "fail":
        return
    confirm = _on("verify", record.id, "--confirm")
    if lost:
        cite = _on("update", record.id, *(f"--source={source}" for source in left))
        yield Step("If it still holds on the evidence that is left", f"{cite} && {confirm}")
    elif conflicted:
        yield Step("If what it says now still holds", f"{_on('update', record.id)} && {confirm}")
    else:
        yield Step("If it still holds", confirm)


def _mending(record: Record, verdict: Verdict) -> Iterator[Step]:
    said = "\n".join(problem.message for problem in verdict.problems)
    if _GUARD_OFF in said:
        yield Step("To keep it without a guard", _on("update", record.id, "--guard="))
    sound = [link for link in record.links if f"it links to '{one_line(link, 120)}'" not in said]
    if sound != record.links:
        options = [f"--link={link}" for link in sound or [""]]
        yield Step("To drop the broken links", _on("update", record.id, *options))
    others = [problem for problem in verdict.problems if "`efm verify --fix`" not in problem.message]
    if others != verdict.problems and replace(verdict, problems=others).status != "fail":
        yield Step("To follow the files that moved", _on("verify", record.id, "--fix"))


def _of_contradiction(pair: reasoning.Pair, older: Record, newer: Record) -> Card:
    steps = []
    for kept, dropped in ((newer, older), (older, newer)):
        if dropped.scope in WRITABLE_SCOPES:
            by = [] if is_private_to(kept.scope, dropped.scope) else ["--by", kept.id]
            steps.append(Step(f"To keep {in_words(kept.title)}", _on("deprecate", dropped.id, *by)))
    text = f"{' against '.join(map(in_words, pair.rules))}: {pair.reason}"
    urgency = min(older.urgency, newer.urgency)
    return Card("fail", [Finding("contradiction", text)], steps, pair.ids, urgency=urgency)


def _of_draft(draft: Record) -> Card:
    findings = [Finding("says", draft.rule or draft.implication or draft.title)]
    findings += [Finding("cites", source) for source in draft.source]
    steps = [
        Step("To read all of it", command("drafts", "show", draft.id)),
        Step("To reject it", command("drafts", "reject", draft.id)),
    ]
    return Card("draft", findings, steps, title=draft.title, urgency=draft.urgency)
