"""Settings for evolution and consolidation."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Positive, Section, Share


class SourceQuality(Section):
    code: Share = 1.0
    """The quality of a source that cites lines of code."""
    function: Share = 1.0
    """The same for a symbol."""
    markdown: Share = 0.7
    """The same for a document or a heading in it."""
    commit: Share = 0.6
    """The same for a commit."""
    pr: Share = 0.5
    """The same for a pull request."""
    unknown: Share = 0.3
    """The same for any other source: a whole file or folder, a URL, a conversation."""


class ConfidenceWeights(Section):
    source_quality: Share = 0.30
    """The weight in confidence of the best source's quality."""
    age_factor: Share = 0.30
    """The weight of the time since the entry was verified, or else made."""
    verification_boost: Share = 0.15
    """The weight of a recent verification."""
    source_validity: Share = 0.25
    """The weight of the state that the evidence is in."""


class VerificationBoost(Section):
    full_boost_days: int = Field(default=30, ge=0)
    """Days for which a verification counts in full."""
    partial_boost_days: int = Field(default=90, ge=0)
    """Days for which it counts in part."""
    partial_boost_value: Share = 0.67
    """That part."""


class Evolution(Section):
    confidence_half_life_days: Positive = 120
    """Days in which the age part of confidence halves."""
    deprecation_confidence_threshold: Share = 0.3
    """The confidence below which an entry is flagged."""
    source_quality_weights: SourceQuality = Field(default_factory=SourceQuality)
    confidence_weights: ConfidenceWeights = Field(default_factory=ConfidenceWeights)
    verification_boost: VerificationBoost = Field(default_factory=VerificationBoost)


class Consolidation(Section):
    min_age_days: int = Field(default=7, ge=0)
    """Entries younger than this are not consolidated."""
    similarity_threshold: Share = 0.8
    """The share of words in common from which entries are consolidated, if nothing else sets them apart."""
    auto_consolidate: bool = False
    """Let the pipeline propose consolidations, as drafts."""
    cooldown_days: int = Field(default=7, ge=0)
    """Days between two automatic runs."""
