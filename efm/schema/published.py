"""The JSON Schemas that EFM publishes, generated from its models."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from efm.schema.config import Config
from efm.schema.entry import NewEntry
from efm.schema.ruleset import Ruleset

_MODELS: dict[str, type[BaseModel]] = {
    "entry.schema.json": NewEntry,
    "config.schema.json": Config,
    "ruleset.schema.json": Ruleset,
}


def schemas() -> dict[str, dict[str, Any]]:
    """Each schema, by its file name."""
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {name: {**dialect, **model.model_json_schema()} for name, model in _MODELS.items()}
