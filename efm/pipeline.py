"""The steps that keep everything derived from the log fresh. Also `python -m efm.pipeline`."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal

from efm.core.errors import EfmError, InvalidError, StorageError
from efm.core.text import count
from efm.delivery import rule_files
from efm.store import Store, indexing, jobs

Progress = Callable[[int, int], None]
SYNC = "sync_embeddings"


@dataclass
class StepResult:
    """`findings` are what the step found that nobody has been told of."""

    step: str
    status: Literal["done", "unchanged", "failed"]
    summary: str
    findings: list[str] = field(default_factory=list)


@dataclass
class Pipeline:
    """`download` allows fetching the embedding model; `deadline`, a `time.monotonic()`, bounds embedding."""

    store: Store
    download: bool = False
    full: bool = False
    deadline: float | None = None
    progress: Progress | None = None

    def run(self, steps: Sequence[str] | None = None) -> list[StepResult]:
        """A step that fails is reported, and the others go on."""
        if unknown := [step for step in steps or () if step not in _STEPS]:
            raise InvalidError(f"{unknown[0]!r} is no step of the pipeline. Choose from {', '.join(_STEPS)}.")
        results = [self._attempt(step) for step in steps or self.store.config.automation.pipeline_steps]
        # The start counts doubtful evidence by itself, so it is told only of the other steps' findings.
        if findings := [line for result in results if result.step != SYNC for line in result.findings]:
            jobs.leave_notices(self.store.project, [" ".join(findings)], for_start=True)
        return results

    def _attempt(self, step: str) -> StepResult:
        settings = self.store.config.automation
        delays = [settings.pipeline_retry_delay * 2**retry for retry in range(settings.pipeline_max_retries)]
        while True:
            try:
                summary, findings = _STEPS[step](self)
                return StepResult(
                    step, "done" if summary else "unchanged", summary or "nothing to do", findings
                )
            except Exception as error:
                if isinstance(error, StorageError) and delays:  # a lock or a disk may come free
                    time.sleep(delays.pop(0))
                    continue
                return StepResult(step, "failed", str(error) if isinstance(error, EfmError) else repr(error))

    def _sync(self) -> tuple[str, list[str]]:
        from efm.checks import verification

        changed = indexing.sync(self.store, full=self.full)
        indexing.judge_breadth(self.store)
        findings = verification.refresh(self.store)
        parts = [f"{count(changed, 'entry')} indexed"] if changed else []
        parts += ["evidence checked"] if findings else []
        if self.store.config.embedding.enabled:
            from efm.store import vectors

            parts.append(
                vectors.fill(
                    self.store, download=self.download, progress=self.progress, deadline=self.deadline
                )
            )
        return "; ".join(filter(None, parts)), findings

    def _rules(self) -> tuple[str, list[str]]:
        changes = rule_files.refresh(self.store, thorough=self.deadline is None)
        done = [
            f"{count(len(changes[how]), 'rule file')} {how}" for how in ("written", "removed") if changes[how]
        ]
        return ", ".join(done), []

    def _evolution(self) -> tuple[str, list[str]]:
        from efm.analysis import evolution

        return evolution.step(self.store)

    def _reasoning(self) -> tuple[str, list[str]]:
        from efm.analysis import reasoning

        return reasoning.step(self.store)

    def _harvest(self) -> tuple[str, list[str]]:
        from efm.capture.plans import harvest

        return " ".join(harvest.job(self.store)), []


_STEPS = {
    SYNC: Pipeline._sync,
    "generate_rules": Pipeline._rules,
    "evolution_check": Pipeline._evolution,
    "reasoning_check": Pipeline._reasoning,
    "harvest_check": Pipeline._harvest,
}

if __name__ == "__main__":
    import runpy
    import sys

    sys.argv[1:1] = ["pipeline"]
    runpy.run_module("efm", run_name="__main__")
