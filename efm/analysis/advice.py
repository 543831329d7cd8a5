"""What to do about an entry that has worn out, or that repeats another. Advice ends with its command."""

from __future__ import annotations

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from efm.analysis.confidence import Confidence
from efm.core.record import Record

if TYPE_CHECKING:
    from efm.schema.config import Config


@dataclass(frozen=True)
class Suggestion:
    """`action` is deprecate, reverify, link or teach."""

    id: str
    title: str
    action: str
    reason: str
    command: str


@dataclass(frozen=True)
class Merge:
    ids: list[str]
    keep: str
    title: str
    command: str


def command(*words: str) -> str:
    """Quoted, because an id that was typed into the log can hold anything."""
    return shlex.join(["efm", *words])


def merge(group: Sequence[Record]) -> Merge:
    keeper, *others = group
    commands = [command("deprecate", other.id, "--by", keeper.id) for other in others]
    return Merge([record.id for record in group], keeper.id, keeper.title, " && ".join(commands))


def link(record: Record) -> Suggestion:
    reason = "no link, supersession, file or tag ties it to another entry"
    return Suggestion(record.id, record.title, "link", reason, command("search", record.title))


def teach(record: Record) -> Suggestion:
    reason = "it has no situations, so only its own wording can recall it"
    return Suggestion(record.id, record.title, "teach", reason, command("show", record.id))


def wear(
    record: Record, states: Mapping[str, str], confidence: Confidence, config: Config
) -> Suggestion | None:
    """Age alone is never a reason to deprecate: it asks for the evidence to be read again."""

    def suggest(action: str, reason: str, *words: str) -> Suggestion:
        return Suggestion(record.id, record.title, action, reason, command(*words))

    if successor := record.superseded_by:
        reason = f"{successor} supersedes it, yet it is live"
        return suggest("deprecate", reason, "deprecate", record.id, "--by", successor)
    found = [states.get(source, "unverifiable") for source in record.source]
    weak = confidence.score < config.evolution.deprecation_confidence_threshold
    if "gone" in found and set(found) <= ({"gone", "unverifiable"} if weak else {"gone"}):
        reason = "its evidence is gone" if set(found) == {"gone"} else "all that can be checked is gone"
        return suggest("deprecate", reason, "deprecate", record.id)
    if "gone" in found or "changed" in found:
        reason = "part of its evidence is gone" if "gone" in found else "its evidence has changed"
        return suggest("reverify", reason, "verify", record.id)
    if (age := confidence.age_days) is not None and age > 2 * config.verify.staleness_threshold_days:
        return suggest(
            "reverify", f"nobody has confirmed it for {age:,} days", "verify", record.id, "--confirm"
        )
    if weak:
        return suggest(
            "reverify", f"its confidence is {confidence.score:.2f}", "verify", record.id, "--confirm"
        )
    return None
