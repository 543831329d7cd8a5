"""JSON and SQLite for the hooks' common path, straight from their C modules.

The `json` and `sqlite3` packages wrap the same code, but import `re` and `datetime` on the way, which takes
over half as long as starting Python. Anything out of the ordinary is handed to those packages.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    import sqlite3
    from typing import Any
else:
    import _sqlite3 as sqlite3

__all__ = ["dumps", "loads", "sqlite3"]


class _Defaults:
    """What the C scanner reads from a `json.JSONDecoder`."""

    strict = True
    object_hook = object_pairs_hook = None
    parse_float = parse_constant = float
    parse_int = int


def loads(text: str) -> Any:
    try:
        from _json import make_scanner

        value, end = make_scanner(_Defaults)(text, 0)  # type: ignore[arg-type]
        if not text[end:].strip():
            return value
    except Exception:
        pass
    import json

    return json.loads(text)


def dumps(value: object) -> str:
    """Like `json.dumps`: ASCII, on one line."""
    try:
        from _json import encode_basestring_ascii, make_encoder

        encode = make_encoder(None, None, encode_basestring_ascii, None, ": ", ", ", False, False, True)  # type: ignore[arg-type]
        return "".join(encode(value, 0))
    except Exception:
        import json

        return json.dumps(value)
