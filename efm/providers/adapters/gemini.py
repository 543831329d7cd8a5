"""Google's Gemini API."""

from __future__ import annotations

import math
from functools import lru_cache

from google import genai
from google.genai import types

from efm.providers.consent import Access
from efm.providers.question import Question, cut_off, declined


def embed(
    access: Access, seconds: float, model: str, dimensions: int | None, texts: list[str], query: bool
) -> list[list[float]]:
    config = types.EmbedContentConfig(output_dimensionality=dimensions)
    if "gemini-embedding-2" in model:  # it takes its task from a prefix
        prefix = "task: search result | query: " if query else "title: none | text: "
        texts = [prefix + text for text in texts]
    else:
        config.task_type = "RETRIEVAL_QUERY" if query else "RETRIEVAL_DOCUMENT"
    # One Content for each text: a plain list of strings is merged into a single input.
    contents: list[types.ContentUnion] = [types.Content(parts=[types.Part(text=text)]) for text in texts]
    client = _client(access, seconds)
    reply = client.models.embed_content(model=model, contents=contents, config=config)
    return [embedding.values or [] for embedding in reply.embeddings or []]


def answer(access: Access, seconds: float, question: Question) -> str:
    config = types.GenerateContentConfig(
        system_instruction=question.system,
        max_output_tokens=question.max_tokens,
        response_mime_type="application/json",
        response_json_schema=question.reply.model_json_schema(),
        automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
        automatic_continuation=False,  # further requests would be billed past max_tokens
    )
    client = _client(access, seconds)
    reply = client.models.generate_content(model=question.model, contents=question.prompt, config=config)
    if not reply.candidates:
        blocked = reply.prompt_feedback and reply.prompt_feedback.block_reason
        raise declined(blocked.value if blocked else "no candidate")
    ending = reply.candidates[0].finish_reason
    if ending and ending.value in ("MAX_TOKENS", "CONTINUATION"):
        raise cut_off()
    if ending and ending.value != "STOP":
        raise declined(ending.value)
    return reply.text or ""


@lru_cache(maxsize=4)
def _client(access: Access, seconds: float) -> genai.Client:
    options = types.HttpOptions(base_url=access.address, timeout=math.ceil(seconds * 1000))
    return genai.Client(api_key=access.key, vertexai=False, http_options=options)
