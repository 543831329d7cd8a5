"""Changing the values in a JSON text, while its comments and its layout stay."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\]|\\.)*"|(//[^\n]*|/\*.*?\*/)', re.DOTALL)
_BEFORE_ITEM = re.compile(r"[\s,:]*")
_read_at = json.JSONDecoder().raw_decode


def without_comments(text: str) -> str:
    """Blanked out, so that all else keeps its place."""
    return _STRING_OR_COMMENT.sub(lambda found: re.sub(".", " ", found[0]) if found[1] else found[0], text)


def comments(text: str) -> list[str]:
    return list(filter(None, _STRING_OR_COMMENT.findall(text)))


def rewritten(text: str, data: object) -> str:
    """`text`, whose lines end in `\\n`, made to hold `data`."""
    plain = without_comments(text)
    start = len(plain) - len(plain.lstrip())
    indent = re.search(r'^[ \t]+(?=")', plain, re.MULTILINE)
    editor = _Editor(text, plain, indent[0] if indent else "  ")
    return text[:start] + editor.value(start, data, "\n") + text[len(plain.rstrip()) :]


@dataclass(frozen=True)
class _Item:
    """Of an object or a list. `gap` is what stands before it, less the comma; `start` is its value's."""

    gap: str
    key: str
    opening: int
    start: int
    end: int
    value: object


@dataclass(frozen=True)
class _Editor:
    text: str
    plain: str
    indent: str

    def value(self, start: int, new: Any, margin: str) -> str:
        """The text for the value at `start`. `margin` begins a line at its depth."""
        old, end = _read_at(self.plain, start)
        if old == new:
            return self.text[start:end]
        if type(old) is not type(new) or not isinstance(new, dict | list):
            kept = "".join(comment + margin for comment in comments(self.text[start:end]))
            return kept + self._dump(new, margin)
        items, inner = list(self._items(start)), margin + self.indent
        missing: dict[Any, Any] = dict(new) if isinstance(new, dict) else dict(enumerate(new))
        parts: list[str] = []
        carried = ""
        for item in items:
            place = item.key if isinstance(new, dict) else len(parts)
            gap = _after(carried, item.gap, inner)
            if place in missing and (
                place == item.key or len(old) == len(new) or missing[place] == item.value
            ):
                value = self.value(item.start, missing.pop(place), inner)
                parts.append(gap + self.text[item.opening : item.start] + value)
                carried = ""
            else:
                inside = comments(self.text[item.opening : item.end])
                carried = gap.rstrip() + "".join(inner + comment for comment in inside)
        tail = _after(carried, self.text[items[-1].end if items else start + 1 : end - 1], margin)
        for place, value in missing.items():
            key = f"{json.dumps(place)}: " if isinstance(new, dict) else ""
            parts.append(tail.rstrip() + inner + key + self._dump(value, inner))
            tail = margin
        return (
            self.text[start] + ",".join(parts) + (tail if parts or tail.strip() else "") + self.text[end - 1]
        )

    def _items(self, container: int) -> Iterator[_Item]:
        end = container + 1
        while self.plain[opening := self._next(end)] not in "]}":
            between = zip(self.text[end:opening], self.plain[end:opening], strict=True)
            gap = "".join(sign for sign, meant in between if meant != ",")
            key, after_key = _read_at(self.plain, opening) if self.plain[container] == "{" else ("", opening)
            start = self._next(after_key)
            value, end = _read_at(self.plain, start)
            yield _Item(gap, key, opening, start, end, value)

    def _next(self, at: int) -> int:
        return skipped.end() if (skipped := _BEFORE_ITEM.match(self.plain, at)) else at

    def _dump(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self.indent, ensure_ascii=False).replace("\n", margin)


def _after(carried: str, gap: str, margin: str) -> str:
    """A removed item's comments, then the next gap, which must not continue a `//` line."""
    return carried + (margin if carried and not gap.startswith("\n") else "") + gap
