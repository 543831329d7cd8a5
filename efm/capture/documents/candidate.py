"""A possible entry, in its author's words."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from efm.capture.documents import marks
from efm.capture.documents.outline import Block
from efm.capture.findings import MOST_BULLETS, TITLE_LENGTH
from efm.core.sources import Source
from efm.core.text import one_line
from efm.text.prose import split_sentences

if TYPE_CHECKING:
    from efm.core.record import Json

_BULLET = 500
_SHORTEST_TITLE = 35
_EMOJI = re.compile(r"^[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff ]+(?=\S)")
_BREAK = re.compile(r"; | [—–] | --? |,? because ")


def candidate(kind: str, title: str, content: Iterable[str], source: list[str], **fields: Any) -> Json:
    """`fields` must have a `rule` or an `implication`, and may have `hard`, which means S2 by default."""
    hard = fields.pop("hard", False)
    return {
        "type": kind,
        "classification": "hard" if hard else "soft",
        "title": _title(title),
        "content": list(dict.fromkeys(filter(None, map(excerpt, content))))[:MOST_BULLETS],
        "source": source,
        **({"severity": "S2"} if hard else {}),
        **{name: value for name, value in fields.items() if value},
    }


def statement(path: str, block: Block, kind: str = "", about: str = "") -> Json | None:
    """A paragraph that is marked, or that stands where each one is of this `kind`. `about` is its subject."""
    labelled, text = marks.label(one_line(block.text))
    stressed = marks.in_capitals(text)
    kind = labelled or kind or ("constraint" if stressed else "")
    # One that ends in a colon says little without the example or the list that follows.
    parts = [part for part in sentences(text) if not part.endswith(":")]
    if not kind or not _is_sentence(told := " ".join(parts)):
        return None
    key = next(filter(marks.in_capitals, parts), parts[0])
    if stressed and not marks.in_capitals(key):
        return None
    if len(told) > _BULLET:
        told = " ".join(parts[parts.index(key) :])
    is_rule = kind in ("constraint", "decision") or marks.is_order(told)
    return candidate(
        kind,
        f"{about}: {key}" if about and about not in key else key,
        [*parts[: MOST_BULLETS - 1], " ".join(parts[MOST_BULLETS - 1 :])],
        [lines(path, block.first, block.last)],
        hard=is_rule and (labelled == "constraint" or marks.is_binding(key)),
        **{"rule" if is_rule else "implication": excerpt(told)},
    )


def lines(path: str, first: int, last: int) -> str:
    return str(Source("lines", path, lines=(first, last)))


def sentences(text: str) -> list[str]:
    return split_sentences(one_line(text))


def excerpt(text: str) -> str:
    """As many whole sentences as fit in a bullet."""
    kept = ""
    for sentence in sentences(text[: 4 * _BULLET]):
        if kept and len(kept) + len(sentence) > _BULLET:
            break
        kept = f"{kept} {sentence}".strip()
    return one_line(kept, 2 * _BULLET)


def _is_sentence(text: str) -> bool:
    """Three words, or as much in a script without spaces."""
    return len(text.split()) >= 3 or sum(character > "\u2e7f" for character in text) >= 5


def _title(sentence: str) -> str:
    """One that is too long loses its explanation if it has one, and else its last words."""
    text = _EMOJI.sub("", one_line(sentence)).rstrip(".!:。") or sentence
    if re.match(r"[a-z]+ ", text):
        text = text[0].upper() + text[1:]
    if len(text) <= TITLE_LENGTH:
        return text
    heads = (text[: found.start()] for found in _BREAK.finditer(text, _SHORTEST_TITLE, TITLE_LENGTH))
    whole = [head for head in heads if head.count("`") % 2 == 0 and head.count("(") == head.count(")")]
    return whole[-1] if whole else (text[:TITLE_LENGTH].rpartition(" ")[0] or text[: TITLE_LENGTH - 1]) + "…"
