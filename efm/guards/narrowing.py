"""Whether a new pattern lets through something that the old one stopped.

Two regular expressions cannot be compared in general, so this looks for a text that shows the difference.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any

from efm.core.files import tidy
from efm.guards.engine import Guard
from efm.guards.literals import REPEATS, nodes, parse
from efm.guards.stress import ALPHABET, children, members
from efm.guards.timer import search_all

if TYPE_CHECKING:
    from efm.guards.literals import Nodes

_MOST_SPELLINGS = 400
_MOST_TEXTS = 2000
_LONGEST = 400
_MANY = 12  # repetitions past the least, so that a new upper bound shows
_BEFORE = ("x = ", "    ", "x.", "x")  # what a new anchor or look-around may rule out
_AFTER = ("x)", " x", "x", ")")


def narrowing(old: Guard, new: Guard) -> str | None:
    """In words, what only the old guard stops. Neither may have a fault."""
    if (old.forbid, old.unless) == (new.forbid, new.unless):
        return None
    texts = list(dict.fromkeys(islice(_trials(old, new), _MOST_TEXTS)))
    if not (stopped := _stopped(old, texts)):
        return "its pattern changed, and the old one has no `bad` example to try the new one on"
    still = set(_stopped(new, stopped))
    return next((f"it no longer stops “{text}”" for text in stopped if text not in still), None)


def _stopped(guard: Guard, texts: list[str]) -> list[str]:
    answers = search_all([("", guard.forbid, guard.unless, text) for text in texts])
    return [text for text, hits in zip(texts, answers, strict=True) if hits and not isinstance(hits, str)]


def _trials(old: Guard, new: Guard) -> Iterator[str]:
    """The texts that a reader will understand best come first."""
    bad = (old.record.guard or {}).get("bad")
    examples = [tidy(text) for text in bad if isinstance(text, str)] if isinstance(bad, list) else []
    offences = [*examples, *_spellings(parse(old.forbid))]
    excuses = _spellings(parse(new.unless)) if new.unless else []
    yield from (*offences, *_spellings(parse(new.forbid)), *excuses)
    for text in offences:
        yield from (start + text for start in _BEFORE)
        yield from (text + end for end in _AFTER)
        yield text.swapcase()
        for excuse in excuses:
            yield from (f"{text} {excuse}", f"{excuse} {text}")


def _spellings(sequence: Nodes) -> list[str]:
    """Texts that the sequence may match: a plain one, and those that differ from it in one place."""
    choices = [_choices(*node) or [""] for node in sequence]
    plain = [options[0] for options in choices]
    varied = (
        "".join([*plain[:place], option, *plain[place + 1 :]])
        for place, options in enumerate(choices)
        for option in options[1:]
    )
    return [text[:_LONGEST] for text in ("".join(plain), *islice(varied, _MOST_SPELLINGS))]


def _choices(operation: str, argument: Any) -> list[str]:
    if operation == "LITERAL":
        return [chr(argument)]
    if operation in ("ANY", "NOT_LITERAL"):
        return [letter for letter in ALPHABET if ord(letter) != argument]
    if operation == "IN":
        return sorted(set(members(nodes(argument))), key=lambda letter: (letter != " ", letter))
    inner = [text for child in children(operation, argument) for text in _spellings(child)]
    if operation in REPEATS:
        least, most = min(argument[0], _LONGEST), argument[1]
        once = [text * max(least, 1) for text in inner]
        return [inner[0] * least, *once, inner[0] * min(most, least + _MANY)]
    if operation == "ASSERT_NOT":  # spelled out, it gives the very text that the pattern exempts
        return ["", *inner]
    return [*inner, ""] if operation == "ASSERT" else inner
