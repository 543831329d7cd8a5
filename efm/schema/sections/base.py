"""What all sections of config.json share."""

from __future__ import annotations

from typing import Annotated, Any, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

T = TypeVar("T")


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


Many = Annotated[list[T], BeforeValidator(_as_list)]
"""A list, for which one string may stand."""
AnyCase = Annotated[T, BeforeValidator(_lower)]
Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[int, Field(ge=1)]


class Section(BaseModel):
    """Sections hold data only: hooks read them from a cache, as plain objects with the same attributes.

    A key's docstring is its entry in the JSON Schema and in the manual.
    """

    model_config = ConfigDict(
        use_attribute_docstrings=True, populate_by_name=True, defer_build=True, allow_inf_nan=False
    )
