"""An Ollama server."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache

import ollama

from efm.providers.consent import Access
from efm.providers.question import Question, cut_off

_CONTEXT_STEP = 4096  # the server loads the model again whenever the window's size changes


def embed(
    access: Access, seconds: float, model: str, dimensions: int | None, texts: list[str], query: bool
) -> Sequence[Sequence[float]]:
    if "nomic-embed" in model:  # trained with these, and neither the server nor the SDK adds them
        texts = [("search_query: " if query else "search_document: ") + text for text in texts]
    client = _client(access, seconds)
    reply: ollama.EmbedResponse = client.embed(model, texts, truncate=True, dimensions=dimensions)
    return reply.embeddings


def answer(access: Access, seconds: float, question: Question) -> str:
    # A prompt longer than the window is cut without a word, so the window is sized generously to fit.
    tokens = len((question.system + question.prompt).encode()) // 2 + question.max_tokens
    window = (tokens // _CONTEXT_STEP + 1) * _CONTEXT_STEP
    client = _client(access, seconds)
    reply: ollama.ChatResponse = client.chat(
        question.model,
        [{"role": "system", "content": question.system}, {"role": "user", "content": question.prompt}],
        format=question.reply.model_json_schema(),
        options={"num_predict": question.max_tokens, "num_ctx": window, "temperature": 0},
    )
    if reply.done_reason == "length":
        raise cut_off()
    return reply.message.content or ""


@lru_cache(maxsize=4)
def _client(access: Access, seconds: float) -> ollama.Client:
    headers = {"authorization": f"Bearer {access.key}"} if access.key else None
    return ollama.Client(access.address, timeout=seconds, headers=headers, follow_redirects=False)
