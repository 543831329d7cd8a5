"""Asking a language model for a structured answer: the chain, the budget and the cache."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, TypeVar

from pydantic import BaseModel, ValidationError

from efm.core.errors import StorageError
from efm.core.files import read_text, remove, write_atomic
from efm.core.project import Project
from efm.providers import ProviderError, consent
from efm.providers.adapters import Question
from efm.providers.requests import adapter, screen, send
from efm.providers.services import SERVICES
from efm.schema.sections.providers import RETIRED_MODELS

if TYPE_CHECKING:
    from efm.schema.config import Config

M = TypeVar("M", bound=BaseModel)

_REPLIES = "replies"
_MAX_REPLIES = 2000


def ask(
    project: Project,
    config: Config,
    *,
    system: str,
    prompt: str,
    reply: type[M],
    check: Callable[[M], str | None] | None = None,
    deadline: float | None = None,
) -> M:
    """The first valid answer along the chain. The same question to the same model is asked only once.

    `check` returns what is wrong with an answer, such as an invented id; that answer is not kept, and the
    next provider is asked. `deadline` is a `time.monotonic()` for the whole chain.
    """
    settings = config.reasoning
    if not settings.enabled:
        raise ProviderError("language models are off (reasoning.enabled)")
    if (size := len(system) + len(prompt)) > settings.token_budget:
        raise ProviderError(
            f"the question has {size:,} characters; reasoning.token_budget allows {settings.token_budget:,}"
        )
    system, prompt = screen(system), screen(prompt)
    reasons = []
    for provider in dict.fromkeys([settings.provider, *settings.fallback]):
        model = getattr(settings.providers, provider).model
        if not model or model in RETIRED_MODELS:
            model = SERVICES[provider].language
        question = Question(model, system, prompt, reply, settings.max_tokens)
        try:
            return reply.model_validate_json(
                _answer(project, provider, question, _judge(reply, check), settings.timeout, deadline)
            )
        except ProviderError as error:
            reasons.append(str(error))
    raise ProviderError("; ".join(reasons))


def forget_replies(project: Project) -> None:
    """Drop every cached answer. One may quote any entry in its question, so none can be told safe."""
    for path in _cached(project):
        remove(path)


def _judge(reply: type[M], check: Callable[[M], str | None] | None) -> Callable[[str], str | None]:
    def fault(text: str) -> str | None:
        try:
            answer = reply.model_validate_json(text)
        except ValidationError:
            return "it is not the JSON that was asked for"
        return check(answer) if check else None

    return fault


def _answer(
    project: Project,
    provider: str,
    question: Question,
    fault: Callable[[str], str | None],
    seconds: float,
    deadline: float | None,
) -> str:
    grant = consent.granted(provider, project)
    content = [provider, grant.address, *question[:3], question.reply.model_json_schema()]
    path = project.cache(_REPLIES, hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32] + ".json")
    if os.path.isfile(path) and not fault(known := read_text(path)):
        return known
    name, access = f"{provider} ({question.model})", consent.access(grant)
    answer = adapter(provider).answer
    text: str = send(name, access, lambda: answer(access, seconds, question), seconds, deadline)
    if problem := fault(text):
        raise ProviderError(f"{name} gave an unusable answer: {problem}")
    _keep(project, path, text)
    return text


def _keep(project: Project, path: str, text: str) -> None:
    try:
        project.make_cache(_REPLIES)
        write_atomic(path, text)
        if len(kept := _cached(project)) > _MAX_REPLIES:
            for old in sorted(kept, key=os.path.getmtime)[: _MAX_REPLIES // 10]:
                remove(old)
    except (StorageError, OSError):
        pass  # the answer is paid for, so it is used even where it cannot be kept


def _cached(project: Project) -> list[str]:
    folder = project.cache(_REPLIES)
    return [os.path.join(folder, name) for name in os.listdir(folder)] if os.path.isdir(folder) else []
