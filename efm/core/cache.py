"""JSON files that EFM can do without: a missing, damaged or outdated one counts as absent."""

from __future__ import annotations

from efm.core import quick
from efm.core.files import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")


def load(path: str, parse: Callable[[Any], T], key: object = None) -> T | None:
    """`parse` may fail on a value of another shape. With `key`, the file must have been saved under it."""
    try:
        saved = quick.loads(read_text(path))
        return parse(saved) if key is None or saved["key"] == key else None
    except (OSError, ValueError, LookupError, TypeError, AttributeError, OverflowError, RecursionError):
        return None
