"""Telling an edit that could break a rule from one that only tidies prose."""

from __future__ import annotations

from efm.core.sources import PROSE, extension

_PROSE_NAMES = ("readme", "changelog", "notes", "contributing")
_COMMENTS = ("#", "//", "/*", "* ", "-- ", "<!--", '"""')
_LONGEST = 2000


def is_prose(path: str) -> bool:
    if extension(path) in ("", "txt"):  # requirements.txt and CMakeLists.txt are code
        return path.rpartition("/")[2].lower().removesuffix(".txt") in _PROSE_NAMES
    return extension(path) in PROSE


def is_typo(path: str, old: str, new: str) -> bool:
    """Whether it only mends the spelling of a word or two, in a document or in a comment."""
    if len(old) > _LONGEST or len(new) > _LONGEST or old.count("\n") != new.count("\n"):
        return False
    lines = [pair for pair in zip(old.split("\n"), new.split("\n"), strict=True) if pair[0] != pair[1]]
    if not is_prose(path) and not all(line.lstrip().startswith(_COMMENTS) for pair in lines for line in pair):
        return False
    before, after = old.split(), new.split()
    changed = [(a.lower(), b.lower()) for a, b in zip(before, after, strict=False) if a != b]
    return len(before) == len(after) and 0 < len(changed) <= 3 and all(_is_slip(*pair) for pair in changed)


def _is_slip(wrong: str, right: str) -> bool:
    """Letters out of order, or one too many, too few or wrong."""
    if len(right) < 3 or any(character.isdigit() for character in wrong + right):
        return False
    differences = [wrong.count(letter) - right.count(letter) for letter in set(wrong + right)]
    return sum(map(abs, differences)) <= 2 and abs(sum(differences)) <= 1
