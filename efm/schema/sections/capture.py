"""Settings for drafts, harvest and plans. The section keeps its name from EFM 3.2."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Section


class Capture(Section):
    draft_auto_expire_days: int = Field(default=7, ge=0)
    """Days after which an unreviewed draft expires; 0 for never."""
    auto_draft_from_conversation: bool = True
    """Harvest drafts from the conversation in the background."""
    harvest_on_compact: bool = True
    """Harvest before Claude Code compacts the conversation."""
    auto_harvest_on_stop: bool = True
    """Harvest the plan's findings after each reply."""
    working_memory_dir: str = ".memory/working"
    """Where plans are kept. It must be inside the project."""
    auto_start_on_plan: bool = True
    """Start a plan when Claude Code enters plan mode."""
    prefill_on_plan_start: bool = True
    """Put relevant entries at the top of a new plan's findings."""
    max_prefill_entries: int = Field(default=5, ge=0, le=20)
    """How many of them, at most."""
    session_recovery: bool = True
    """Offer the latest unfinished plan to a new conversation."""
    require_complete_for_harvest: bool = False
    """With review off, findings of an unfinished plan still become drafts."""
