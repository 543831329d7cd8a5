"""Settings for `efm verify` and for rulesets."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Many, Positive, Section


class Verify(Section):
    staleness_threshold_days: Positive = 90
    """Days without verification after which an entry is reported as stale."""
    allowed_commands: Many[str] = Field(default=["grep", "rg", "find", "wc", "head", "tail", "echo"])
    """The programs that an entry's `verify` command may name. It is analysed, never run."""
    rulesets: Many[str] = Field(default=[])
    """Ruleset files to apply, besides those in `.memory/rules/`."""
    fail_on_missing_path: bool = False
    """Whether a folder that a ruleset names and the project lacks is a failure, or only a warning."""
