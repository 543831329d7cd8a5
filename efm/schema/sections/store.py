"""Settings for saving, the pipeline and the log."""

from __future__ import annotations

from typing import Literal

from pydantic import Field

from efm.schema.sections.base import AnyCase, Many, Section, Share

Step = Literal["sync_embeddings", "generate_rules", "evolution_check", "reasoning_check", "harvest_check"]


class Automation(Section):
    human_review_required: bool = True
    """Nothing reaches the log unless a person approves it. Switch it with `efm config`."""
    pipeline_steps: Many[AnyCase[Step]] = Field(
        default=["sync_embeddings", "generate_rules", "evolution_check", "reasoning_check"]
    )
    """The steps that `efm pipeline` runs, in order."""
    pipeline_max_retries: int = Field(default=2, ge=0, le=10)
    """How often a step is tried again after the disk or a lock refused it."""
    pipeline_retry_delay: float = Field(default=1.0, ge=0, le=60)
    """Seconds before the first retry; doubled for each further one."""
    dedup_threshold: Share = 0.85
    """Text similarity from which an entry counts as a near-duplicate."""
    min_content_length: int = Field(default=15, ge=0)
    """The shortest title, in characters, that harvest makes a draft of."""
    auto_persist_confidence_threshold: Share | None = None
    """With review off, a plan's findings below this confidence still become drafts."""


class Compaction(Section):
    auto_compact: bool = True
    """Compact after Stop once the threshold is reached. Never in team mode, a merge or a rebase."""
    auto_suggest_threshold: float = Field(default=2.0, ge=1)
    """The threshold: lines in the log, divided by the lines that compaction would keep."""
    archive_dir: str = ".memory/archive"
    """Where history goes. It must be inside the project."""
    sort_output: bool = True
    """Order the compacted log by `created_at`."""


class Team(Section):
    enabled: bool = False
    """Write each save to its own file in `segments/`, so that pull requests never conflict."""
    default_branch: str | None = None
    """The only branch where segments are folded into the log. Default: the remote's, else main or master."""
