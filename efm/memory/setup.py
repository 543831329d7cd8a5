"""Creating a store, and reading and changing its settings."""

from __future__ import annotations

import os

from efm.core.project import Project
from efm.memory.base import Base

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self

    from efm.core.record import Json
    from efm.store.setup.config_file import ConfigFile


class SetupMethods(Base):
    @classmethod
    def create(
        cls,
        path: str | os.PathLike[str],
        *,
        preset: str | None = None,
        archetype: str | None = None,
        team: bool = False,
    ) -> Self:
        """Create `.memory/` in `path`, or complete the one there. Only `efm init` connects Claude Code."""
        from efm.store.setup.changes import Changes
        from efm.store.setup.create import plan_store

        changes = Changes(Project(path))
        plan_store(changes, preset=preset, archetype=archetype, team=team)
        changes.apply()
        return cls(path)

    def settings(self) -> Json:
        """Every setting in force, nested as in config.json."""
        return self._config_file().values()

    def setting(self, key: str) -> Any:
        """One setting or section, by its dotted key."""
        from efm.store.setup.config_file import full_key

        return self._config_file().value(full_key(key))

    def configure(self, key: str, value: object) -> Json:
        """Check and save a setting; None gives it back to the preset. Returns `key`, `value`, `warnings`."""
        from efm.core.errors import EfmError
        from efm.delivery import rule_files

        config = self._config_file()
        key = config.set(key, value)
        config.save()
        try:
            rule_files.refresh(self._store)
            return {"key": key, "value": config.value(key), "warnings": config.warnings}
        except EfmError as error:  # another key may still be wrong
            return {"key": key, "value": value, "warnings": [str(error)]}

    def _config_file(self) -> ConfigFile:
        from efm.store.setup.config_file import ConfigFile
        from efm.store.setup.identity import refuse_foreign

        refuse_foreign(self._project)
        return ConfigFile(self._project)
