"""Groups of duplicates. Being a duplicate is not transitive, so each member must agree with every other."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping

from efm.analysis.live import Live
from efm.analysis.survey import Compared
from efm.core import times
from efm.core.record import Record
from efm.text.claims.claim import Claim
from efm.text.claims.conflicts import conflict
from efm.text.claims.differences import difference

LARGEST = 25


def clusters(entries: Live | Mapping[str, Record], compared: Iterable[Compared]) -> list[list[Record]]:
    """Each group starts with its most important entry, and grows along pairs of duplicates."""
    twins: dict[str, set[str]] = defaultdict(set)
    for one, other in (pair.ids for pair in compared if pair.verdict.kind == "duplicate"):
        twins[one].add(other)
        twins[other].add(one)
    records = {name: entries[name] for name in twins}
    claims = {name: Claim(records[name]) for name in twins}
    rank = {name: place for place, name in enumerate(sorted(twins, key=lambda n: importance(records[n])))}
    groups = []
    for component in _components(twins, rank):
        # Only the latest groups are tried, so that a thousand copies of one entry stay cheap.
        made: list[list[str]] = []
        for name in component:
            open_groups = (group for group in made[-LARGEST:] if len(group) < LARGEST)
            fitting = (g for g in open_groups if all(_agree(claims[name], claims[member]) for member in g))
            if home := next(fitting, None):
                home.append(name)
            else:
                made.append([name])
        groups += [[records[name] for name in group] for group in made if len(group) > 1]
    return groups


def importance(record: Record) -> tuple[int, int, float, float, str]:
    """Sorts first the more urgent, then the better sourced, the later verified and the earlier made."""
    verified, created = times.parse_or_none(record.last_verified), times.parse_or_none(record.created_at)
    return (
        record.urgency,
        -len(record.source),
        -verified.timestamp() if verified else 0.0,
        created.timestamp() if created else float("inf"),
        record.id,
    )


def _components(twins: Mapping[str, set[str]], rank: Mapping[str, int]) -> Iterable[list[str]]:
    done: set[str] = set()
    for seed in rank:
        if seed in done:
            continue
        done.add(seed)
        component = [seed]
        for name in component:
            component += twins[name] - done
            done |= twins[name]
        yield sorted(component, key=rank.__getitem__)


def _agree(one: Claim, other: Claim) -> bool:
    return not difference(one, other) and not ((found := conflict(one, other)) and found.sure)
