"""The one entry that can stand for a group of duplicates."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING

from efm.core.record import SEVERITIES, TYPES, Record
from efm.core.text import one_line
from efm.text.claims.claim import topic

if TYPE_CHECKING:
    from efm.core.record import Json

_BULLETS = 6
_TITLE = 120


def merged(group: Sequence[Record]) -> Json:
    """The fields of the new entry, without id and `_meta`. The first of the group gives title and rule."""
    seed = group[0]
    ids = {record.id for record in group}
    types = Counter(record.type for record in group if record.type in TYPES)
    verified = [record.last_verified for record in group]
    fields = {key: value for record in reversed(group) for key, value in record.data.items() if value}
    fields |= {
        "type": types.most_common(1)[0][0] if types else "fact",
        "classification": "hard" if any(record.hard for record in group) else "soft",
        "severity": min((r.severity for r in group if r.severity and r.severity in SEVERITIES), default=None),
        "title": one_line(seed.title, _TITLE),
        "source": _union(record.source for record in group),
        "tags": _union((record.tags for record in group), str.casefold),
        "triggers": _union((record.triggers for record in group), str.casefold),
        "situations": _union((record.situations for record in group), str.casefold),
        "links": [link for link in _union(record.links for record in group) if link not in ids],
        "created_at": min(filter(None, (record.created_at for record in group)), default=None),
        "last_verified": min(filter(None, verified)) if all(verified) else None,
    }
    fields["content"] = _bullets(group, fields)
    return {key: value for key, value in fields.items() if key not in ("id", "_meta")}


def left_out(group: Sequence[Record], entry: Record) -> list[str]:
    """The values of the originals that the new entry has no room for, such as a second `verify` command."""
    merged_already = {"id", "_meta", "type", "classification", "severity", "title", "content", "rule"}
    merged_already |= {"implication", "source", "tags", "triggers", "links", "paths", "guard"}
    merged_already |= {"situations", "created_at", "last_verified"}
    return [
        f"{key} of {record.id}: {one_line(str(value), 200)}"
        for record in group
        for key, value in record.data.items()
        if value and key not in merged_already and value != entry.data.get(key)
    ]


def _bullets(group: Sequence[Record], fields: Json) -> list[str]:
    """Every distinct bullet, and any rule or implication that says more. The last holds the overflow."""
    said = set(topic(f"{fields['title']} {fields.get('rule', '')} {fields.get('implication', '')}"))
    further = [
        text for r in group for text in (r.rule, r.implication) if text and not said.issuperset(topic(text))
    ]
    bullets = _union([*(record.content for record in group), further], _wording) or [fields["title"]]
    if len(bullets) > _BULLETS:
        bullets[_BULLETS - 1 :] = ["; ".join(bullets[_BULLETS - 1 :])]
    return bullets


def _wording(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".")


def _union(lists: Iterable[list[str]], key: Callable[[str], str] = str) -> list[str]:
    distinct: dict[str, str] = {}
    for items in lists:
        for item in items:
            distinct.setdefault(key(item), item)
    return list(distinct.values())
