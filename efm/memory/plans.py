"""Working memory: a plan for each long task."""

from __future__ import annotations

import os

from efm.core.errors import InvalidError, NotFoundError
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Literal

    from efm.capture.plans.plan_files import Plan
    from efm.core.record import Json
    from efm.store import Store


class PlanMethods(Base):
    """Without a name, "the plan" is that of the Claude Code conversation that runs this, if any does.

    A plan is reported as its `name`, `task`, `folder`, whether it is `finished`, its `done` and `open` steps,
    and its `findings` and `progress`.
    """

    def plan_start(self, task: str, *, steps: Iterable[str] = ()) -> Json:
        """Start a plan. `prefilled` has the ids of the entries put at the top of its findings."""
        from efm.capture.plans import plan_files, plan_work

        if not (task := plan_files.clean(task[:20_000]).strip()):
            raise InvalidError('A plan needs a task, as in `efm plan start "Move refunds to the gateway"`.')
        store = self._store
        checked = [plan_work.checked(step) for step in steps]
        plan = plan_files.create(store.project, store.config, task, _session())
        for step in checked:
            plan_work.note(plan, step, "todo")
        return _prefilled(store, plan, task)

    def plans(self) -> list[Json]:
        """Every plan, the one that was last started or resumed first."""
        from efm.capture.plans import plan_work

        return [plan_work.status(plan) for plan in _plans(self._store)]

    def plan_status(self, name: str | None = None) -> Json | None:
        """None if there is no plan to call "the plan"."""
        from efm.capture.plans import plan_work

        try:
            return plan_work.status(_chosen(self._store, name))
        except (NotFoundError, InvalidError):
            if name:
                raise
            return None

    def plan_resume(self, name: str | None = None) -> Json:
        """Take over a plan: the named one, else the conversation's own, else the latest unfinished."""
        from efm.capture.plans import plan_files

        store = self._store
        unfinished = [plan for plan in _plans(store) if not plan.finished]
        own = plan_files.owned(unfinished, _session()) if _session() else None
        if not (plan := _chosen(store, name) if name else own or plan_files.latest_unfinished(unfinished)):
            raise NotFoundError('There is no unfinished plan. Start one with `efm plan start "TASK"`.')
        plan.give_to(_session() or plan.session)
        return _prefilled(store, plan, plan.task)

    def plan_note(
        self,
        text: str,
        *,
        kind: Literal["finding", "progress", "todo", "done"] = "finding",
        name: str | None = None,
    ) -> Json:
        """Keep a finding, log progress, add a step, or tick the open step that contains `text`."""
        from efm.capture.plans import plan_work

        plan = _chosen(self._store, name)
        plan_work.note(plan, text, kind)
        if _session() and not plan.session:
            plan.give_to(_session())
        return plan_work.status(plan)

    def plan_harvest(self, name: str | None = None, *, dry_run: bool = False) -> Json:
        """Harvest the plan's new findings. Returns its `name`, the entries `saved` and the `drafts`."""
        store = self._store
        return _harvested(store, _chosen(store, name), dry_run=dry_run)

    def plan_clear(self, name: str | None = None) -> Json:
        """As `plan_harvest`, and then delete the plan, finished or not."""
        store = self._store
        plan = _chosen(store, name)
        result = _harvested(store, plan, dry_run=False)
        plan.remove()
        return result


def _session() -> str:
    return os.environ.get("CLAUDE_CODE_SESSION_ID", "")


def _plans(store: Store) -> list[Plan]:
    from efm.capture.plans import plan_files

    return plan_files.plans(store.project, store.config)


def _chosen(store: Store, name: str | None) -> Plan:
    from efm.capture.plans import plan_work

    return plan_work.choose(_plans(store), _session(), name)


def _prefilled(store: Store, plan: Plan, query: str) -> Json:
    from efm.capture.plans import plan_work

    ids = store.read(lambda index: plan_work.prefill(plan, store.config, index, query))
    return {**plan_work.status(plan), "prefilled": ids}


def _harvested(store: Store, plan: Plan, *, dry_run: bool) -> Json:
    from efm.capture.plans.harvest import harvest

    result = harvest(store, plan, dry_run=dry_run)
    saved, drafts = ([record.data for record in records] for records in (result.saved, result.drafts))
    return {"name": plan.name, "saved": saved, "drafts": drafts}
