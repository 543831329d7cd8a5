"""Embedders and language models, each a thin adapter."""

from efm.core.errors import EfmError


class ProviderError(EfmError):
    """No model could answer. Callers carry on without one, and pass the reason on."""
