"""Anthropic's Messages API."""

from __future__ import annotations

from functools import lru_cache

import anthropic

from efm.providers.consent import Access
from efm.providers.question import Question, cut_off, declined


def answer(access: Access, seconds: float, question: Question) -> str:
    schema = anthropic.transform_schema(question.reply)
    client = _client(access, seconds)
    message = client.messages.create(  # not `parse`, which hides why a reply ended
        model=question.model,
        max_tokens=question.max_tokens,
        system=question.system,
        messages=[{"role": "user", "content": question.prompt}],
        output_config={"format": {"type": "json_schema", "schema": schema}},
    )
    if message.stop_reason in ("max_tokens", "model_context_window_exceeded"):
        raise cut_off()
    if message.stop_reason != "end_turn":
        raise declined(message.stop_reason)
    return "".join(block.text for block in message.content if block.type == "text")


@lru_cache(maxsize=4)
def _client(access: Access, seconds: float) -> anthropic.Anthropic:
    return anthropic.Anthropic(api_key=access.key, base_url=access.address, timeout=seconds, max_retries=0)
