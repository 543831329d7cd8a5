"""What needs a person, as cards. Each step on a card is a whole command that works with no other first."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from efm.analysis import reasoning
from efm.analysis.advice import command
from efm.checks.coverage import Coverage
from efm.checks.verify import Problem, Verdict, status_of, verify, worst
from efm.core import links
from efm.core.errors import InvalidError, StorageError
from efm.core.record import Record, is_private_to
from efm.core.text import one_line
from efm.drafts.file_format import replaced_by
from efm.drafts.listing import expiry_notices
from efm.drafts.pending import Drafts
from efm.drafts.recheck import recheck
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
    "checkout": "not checked out",
}
_GUARD_OFF = "its guard is not enforced"
# The clause of a message that advises a command, often one with a gap to fill. The card has its own steps.
_ADVICE = re.compile(r"(?: \(|[;.,] (?:(?![;.,] | \(`)[^`])*)`efm .*", re.DOTALL)


class Finding(NamedTuple):
    kind: str
    text: str
    diff: str = ""


class Step(NamedTuple):
    purpose: str
    command: str


# By the advice in a message that each stands for.
_STORE_STEPS = {
    "`efm repair": Step("To set damaged lines aside", command("repair")),
    "`efm drafts list --expired": Step("To see them", command("drafts", "list", "--expired")),
}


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
    told = len(store.notices)
    drafts = Drafts(store).pending()
    unreadable = [Problem("drafts", "warn", str(notice)) for notice in store.notices[told:]]
    found = [_of_store(problem) for problem in [*verification.problems, *_unverified(store), *unreadable]]
    coverage = Coverage(store.project)
    for name, record in records.items():
        verdict = verdicts.get(name) or Verdict(name, record.title, [], [])
        if conflicts[name] or verdict.status != "ok":
            found.append(_of_entry(record, verdict, conflicts[name], coverage))
    for pair in reasoning.report(store, ["contradictions"], llm=False).contradictions or []:
        older, newer = map(records.get, pair.ids)
        if older and newer and not links.are_linked(older, newer):  # a link says that both hold
            found.append(_of_contradiction(pair, older, newer))
    found += [_of_draft(store, draft, is_new=draft.id not in records) for draft in drafts]
    return sorted(found, key=lambda card: (_LEVELS.index(card.level), card.urgency))


def _unverified(store: Store) -> Iterator[Problem]:
    """What is wrong with the store as a whole, and `efm verify` does not look at."""
    try:
        store.log.require_checked_out()
    except StorageError as error:
        yield Problem("checkout", "fail", str(error))
    yield from (Problem("config", "warn", text) for text in store.settings.warnings)
    yield from (Problem("drafts", "warn", text) for text in expiry_notices(store.project, store.config))


def _on(verb: str, name: str, *options: str) -> str:
    """An id that was typed into the log may look like an option."""
    return command(verb, *options, "--", name) if name.startswith("-") else command(verb, name, *options)


def _of_store(problem: Problem) -> Card:
    steps = [step for advice, step in _STORE_STEPS.items() if advice in problem.message]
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


def _of_entry(record: Record, verdict: Verdict, conflicts: list[Json], coverage: Coverage) -> Card:
    findings = [
        Finding(
            "merge conflict",
            f"{each['field'].capitalize()}: {in_words(each['kept'])} is in force. "
            f"Another branch has {in_words(each['other'])}.",
        )
        for each in conflicts
    ]
    findings += [_of_evidence(evidence) for evidence in verdict.evidence if status_of(evidence) != "ok"]
    findings += [_of_problem(problem) for problem in verdict.problems if problem.check != "conflict"]
    steps = []
    if record.scope in WRITABLE_SCOPES:
        steps = [*_settling(record, conflicts), *_renewing(record, verdict, bool(conflicts))]
        steps += _mending(record, verdict, coverage)
        if not record.deprecated:
            steps.append(Step("To retire it", _on("deprecate", record.id)))
    level = "fail" if conflicts else verdict.status
    return Card(level, findings, steps, [record.id], urgency=record.urgency)


def _settling(record: Record, conflicts: list[Json]) -> Iterator[Step]:
    if conflicts:
        yield Step("To keep what it says now", _on("update", record.id))
    others = defaultdict(list)
    for conflict in conflicts:
        others[conflict["field"]].append(one_line(in_words(conflict["other"]), 60))
    # Any update settles every field, so one command has to take them all.
    for at in range(max(map(len, others.values()), default=0)):
        side = {name: values[at] for name, values in others.items() if at < len(values)}
        options = [f"--take={name}={at + 2}" for name in side]
        yield Step(f"To take {' and '.join(side.values())}", _on("update", record.id, *options))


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


def _mending(record: Record, verdict: Verdict, coverage: Coverage) -> Iterator[Step]:
    said = "\n".join(problem.message for problem in verdict.problems)
    if _GUARD_OFF in said:
        yield Step("To keep it without a guard", _on("update", record.id, "--guard="))
    sound = [link for link in record.links if f"it links to '{one_line(link, 120)}'" not in said]
    if sound != record.links:
        options = [f"--link={link}" for link in sound or [""]]
        yield Step("To drop the broken links", _on("update", record.id, *options))
    if _GUARD_OFF not in said and (moved := coverage.followed(record)):
        options = [f"--path={new}" for pattern in record.paths for new in moved.get(pattern, [pattern])]
        yield Step("To follow the files that moved", _on("update", record.id, *options))


def _of_contradiction(pair: reasoning.Pair, older: Record, newer: Record) -> Card:
    steps = []
    for kept, dropped in ((newer, older), (older, newer)):
        if dropped.scope in WRITABLE_SCOPES:
            by = [] if is_private_to(kept.scope, dropped.scope) else ["--by", kept.id]
            steps.append(Step(f"To keep {in_words(kept.title)}", _on("deprecate", dropped.id, *by)))
    text = f"{' against '.join(map(in_words, pair.rules))}: {pair.reason}"
    urgency = min(older.urgency, newer.urgency)
    return Card("fail", [Finding("contradiction", text)], steps, pair.ids, urgency=urgency)


def _of_draft(store: Store, draft: Record, *, is_new: bool) -> Card:
    findings = [Finding("says", draft.rule or draft.implication or draft.title)]
    findings += [Finding("cites", source) for source in draft.source]
    verbs = {"show": "To read all of it", "approve": "To approve it", "reject": "To reject it"}
    try:
        recheck(store, draft, {})
        is_ready = is_new and not replaced_by(draft)  # otherwise only the save itself can tell
    except InvalidError as error:
        findings.append(Finding("needs an edit", _ADVICE.sub("", str(error).removeprefix(f"{draft.id}: "))))
        is_ready = False
    if not is_ready:
        del verbs["approve"]
    steps = [Step(purpose, command("drafts", verb, draft.id)) for verb, purpose in verbs.items()]
    return Card("draft", findings, steps, title=draft.title, urgency=draft.urgency)
