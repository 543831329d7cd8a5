"""A ruleset: guards that need no entry, kept in a JSON file. An archetype ships one."""

from __future__ import annotations

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, ConfigDict, Field

from efm.schema.sections.base import AnyCase, Many, Section


def _upper(value: Any) -> Any:
    return value.strip().upper() if isinstance(value, str) else value


class RuleGuard(Section):
    """The same as an entry's `guard`."""

    model_config = ConfigDict(extra="forbid")

    forbid: str = Field(min_length=1)
    """The regular expression that a change must not introduce."""
    unless: str | None = None
    """A statement that also matches this is let through."""
    on: AnyCase[Literal["edit", "command"]] = "edit"
    """Whether files or shell commands are checked."""
    action: AnyCase[Literal["deny", "ask", "warn"]] | None = None
    """Default: deny for a FAIL rule, warn for a WARN rule. Only a FAIL rule can deny."""
    bad: Many[str] = Field(default=[])
    """Examples that it must flag."""
    good: Many[str] = Field(default=[])
    """Examples that it must pass."""


class Rule(Section):
    id: str = Field(pattern=r"^\w([\w.-]*\w)?$")
    """What reports and `efm: allow` comments call it."""
    name: str = ""
    """The rule, in one line."""
    description: str = ""
    """The reason, and what to do instead."""
    severity: Annotated[Literal["FAIL", "WARN"], BeforeValidator(_upper)] = "WARN"
    """FAIL stops a change; WARN only tells."""
    paths: Many[str] = Field(default=[])
    """Globs where it applies. `${paths.NAME}` stands for each folder under that name in config.json."""
    guard: RuleGuard | None = None
    """What it forbids."""
    type: str | None = None
    """From EFM 3.2. Its checks of entries are built into `efm verify`."""
    command_template: str | None = None
    """From EFM 3.2. It is reported as unsupported, and never run."""


class Ruleset(Section):
    """A file of guards in `.memory/rules/`."""

    version: str = "2.0"
    """The format of this file."""
    name: str = ""
    """What the rules are about."""
    description: str = ""
    """For its readers."""
    rules: list[Rule]
    """The checks."""
