"""Stated limits on input. All are far above real use; past them, input is refused before any work is done."""

from __future__ import annotations

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

LINE_BYTES = 1024 * 1024
NESTING = 32
BATCH_ENTRIES = 20_000
BATCH_BYTES = 64 * 1024 * 1024


def _refuse_constant(name: str) -> None:
    raise ValueError(f"{name} is not JSON")


_decoder = json.JSONDecoder(parse_constant=_refuse_constant)


def parse_json(text: str) -> Any:
    """JSON that can be written out again. ValueError says what is wrong with anything else."""
    try:
        value = _decoder.decode(text)
    except RecursionError:
        raise ValueError(f"nested deeper than the limit of {NESTING} levels") from None
    if text.count("{") + text.count("[") > NESTING:
        check_nesting(value)
    if "\\ud" in text or "\\uD" in text:
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise ValueError("a \\u escape holds half of a surrogate pair") from None
    return value


def check_nesting(value: object) -> None:
    level = [value]
    for _ in range(NESTING + 1):
        containers = [item for item in level if isinstance(item, dict | list)]
        if not containers:
            return
        level = [
            inner for item in containers for inner in (item.values() if isinstance(item, dict) else item)
        ]
    raise ValueError(f"nested deeper than the limit of {NESTING} levels")
