"""Embedders and language models, each a thin adapter."""

from efm.core.errors import EfmError

CLIENT = "claude"
# A file of their own in the user's folder: hooks only look whether it is there, and no older EFM takes one
# of these grants for consent to send entries.
CONVERSATION_GRANTS = "consent-conversations.json"


class ProviderError(EfmError):
    """No model could answer. Callers carry on without one, and pass the reason on."""
