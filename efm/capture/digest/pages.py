"""A digest in pages that the client shows whole, and marking a page as judged."""

from __future__ import annotations

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import groupby
from operator import attrgetter

from efm.capture.digest.item import Item
from efm.capture.digest.judged import Judged
from efm.core import files
from efm.core.errors import NotFoundError, StorageError
from efm.core.secrets import redact, strip_private
from efm.core.text import one_line, printable
from efm.store import Store

_ROOM = 26_500  # the client shows 30,000 characters; the rest is for the lines around the items
_KEPT_MARKS = 100


@dataclass(frozen=True)
class Page:
    """`text` is the material under a heading for each of its `sources`, and is empty if nothing is left.

    `mark` names the page for `judged`. `more` says whether another page follows.
    """

    text: str = ""
    sources: list[str] = field(default_factory=list)
    mark: str = ""
    more: bool = False
    notices: list[str] = field(default_factory=list)


def whole(items: Iterable[Item]) -> Page:
    shown = [item for item in items if item.text]
    return Page(_text(shown), _sources(shown))


def next_page(store: Store, items: Iterable[Item]) -> Page:
    taken, more = _fitting(items)
    shown = [item for item in taken if item.text]
    return Page(_text(shown), _sources(shown), _set_aside(store, taken), more) if shown else Page()


def mark_judged(store: Store, mark: str) -> None:
    path = store.project.cache("digest", mark.strip().lower())
    if not (mark.strip().isalnum() and os.path.isfile(path)):
        raise NotFoundError(
            f"No page has the mark {one_line(mark, 40)!r}. Run `efm digest` again, and use its last line."
        )
    Judged.read(path).add_to(store.project)


def _fitting(items: Iterable[Item]) -> tuple[list[Item], bool]:
    taken: list[Item] = []
    room = _ROOM
    for item in items:
        if item.text:
            is_new = not taken or taken[-1].source != item.source or not taken[-1].text
            room -= _width(_body(item)) + (_width(_heading(item.source)) + 2 if is_new else 0) + 1
        if room < 0 and any(each.text for each in taken):
            # What stood at the end of a conversation is easier to tell if it is all on one page.
            others = [each for each in taken if each.source != item.source]
            return others if item.reaches and any(each.text for each in others) else taken, True
        taken.append(item)
    return taken, False


def _set_aside(store: Store, items: list[Item]) -> str:
    """Note what the page holds, so that its mark covers that and nothing that has been said since."""
    positions = dict(item.reaches for item in items if item.reaches)
    contents = Judged([item.key for item in items if item.key], positions)
    mark = sha256(contents.dumps().encode()).hexdigest()[:10]
    with suppress(StorageError, OSError):  # a read-only store can still be read
        folder = store.project.make_cache("digest")
        files.write_atomic(os.path.join(folder, mark), contents.dumps())
        for old in sorted(os.scandir(folder), key=lambda file: -file.stat().st_mtime)[_KEPT_MARKS:]:
            files.remove(old.path)
    return mark


def _text(items: list[Item]) -> str:
    return "\n\n".join(
        "\n".join([_heading(source), *map(_body, group)])
        for source, group in groupby(items, attrgetter("source"))
    )


def _sources(items: list[Item]) -> list[str]:
    return list(dict.fromkeys(item.source for item in items))


def _heading(source: str) -> str:
    return f"## {' '.join(printable(source).splitlines())}"


def _body(item: Item) -> str:
    """Indented, so that no text can pass for a heading or for the page's last line."""
    lines = printable(redact(strip_private(item.text))).splitlines()
    return "\n".join(f" {line}".rstrip() for line in lines)


def _width(text: str) -> int:
    """As the client counts: an emoji is two."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2
