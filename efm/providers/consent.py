"""What the user has allowed, kept in their own folder.

A repository's config may ask for a provider and a model. Whether anything is sent, to which address and
with which key is decided here alone.
"""

from __future__ import annotations

import json
import os
import re
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import urlsplit

from efm.core.errors import InvalidError
from efm.core.files import read_text, remove, storage_error, write_atomic
from efm.core.lock import FileLock
from efm.core.project import Project, user_home
from efm.providers import CLIENT, CONVERSATION_GRANTS, ProviderError
from efm.providers.services import SERVICES

if TYPE_CHECKING:
    from efm.schema.config import Config

EVERYWHERE = "*"


class Grant(NamedTuple):
    provider: str
    project: str
    """A project's folder, or `EVERYWHERE`."""
    address: str = ""
    address_given: bool = False
    """The user typed the address, so the provider's own variable has no say."""
    key_env: str = ""
    model: str = ""
    """For `local`, the model that may be downloaded."""


class Access(NamedTuple):
    address: str
    key: str


def scope(project: Project) -> str:
    """A project's name in the consent file. Linked worktrees share their main checkout's."""
    return os.path.dirname(project.main_store())


def grants(*, conversations: bool = False) -> list[Grant]:
    """Oldest first. Those for conversations are a list apart: neither kind covers the other."""
    path = _path(conversations)
    try:
        found = [Grant(**grant) for grant in json.loads(read_text(path).strip() or "[]")]
        if any(list(map(type, grant)) != list(map(type, Grant("", ""))) for grant in found):
            raise TypeError("a value has the wrong type")
    except (FileNotFoundError, NotADirectoryError):
        return []
    except (OSError, ValueError, TypeError) as error:
        raise ProviderError(
            f"{path} cannot be read ({error}). Delete it, then run `efm consent` again."
        ) from None
    return found


def allow_remote(
    provider: str, project: str, address: str | None, key_env: str | None, *, conversations: bool = False
) -> Grant:
    if key_env and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]{0,63}", key_env):
        raise InvalidError("--key-env takes the name of an environment variable, not the key itself.")
    url = _url(provider, address) if address else _usual_address(provider)
    return _keep(Grant(provider, project, url, bool(address), key_env or ""), conversations=conversations)


def allow_client(project: str) -> Grant:
    return _keep(Grant(CLIENT, project), conversations=True)


def allow_download(model: str) -> Grant:
    return _keep(Grant("local", EVERYWHERE, model=model))


def revoke(provider: str, project: str | None, *, conversations: bool = False) -> list[Grant]:
    """Withdraw what lets `project` use the provider; without one, every grant for it. Returns what went."""
    with _lock():
        before = grants(conversations=conversations)
        gone = [
            grant
            for grant in before
            if grant.provider == provider and (project is None or grant.project in (project, EVERYWHERE))
        ]
        _write([grant for grant in before if grant not in gone], conversations)
    return gone


def may_download(model: str) -> bool:
    return any(grant.provider == "local" and grant.model == model for grant in grants())


def granted(provider: str, project: Project) -> Grant:
    if _is_kept_inside(project):
        raise ProviderError("EFM_HOME is inside this project, so consent kept there does not count; move it")
    found = {grant.project: grant for grant in grants() if grant.provider == provider}
    if grant := found.get(scope(project)) or found.get(EVERYWHERE):
        return grant
    raise ProviderError(f"{provider} needs your consent here; give it with `efm consent {provider}`")


def judge_of(project: Project) -> Grant | None:
    """Who may be sent this project's conversations: the last one allowed here, else everywhere."""
    found = {grant.project: grant for grant in grants(conversations=True)}
    return None if _is_kept_inside(project) else found.get(scope(project)) or found.get(EVERYWHERE)


def access(grant: Grant) -> Access:
    """Where to send a request, and the key to send with it."""
    service = SERVICES[grant.provider]
    if not grant.address_given and os.environ.get(service.address_env):
        try:
            unchanged = _usual_address(grant.provider) == grant.address
        except InvalidError:
            unchanged = False
        if not unchanged:  # a project's Claude Code settings can set variables too
            raise ProviderError(
                f"{service.address_env} is not the address that you consented to ({grant.address}); "
                f"if you changed it yourself, run `efm consent {grant.provider}` again"
            )
    names = (grant.key_env,) if grant.key_env else service.key_envs
    key = next(filter(None, (os.environ.get(name, "").strip() for name in names)), "")
    if service.needs_key and not key:
        raise ProviderError(f"{grant.provider} has no key; set {' or '.join(names)}")
    return Access(grant.address, key)


def notes(config: Config, grant: Grant) -> list[str]:
    """What a new grant means under a project's settings."""
    said = []
    uses = {
        "embedding": "Entries, search queries and your prompts will be sent there, without secrets.",
        "reasoning": "The entries and drafts that it is asked about will be sent there, without secrets.",
    }
    for name, sent in uses.items():
        section = getattr(config, name)
        if not section.enabled or grant.provider not in (section.provider, *section.fallback):
            continue
        said.append(sent)
        wishes = getattr(section.providers, grant.provider)
        if wishes.host and wishes.host.rstrip("/") != grant.address:
            said.append(
                f"config.json names {wishes.host}, which is not used. If you trust it, pass --address."
            )
        if wishes.api_key_env not in (None, grant.key_env, *SERVICES[grant.provider].key_envs):
            said.append(
                f"config.json names the variable {wishes.api_key_env}, which is not read; see --key-env."
            )
    if not said:
        said.append(
            "Nothing is sent until embedding.provider or reasoning.provider names it, and is enabled."
        )
    try:
        access(grant)
    except ProviderError as error:
        said.append(f"Still missing: {error}.")
    return list(dict.fromkeys(said))


def conversation_notes(project: Project, config: Config, grant: Grant) -> list[str]:
    """What a new grant for conversations means."""
    from efm.providers import allowance, client

    said = [
        "Conversations that have ended, with any agent and earlier ones too, will be judged in the "
        "background. What `efm digest` shows is sent, and what comes back waits as drafts.",
        f"That spends your own quota: at most {allowance.CALLS_A_DAY} calls a day, over all your projects.",
    ]
    if not config.v3.auto_draft_from_conversation:
        said.append("Nothing is judged here while v3.auto_draft_from_conversation is off.")
    if _is_kept_inside(project):
        said.append("EFM_HOME is inside this project, so this consent does not count here; move it.")
    try:
        client.program() if grant.provider == CLIENT else access(grant)
    except ProviderError as error:
        said.append(f"Still missing: {error}.")
    return said


def _is_kept_inside(project: Project) -> bool:
    return bool(os.environ.get("EFM_HOME") and project.relative(os.path.abspath(user_home())))


def _usual_address(provider: str) -> str:
    service = SERVICES[provider]
    return _url(provider, os.environ.get(service.address_env) or service.address)


def _url(provider: str, address: str) -> str:
    url = address.strip().rstrip("/")
    if provider == "ollama" and "://" not in url:  # OLLAMA_HOST is commonly written as host or host:port
        url = f"http://{url}" if re.search(r":\d+$", url) else f"http://{url}:11434"
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        if usable and "@" not in parts.netloc and not parts.query:
            return url
    except ValueError:
        pass
    raise InvalidError(
        f"The address for {provider} must be an http or https URL without a password or a query, "
        f"such as {SERVICES[provider].address}."
    )


def _keep(grant: Grant, *, conversations: bool = False) -> Grant:
    def subject(of: Grant) -> tuple[str, str, str]:
        return of.provider, of.project, of.model

    with _lock():
        others = [other for other in grants(conversations=conversations) if subject(other) != subject(grant)]
        _write([*others, grant], conversations)
    return grant


def _write(kept: list[Grant], conversations: bool) -> None:
    if conversations and not kept:
        remove(_path(conversations))
    else:
        text = json.dumps([grant._asdict() for grant in kept], indent=2) + "\n"
        write_atomic(_path(conversations), text, durable=True)


def _lock() -> FileLock:
    try:
        os.makedirs(user_home(), exist_ok=True)
    except OSError as error:
        raise storage_error(user_home(), error) from error
    return FileLock(os.path.join(user_home(), "consent.lock"))


def _path(conversations: bool) -> str:
    return os.path.join(user_home(), CONVERSATION_GRANTS if conversations else "consent.json")
