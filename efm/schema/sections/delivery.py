"""Settings for what the agent is told, by hook or by rule file."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Positive, Section


class Rules(Section):
    enabled: bool = True
    """Write hard entries to `.claude/rules/ef-memory/`. When off, the hooks deliver them."""
    file_budget: Positive = 4000
    """Most characters of rule files that reading one file can load."""
    always_budget: Positive = 3000
    """Most characters of rule files that load in every conversation."""
    max_files: Positive = 300
    """Most rule files. The hooks deliver the hard entries that do not fit."""


class Hooks(Section):
    pre_edit_search_enabled: bool = True
    """Deliver the entries that apply to a file when it is read or edited. Guards hold either way."""
    prompt_search_enabled: bool = True
    """Deliver the entries that fit a prompt."""
    prompt_threshold: float = Field(default=0.6, ge=0.1, le=2)
    """The score from meaning, words and tags that brings an entry at a prompt. A clear leader needs less."""
    command_search_enabled: bool = True
    """Deliver the entries that fit a shell command, or the error of one that failed."""
    hold_unseen_s1: bool = True
    """Hold an edit back once if a hard S1 rule applies that this context has not seen."""
    max_entries: int = Field(default=3, ge=1, le=10)
    """Most entries in one delivery."""
