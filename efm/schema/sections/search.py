"""Settings for search."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Section, Share


class Search(Section):
    max_results: int = Field(default=5, ge=1, le=100)
    """Most entries that a search returns."""


class Ranking(Section):
    bm25_weight: Share = 0.4
    """The keyword score's share of a hybrid score."""
    vector_weight: Share = 0.6
    """The vector score's share of a hybrid score."""
    hard_s1_boost: Share = 0.15
    """Added to the score of a hard S1 entry that matches."""
    hard_s2_boost: Share = 0.10
    """The same for S2."""
    hard_s3_boost: Share = 0.05
    """The same for S3."""
    confidence_weight: Share = 0.1
    """An entry's confidence, times this, is added to its score."""
    min_score: Share = 0.1
    """The least relevance, before boosts, that makes a hit."""
