"""A pin as it is stored in `_meta.pins`: hashes and counts, and never the cited text.

Logs keep pins for ever. A release that changes what a field means must raise VERSION and still read this one.
"""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    from efm.core.record import Json

    T = TypeVar("T")

VERSION = 1
HEAD, TAIL = 200, 120
"""A longer trace keeps only this many tokens from its start and its end."""
CONTEXT = 12


class DamagedPinError(ValueError):
    """The object is not a pin that EFM wrote."""


class NewerPinError(ValueError):
    """A later release of EFM wrote the pin."""


class Pin:
    """A stored pin, checked. `docs/evidence.md` describes the fields."""

    def __init__(self, stored: Json) -> None:
        self._stored = stored
        version = self._field("v", 0)
        if version != VERSION:
            raise NewerPinError if version > VERSION else DamagedPinError
        self.kind = self._field("of", "text")
        self.digest = self._field("sum", "")
        self.checksum = self._field("crc", -1)
        self.top = self._field("top", -1)
        self.own = self._field("own", -1)
        self.size = self._field("n", 0)
        self.trace = self._field("trace", "")
        self.middle = self._field("mid", "")
        self.chunk = self._field("chunk", 1)
        self.before = self._field("pre", "")
        self.after = self._field("post", "")
        self.words = self._field("words", "")
        self.scope = self._field("in", "")
        self.whole = self._field("all", "")
        self.commonmark = self._field("md", 0)
        self.twins = self._field("twins", 0)
        self.namesakes = self._field("kin", 0)
        self.blob = self._field("blob", "")
        self.lines = self._pair("at")
        self.padding = self._pair("pad")
        if not self._is_coherent():
            raise DamagedPinError

    @property
    def head(self) -> str:
        """The part of the trace that is known to be unbroken."""
        return self.trace if self.size == len(self.trace) else self.trace[:HEAD]

    def _is_coherent(self) -> bool:
        if self.kind != "text":
            return self.kind == "folder" or (self.kind == "bytes" and bool(self.digest))
        traced = len(self.trace) == min(self.size, HEAD + TAIL)
        return traced and bool(self.digest) and self.chunk > 0 and not self.blob.strip("0123456789abcdef")

    def _field(self, key: str, default: T) -> T:
        value: T = self._stored.get(key, default)
        if type(value) is not type(default) or (isinstance(value, str) and not _is_hash(value)):
            raise DamagedPinError
        return value

    def _pair(self, key: str) -> tuple[int, int]:
        pair = self._field(key, [0, 0])
        if len(pair) != 2 or not all(type(number) is int and abs(number) < 10**9 for number in pair):
            raise DamagedPinError
        return pair[0], pair[1]


def _is_hash(text: str) -> bool:
    return len(text) <= 1024 and text.isascii()
