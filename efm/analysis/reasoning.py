"""What entries say about each other: contradictions, correlations, syntheses and risks. It only advises."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from efm.analysis import advice, relations, watch
from efm.analysis.relations import Correlation, Synthesis
from efm.analysis.survey import Compared, live_records, survey
from efm.core import links
from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.core.text import count, one_line
from efm.store import Store
from efm.text.claims.claim import Claim
from efm.text.claims.verdict import APART

if TYPE_CHECKING:
    from efm.analysis.questions import Model
    from efm.analysis.risks import Risk
    from efm.core.record import Json

PARTS = ("contradictions", "correlations", "syntheses")
MOST_TO_JUDGE = 150
# The promise under which a pair is not worth anyone's time. Vectors find some likeness in any two entries.
_FAINT_BY_WORDS, _FAINT_BY_MEANING = 0.1, 0.14
_DOUBT_BONUS = 0.1
_SURE = ("duplicate", "contradiction")


@dataclass(frozen=True)
class Pair:
    """The older entry comes first, and `command` lets the newer replace it. `by` is wording or model."""

    ids: list[str]
    rules: list[str]
    reason: str
    by: str
    command: str


@dataclass
class Reasoning:
    """A part that was not asked for is None. `stage` is 2 if a language model's answer was used."""

    contradictions: list[Pair] | None = None
    duplicates: list[list[str]] | None = None
    to_judge: list[Pair] | None = None
    correlations: list[Correlation] | None = None
    syntheses: list[Synthesis] | None = None
    risks: list[Risk] | None = None
    stage: int = 1
    notices: list[str] = field(default_factory=list)

    def to_dict(self) -> Json:
        return {key: value for key, value in asdict(self).items() if value is not None}


def report(
    store: Store, parts: Collection[str] = PARTS, task: str | None = None, *, llm: bool = True
) -> Reasoning:
    if unknown := set(parts) - set(PARTS):
        raise InvalidError(f"{min(unknown)!r} is no part of the report. Choose from {', '.join(PARTS)}.")
    if task is not None and not task.strip():
        raise InvalidError(
            'The task is empty. Describe it, as in `efm reason --risks "change the refund job"`.'
        )
    settings, result = store.config.reasoning, Reasoning()
    records = {record.id: record for record in live_records(store)} if parts else {}
    if "contradictions" in parts:
        _compare(store, records, result)
    if "correlations" in parts:
        result.correlations = relations.correlations(list(records.values()), settings.correlation_threshold)
    if "syntheses" in parts:
        result.syntheses = relations.syntheses(list(records.values()), settings.synthesis_min_group_size)
    if task is not None:
        from efm.analysis import risks

        result.risks = risks.for_task(store, task)
    if llm and settings.enabled:
        _stage_two(store, records, task or "", result)
    return result


def step(store: Store) -> tuple[str, list[str]]:
    """The pipeline's step. It runs unattended after saves, so it never spends a model's tokens."""
    found = watch.news(store, "contradiction") if store.config.reasoning.contradiction_detection else None
    if not found:
        return "", []
    summary = count(len(found.pairs), "contradiction")
    if not found.new:
        return summary, []
    one, other = found.new[0]
    more = f", and {count(len(found.new) - 1, 'more pair')}" if len(found.new) > 1 else ""
    return summary, [one_line(f"{one} and {other} seem to contradict each other{more}; see `efm reason`.")]


def _compare(store: Store, records: Mapping[str, Record], result: Reasoning) -> None:
    result.contradictions, result.duplicates, result.to_judge = [], [], []
    if not store.config.reasoning.contradiction_detection:
        result.notices.append("Contradictions are not looked for: reasoning.contradiction_detection is off.")
        return
    by_age = sorted(records.values(), key=lambda record: record.created_at or "")
    compared = survey(store, [Claim(record) for record in by_age], vectors=True)
    for pair in sorted(compared, key=lambda pair: -pair.closeness):
        if pair.verdict.kind == "contradiction":
            result.contradictions.append(_pair(records, pair))
        elif pair.verdict.kind == "duplicate":
            result.duplicates.append(list(pair.ids))
    result.to_judge = [_pair(records, pair) for pair in _shortlist(records, compared)]


def _shortlist(records: Mapping[str, Record], compared: Sequence[Compared]) -> list[Compared]:
    """The open pairs that stand out most. A pair that someone has linked has been looked at."""
    nearest: dict[str, float] = defaultdict(float)
    for pair in compared:
        for name in pair.ids:
            nearest[name] = max(nearest[name], pair.closeness)

    def promise(pair: Compared) -> float:
        # A loose paraphrase that is an entry's best match outranks one of many lookalikes.
        standing = pair.closeness / (min(nearest[name] for name in pair.ids) or 1)
        return (pair.closeness + _DOUBT_BONUS * (pair.verdict.kind == "doubt")) * standing**2

    unsettled = [
        pair
        for pair in compared
        if pair.verdict.kind not in _SURE and pair.verdict.reason != APART
        if promise(pair) >= (_FAINT_BY_MEANING if pair.by_meaning else _FAINT_BY_WORDS)
        if not _linked(*(records[name] for name in pair.ids))
    ]
    return sorted(unsettled, key=promise, reverse=True)[: min(len(records), MOST_TO_JUDGE)]


def _linked(one: Record, other: Record) -> bool:
    return other.id in links.targets(one) or one.id in links.targets(other)


def _pair(records: Mapping[str, Record], pair: Compared) -> Pair:
    older, newer = (records[name] for name in pair.ids)
    reason = pair.verdict.reason or "they are close in wording or meaning"
    if pair.verdict.kind == "doubt" and not reason.startswith("alike"):
        reason = f"possibly {reason}"
    rules = [one_line(record.rule or record.title, 300) for record in (older, newer)]
    command = advice.command("deprecate", older.id, "--by", newer.id)
    return Pair([older.id, newer.id], rules, one_line(reason, 200), "wording", command)


def _stage_two(store: Store, records: Mapping[str, Record], task: str, result: Reasoning) -> None:
    """Adds to stage one, whose sure findings stand whatever the model says or fails to say."""
    from efm.analysis.questions import Model

    model = Model(store)
    _settle(model, records, result)
    if result.syntheses:
        groups = [[records[name] for name in group.ids[: len(group.rules)]] for group in result.syntheses]
        summaries = model.summarise(groups)
        result.syntheses = [replace(s, summary=summaries.get(at)) for at, s in enumerate(result.syntheses)]
    if result.risks:
        warnings = model.warn(task, [store.get(risk.id) for risk in result.risks])
        for risk in result.risks:
            risk.notes.extend([f"model: {warnings[risk.id]}"] if risk.id in warnings else [])
    result.stage = 2 if model.answered else 1
    if model.failure:
        rest = "The rest is from" if model.answered else "These are the results of"
        result.notices.append(f"The language model failed: {one_line(model.failure, 600)}. {rest} stage one.")


def _settle(model: Model, records: Mapping[str, Record], result: Reasoning) -> None:
    if not result.to_judge or result.contradictions is None or result.duplicates is None:
        return
    judged = model.judge([[records[name] for name in pair.ids] for pair in result.to_judge])
    still_open = []
    for pair in result.to_judge:
        judgement = judged.get(frozenset(pair.ids))
        if judgement is None:
            still_open.append(pair)
        elif judgement.relation == "contradiction":
            result.contradictions.append(replace(pair, reason=one_line(judgement.reason, 300), by="model"))
        elif judgement.relation == "duplicate":
            result.duplicates.append(pair.ids)
    result.to_judge = still_open
