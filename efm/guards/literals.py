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


def parse(pattern: str, *, strict: bool = False, compiled: bool = False) -> Nodes:
    """The pattern's syntax tree. ValueError says why it has none.

    `strict` also refuses what Python only warns of, such as `[[:alpha:]]`, which it reads as no one means it.
    `compiled` also finds what shows only later, such as a look-behind of varying width.
    """
    if len(pattern) > LONGEST_PATTERN:
        raise ValueError(f"it is longer than {LONGEST_PATTERN:,} characters")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("error" if strict else "ignore")
            if compiled:
                re.compile(pattern, re.MULTILINE)
            return nodes(_parser.parse(pattern))
    except (re.error, Warning, OverflowError, RecursionError) as error:
        raise ValueError(str(error)) from None


def nodes(tree: Any) -> Nodes:
    """One level of a tree, with each operation by name."""
    return [(str(operation), argument) for operation, argument in tree]


def needles(forbid: str) -> list[str]:
    """Lower-case literals, one of which is in any text where the pattern matches. Empty if none is known."""
    return sorted(_most_selective(demands(forbid)))


def demands(forbid: str) -> list[set[str]]:
    """Sets of lower-case literals. A text where the pattern matches holds one from each set."""
    try:
        return _demands(parse(forbid))
    except (ValueError, RecursionError):
        return []


def _most_selective(sets: list[set[str]]) -> set[str]:
    return max(sets, key=lambda literals: (min(map(len, literals)), -len(literals)), default=set())


def _demands(sequence: Nodes) -> list[set[str]]:
    found, run = [], {""}
    for operation, argument in sequence:
        spellings = _spellings(operation, argument)
        if spellings and len(run) * len(spellings) <= _MOST_NEEDLES:
            run = {start + end for start in run for end in spellings}
            continue
        found += [run, *_demands_inside(operation, argument)]
        run = spellings or {""}
    return [literals for literals in [*found, run] if "" not in literals]


def _demands_inside(operation: str, argument: Any) -> list[set[str]]:
    if operation == "BRANCH":
        options = [_most_selective(_demands(nodes(option))) for option in argument[1]]
        return [set().union(*options)] if all(options) else []
    if operation in ("SUBPATTERN", "ASSERT") or (operation in REPEATS and argument[0] > 0):
        return _demands(nodes(argument[-1]))
    return _demands(nodes(argument)) if operation == "ATOMIC_GROUP" else []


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
