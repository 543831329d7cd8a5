"""What entries say about each other: contradictions, correlations, syntheses and risks. It only advises."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field, replace
from itertools import islice
from operator import attrgetter, itemgetter
from typing import TYPE_CHECKING

from efm.analysis import advice, relations, watch
from efm.analysis.live import Live
from efm.analysis.relations import Correlation, Synthesis
from efm.analysis.survey import Compared, survey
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
    settings = store.config.reasoning
    result, quoted = store.read(lambda index: _stage_one(store, Live(index), parts))
    if task is not None:
        from efm.analysis import risks

        result.risks = risks.for_task(store, task)
    if llm and settings.enabled:
        _stage_two(store, quoted, task or "", result)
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
    return summary, [one_line(f"{one} and {other} seem to contradict each other{more}; see `efm review`.")]


def _stage_one(store: Store, records: Live, parts: Collection[str]) -> tuple[Reasoning, dict[str, Record]]:
    """The findings, and the entries that a language model would be shown."""
    settings, result = store.config.reasoning, Reasoning()
    if "contradictions" in parts:
        _compare(store, records, result)
    members = relations.members(records if {"correlations", "syntheses"} & set(parts) else [])
    if "correlations" in parts:
        result.correlations = relations.correlations(members, settings.correlation_threshold)
    if "syntheses" in parts:
        result.syntheses = relations.syntheses(members, records, settings.synthesis_min_group_size)
    shown = [name for pair in result.to_judge or [] for name in pair.ids]
    shown += [name for group in result.syntheses or [] for name in group.ids[: len(group.rules)]]
    return result, {name: records[name] for name in shown}


def _compare(store: Store, records: Live, result: Reasoning) -> None:
    result.contradictions, result.duplicates, result.to_judge = [], [], []
    if not store.config.reasoning.contradiction_detection:
        result.notices.append("Contradictions are not looked for: reasoning.contradiction_detection is off.")
        return
    by_age = sorted(((record.created_at or "", Claim(record)) for record in records), key=itemgetter(0))
    sure, unsettled = [], []
    nearest: dict[str, float] = defaultdict(float)
    for pair in survey(store, [claim for _, claim in by_age], vectors=True):
        for name in pair.ids:
            nearest[name] = max(nearest[name], pair.closeness)
        if pair.verdict.kind in _SURE:
            sure.append(pair)
        elif pair.verdict.reason != APART and _promise(pair, nearest):  # it can only fall from here
            unsettled.append(pair)
    for pair in sorted(sure, key=lambda pair: (-pair.closeness, pair.ids)):
        if pair.verdict.kind == "contradiction":
            result.contradictions.append(_pair(records, pair))
        else:
            result.duplicates.append(list(pair.ids))
    unsettled = sorted((pair for pair in unsettled if _promise(pair, nearest)), key=attrgetter("ids"))
    unsettled.sort(key=lambda pair: _promise(pair, nearest), reverse=True)
    # A pair that someone has linked has been looked at.
    unseen = (pair for pair in unsettled if not links.are_linked(*(records[name] for name in pair.ids)))
    result.to_judge = [_pair(records, pair) for pair in islice(unseen, min(len(by_age), MOST_TO_JUDGE))]


def _promise(pair: Compared, nearest: Mapping[str, float]) -> float:
    """How far an open pair stands out; 0 if it is too faint. `nearest` is each entry's best closeness."""
    # A loose paraphrase that is an entry's best match outranks one of many lookalikes.
    standing = pair.closeness / (min(nearest[pair.ids[0]], nearest[pair.ids[1]]) or 1)
    promise = (pair.closeness + _DOUBT_BONUS * (pair.verdict.kind == "doubt")) * standing**2
    return promise if promise >= (_FAINT_BY_MEANING if pair.by_meaning else _FAINT_BY_WORDS) else 0.0


def _pair(records: Live, pair: Compared) -> Pair:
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
