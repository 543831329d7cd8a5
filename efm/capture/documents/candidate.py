"""A possible entry, and how it is put into words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from efm.capture.documents import titles, wording
from efm.capture.findings import MOST_BULLETS, TITLE_LENGTH
from efm.core.sources import Source
from efm.core.text import one_line

if TYPE_CHECKING:
    from efm.core.record import Json

WORTH_A_LOOK = 1.75
"""The score from which `efm import` makes a draft. The user chose the file, so the bar is low."""
WORTH_KEEPING = 2.75
"""The same for `efm scan`."""

_BULLET = 500
_TERSE = 24  # characters; "Order matters here" needs the next sentence to make a title


@dataclass(frozen=True)
class Candidate:
    entry: Json
    score: float


def candidate(
    score: float, kind: str, title: str, content: Iterable[str], source: list[str], **fields: Any
) -> Candidate:
    """`fields` must have a `rule` or an `implication`, and may have `hard`, which means S2 by default."""
    hard = fields.pop("hard", False)
    entry = {
        "type": kind,
        "classification": "hard" if hard else "soft",
        "title": titles.title(title),
        "content": list(dict.fromkeys(filter(None, map(excerpt, content))))[:MOST_BULLETS],
        "source": source,
        **({"severity": "S2"} if hard else {}),
        **{name: value for name, value in fields.items() if value},
    }
    return Candidate(entry, score)


def from_reading(score: float, reading: wording.Reading, source: str, about: str = "") -> Candidate:
    """`about` names the subject, for a statement that would not be understood away from its place."""
    parts, key = reading.sentences, reading.key
    at = parts.index(key)
    told = parts[max(at - wording.refers_back(key), 0) : at + 1]
    lead = told[0] if wording.dangles(key) else key
    if len(lead) < _TERSE and lead == key and parts[at + 1 :]:
        lead = f"{key} {parts[at + 1]}"
    crowded = len(about) + len(titles.title(lead)) + 2 > TITLE_LENGTH and not wording.refers_back(lead)
    told += [part for part in parts[at + 1 :] if wording.is_order(part)]
    binding = reading.order or reading.type == "constraint"
    others = [part for part in parts if part != key]
    effect = next(filter(wording.gives_reason, others), None) or next(
        filter(wording.names_harm, others), None
    )
    return candidate(
        score,
        reading.type,
        f"{about}: {lead}" if about and about not in lead and not crowded else lead,
        [*parts[: MOST_BULLETS - 1], " ".join(parts[MOST_BULLETS - 1 :])],
        [source],
        hard=binding and (reading.shouted or reading.marked or bool(re.search(r"(?i)\b(must|never)\b", key))),
        rule=" ".join(told) if binding or reading.choice else None,
        implication=effect or (None if binding or reading.choice else key),
    )


def lines(path: str, first: int, last: int) -> str:
    return str(Source("lines", path, lines=(first, last)))


def excerpt(text: str) -> str:
    """As many whole sentences as fit in a bullet."""
    kept = ""
    for sentence in wording.sentences(text[: 4 * _BULLET]):
        if kept and len(kept) + len(sentence) > _BULLET:
            break
        kept = f"{kept} {sentence}".strip()
    return one_line(kept, 2 * _BULLET)
