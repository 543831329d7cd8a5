"""A project's resolved settings, cached so that readers need not import pydantic."""

from __future__ import annotations

import os
import sys

from efm import __version__
from efm.core import cache, quick
from efm.core.errors import EfmError, InvalidError, NotTextError
from efm.core.files import read_text, signature, write_atomic
from efm.core.project import Project

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from efm.core.record import Json
    from efm.schema.config import Config


class Settings:
    """`config` has the attributes of a `Config`, as plain objects.

    If the file is unusable, `error` says why and `config` holds the defaults: a hook carries on with them,
    and a command stops.
    """

    def __init__(self, resolved: Json) -> None:
        self.config: Config = _namespaces(resolved["config"])
        self.config.paths = resolved["config"]["paths"]
        self.warnings: list[str] = resolved["warnings"]
        self.error: str | None = resolved["error"]


def load(project: Project) -> Settings:
    kept = project.cache("settings.json")
    # The models' folder is in the key because an install from git can bring new keys under the same version.
    models = os.path.join(os.path.dirname(__file__), "sections")
    key = f"{__version__} {signature(project.config)} {signature(models)}"
    if settings := cache.load(kept, Settings, key):
        return settings
    resolved = {"key": key, **_resolve(project)}
    try:
        if not resolved["error"]:  # the store may be another tool's, and then nothing is to be written in it
            project.make_cache()
            write_atomic(kept, quick.dumps(resolved))
    except (EfmError, OSError):
        pass  # a read-only store still answers
    return Settings(resolved)


def read_config(project: Project) -> Json:
    """What the file says, before any preset or default."""
    try:
        text = read_text(project.config)
    except FileNotFoundError:
        return {}
    except NotTextError:
        raise InvalidError("is not saved as UTF-8") from None
    except OSError as error:
        raise InvalidError(f"cannot be read ({error.strerror})") from None
    try:
        written = quick.loads(text) if text.strip() else {}
    except (ValueError, RecursionError) as error:
        raise InvalidError(f"is not valid JSON ({error})") from None
    if not isinstance(written, dict):
        raise InvalidError("must hold a JSON object")
    return written


def ruleset_files(project: Project, config: Config) -> list[str]:
    """As they are named, from the project's root. A configured one may be missing or outside the project."""
    folder = os.path.join(project.store, "rules")
    names = sorted(os.listdir(folder)) if os.path.isdir(folder) else []
    found = [os.path.relpath(os.path.join(folder, name), project.root) for name in names]
    return [
        *(path.replace(os.sep, "/") for path in found if path.lower().endswith(".json")),
        *config.verify.rulesets,
    ]


def _resolve(project: Project) -> Json:
    from efm.schema import config
    from efm.schema.sections.providers import retired_models

    try:
        written = read_config(project)
        warnings = [f"config.json: {warning}" for warning in config.unknown_keys(written)]
        resolved = config.resolve(written)
        warnings += retired_models(resolved.reasoning)
        return {"config": resolved.model_dump(), "warnings": warnings, "error": None}
    except InvalidError as error:
        message = f"{project.config}: {error}. Correct the file; `efm config` then shows the result."
        return {"config": config.resolve({}).model_dump(), "warnings": [], "error": message}


def _namespaces(value: Any) -> Any:
    if isinstance(value, dict):
        # `types.SimpleNamespace`, without the import.
        return type(sys.implementation)(**{key: _namespaces(item) for key, item in value.items()})
    return value
