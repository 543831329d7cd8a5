"""What a pipeline step has already looked at. It holds ids and digests, never an entry's words."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any

from efm.core import cache
from efm.core.files import write_atomic
from efm.core.project import Project


@dataclass
class Progress:
    """`seen` gives a mark for each entry, and holds while `basis` (settings, the day) stays the same."""

    basis: str = ""
    seen: dict[str, str] = field(default_factory=dict)
    found: dict[str, list[list[str]]] = field(default_factory=dict)
    logs: str = ""  # their signature at the time, which spares comparing the marks

    @classmethod
    def load(cls, project: Project, name: str) -> Progress:
        """Nothing seen, if the file is missing or damaged."""

        def parse(saved: dict[str, Any]) -> Progress:
            progress = cls(**saved)
            progress.seen = dict(progress.seen)
            progress.found = {k: [list(map(str, ids)) for ids in v] for k, v in dict(progress.found).items()}
            return progress

        return cache.load(project.cache("upkeep", f"{name}.json"), parse) or cls()

    def save(self, project: Project, name: str) -> None:
        project.make_cache("upkeep")
        write_atomic(project.cache("upkeep", f"{name}.json"), json.dumps(vars(self)))

    def changed(self, basis: str, marks: dict[str, str]) -> set[str]:
        """The entries to look at again."""
        seen = self.seen if basis == self.basis else {}
        return {name for name, mark in marks.items() if seen.get(name) != mark}
