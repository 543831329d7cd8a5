"""Giving, withdrawing and listing consent, as `efm consent` does."""

from __future__ import annotations

from typing import TYPE_CHECKING

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.providers import CLIENT, consent, hub
from efm.providers.consent import Grant
from efm.providers.services import SERVICES

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.schema.config import Config


def give(
    project: Project,
    config: Config,
    provider: str,
    *,
    address: str | None,
    key_env: str | None,
    everywhere: bool,
    conversations: bool,
) -> Json:
    provider = _known(provider)
    scope = consent.EVERYWHERE if everywhere else consent.scope(project)
    if conversations:
        grant = _allow_judge(provider, scope, address, key_env)
        notes = consent.conversation_notes(project, config, grant)
        return {**_shown(grant, conversations=True), "notes": notes}
    if provider == CLIENT:
        raise InvalidError("claude only judges conversations. To allow that, add --conversations.")
    if provider != "local":
        grant = consent.allow_remote(provider, scope, address, key_env)
        return {**grant._asdict(), "notes": consent.notes(config, grant)}
    model = config.embedding.providers.local.model or hub.DEFAULT_MODEL
    if address or key_env:
        raise InvalidError("The local embedder has no address and no key. Leave those options out.")
    if not hub.is_hub_name(model):
        raise InvalidError(f"{model} is a folder, so there is no download to consent to.")
    return {**consent.allow_download(model)._asdict(), "notes": ["`efm sync` downloads it."]}


def withdraw(project: Project, provider: str, *, everywhere: bool, conversations: bool) -> list[Json]:
    scope = None if everywhere else consent.scope(project)
    return [
        _shown(grant, conversations=kind)
        for kind in ([True] if conversations else [True, False])
        for grant in consent.revoke(_known(provider), scope, conversations=kind)
    ]


def listed() -> list[Json]:
    return [
        _shown(grant, conversations=kind)
        for kind in (False, True)
        for grant in consent.grants(conversations=kind)
    ]


def _allow_judge(provider: str, project: str, address: str | None, key_env: str | None) -> Grant:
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
    remote = (*SERVICES, CLIENT)
    if (name := provider.strip().lower()) not in (*remote, "local"):
        raise InvalidError(f"There is no provider {provider!r}. Choose from {', '.join(remote)} and local.")
    return name
