"""What can be learned about a guard's regular expression without running it."""

from __future__ import annotations

import re
import warnings
from re import _parser  # type: ignore[attr-defined]  # the engine's own parser cannot disagree with it

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Nodes = list[tuple[str, Any]]

LONGEST_PATTERN = 2000
REPEATS = ("MAX_REPEAT", "MIN_REPEAT", "POSSESSIVE_REPEAT")
_MOST_NEEDLES = 32


def parse(pattern: str, *, strict: bool = False) -> Nodes:
    """The pattern's syntax tree. ValueError says why it has none.

    `strict` also refuses what Python only warns of, such as `[[:alpha:]]`, which it reads as no one means it.
    """
    if len(pattern) > LONGEST_PATTERN:
        raise ValueError(f"it is longer than {LONGEST_PATTERN:,} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error" if strict else "ignore")
            return nodes(_parser.parse(pattern))
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from None


def nodes(tree: Any) -> Nodes:
    """One level of a tree, with each operation by name."""
    return [(str(operation), argument) for operation, argument in tree]


def needles(forbid: str) -> list[str]:
    """Lower-case literals, one of which is in any text where the pattern matches. Empty if none is known."""
    try:
        return sorted(_required(parse(forbid)))
    except (ValueError, RecursionError):
        return []


def _required(sequence: Nodes) -> set[str]:
    """The most selective of the sets of literals that the parts of a sequence demand."""
    demands, run = [], {""}
    for operation, argument in sequence:
        spellings = _spellings(operation, argument)
        if spellings and len(run) * len(spellings) <= _MOST_NEEDLES:
            run = {start + end for start in run for end in spellings}
            continue
        demands += [run, _required_inside(operation, argument)]
        run = spellings or {""}
    usable = [demand for demand in [*demands, run] if demand and "" not in demand]
    return max(usable, key=lambda demand: (min(map(len, demand)), -len(demand)), default=set())


def _required_inside(operation: str, argument: Any) -> set[str]:
    if operation == "BRANCH":
        options = [_required(nodes(option)) for option in argument[1]]
        return set().union(*options) if all(options) else set()
    if operation in ("SUBPATTERN", "ASSERT") or (operation in REPEATS and argument[0] > 0):
        return _required(nodes(argument[-1]))
    return _required(nodes(argument)) if operation == "ATOMIC_GROUP" else set()


def _spellings(operation: str, argument: Any) -> set[str]:
    """Every text that one node can match, if there are few. Otherwise none."""
    if operation == "LITERAL":
        letter = chr(argument)
        # Beyond ASCII, the engine and `str.lower` differ on which letters are the same.
        return {letter.lower()} if letter.isascii() or letter.lower() == letter.upper() else set()
    if operation == "AT":
        return {""}
    if operation == "SUBPATTERN":
        return _joined(nodes(argument[-1]))
    if operation == "BRANCH":
        options = [_joined(nodes(option)) for option in argument[1]]
        return set().union(*options) if all(options) else set()
    return set()


def _joined(sequence: Nodes) -> set[str]:
    texts = {""}
    for node in sequence:
        texts = {start + end for end in _spellings(*node) for start in texts}
        if len(texts) > _MOST_NEEDLES:
            return set()
    return texts
