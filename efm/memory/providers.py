"""`Memory`'s methods for the user's consent to providers."""

from __future__ import annotations

from efm.core.errors import InvalidError
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json


class ProviderMethods(Base):
    def consent(
        self,
        provider: str,
        *,
        address: str | None = None,
        key_env: str | None = None,
        everywhere: bool = False,
    ) -> Json:
        """Let this project, or with `everywhere` all of the user's, send text to a remote provider.

        Without `address`, it is the one in the provider's own variable, else the usual one. For "local",
        allow the download of the model that the settings name. Returns the grant, with `notes` on it.
        """
        from efm.providers import consent, hub

        store, provider = self._store, _known(provider)
        if provider != "local":
            project = consent.EVERYWHERE if everywhere else consent.scope(store.project)
            grant = consent.allow_remote(provider, project, address, key_env)
            return {**grant._asdict(), "notes": consent.notes(store.config, grant)}
        model = store.config.embedding.providers.local.model or hub.DEFAULT_MODEL
        if address or key_env:
            raise InvalidError("The local embedder has no address and no key. Leave those options out.")
        if not hub.is_hub_name(model):
            raise InvalidError(f"{model} is a folder, so there is no download to consent to.")
        return {**consent.allow_download(model)._asdict(), "notes": ["`efm sync` downloads it."]}

    def revoke_consent(self, provider: str, *, everywhere: bool = False) -> list[Json]:
        """Withdraw the grants that cover this project, or all for the provider. Returns them."""
        from efm.providers import consent

        project = None if everywhere else consent.scope(self._store.project)
        return [grant._asdict() for grant in consent.revoke(_known(provider), project)]

    def consents(self) -> list[Json]:
        """The user's grants, for all projects."""
        from efm.providers import consent

        return [grant._asdict() for grant in consent.grants()]


def _known(provider: str) -> str:
    from efm.providers.services import SERVICES

    if (name := provider.strip().lower()) != "local" and name not in SERVICES:
        raise InvalidError(f"There is no provider {provider!r}. Choose from {', '.join(SERVICES)} and local.")
    return name
