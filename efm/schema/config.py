"""`.memory/config.json`: its model, its presets, and how a file becomes settings."""

from __future__ import annotations

import difflib
from collections.abc import Iterator
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, ValidationError, WithJsonSchema

from efm.core.errors import InvalidError
from efm.schema.sections.analysis import Consolidation, Evolution
from efm.schema.sections.base import AnyCase, Many, Section
from efm.schema.sections.capture import Capture, Import, Scan
from efm.schema.sections.checks import Verify
from efm.schema.sections.delivery import Hooks, Rules
from efm.schema.sections.providers import Embedding, Reasoning
from efm.schema.sections.search import Search
from efm.schema.sections.store import Automation, Compaction, Team

PRESETS: dict[str, dict[str, Any]] = {
    "minimal": {
        "automation": {"pipeline_steps": ["sync_embeddings", "generate_rules"]},
        "embedding": {"enabled": False},
        "v3": {
            "auto_draft_from_conversation": False,
            "auto_harvest_on_stop": False,
            "harvest_on_compact": False,
        },
    },
    "standard": {},
    "full": {"reasoning": {"enabled": True}},
}

# EFM 3.2 wrote these, and nothing depends on them any more. They are accepted without a warning.
INERT_KEYS = frozenset(
    {
        "$schema",
        "automation.dedup_check_on_capture",
        "automation.pipeline_after_approve",
        "automation.startup_check",
        "automation.startup_source_sample_size",
        "embedding.storage",
        "embedding.sync.auto_on_save",
        "evolution.incremental_checkpoint",
        "evolution.merge_auto_suggest",
        "import.require_line_numbers",
        "reasoning.model",
        "scan.auto_scan_on_init",
        "search.priority",
        "search.severity_order",
        "v3.auto_startup",
    }
)

# EFM 3.2 shipped a config with one string here, so the published schema allows that too.
_Folders = Annotated[Many[str], WithJsonSchema({"type": ["array", "string"], "items": {"type": "string"}})]


class Config(Section):
    """The settings of one EFM store. The file holds only what differs from its preset."""

    version: str = "1.5"
    """The format of this file."""
    efm_version: str | None = None
    """The release that last ran `efm init` here."""
    preset: AnyCase[Literal["minimal", "standard", "full"]] = "standard"
    """The defaults under this file."""
    paths: dict[str, _Folders] = Field(default={})
    """Named folders, for `${paths.NAME}` in rulesets."""
    automation: Automation = Field(default_factory=Automation)
    search: Search = Field(default_factory=Search)
    hooks: Hooks = Field(default_factory=Hooks)
    rules: Rules = Field(default_factory=Rules)
    verify: Verify = Field(default_factory=Verify)
    embedding: Embedding = Field(default_factory=Embedding)
    reasoning: Reasoning = Field(default_factory=Reasoning)
    evolution: Evolution = Field(default_factory=Evolution)
    consolidation: Consolidation = Field(default_factory=Consolidation)
    compaction: Compaction = Field(default_factory=Compaction)
    team: Team = Field(default_factory=Team)
    import_: Import = Field(default_factory=Import, alias="import")
    scan: Scan = Field(default_factory=Scan)
    v3: Capture = Field(default_factory=Capture)


def resolve(written: dict[str, Any]) -> Config:
    """Lay what the file says over its preset. InvalidError names each bad key."""
    preset = PRESETS.get(str(written.get("preset")).strip().lower(), {})
    try:
        return Config.model_validate(_overlay(preset, written))
    except ValidationError as error:
        problems = [
            f"{'.'.join(map(str, problem['loc']))}: {problem['msg']}, not {problem['input']!r:.60}"
            for problem in error.errors()
        ]
        raise InvalidError("; ".join(problems)) from None


def keys(model: type[BaseModel] = Config, prefix: str = "") -> Iterator[str]:
    """Every section and key, dotted."""
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        yield key
        if isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel):
            yield from keys(field.annotation, key + ".")


def unknown_keys(written: dict[str, Any]) -> list[str]:
    """A warning for each key that means nothing, with the nearest one that does."""
    known = list(keys())
    sections = {key.rpartition(".")[0] for key in known}

    def walk(section: dict[str, Any], prefix: str) -> Iterator[str]:
        for name, value in section.items():
            key = prefix + name
            if key in sections and isinstance(value, dict):
                yield from walk(value, key + ".")
            elif key not in known and key not in INERT_KEYS and not name.startswith("_"):
                misplaced = [other for other in known if other.rpartition(".")[2] == name.lower()]
                nearest = misplaced or difflib.get_close_matches(key.lower(), known, n=1, cutoff=0)
                yield f"unknown key {key!r}; the nearest known one is {nearest[0]!r}"

    return list(walk(written, ""))


def _overlay(base: dict[str, Any], top: dict[str, Any]) -> dict[str, Any]:
    """Objects merge and lists are replaced. A null stands for the default."""
    merged = dict(base)
    for key, value in top.items():
        if isinstance(value, dict):
            merged[key] = _overlay(base[key] if isinstance(base.get(key), dict) else {}, value)
        elif value is not None:
            merged[key] = value
    return merged
