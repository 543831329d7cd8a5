"""Settings for embedders and language models."""

from __future__ import annotations

from pydantic import Field

from efm.schema.sections.base import Positive, Section, Share
from efm.schema.sections.recall import Ranking


class EmbeddingSync(Section):
    batch_size: Positive = 20
    """Texts sent to the embedder at a time."""


class Embedding(Section):
    enabled: bool = True
    """Search by meaning as well as by keyword."""
    dedup_threshold: Share = 0.92
    """Cosine similarity from which two entries may be duplicates."""
    sync: EmbeddingSync = Field(default_factory=EmbeddingSync)
    search: Ranking = Field(default_factory=Ranking)


class Reasoning(Section):
    enabled: bool = False
    """Let a language model judge what the first stage of reasoning finds."""
    max_tokens: Positive = 4096
    """Most tokens in one reply."""
    token_budget: Positive = 16000
    """Most input in one request, counted in characters."""
    correlation_threshold: Positive = 2
    """Shared tags that make two entries related."""
    contradiction_detection: bool = True
    """Look for entries that contradict each other."""
    synthesis_min_group_size: int = Field(default=3, ge=2)
    """The smallest group of entries for which a summary is suggested."""
