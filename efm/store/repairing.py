"""Repairing every log that may be written."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.log.repair import repair
from efm.store.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


def repair_logs(store: Store, *, dry_run: bool) -> Json:
    report: Json = {"damaged": [], "set_aside": [], "recovered": []}
    for log in store.own_logs():
        with log.lock():
            for key, found in vars(repair(log, dry_run=dry_run)).items():
                report[key] += found
    for problem in report["damaged"]:
        problem["file"] = store.project.relative(problem["file"]) or problem["file"]
    report["set_aside"] = [store.project.relative(path) or path for path in report["set_aside"]]
    if report["set_aside"] and store.on_saved:
        store.on_saved(store)
    return report
