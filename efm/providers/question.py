"""What a language model is asked, and the ways in which it can fail to answer."""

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
