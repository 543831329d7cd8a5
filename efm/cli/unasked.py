"""The review gate for an agent whose client cannot ask a person. It holds even where no hook runs."""

from __future__ import annotations

from efm.core.agent_env import current_agent
from efm.core.errors import InvalidError
from efm.core.project import Project

_NEVER_ASK = ("codex", "gemini")
_MAY_NOT_ASK = (*_NEVER_ASK, "copilot")  # it does ask in a terminal, but nothing tells whether it has one


def saves_are_drafts() -> bool:
    return current_agent() in _MAY_NOT_ASK and _review_is_on()


def refuse_changes(arguments: list[str]) -> None:
    """Those that review is for. Settings are left to the hook, so that the agent can set a project up."""
    if current_agent() not in _NEVER_ASK or arguments[0] == "add":
        return
    from efm.agents.approval.efm_calls import objection

    if (reason := objection(arguments, True)) and not objection(arguments, False) and _review_is_on():
        raise InvalidError(
            f"{reason}, which needs a person's approval, and this agent's client cannot ask for it. "
            "Have the user run the command in their own terminal."
        )


def _review_is_on() -> bool:
    from efm.schema import settings

    project = Project.find()
    return project is not None and settings.load(project).config.automation.human_review_required
