"""A command that failed, and the way of running it that then worked."""

from __future__ import annotations

from dataclasses import dataclass, field

from efm.text.shell import IDLE
from efm.text.shell_grammar import simple_commands

_PATIENCE = 6  # commands after which a success no longer answers the failure
_LONGEST_COMMAND = 600  # a longer one is a script, written for the occasion
_LOOKING = {*IDLE, "tee"}  # for these a status other than 0 is an answer, and not a failure


@dataclass
class _Failure:
    command: str
    goal: list[str]
    since: list[str] = field(default_factory=list)
    edited: bool = False


class Retries:
    """Is told of each command and edit in turn. Whether a pair teaches anything is for the judge to say."""

    def __init__(self) -> None:
        self._failures: list[_Failure] = []

    def edited(self) -> None:
        for failure in self._failures:
            failure.edited = True

    def ran(self, command: str, *, failed: bool) -> tuple[str, str] | None:
        """The command that failed before, and what has now worked in its place."""
        steps = _steps(command)
        if not steps:
            return None
        answered = [] if failed else [each for each in self._failures if _same_goal(each.goal, steps)]
        self._failures = [f for f in self._failures if f not in answered and len(f.since) < _PATIENCE]
        for failure in self._failures:
            failure.since.append(command)
        if failed:
            self._failures.append(_Failure(command, steps[-1]))
        if not answered:
            return None
        first = answered[0]
        if first.command != command:
            return first.command, command
        if first.edited or not first.since:  # the edit was the fix, or the failure was chance
            return None
        return command, " && ".join([*first.since[-2:], command])


def _steps(command: str) -> list[list[str]]:
    """The program and operands of each call that does something."""
    calls = simple_commands(command) if len(command) <= _LONGEST_COMMAND else []
    steps = (
        [word.rpartition("/")[2] or word for word in call.words if word[:1] != "-" and "=" not in word]
        for call in calls
    )
    return [step for step in steps if step and step[0] not in _LOOKING]


def _same_goal(goal: list[str], steps: list[list[str]]) -> bool:
    """The same program and task again, or the same operand through another program."""
    if any(set(goal[:2]) <= set(step) for step in steps):
        return True
    return len(goal) > 1 and any(goal[0] not in step and goal[-1] in step for step in steps)
