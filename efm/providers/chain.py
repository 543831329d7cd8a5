"""The embedders that the settings name, in the order in which they are tried."""

from __future__ import annotations

from efm.providers import ProviderError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from efm.core.project import Project
    from efm.providers.embedding import Embedder
    from efm.schema.config import Config


def embedders(
    project: Project, config: Config, announce: Callable[[str], None] | None = None
) -> tuple[list[Embedder], list[str]]:
    """The chain's embedders that can be tried, in order, and why each of the others cannot.

    With `announce`, a missing local model is downloaded.
    """
    settings = config.embedding
    if not settings.enabled:
        return [], ["embeddings are off (embedding.enabled)"]
    ready: list[Embedder] = []
    reasons: list[str] = []
    for provider in dict.fromkeys([settings.provider, *settings.fallback]):
        try:
            if provider == "local":
                from efm.providers.local import LocalEmbedder

                ready.append(LocalEmbedder(project.root, settings.providers.local, announce))
            else:
                from efm.providers.remote import RemoteEmbedder

                ready.append(RemoteEmbedder(project, settings, provider))
        except ProviderError as error:
            reasons.append(str(error))
    return ready, reasons
