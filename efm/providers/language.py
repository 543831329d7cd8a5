"""Asking a language model for a structured answer: the chain, the budget and the cache."""

from __future__ import annotations

import hashlib
import json
import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from efm.core.errors import StorageError
from efm.core.files import read_text, remove, write_atomic
from efm.core.project import Project
from efm.providers import CLIENT, ProviderError, client, consent
from efm.providers.question import Question
from efm.providers.requests import adapter, screen, send
from efm.providers.services import SERVICES
from efm.schema.config import Config
from efm.schema.sections.providers import RETIRED_MODELS

M = TypeVar("M", bound=BaseModel)

_REPLIES = "replies"
_MAX_REPLIES = 2000
_JUDGE_TOKENS = 16_000  # a page can hold several lessons, and thinking counts too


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
    parse, reasons = partial(_parse, reply, check), []
    for provider in dict.fromkeys([settings.provider, *settings.fallback]):
        question = Question(_model(config, provider), system, prompt, reply, settings.max_tokens)
        try:
            return _answer(project, provider, question, parse, settings.timeout, deadline)
        except ProviderError as error:
            reasons.append(str(error))
    raise ProviderError("; ".join(reasons))


def ask_judge(
    grant: consent.Grant, config: Config, *, system: str, prompt: str, reply: type[M], seconds: float
) -> M:
    """Ask the one that a grant for conversations names. There is no fallback, and no copy is kept."""
    tokens = max(config.reasoning.max_tokens, _JUDGE_TOKENS)
    question = Question(_model(config, grant.provider), system, screen(prompt), reply, tokens)
    if grant.provider == CLIENT:
        text = client.answer(seconds, question)
    else:
        text = _send(grant, question, seconds, None)
    return _parse(reply, None, grant.provider, text)


def forget_replies(project: Project) -> None:
    """Drop every cached answer. One may quote any entry in its question, so none can be told safe."""
    for path in _cached(project):
        remove(path)


def _model(config: Config, provider: str) -> str:
    if provider == CLIENT:
        return client.MODEL
    model: str | None = getattr(config.reasoning.providers, provider).model
    return model if model and model not in RETIRED_MODELS else SERVICES[provider].language


def _parse(reply: type[M], check: Callable[[M], str | None] | None, who: str, text: str) -> M:
    try:
        answer = reply.model_validate_json(text)
    except ValidationError:
        raise ProviderError(f"{who} gave an unusable answer: it is not the JSON that was asked for") from None
    if check and (problem := check(answer)):
        raise ProviderError(f"{who} gave an unusable answer: {problem}")
    return answer


def _answer(
    project: Project,
    provider: str,
    question: Question,
    parse: Callable[[str, str], M],
    seconds: float,
    deadline: float | None,
) -> M:
    grant = consent.granted(provider, project)
    content = [provider, grant.address, *question[:3], question.reply.model_json_schema()]
    path = project.cache(_REPLIES, hashlib.sha256(json.dumps(content).encode()).hexdigest()[:32] + ".json")
    who = f"{provider} ({question.model})"
    with suppress(OSError, ValueError, ProviderError):
        return parse(who, read_text(path))
    answer = parse(who, text := _send(grant, question, seconds, deadline))
    _keep(project, path, text)
    return answer


def _send(grant: consent.Grant, question: Question, seconds: float, deadline: float | None) -> str:
    name, access = f"{grant.provider} ({question.model})", consent.access(grant)
    answer = adapter(grant.provider).answer
    text: str = send(name, access, lambda: answer(access, seconds, question), seconds, deadline)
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
