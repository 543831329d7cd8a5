"""The syntax of `[[wiki-links]]`, and which entry a link means."""

from __future__ import annotations

import re

from efm.core.record import Record

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

# Code is not a link: `df[["a"]]`, `x[[0]]` and the shell's `[[ -f x ]]` are left alone.
LINK = r"`[^`\n]*`|(?<![A-Za-z0-9_\])])\[\[([^\s\[\]\"'|#][^\[\]|#\n]*)(?:#[^\[\]|\n]*)?(?:\|[^\[\]\n]*)?\]\]"
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".mp3", ".mp4", ".mov")


def wiki_links(text: str) -> list[str]:
    """The targets of `[[target]]`, `[[target|shown words]]` and `[[target#heading]]`."""
    if "[[" not in text:
        return []
    found = (target.strip() for target in re.findall(LINK, text) if any(map(str.isalpha, target)))
    return [target for target in found if not target.lower().endswith(_ATTACHMENTS)]


def targets(record: Record) -> list[str]:
    """All that an entry links to, as written: ids or titles."""
    return list(dict.fromkeys([*record.links, *wiki_links(record.text)]))


class Names:
    """Finds an entry by its id, its title or one of its `_meta.aliases`, in any letter case."""

    def __init__(self, records: Iterable[Record]) -> None:
        named = [(record.deprecated, record.id, _names(record)) for record in records]
        named.sort(key=lambda entry: not entry[0])  # a live entry wins a name
        self._ids = {_key(name): entry_id for _, entry_id, names in named for name in names}
        self._ids.update({_key(entry_id): entry_id for _, entry_id, _ in named})

    def resolve(self, target: str) -> str | None:
        """A vault's link may spell out its note's folder and ending."""
        return self._ids.get(_key(target)) or self._ids.get(
            _key(target.rpartition("/")[2]).removesuffix(".md")
        )


def _names(record: Record) -> list[str]:
    aliases = record.meta.get("aliases")
    return [record.title, *(map(str, aliases) if isinstance(aliases, list) else [])]


def _key(name: str) -> str:
    return " ".join(name.casefold().split())


def are_linked(one: Record, other: Record) -> bool:
    return other.id in targets(one) or one.id in targets(other)
