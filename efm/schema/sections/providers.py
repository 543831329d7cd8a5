"""Settings for embedders and language models."""

from __future__ import annotations

from typing import Annotated, Literal

from pydantic import Field

from efm.schema.sections.base import AnyCase, Many, Positive, Section, Share
from efm.schema.sections.search import Ranking

EmbedderName = AnyCase[Literal["local", "gemini", "openai", "ollama"]]
LanguageName = AnyCase[Literal["anthropic", "openai", "gemini", "ollama"]]
Seconds = Annotated[float, Field(gt=0, le=3600)]
# A model's name can become part of a request's path, so it may not climb out of it or start a query.
ModelName = Annotated[str, Field(pattern=r"^\w+([-.:/@]\w+)*$", max_length=200)]

# Defaults of EFM 3.2, which its config files spell out. EFM's present default answers in their place.
RETIRED_MODELS = frozenset({"claude-sonnet-4-20250514", "gemini-2.0-flash", "gpt-4o-mini"})


class Remote(Section):
    model: ModelName | None = None
    """The model's id. Without one, EFM's default for this provider."""
    host: str | None = None
    """The address that the team uses. Only a hint: each user chooses theirs with `efm consent --address`."""
    api_key_env: str | None = None
    """The variable in which the team keeps the key. Only a hint, for `efm consent --key-env`."""


class RemoteEmbedder(Remote):
    dimensions: Positive | None = None
    """The length of a vector, for models that can shorten theirs."""


class LocalEmbedder(Section):
    model: str | None = None
    """A Hugging Face name, or a folder, with an ONNX model. Without one, Xenova/all-MiniLM-L6-v2."""
    pooling: AnyCase[Literal["mean", "cls"]] = "mean"
    """How the model's token vectors become one."""
    query_prefix: str = ""
    """Put before a query, for models that were trained with one."""
    document_prefix: str = ""
    """Put before an entry, likewise."""


class Embedders(Section):
    local: LocalEmbedder = Field(default_factory=LocalEmbedder)
    gemini: RemoteEmbedder = Field(default_factory=RemoteEmbedder)
    openai: RemoteEmbedder = Field(default_factory=RemoteEmbedder)
    ollama: RemoteEmbedder = Field(default_factory=RemoteEmbedder)


class EmbeddingSync(Section):
    batch_size: Positive = 20
    """Texts sent to a remote embedder at a time."""


class Embedding(Section):
    enabled: bool = True
    """Search by meaning as well as by keyword."""
    provider: EmbedderName = "local"
    """The embedder to try first. Any but `local` needs each user's `efm consent`."""
    fallback: Many[EmbedderName] = Field(default=["local"])
    """The embedders to try after it, in order."""
    providers: Embedders = Field(default_factory=Embedders)
    timeout: Seconds = 60
    """Seconds allowed for one batch at a remote embedder, retries included."""
    query_timeout: Seconds = 3
    """Seconds allowed for a query at a remote embedder."""
    min_similarity: Share = 0.22
    """A search finds nothing by meaning unless some entry is at least this similar to the query."""
    dedup_threshold: Share = 0.92
    """Cosine similarity from which two entries may be duplicates."""
    sync: EmbeddingSync = Field(default_factory=EmbeddingSync)
    search: Ranking = Field(default_factory=Ranking)


class LanguageModels(Section):
    anthropic: Remote = Field(default_factory=Remote)
    openai: Remote = Field(default_factory=Remote)
    gemini: Remote = Field(default_factory=Remote)
    ollama: Remote = Field(default_factory=Remote)


class Reasoning(Section):
    enabled: bool = False
    """Let a language model judge what the first stage of reasoning finds."""
    provider: LanguageName = "anthropic"
    """The language model to try first. Each needs each user's `efm consent`."""
    fallback: Many[LanguageName] = Field(default=[])
    """The language models to try after it, in order."""
    providers: LanguageModels = Field(default_factory=LanguageModels)
    timeout: Seconds = 90
    """Seconds allowed for one question to one provider, retries included."""
    max_tokens: Positive = 4096
    """Most tokens in one reply."""
    token_budget: Positive = 16000
    """Most input in one request, counted in characters."""
    sharpen_drafts: bool = False
    """With a language model enabled, let it tighten the wording of harvested and imported drafts."""
    correlation_threshold: Positive = 2
    """Shared tags that make two entries related."""
    contradiction_detection: bool = True
    """Look for entries that contradict each other."""
    synthesis_min_group_size: int = Field(default=3, ge=2)
    """The smallest group of entries for which a summary is suggested."""


def retired_models(settings: Reasoning) -> list[str]:
    """A warning for each retired model that these settings would ask."""
    chain = dict.fromkeys([settings.provider, *settings.fallback] if settings.enabled else [])
    return [
        f"{model} is retired or about to be, so the current default answers instead; "
        f"remove reasoning.providers.{name}.model"
        for name in chain
        if (model := getattr(settings.providers, name).model) in RETIRED_MODELS
    ]
