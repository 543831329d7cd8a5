"""Turning a plan's findings into memory, and what the rest of EFM asks of plans."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from hashlib import sha256
from typing import TYPE_CHECKING

from efm.capture import quality
from efm.capture.findings import Finding
from efm.capture.plans import plan_files, plan_text
from efm.capture.plans.plan_files import FILES, FINDINGS, TASK, Plan
from efm.capture.statements import flagged
from efm.core.errors import InvalidError
from efm.core.places import named_files
from efm.core.record import Record
from efm.core.secrets import REDACTED
from efm.core.sources import parse_source
from efm.core.text import count
from efm.drafts.pending import Drafts
from efm.evidence.commits import Commits
from efm.evidence.pins import Pinner
from efm.store.saving import saving
from efm.text.prose import blocks

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.store import Store

_CITATION = re.compile(r"(?i)\W*(?:sources?|evidence|see)\b")
_PLACE = r"(?:::[\w.]*\w|[:#]L?\d+(?:[-–]L?\d+)?|#[\w-]+)*"
_COMMIT = re.compile(r"(?i)\bcommit `?([0-9a-f]{7,64})\b")
_CITED_LAST = re.compile(r"(?<=.{20})(?: \((?:see )?\S+:L?\d[\dL-]*`?\)|, see \S+:L?\d[\dL-]*`?)$")
_MOST_SOURCES = 5
_SHORTEST_FORGOTTEN = 12  # characters; anything shorter would be found in other notes by chance


@dataclass
class Harvest:
    saved: list[Record] = field(default_factory=list)
    drafts: list[Record] = field(default_factory=list)


def job(store: Store, session: str | None = None) -> list[str]:
    """Harvest what changed in a conversation's plans and in those that have no owner; without one, in all."""
    notices = []
    for plan in plan_files.plans(store.project, store.config):
        if (session is None or plan.session in (session, "")) and plan.state.get(
            "harvested"
        ) != plan.signature:
            result = harvest(store, plan)
            if result.saved:
                ids = ", ".join(record.id for record in result.saved)
                notices.append(f"Saved {count(len(result.saved), 'finding')} of the plan {plan.name}: {ids}.")
            if result.drafts:
                notices.append(
                    f"{count(len(result.drafts), 'new draft')} from the plan {plan.name}: run `efm review`."
                )
    return notices


def harvest(store: Store, plan: Plan, *, dry_run: bool = False) -> Harvest:
    """Each finding is taken once, so one that was reworded in review, or that expired, does not return."""
    signature, taken = plan.signature, set(plan.state.get("findings") or ())
    pinner, commits = Pinner(store.project), Commits(store.project.root)
    certain: list[Json] = []
    doubtful: list[Json] = []
    for finding, context in _findings(plan, store.config.automation.min_content_length):
        if (key := sha256(finding.quote.encode()).hexdigest()[:16]) in taken:
            continue
        taken.add(key)
        sources, sound = _evidence(context, store, pinner, commits)
        entry = finding.entry()
        if sources:  # the title would go on naming the lines after they have moved
            entry["title"] = _CITED_LAST.sub("", entry["title"])
        entry["source"] = sources or [f"conversation:{plan.session or 'plan-' + plan.name}"]
        entry["_meta"] |= {} if sources else {"quote": finding.quote}
        (certain if sound and _may_save(store, plan, finding) else doubtful).append(entry)
    drafts, origin = Drafts(store), {"proposed_by": "plan", "request": plan.task}
    result = Harvest(saved=drafts.propose(certain, dry_run=True, by="plan", request=plan.task))
    if result.saved and not dry_run:
        with saving(store) as save:
            result.saved = [save.add(store.prepare(_undrafted(record), origin)) for record in result.saved]
    result.drafts = drafts.propose(doubtful, dry_run=dry_run, by="plan", request=plan.task)
    if not dry_run:
        plan.remember(harvested=signature, findings=sorted(taken))
    return result


def _undrafted(record: Record) -> Json:
    return {**record.data, "_meta": {"extraction_confidence": record.meta.get("extraction_confidence")}}


def _findings(plan: Plan, shortest: int) -> Iterator[tuple[Finding, str]]:
    """Each finding, with the text in which its evidence may be named."""
    for name in FILES:
        text = plan_text.without_approved(plan_text.without_prefill(plan.read(name)))
        parts = blocks(plan_files.clean(text))
        parts = [part for part in parts if not part.text.startswith(("Task:", "[ ]", "[x]", "[X]"))]
        for span, finding in flagged(parts, "notes" if name == FINDINGS else "agent"):
            if quality.passes(finding, shortest):
                own = [part.text for part in parts[span.start : span.stop]]
                own = [text for text in own if finding.quote in text][:1] or own  # one item of a list
                cited = [part.text for part in parts[span.stop : span.stop + 1] if _CITATION.match(part.text)]
                yield finding, " ".join(own + cited)


def _evidence(text: str, store: Store, pinner: Pinner, commits: Commits) -> tuple[list[str], bool]:
    """The sources in the text that exist, and whether there are some and no citation failed."""
    named = [found[0] for name in named_files(text) for found in re.finditer(re.escape(name) + _PLACE, text)]
    sources, sound = [], True
    for citation in dict.fromkeys(named):
        source = parse_source(citation)
        try:
            spelling = pinner.pin(citation)[0]
        except InvalidError:
            sound = sound and source.kind == "path" and "/" not in source.path  # `os.path` is no citation
            continue
        if not parse_source(spelling).path.startswith((".memory/", store.config.v3.working_memory_dir)):
            sources.append(spelling)
    hashes = _COMMIT.findall(text)
    known = [f"commit {digits.lower()}" for digits in hashes if commits.exists(digits.lower())]
    sources = list(dict.fromkeys(sources + known))[:_MOST_SOURCES]
    return sources, sound and bool(sources) and len(known) == len(hashes)


def _may_save(store: Store, plan: Plan, finding: Finding) -> bool:
    automation = store.config.automation
    return (
        not automation.human_review_required
        and finding.confidence >= (automation.auto_persist_confidence_threshold or 0)
        and (not store.config.v3.require_complete_for_harvest or plan.finished)
    )


def open_notes(store: Store) -> list[str]:
    """The open steps of unfinished plans."""
    unfinished = (plan for plan in plan_files.plans(store.project, store.config) if not plan.finished)
    return [step.text for plan in unfinished for step in plan_text.steps(plan.read(TASK)) if not step.done]


def forget(store: Store, record: Record) -> None:
    """Remove the entry's text from every plan: its line of the prefill, and the notes that it came from."""
    texts = [*record.text.split("\n"), str(record.meta.get("quote") or "")]
    pieces = sorted(
        {text.rstrip(".…") for text in texts if len(text) >= _SHORTEST_FORGOTTEN}, key=len, reverse=True
    )
    patterns = [
        r"[\s*]+".join(map(re.escape, piece.split())).replace(re.escape(REDACTED), r"\S+") for piece in pieces
    ]

    def without(text: str) -> str:
        text = re.sub(rf"(?m)^- `{re.escape(record.id)}`.*\n?", "", text)
        for pattern in patterns:
            text = re.sub(pattern, "[purged]", text, flags=re.I)
        return text

    for plan in plan_files.plans(store.project, store.config):
        for name in FILES:
            plan.edit(name, without)
