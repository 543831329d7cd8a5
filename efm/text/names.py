"""Names that are spelled as code: those that an entry mentions, and those that a text may use."""

from __future__ import annotations

from itertools import pairwise

from efm.text.terms import STOP_WORDS
from efm.text.words import RAREST, stem, surprise

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_BETWEEN_NAMES = bytes(code if chr(code).isalnum() or chr(code) in "._(" else 32 for code in range(256))


def mentioned(prose: str) -> Iterator[str]:
    """What prose has no use for: calls, flags, decorators, paths, humps, underscores, dots, odd capitals.

    Of `os.path.abspath` the last two parts are kept, since an import may take the place of the rest.
    """
    for word in [
        word for word in prose.split() if not (word.rstrip(".,;:").isalpha() and word[1:].islower())
    ]:
        marked = "(" in word[1:] or "`" in word or word[0] == "@"
        word = word.lstrip("([`'\"").partition("(")[0].partition("=")[0].rstrip(".,;:)]`'\"*/")
        if len(word) < 4 - marked or not word.isascii() or word[0].isdigit() or word in STOP_WORDS:
            continue
        is_path = word.count("/") > 1
        humped = word.isalpha() and not word[1:].islower() and (not word.isupper() or _is_rare(word))
        if marked or is_path or humped or word.startswith("--") or "_" in word or "." in word or ":" in word:
            yield ".".join(word.split(".")[-2:]) if word.replace(".", "").isidentifier() else word


def _is_rare(word: str) -> bool:
    return surprise(stem(word.lower())) == RAREST


def used(text: str) -> set[str]:
    """In lower case: what is called or is no plain word, and each one or two parts of a dotted name."""
    spaced = text.encode("ascii", "replace").translate(_BETWEEN_NAMES).decode().replace("(", "( ")
    found: set[str] = set()
    for word in set(spaced.split()):
        if not (word.isalpha() and word[1:].islower()):
            parts = word.lower().rstrip("(").split(".")
            found.update(parts, map(".".join, pairwise(parts)))
    return found


def stands_in(name: str, text: str) -> bool:
    """Whole, and not as part of a longer word. The text ends with a line break."""
    at = text.find(name)
    while at >= 0:
        before, after = text[at - 1 : at] + name[0], name[-1] + text[at + len(name)]
        if not (at and before.isalnum()) and not after.isalnum():
            return True
        at = text.find(name, at + 1)
    return False
