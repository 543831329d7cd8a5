"""The state of a store, gathered from every part of EFM."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.agents import conversations as transcripts
from efm.capture.judge import unattended
from efm.checks.coverage import Coverage
from efm.core.text import count
from efm.drafts.listing import count_pending, expiry_notices
from efm.guards import rulesets
from efm.index import listings
from efm.store import Store, health
from efm.store.failures import failures

if TYPE_CHECKING:
    from efm.core.record import Json

_MOST_GAPS = 5


def status(store: Store) -> Json:
    report: Json = store.read(
        lambda index: {
            "totals": index.meta["totals"],
            "problems": index.meta["problems"],
            "conflicts": index.conflicts(),
            "in_doubt": index.in_doubt(),
            "warnings": health.concerns(store, index) + ([index.unusable] if index.unusable else []),
        }
    )
    report["warnings"] += _uncovered(store) + expiry_notices(store.project, store.config)
    totals = report.pop("totals")
    counts = {name: totals[name] for name in ("live", "archived", "deprecated", "hard", "guards")}
    return {
        "root": store.project.root,
        "preset": store.config.preset,
        "team": store.log.team,
        "entries": {**counts, "other_scopes": totals["other_scopes"]},
        "lines": totals["lines"],
        "obsolete_lines": totals["lines"] - totals["kept"],
        "drafts": count_pending(store.project, store.config),
        "conversations": unattended.standing(store, transcripts),
        **report,
        "untracked": health.untracked(store),
        "failures": failures(store.project),
    }


def _uncovered(store: Store) -> list[str]:
    """The entries whose `paths` miss their files, those with a guard first."""
    coverage = Coverage(store.project)
    records = sorted(store.read(listings.with_paths), key=lambda record: not record.guard)
    lines = [f"{record.id}: {gaps[0].message}" for record in records if (gaps := coverage.gaps(record))]
    if more := len(lines[_MOST_GAPS:]):
        lines[_MOST_GAPS:] = [f"{count(more, 'more entry')} whose `paths` miss their files (`efm verify`)"]
    return lines + coverage.ruleset_gaps(rulesets.load(store.project, store.config).records)
