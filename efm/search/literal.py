"""Finding entries that hold the query letter for letter: an id, an identifier, a path, an error."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable

from efm.core.record import Record
from efm.index import fulltext
from efm.index.reader import Index
from efm.search.keyword import everything

_POOL = 50
_MOST_WORDS = 64
_MOST_NAMES = 4
_TELLING_TRIGGER = 12  # characters; a shorter one, such as "pytest", is in many questions
_WRAPPING = "`'\"“”‘’"
_ID = r"[\w.-]*-[0-9a-f]{8}\b"
# What prose has no use for: a flag, a hump, an underscore, a path, or letters joined to digits.
_CODE = r"^--?[a-z]|[a-z][A-Z]|[^\W_]_|\w(/|\\|::)\w.*\.|[A-Za-z]-?\d{2}|\w\(\)"


def literal_matches(index: Index, query: str, likely: Iterable[int], last_state: int) -> dict[int, float]:
    """By `entries.n`: 2 for an id in the query, 1 for the whole query or a trigger, less for a name in it.

    `likely` are entries to look at besides those with the query's words in order.
    """
    found: dict[int, float] = {}
    likely = list(likely)[:_POOL]
    whole = " ".join(query.split())
    whole = whole.strip(_WRAPPING).removeprefix("./") or whole
    tokens = dict.fromkeys(token.strip(_WRAPPING + ",.;:?!") for token in whole.split()[:_MOST_WORDS])
    names = [token for token in tokens if re.search(_CODE, token[:200])][:_MOST_NAMES]
    for name in names if " " in whole else ():
        holders = _holders(index, name, (), last_state)
        for n in holders:  # a name that many entries hold singles none of them out
            found[n] = found.get(n, 0.0) + 0.5 / len(names) / len(holders) ** 0.5
    if not (whole.isalpha() and whole.isascii() and not names):  # "retries" is as good a match for "retry"
        found |= dict.fromkeys(_holders(index, whole, likely, last_state), 1.0)
    folded = _folded(query)
    for name, trigger in index.triggered(query)[:_POOL]:
        for n in index.numbers([name], last_state) if _holds(folded, _folded(trigger)) else ():
            found[n] = max(found.get(n, 0.0), 1.0 if len(trigger) >= _TELLING_TRIGGER else 0.25)
    ids = [whole, *(token for token in tokens if re.fullmatch(_ID, token[:200].lower()))]
    return found | dict.fromkeys(index.numbers([*ids, *map(str.lower, ids)], last_state), 2.0)


def _holds(text: str, needle: str) -> bool:
    """Whether the needle is there, and not as part of a longer word or number."""

    def joins(a: str, b: str) -> bool:
        return (a + b).isascii() and a.isalnum() and b.isalnum()

    at = text.find(needle) if needle else -1
    while at >= 0:
        end = at + len(needle)
        if not (joins(text[:at][-1:], needle[0]) or joins(needle[-1], text[end : end + 1])):
            return True
        at = text.find(needle, at + 1)
    return False


def _holders(index: Index, text: str, likely: Iterable[int], last_state: int) -> list[int]:
    rows = [*likely, *_with_phrase(index, text)]
    needle = _folded(text)
    bodies = fulltext.bodies(index, last_state, rows)
    return [n for n, entry in bodies if _holds(_folded(everything(Record(json.loads(entry)))), needle)]


def _with_phrase(index: Index, text: str) -> list[int]:
    """Entries that may hold the text, newest first."""
    if index.meta["fts"] and (phrase := " ".join(re.findall(r"[^\W_]+", text)[:_MOST_WORDS])):
        return [abs(row) for row in fulltext.newest(index, f'"{phrase}"', _POOL, retired=True)]
    if any(character.isalnum() for character in text):
        return []
    # Punctuation is not indexed, so the stored JSON is scanned for it.
    return fulltext.containing(index, json.dumps(text, ensure_ascii=False)[1:-1], _POOL * 10)


def _folded(text: str) -> str:
    return " ".join(text.lower().replace("\\", "/").split())
