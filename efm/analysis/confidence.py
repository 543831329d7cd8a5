"""How far an entry can be trusted today, from its sources, its age and the state of its evidence."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING

from efm.core import times
from efm.core.record import Record
from efm.core.sources import PROSE, Source, extension

if TYPE_CHECKING:
    from efm.schema.sections.analysis import Evolution, SourceQuality

_VALIDITY = {"intact": 1.0, "moved": 1.0, "changed": 0.25, "gone": 0.0}
_UNKNOWN_VALIDITY = 0.5


@dataclass(frozen=True, slots=True)
class Confidence:
    """`score` is the weighted mean of the four parts. Each is between 0 and 1."""

    id: str
    score: float
    level: str
    source_quality: float
    age_factor: float
    verification_boost: float
    source_validity: float
    age_days: int | None


def assess(record: Record, states: Mapping[str, str], settings: Evolution, now: datetime) -> Confidence:
    """`states` is the evidence state of each source; one that is missing there counts as unverifiable."""
    verified = days_since(record.last_verified, now)
    age = days_since(record.created_at, now) if verified is None else verified
    qualities = [_quality(source, settings.source_quality_weights) for source in record.sources()]
    validities = [_VALIDITY.get(states.get(source, ""), _UNKNOWN_VALIDITY) for source in record.source]
    parts = (
        max(qualities, default=0.0),
        0.0 if age is None else 0.5 ** (age / settings.confidence_half_life_days),
        _boost(verified, settings),
        sum(validities) / len(validities) if validities else 0.0,
    )
    given = settings.confidence_weights
    weights = (given.source_quality, given.age_factor, given.verification_boost, given.source_validity)
    score = round(sum(w * part for w, part in zip(weights, parts, strict=True)) / (sum(weights) or 1), 3)
    quality, decay, boost, validity = (round(part, 3) for part in parts)
    return Confidence(record.id, score, level(score), quality, decay, boost, validity, age)


def level(score: float) -> str:
    return "high" if score >= 0.7 else "medium" if score >= 0.4 else "low"


def days_since(stamp: str | None, now: datetime) -> int | None:
    """Whole days. A time in the future, from a wrong clock, counts as now."""
    moment = times.parse_or_none(stamp)
    return None if moment is None else max(0, (now - moment).days)


def _quality(source: Source, weights: SourceQuality) -> float:
    if source.kind == "heading" or extension(source.path) in PROSE:
        return weights.markdown
    by_kind = {"lines": weights.code, "symbol": weights.function, "commit": weights.commit, "pr": weights.pr}
    return by_kind.get(source.kind, weights.unknown)


def _boost(days: int | None, settings: Evolution) -> float:
    boost = settings.verification_boost
    if days is None:
        return 0.0
    if days <= boost.full_boost_days:
        return 1.0
    return boost.partial_boost_value if days <= boost.partial_boost_days else 0.0
