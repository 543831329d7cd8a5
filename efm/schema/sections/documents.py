"""Settings for `efm import` and `efm scan`."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Many, Positive, Section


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
