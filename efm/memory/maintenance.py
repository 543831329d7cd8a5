"""The state of a store, and keeping it in order."""

from __future__ import annotations

from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from efm.core.record import Json
    from efm.pipeline import Progress


class MaintenanceMethods(Base):
    def status(self) -> Json:
        """Counts, and all that needs attention: `problems` in the log, `conflicts`, `untracked` files."""
        from efm.capture.judge import unattended
        from efm.drafts.listing import count_pending
        from efm.store import Store, health
        from efm.store.failures import failures

        store = Store(self._project, lenient=True)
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
            "root": self.root,
            "preset": store.config.preset,
            "team": store.log.team,
            "entries": {**counts, "other_scopes": totals["other_scopes"]},
            "lines": totals["lines"],
            "obsolete_lines": totals["lines"] - totals["kept"],
            "drafts": count_pending(store.project, store.config),
            "conversations": unattended.standing(store),
            **report,
            "untracked": health.untracked(store),
            "failures": failures(store.project),
        }

    def sync(self, *, full: bool = False, progress: Progress | None = None) -> Json:
        """Bring the index and the vectors up to date, downloading the model if need be. `full` rebuilds."""
        return self.pipeline(["sync_embeddings"], full=full, progress=progress)[0]

    def pipeline(
        self, steps: Sequence[str] | None = None, *, full: bool = False, progress: Progress | None = None
    ) -> list[Json]:
        """Run the configured steps, or those given. Each has `step`, `status`, `summary`, `findings`."""
        from efm.pipeline import Pipeline

        results = Pipeline(self._store, download=True, full=full, progress=progress).run(steps)
        return [vars(result) for result in results]

    def rules(self, *, dry_run: bool = False, clean: bool = False) -> Json:
        """Write the rule files, or with `clean` remove them. Returns the names `written` and `removed`."""
        from efm.delivery import rule_files

        store = self._store
        if clean:
            return rule_files.clean(store.project, dry_run=dry_run)
        return rule_files.refresh(store, thorough=True, dry_run=dry_run)

    def compact(self, *, dry_run: bool = False) -> Json:
        """Move superseded and deprecated lines to the archive. No entry's state changes."""
        from efm.store.compacting import compact

        return vars(compact(self._store, dry_run=dry_run))

    def repair(self, *, dry_run: bool = False) -> Json:
        """Set damaged lines aside, in `.memory/damaged/`. Nothing is discarded."""
        from efm.log.repair import repair

        store = self._store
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

    def purge(self, entry_id: str) -> None:
        """Remove an entry's text from every file that EFM keeps. Git's history is not rewritten."""
        from efm.memory.purging import purge

        purge(self._store, entry_id)
