"""One module for each SDK. Adapters only translate; screening, retries and checks happen above them.

Each has `answer(access, seconds, question) -> str`, and all but Anthropic's have
`embed(access, seconds, model, dimensions, texts, query) -> list[list[float]]`.
Clients are kept, so that a long sync reuses its connection.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from efm.providers import ProviderError

if TYPE_CHECKING:
    from pydantic import BaseModel


class Question(NamedTuple):
    model: str
    system: str
    prompt: str
    reply: type[BaseModel]
    max_tokens: int


def cut_off() -> ProviderError:
    return ProviderError("was cut off before the end of its answer; raise reasoning.max_tokens")


def declined(reason: object) -> ProviderError:
    return ProviderError(f"declined to answer ({reason})")
