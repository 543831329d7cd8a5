"""What a plan's files say. Hooks read them, so no regular expression is used."""

from __future__ import annotations

from efm.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

    from efm.core.record import Record

PREFILL = "## Pre-loaded Context (from EF Memory)"
DISCOVERIES = "## Session Discoveries"
STEPS = "## Steps"
APPROVED = "## Approved plan"

_EARLIER = "## Earlier plan"
_PREFILL_END = "<!-- End of what was already in memory. Nothing above is harvested. -->"
_FINISHED = ("done", "complete", "completed", "finished", "closed")
_MOST_STEPS = 30


class Step:
    """A checkbox or a phase, on the line that `at` counts from 0."""

    __slots__ = ("at", "done", "text")

    def __init__(self, at: int, text: str, done: bool) -> None:
        self.at = at
        self.text = one_line(text, 300)
        self.done = done


def new_plan(task: str, created: str) -> str:
    return f"# Task Plan\n\n**Task**: {task}\n**Created**: {created}\n**Status**: In Progress\n\n{STEPS}\n"


def new_findings() -> str:
    return f"# Findings\n\n{DISCOVERIES}\n"


def new_progress(task: str) -> str:
    return f"# Progress Log\n\n**Task**: {task}\n"


def field(text: str, name: str) -> str:
    """The value of a line such as `**Task**: ...`."""
    for line in text.split("\n"):
        label, colon, value = line.partition(":")
        if colon and label.strip("* ").lower() == name:
            return one_line(value.removeprefix("**"), 300)
    return ""


def steps(text: str) -> list[Step]:
    """As in EFM 3.2, only `[DONE]` in its heading completes a phase, and that covers the phase's boxes."""
    found, phase_done = [], False
    for at, line in _outside_fences(text):
        if level := _level(line):
            title = line[level:].strip()
            is_phase = level > 2 and title.lower().startswith("phase ")
            phase_done = is_phase and "[done]" in title.lower()
            if is_phase:
                found.append(Step(at, title.replace("[DONE]", "").replace("[done]", ""), phase_done))
        elif (item := _item(line))[:3].lower() in ("[ ]", "[x]"):
            name = item[3:].strip()
            if name and not (name[0] == "(" and name[-1] == ")"):  # a template's placeholder
                found.append(Step(at, name, phase_done or item[1] != " "))
    return found


def is_finished(text: str) -> bool:
    listed = steps(text)
    declared = field(text, "status").lower().strip("[]*. ") in _FINISHED
    return declared or (bool(listed) and all(step.done for step in listed))


def ticked(text: str, step: Step) -> str:
    lines = text.split("\n")
    line = lines[step.at]
    lines[step.at] = f"{line.rstrip()} [DONE]" if _level(line) else line.replace("[ ]", "[x]", 1)
    return "\n".join(lines)


def with_steps(text: str, names: list[str]) -> str:
    """With open boxes at the end of the list of steps."""
    lines = text.rstrip("\n").split("\n")
    if STEPS not in lines:
        lines += ["", STEPS]
    start = lines.index(STEPS) + 1
    end = next((at for at in range(start, len(lines)) if _level(lines[at])), len(lines))
    while end > start and not lines[end - 1].strip():
        end -= 1
    lines[end:end] = [*[""] * (end == start), *(f"- [ ] {one_line(name)}" for name in names)]
    return "\n".join(lines) + "\n"


def with_approved(text: str, plan: str) -> str:
    """With the plan, word for word. If it has no boxes to tick, its outline becomes the steps.

    A revision cancels the open steps of the plan that was approved before it.
    """
    if plan.strip() in text:
        return text
    head, _, earlier = text.partition(f"\n{APPROVED}\n")
    dropped = {f"- [ ] {one_line(name)}" for name in _outline(earlier)}
    head = "\n".join(line for line in head.split("\n") if line not in dropped)
    if earlier:  # someone may have written in it, so it stays, with nothing left to tick
        head = f"{head}\n{_EARLIER}\n{_closed(earlier)}"
    listed = {step.text for step in steps(head)}
    if not steps(plan) and (names := [name for name in _outline(plan) if one_line(name, 300) not in listed]):
        head = with_steps(head, names)
    return f"{head.rstrip()}\n\n{APPROVED}\n\n{plan.strip()}\n"


def without_approved(text: str) -> str:
    """Without the plans from plan mode: a model wrote them, and they say what to do in one task."""
    return text.partition(f"\n{_EARLIER}\n")[0].partition(f"\n{APPROVED}\n")[0]


def _closed(plan: str) -> str:
    lines = plan.split("\n")
    for step in steps(plan):
        if not step.done:
            lines[step.at] = f"~~{lines[step.at].strip()}~~"
    return "\n".join(lines)


def is_other_task(text: str, plan: str) -> bool:
    """Whether the plan has neither its title nor a step in common with the one approved before it."""
    earlier = text.partition(f"\n{APPROVED}\n")[2]
    return bool(earlier.strip()) and _landmarks(earlier).isdisjoint(_landmarks(plan))


def _landmarks(plan: str) -> set[str]:
    names = [step.text for step in steps(plan)] or _outline(plan)
    return {name.lower() for name in (title(plan), *names[:-1]) if name}  # most plans end with the same step


def title(plan: str) -> str:
    """The first line that says more than "Plan"."""
    lines = (line.lstrip("# ").removeprefix("Plan:").strip() for line in plan.split("\n"))
    return next((line for line in lines if len(line.split()) > 1), "")


def with_prefill(findings: str, records: list[Record]) -> str:
    """One line for each entry, so that no entry's text can end the section."""
    head, heading, rest = without_prefill(findings).partition(DISCOVERIES)
    lines = [
        one_line(
            f"- `{each.id}`{' (hard)' * each.hard} {each.title}: {each.rule or each.implication or ''}", 700
        )
        for each in records
    ]
    section = "\n".join([PREFILL, "", *lines, "", _PREFILL_END, "", ""]) if lines else ""
    return f"{head.rstrip()}\n\n{section}{heading}{rest}"


def without_prefill(findings: str) -> str:
    kept, inside = [], False
    for line in findings.split("\n"):
        if 0 < _level(line) <= 2:
            inside = line.lstrip("# ").lower().startswith("pre-loaded context")
        if not inside:
            kept.append(line)
        inside = inside and line.strip() != _PREFILL_END
    return "\n".join(kept)


def notes(text: str) -> list[str]:
    """The lines that someone added to the findings or the progress log."""
    lines = (_item(line) or line.strip() for _, line in _outside_fences(without_prefill(text)))
    return [
        one_line(line, 300) for line in lines if line and not line.startswith(("#", "(", "<!--", "**Task"))
    ]


def _outline(plan: str) -> list[str]:
    """Numbered headings, else the items of numbered lists, else those of the plan's only list."""
    lines = [line for _, line in _outside_fences(plan)]
    headings = [line.lstrip("# ") for line in lines if _level(line)]
    items = [line for line in lines if _item(line) and not line[0].isspace()]
    options = (
        [
            _item(text) or text
            for text in headings
            if _item(text) or text.lower().startswith(("step ", "phase "))
        ],
        [_item(line) for line in items if line[0].isdigit()],
        [_item(line) for line in items if len(headings) <= 2],
    )
    return [name.replace("**", "") for name in next(filter(None, options), [])[:_MOST_STEPS]]


def _outside_fences(text: str) -> Iterator[tuple[int, str]]:
    fenced = False
    for at, line in enumerate(text.split("\n")):
        if line.lstrip().startswith(("```", "~~~")):
            fenced = not fenced
        elif not fenced:
            yield at, line


def _level(line: str) -> int:
    marks = len(line) - len(line.lstrip("#"))
    return marks if line[marks : marks + 1] == " " else 0


def _item(line: str) -> str:
    mark, _, rest = line.strip().replace("\t", " ").partition(" ")
    return rest.strip() if mark in ("-", "*", "+") or (mark[:-1].isdigit() and mark[-1] in ".)") else ""
