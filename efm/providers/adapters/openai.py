"""OpenAI's embeddings and chat completions, and servers that imitate them."""

from __future__ import annotations

from functools import lru_cache

import openai
from pydantic import ValidationError

from efm.providers import ProviderError
from efm.providers.consent import Access
from efm.providers.question import Question, cut_off, declined


def embed(
    access: Access, seconds: float, model: str, dimensions: int | None, texts: list[str], query: bool
) -> list[list[float]]:
    if model == "text-embedding-ada-002":  # it has one size, and refuses to be asked for it
        dimensions = None
    client = _client(access, seconds)
    reply = client.embeddings.create(model=model, input=texts, dimensions=dimensions or openai.omit)
    items = sorted(reply.data, key=lambda item: item.index)
    if [item.index for item in items] != list(range(len(items))):
        raise ProviderError("returned vectors that do not match the texts sent")
    return [item.embedding for item in items]


def answer(access: Access, seconds: float, question: Question) -> str:
    try:
        client = _client(access, seconds)
        completion = client.chat.completions.parse(
            model=question.model,
            messages=[
                {"role": "system", "content": question.system},
                {"role": "user", "content": question.prompt},
            ],
            response_format=question.reply,
            max_completion_tokens=question.max_tokens,
        )
    except openai.LengthFinishReasonError:
        raise cut_off() from None
    except openai.ContentFilterFinishReasonError:
        raise declined("content_filter") from None
    except ValidationError:
        return ""  # reported like any other provider's malformed answer
    message = completion.choices[0].message
    if message.refusal:
        raise declined("refusal")
    return message.content or ""


@lru_cache(maxsize=4)
def _client(access: Access, seconds: float) -> openai.OpenAI:
    return openai.OpenAI(api_key=access.key, base_url=access.address, timeout=seconds, max_retries=0)
