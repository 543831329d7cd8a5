"""Settings for drafts, harvest and plans (under `v3`, as EFM 3.2 named them), `efm import` and `efm scan`."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Many, Positive, Section


class Capture(Section):
    draft_auto_expire_days: int = Field(default=7, ge=0)
    """Days after which an unreviewed draft expires, until it is restored; 0 for never."""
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


class Import(Section):
    supported_sources: Many[str] = Field(
        default=[
            "*.{md,markdown,mdx,rst,txt}",
            "*.{py,ts,tsx,js,jsx,mjs,cjs,go}",
            "*.{rs,java,kt,scala,rb,c,h,cc,cpp,hpp,cs,swift,php,sh,sql,tf}",
        ]
    )
    """The kinds of file that a scan reads, as globs. Rule files such as `.cursorrules` count as `*.md`."""
    doc_roots: Many[str] = Field(default=["."])
    """The folders and files that a scan looks in."""


class Scan(Section):
    max_documents: Positive = 20
    """Most files that one scan takes drafts from. The best are taken."""
    max_file_size_bytes: Positive = 5_242_880
    """A larger file is left out of a scan, and refused by `efm import`."""
    max_commits: int = Field(default=500, ge=0)
    """How many of the latest commits `efm digest --history` reads; 0 for none."""
    exclude_patterns: Many[str] = Field(
        default=[
            "**/{node_modules,venv,.venv,site-packages,__pycache__,dist,build}/**",
            "**/{vendor,_vendor,vendored,third_party}/**",
            "*.min.js",
        ]
    )
    """Globs that a scan leaves out, besides what git ignores."""
    high_value_filenames: Many[str] = Field(
        default=["INCIDENTS.md", "DECISIONS.md", "ARCHITECTURE.md", "RUNBOOK.md", "CLAUDE.md", "AGENTS.md"]
    )
    """Files with these names are read first."""
    relevance_keywords: Many[str] = Field(
        default=["MUST", "NEVER", "INVARIANT", "LESSON", "DECISION", "ROOT CAUSE", "WARNING", "BECAUSE"]
    )
    """The more of these a file has, in any letter case, the sooner it is read."""
