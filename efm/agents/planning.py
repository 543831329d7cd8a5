"""The hooks of working memory. They start plans, keep the approved one and queue its harvest."""

from __future__ import annotations

from efm.capture.plans import plan_files, plan_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.capture.plans.plan_files import Plan

_UNNAMED = "Plan session"
_HOW = (
    'Keep it current with `efm plan note "LESSON: ... (src/a.py:L3-L9)"`, and with `--todo STEP`, '
    "`--done STEP` or `--progress TEXT`. That works in plan mode too."
)


def on_start(call: Call) -> None:
    """Say where this conversation's plan stands, or offer the latest unfinished one."""
    plans = plan_files.plans(call.project, call.config)
    own = _own(call, plans)
    plan = own or (plan_files.latest_unfinished(plans) if call.config.v3.session_recovery else None)
    goes_on = call.event.origin != "new"
    if not plan or (not own and goes_on and plan.session):  # it did not take that plan up before
        return
    from efm.capture.plans import plan_work

    step = (
        _HOW
        if own
        else "It is not this conversation's, and another may be at work on it. If the user wants to go on "
        f"with it, run `efm plan resume {plan.name}`."
    )
    call.tell_model(
        plan_files.clean(f"EFM working memory. {plan_work.summary(plan_work.status(plan))}") + f"\n{step}"
    )


def on_prompt(call: Call) -> None:
    if call.event.planning:
        _start(call)


def on_started(call: Call) -> None:
    if not call.event.agent:  # a subagent shares its parent's session, but not its plan
        _start(call)


def on_approved(call: Call) -> None:
    if not call.event.agent and (approved := plan_files.clean(call.event.text).strip()):
        _keep(call, approved)


def on_stop(call: Call) -> None:
    """This comes after every reply, so it only looks at file times, and never clears a plan."""
    settings, session = call.config.v3, call.event.session
    compacting = call.event.kind == "compact"
    if settings.harvest_on_compact if compacting else settings.auto_harvest_on_stop:
        plans = (
            plan for plan in plan_files.plans(call.project, call.config) if plan.session in (session, "")
        )
        if any(plan.state.get("harvested") != plan.signature for plan in plans):
            call.enqueue("plan", session=session)


def _start(call: Call) -> None:
    if call.config.v3.auto_start_on_plan and not _own(call, plan_files.plans(call.project, call.config)):
        request = plan_files.clean(call.event.request()[:20_000]).strip()
        plan = plan_files.create(call.project, call.config, request or _UNNAMED, call.event.session)
        _announce(call, plan, f"EFM started a plan in {plan.shown}/.", request)


def _keep(call: Call, approved: str) -> None:
    title = plan_text.title(approved)
    plan = _own(call, plan_files.plans(call.project, call.config))
    needed = not plan or plan_text.is_other_task(plan.read(plan_files.TASK), approved)
    if needed and call.config.v3.auto_start_on_plan:
        plan = plan_files.create(call.project, call.config, title or _UNNAMED, call.event.session)
    if plan:
        named = f"**Task**: {title[:200] or _UNNAMED}\n"
        plan.edit(
            plan_files.TASK,
            lambda text: plan_text.with_approved(text.replace(f"**Task**: {_UNNAMED}\n", named, 1), approved),
        )
        _announce(
            call,
            plan,
            f"EFM kept the approved plan in {plan.shown}/{plan_files.TASK}.",
            f"{plan.task} {title}",
        )


def _announce(call: Call, plan: Plan, news: str, query: str) -> None:
    from efm.capture.plans import plan_work

    ids = plan_work.prefill(plan, call.config, call.index, query) if call.index else []
    known = f" What the memory has on the task is at the top of {plan_files.FINDINGS}." if ids else ""
    call.tell_model(f"{news}{known} {_HOW}")


def _own(call: Call, plans: list[Plan]) -> Plan | None:
    plan = plan_files.owned(plans, call.event.session)
    return plan if plan and not plan.finished else None
