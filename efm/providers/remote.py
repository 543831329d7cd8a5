"""An embedder behind a provider's API."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from efm.core.project import Project
from efm.providers import ProviderError, consent
from efm.providers.embedding import Embedder
from efm.providers.services import SERVICES

if TYPE_CHECKING:
    from efm.schema.sections.providers import Embedding

# A token is at least one byte, so OpenAI's 8,192 tokens an input hold; the others cut long input themselves.
_MAX_BYTES = 8000
_MAX_BATCH = {"gemini": 100, "ollama": 256, "openai": 300_000 // _MAX_BYTES}


class RemoteEmbedder(Embedder):
    remote = True

    def __init__(self, project: Project, settings: Embedding, provider: str) -> None:
        grant = consent.granted(provider, project)
        chosen = getattr(settings.providers, provider)
        self._settings = settings
        self._provider = provider
        self._access = consent.access(grant)
        self._model: str = chosen.model or SERVICES[provider].embedder
        self._dimensions: int | None = chosen.dimensions
        self.name = f"{provider} ({self._model})"
        self.identity = repr((provider, grant.address, self._model, self._dimensions))
        self.batch_size = min(settings.sync.batch_size, _MAX_BATCH[provider])

    def _embed(self, texts: Sequence[str], *, query: bool, deadline: float | None) -> Sequence[Any]:
        from efm.providers.requests import adapter, screen, send

        embed = adapter(self._provider).embed
        # Screened before it is cut, since half a token no longer looks like one. No provider takes "".
        inputs = [screen(text).encode()[:_MAX_BYTES].decode(errors="ignore").strip() or "." for text in texts]
        seconds = self._settings.query_timeout if query else self._settings.timeout

        def request() -> list[list[float]]:
            rows = [
                list(row)
                for row in embed(self._access, seconds, self._model, self._dimensions, inputs, query)
            ]
            if self._dimensions and any(len(row) > self._dimensions for row in rows):
                raise ProviderError(
                    f"returned vectors longer than the {self._dimensions} dimensions asked for"
                )
            return rows

        return send(self.name, self._access, request, seconds, deadline)
