"""A possible entry, in its author's words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from efm.core.sources import Source
from efm.core.text import one_line
from efm.text.prose import split_sentences

if TYPE_CHECKING:
    from efm.core.record import Json

MOST_BULLETS = 6
BULLET_LENGTH = 500

_TITLE_LENGTH = 120
_SHORTEST_TITLE = 35
_EMOJI = re.compile(r"^[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff ]+(?=\S)")
_BREAK = re.compile(r"; | [—–] | --? |,? because ")


def candidate(kind: str, title: str, content: Iterable[str], source: list[str], **fields: Any) -> Json:
    """`fields` must have a `rule` or an `implication`, and may have `hard`, which means S2 by default."""
    hard = fields.pop("hard", False)
    return {
        "type": kind,
        "classification": "hard" if hard else "soft",
        "title": headline(title),
        "content": list(dict.fromkeys(filter(None, map(excerpt, content))))[:MOST_BULLETS],
        "source": source,
        **({"severity": "S2"} if hard else {}),
        **{name: value for name, value in fields.items() if value},
    }


def lines(path: str, first: int, last: int) -> str:
    return str(Source("lines", path, lines=(first, last)))


def sentences(text: str) -> list[str]:
    return split_sentences(one_line(text))


def excerpt(text: str) -> str:
    """As many whole sentences as fit in a bullet."""
    kept = ""
    for sentence in sentences(text[: 4 * BULLET_LENGTH]):
        if kept and len(kept) + len(sentence) > BULLET_LENGTH:
            break
        kept = f"{kept} {sentence}".strip()
    return one_line(kept, 2 * BULLET_LENGTH)


def headline(sentence: str) -> str:
    """One that is too long loses its explanation if it has one, and else its last words."""
    text = _EMOJI.sub("", one_line(sentence)).rstrip(".!:。") or sentence
    if re.match(r"[a-z]+ ", text):
        text = text[0].upper() + text[1:]
    if len(text) <= _TITLE_LENGTH:
        return text
    heads = (text[: found.start()] for found in _BREAK.finditer(text, _SHORTEST_TITLE, _TITLE_LENGTH))
    whole = [head for head in heads if head.count("`") % 2 == 0 and head.count("(") == head.count(")")]
    return (
        whole[-1] if whole else (text[:_TITLE_LENGTH].rpartition(" ")[0] or text[: _TITLE_LENGTH - 1]) + "…"
    )
