"""Short texts on which a badly built pattern backtracks without end.

Trying them refuses `(a+)+$` on evidence, and accepts `(\\w+\\.)+x`, which only looks the same.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from efm.guards.literals import REPEATS, nodes, parse

if TYPE_CHECKING:
    from efm.guards.literals import Nodes

# Long enough that exponential time shows, short enough that `.*a.*b` is let through.
_LENGTH = 160
_MOST_TEXTS = 64
ALPHABET = "a0 _.,-/A\t\n"
_CATEGORIES: dict[str, Callable[[str], bool]] = {
    "DIGIT": str.isdigit,
    "SPACE": str.isspace,
    "WORD": lambda c: c.isalnum() or c == "_",
}


def stress_texts(pattern: str) -> list[str]:
    """For each repetition: what leads up to it, its body many times over, and an end that fails."""
    texts = dict.fromkeys(
        lead + body * (_LENGTH // len(body) + 24) + "\0!" for lead, body in _pumps(parse(pattern), "") if body
    )
    return list(texts)[:_MOST_TEXTS]


def _pumps(sequence: Nodes, lead: str) -> Iterator[tuple[str, str]]:
    for operation, argument in sequence:
        for inner in children(operation, argument):
            if operation in REPEATS and argument[1] > 1:
                yield from ((lead, _sample(inner, choice)) for choice in range(3))
            yield from _pumps(inner, lead)
        lead += _sample([(operation, argument)], 0)


def children(operation: str, argument: Any) -> list[Nodes]:
    if operation == "BRANCH":
        return [nodes(option) for option in argument[1]]
    if operation in (*REPEATS, "SUBPATTERN", "ASSERT", "ASSERT_NOT"):
        return [nodes(argument[-1])]
    return [nodes(argument)] if operation == "ATOMIC_GROUP" else []


def _sample(sequence: Nodes, choice: int) -> str:
    """A text that the sequence probably matches. `choice` picks among alternatives."""
    text = ""
    for operation, argument in sequence:
        if operation == "LITERAL":
            text += chr(argument)
        elif operation in ("ANY", "NOT_LITERAL"):
            text += "b" if argument == ord("a") else "a"
        elif operation == "IN":
            letters = members(nodes(argument)) or [""]
            text += letters[choice % len(letters)]
        elif not operation.startswith("ASSERT") and (inner := children(operation, argument)):
            times = min(max(argument[0], 1), _LENGTH) if operation in REPEATS else 1
            text += _sample(inner[choice % len(inner)], choice) * times
    return text[:_LENGTH]


def members(items: Nodes) -> list[str]:
    """Some of the characters in a class."""
    negated = items[0][0] == "NEGATE"
    named = [chr(v if kind == "LITERAL" else v[0]) for kind, v in items if kind in ("LITERAL", "RANGE")]
    return [c for c in [*named, *ALPHABET] if any(_holds(*item, c) for item in items) != negated]


def _holds(kind: str, value: Any, letter: str) -> bool:
    if kind == "CATEGORY":
        return _CATEGORIES[str(value).rpartition("_")[2]](letter) != ("NOT" in str(value))
    return bool(value[0] <= ord(letter) <= value[1] if kind == "RANGE" else value == ord(letter))
