"""What `efm plan` does. Without a name, the plan is that of `session`, the conversation that runs this."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from efm.capture.plans import plan_files, plan_work
from efm.capture.plans.harvest import harvest
from efm.capture.plans.plan_files import Plan
from efm.core.errors import InvalidError, NotFoundError
from efm.store import Store

if TYPE_CHECKING:
    from efm.core.record import Json


def start(store: Store, session: str, task: str, steps: Iterable[str]) -> Json:
    if not (task := plan_files.clean(task[:20_000]).strip()):
        raise InvalidError('A plan needs a task, as in `efm plan start "Move refunds to the gateway"`.')
    checked = [plan_work.checked(step) for step in steps]
    plan = plan_files.create(store.project, store.config, task, session)
    for step in checked:
        plan_work.note(plan, step, "todo")
    return _prefilled(store, plan, task)


def status(store: Store, session: str, name: str | None) -> Json | None:
    try:
        return plan_work.status(_chosen(store, session, name))
    except (NotFoundError, InvalidError):
        if name:
            raise
        return None


def resume(store: Store, session: str, name: str | None) -> Json:
    unfinished = [plan for plan in _plans(store) if not plan.finished]
    own = plan_files.owned(unfinished, session) if session else None
    plan = _chosen(store, session, name) if name else own or plan_files.latest_unfinished(unfinished)
    if not plan:
        raise NotFoundError('There is no unfinished plan. Start one with `efm plan start "TASK"`.')
    plan.give_to(session or plan.session)
    return _prefilled(store, plan, plan.task)


def note(store: Store, session: str, text: str, kind: str, name: str | None) -> Json:
    plan = _chosen(store, session, name)
    plan_work.note(plan, text, kind)
    if session and not plan.session:
        plan.give_to(session)
    return plan_work.status(plan)


def clear(store: Store, session: str, name: str | None) -> Json:
    plan = _chosen(store, session, name)
    result = _harvested(store, plan, dry_run=False)
    plan.remove()
    return result


def statuses(store: Store) -> list[Json]:
    return [plan_work.status(plan) for plan in _plans(store)]


def take_findings(store: Store, session: str, name: str | None, *, dry_run: bool) -> Json:
    return _harvested(store, _chosen(store, session, name), dry_run=dry_run)


def _plans(store: Store) -> list[Plan]:
    return plan_files.plans(store.project, store.config)


def _chosen(store: Store, session: str, name: str | None) -> Plan:
    return plan_work.choose(_plans(store), session, name)


def _prefilled(store: Store, plan: Plan, query: str) -> Json:
    ids = store.read(lambda index: plan_work.prefill(plan, store.config, index, query))
    return {**plan_work.status(plan), "prefilled": ids}


def _harvested(store: Store, plan: Plan, *, dry_run: bool) -> Json:
    result = harvest(store, plan, dry_run=dry_run)
    saved, drafts = ([record.data for record in records] for records in (result.saved, result.drafts))
    return {"name": plan.name, "saved": saved, "drafts": drafts}
