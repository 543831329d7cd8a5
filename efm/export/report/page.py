"""Putting the report's data, style and scripts into one file."""

from __future__ import annotations

import json
from base64 import b64encode
from hashlib import sha256
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from efm.core.record import Json

_SCRIPTS = ("elements.js", "address.js", "attention.js", "entries.js", "graph.js", "report.js")


def render(facts: Json) -> str:
    """Entries are data that the scripts show as text. The policy lets nothing else run or load."""
    scripts = [_read(name) for name in _SCRIPTS]
    hashes = " ".join(
        f"'sha256-{b64encode(sha256(script.encode()).digest()).decode()}'" for script in scripts
    )
    return Template(_read("report.html")).substitute(
        policy=f"default-src 'none'; style-src 'unsafe-inline'; img-src data:; script-src {hashes}",
        style=_read("report.css"),
        data=json.dumps(facts, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c"),
        scripts="\n".join(f"<script>{script}</script>" for script in scripts),
    )


def _read(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
