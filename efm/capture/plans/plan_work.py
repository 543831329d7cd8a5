"""Working with a plan: choosing it, filling it from memory, writing in it and saying where it stands."""

from __future__ import annotations

import time

from efm.capture.plans import plan_files, plan_text
from efm.capture.plans.plan_files import FINDINGS, PROGRESS, TASK, Plan
from efm.core.errors import InvalidError, NotFoundError
from efm.core.text import count, one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.index.reader import Index
    from efm.schema.config import Config

_STALE_HOURS = 48
_LISTED = 8
_LONGEST_NOTE = 10_000


def choose(among: list[Plan], session: str, name: str | None) -> Plan:
    """The named plan, else the conversation's own, else one that has no owner. Never another's by chance."""
    if name:
        fitting = [plan for plan in among if plan.name == name] or [
            p for p in among if p.name.startswith(name)
        ]
    else:
        mine = plan_files.owned(among, session) or plan_files.owned(among, "")
        fitting = [mine] if mine else [] if session else among
    if len(fitting) == 1:
        return fitting[0]
    names = ", ".join(plan.name for plan in (fitting or among)[:_LISTED])
    if fitting:
        raise InvalidError(f"There are several plans: {names}. Name one with --plan.")
    lack = (
        f"There is no plan {name!r}"
        if name
        else "This conversation has no plan"
        if among
        else "There is no plan"
    )
    other = f", or take one over with `efm plan resume NAME` ({names})" if among else ""
    raise NotFoundError(f'{lack}. Start one with `efm plan start "TASK"`{other}.')


def prefill(plan: Plan, config: Config, index: Index, query: str) -> list[str]:
    """Put the entries that bear on the query at the top of the findings. Returns their ids."""
    from efm.search.query import search

    most = config.v3.max_prefill_entries
    if not (config.v3.prefill_on_plan_start and most and query.strip()) or plan.name == plan_files.LEGACY:
        return []
    hits = search(plan.project, config, index, query[:1000], mode="keyword", limit=most)
    records = [hit.record for hit in hits if not hit.record.archived]
    plan.edit(FINDINGS, lambda text: plan_text.with_prefill(text, records))
    return [record.id for record in records]


def checked(text: str) -> str:
    """A note without secrets and private text."""
    if len(text) > _LONGEST_NOTE:
        raise InvalidError(f"The note is past the limit of {_LONGEST_NOTE:,} characters. Split it.")
    if not (text := plan_files.clean(text).strip()):
        raise InvalidError("The note is empty, or all of it is private. Say what was found or done.")
    return text


def note(plan: Plan, text: str, kind: str) -> None:
    text = checked(text)
    if kind == "finding":
        plan.edit(FINDINGS, lambda findings: _with_finding(findings, text))
    elif kind == "todo":
        plan.edit(TASK, lambda task: plan_text.with_steps(task, [text]))
    elif kind == "done":
        plan.edit(TASK, lambda task: plan_text.ticked(task, _open_step(task, text)))
    elif kind == "progress":
        plan.edit(
            PROGRESS, lambda log: f"{log.rstrip()}\n\n## {plan_files.timestamp()}\n- {one_line(text)}\n"
        )
    else:
        raise InvalidError(f"{kind!r} is no kind of note. Use finding, progress, todo or done.")


def _with_finding(findings: str, text: str) -> str:
    heading = "" if plan_text.DISCOVERIES in findings else f"{plan_text.DISCOVERIES}\n\n"
    return f"{findings.rstrip()}\n\n{heading}{text}\n"


def _open_step(task: str, words: str) -> plan_text.Step:
    left = [step for step in plan_text.steps(task) if not step.done]
    if not left:
        raise InvalidError("The plan has no open step. Add one with --todo, or log this with --progress.")
    wanted = one_line(words, 300).lower()
    exact = [step for step in left if step.text.lower() == wanted][:1]
    fitting = exact or [step for step in left if wanted in step.text.lower()]
    if len(fitting) != 1:
        options = "; ".join(step.text for step in (fitting or left)[:_LISTED])
        raise InvalidError(
            f"{wanted!r} fits {count(len(fitting), 'open step')}. Quote one of these: {options}."
        )
    return fitting[0]


def status(plan: Plan) -> Json:
    steps = plan_text.steps(plan.read(TASK))
    idle = max(time.time() - plan.changed, 0) / 3600
    return {
        "name": plan.name,
        "task": plan.task,
        "folder": plan.shown,
        "session": plan.session or None,
        "finished": plan.finished,
        "idle_hours": round(idle, 1),
        "stale": idle >= _STALE_HOURS,
        "done": [step.text for step in steps if step.done],
        "open": [step.text for step in steps if not step.done],
        "progress": plan_text.notes(plan.read(PROGRESS)),
        "findings": plan_text.notes(plan.read(FINDINGS)),
    }


def summary(standing: Json) -> str:
    """A `status` in a few lines, however long the plan is."""
    state = "finished" if standing["finished"] else "unfinished"
    idle = f", idle for {count(int(standing['idle_hours'] / 24), 'day')}" if standing["stale"] else ""
    lines = [f"Plan {standing['name']} ({state}{idle}): {standing['task']}", f"Files: {standing['folder']}/"]
    for label, items, shown in (
        ("Done", standing["done"], standing["done"][-_LISTED:]),
        ("Open", standing["open"], standing["open"][:_LISTED]),
        ("Progress", standing["progress"], standing["progress"][-3:]),
        ("Findings", standing["findings"], standing["findings"][-3:]),
    ):
        if items:
            lines.append(
                f"{label}:" if len(shown) == len(items) else f"{label} ({len(shown)} of {len(items)}):"
            )
            lines += [f"- {one_line(item, 160)}" for item in shown]
    return "\n".join(one_line(line) for line in lines)
