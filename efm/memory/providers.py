"""`Memory`'s methods for the user's consent to providers."""

from __future__ import annotations

from efm.core.errors import InvalidError
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.providers.consent import Grant


class ProviderMethods(Base):
    def consent(
        self,
        provider: str,
        *,
        address: str | None = None,
        key_env: str | None = None,
        everywhere: bool = False,
        conversations: bool = False,
    ) -> Json:
        """Let this project, or with `everywhere` all of the user's, send text to a remote provider.

        Without `address`, it is the one in the provider's own variable, else the usual one. For "local",
        allow the download of the model that the settings name. Returns the grant, with `notes` on it.

        `conversations` is a consent apart: the provider, or "claude" for the installed client, judges
        ended conversations in the background.
        """
        from efm.providers import CLIENT, consent, hub

        store, provider = self._store, _known(provider)
        project = consent.EVERYWHERE if everywhere else consent.scope(store.project)
        if conversations:
            grant = _allow_judge(provider, project, address, key_env)
            notes = consent.conversation_notes(store.project, store.config, grant)
            return {**_shown(grant, conversations=True), "notes": notes}
        if provider == CLIENT:
            raise InvalidError("claude only judges conversations. To allow that, add --conversations.")
        if provider != "local":
            grant = consent.allow_remote(provider, project, address, key_env)
            return {**grant._asdict(), "notes": consent.notes(store.config, grant)}
        model = store.config.embedding.providers.local.model or hub.DEFAULT_MODEL
        if address or key_env:
            raise InvalidError("The local embedder has no address and no key. Leave those options out.")
        if not hub.is_hub_name(model):
            raise InvalidError(f"{model} is a folder, so there is no download to consent to.")
        return {**consent.allow_download(model)._asdict(), "notes": ["`efm sync` downloads it."]}

    def revoke_consent(
        self, provider: str, *, everywhere: bool = False, conversations: bool = False
    ) -> list[Json]:
        """Withdraw the grants that cover this project, or all for the provider. Returns them.

        With `conversations`, only those for conversations go.
        """
        from efm.providers import consent

        project = None if everywhere else consent.scope(self._store.project)
        return [
            _shown(grant, conversations=kind)
            for kind in ([True] if conversations else [True, False])
            for grant in consent.revoke(_known(provider), project, conversations=kind)
        ]

    def consents(self) -> list[Json]:
        """The user's grants, for all projects. One for conversations has `conversations`."""
        from efm.providers import consent

        return [
            _shown(grant, conversations=kind)
            for kind in (False, True)
            for grant in consent.grants(conversations=kind)
        ]


def _allow_judge(provider: str, project: str, address: str | None, key_env: str | None) -> Grant:
    from efm.providers import CLIENT, consent

    if provider == "local":
        raise InvalidError("The local embedder cannot judge conversations. Choose claude, or ollama.")
    if provider != CLIENT:
        return consent.allow_remote(provider, project, address, key_env, conversations=True)
    if address or key_env:
        raise InvalidError("claude uses its own login, and takes no address or key. Leave those options out.")
    return consent.allow_client(project)


def _shown(grant: Grant, *, conversations: bool) -> Json:
    return grant._asdict() | ({"conversations": True} if conversations else {})


def _known(provider: str) -> str:
    from efm.providers import CLIENT
    from efm.providers.services import SERVICES

    remote = (*SERVICES, CLIENT)
    if (name := provider.strip().lower()) not in (*remote, "local"):
        raise InvalidError(f"There is no provider {provider!r}. Choose from {', '.join(remote)} and local.")
    return name
