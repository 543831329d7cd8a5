"""The state of a store, gathered from every part of EFM."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.agents.claude import transcripts
from efm.capture.judge import unattended
from efm.drafts.listing import count_pending
from efm.store import Store, health
from efm.store.failures import failures

if TYPE_CHECKING:
    from efm.core.record import Json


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
