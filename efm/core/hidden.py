"""Characters that a model reads and a reviewer cannot see."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# What Unicode tells a screen to draw as nothing (Default_Ignorable_Code_Point). So is all of plane 14.
_HIDDEN = frozenset(
    "\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b\u180c\u180d\u180e\u180f\u3164\ufeff\uffa0"
).union(
    map(
        chr, [*range(0x200B, 0x2010), *range(0x202A, 0x202F), *range(0x2060, 0x2070), *range(0xFE00, 0xFE10)]
    ),
    map(chr, [*range(0xFFF0, 0xFFFC), *range(0x1BCA0, 0x1BCA4), *range(0x1D173, 0x1D17B)]),
)
_PLANE_14 = "\U000e0000"

# Ranges of characters, each as its first and its last.
_EMOJI = ("©©", "®®", "\u203c\u2bff", "\u3030\u3030", "\u303d\u303d", "\u3297\u3299", "\U0001f000\U0001faff")
_HAN = ("\u3400\u9fff", "\uf900\ufaff", "\U00020000\U0003ffff")
_RIGHT_TO_LEFT = ("\u0590\u08ff", "\ufb1d\ufdff", "\ufe70\ufefc", "\U0001e900\U0001e95f")
_JOINING = (*_RIGHT_TO_LEFT, "\u0900\u109f", "\u1700\u1cff", "\ua800\uabff", "\U00010a00\U00011fff")
_WITHOUT_SPACES = ("\u0e00\u109f", "\u1780\u17ff")  # Thai, Lao, Tibetan, Myanmar and Khmer
# An invisible character, as a range, and what it must follow to have a use.
_USES = (
    ("\ufe0e\ufe0f", _EMOJI),
    ("\u200c\u200d", _JOINING),
    ("\u034f\u034f", _RIGHT_TO_LEFT),
    ("\u200b\u200b", _WITHOUT_SPACES),
    ("\u180b\u180f", ("\u1820\u18aa",)),  # Mongolian
    ("\u1160\u1160", ("\u1100\u115e",)),  # a Korean syllable with no vowel
    ("\ufe00\ufe02", (*_HAN, "\u1000\u109f", "\u2200\u2aff")),
    ("\U000e0100\U000e011f", _HAN),
)
_FLAGS = ("gbeng", "gbsct", "gbwls")  # the only emoji that are spelled in tag characters


def _is_invisible(character: str) -> bool:
    return character in _HIDDEN or _PLANE_14 <= character <= "\U000e0fff"


def remove_hidden(text: str) -> str:
    if _HIDDEN.isdisjoint(text) and max(text, default="") < _PLANE_14:
        return text
    pieces, done = [], 0
    for at in [at for at, character in enumerate(text) if character > "~" and _is_invisible(character)]:
        if at >= done:
            kept = _shaping_at(text, at)
            pieces += [text[done:at], kept]
            done = at + (len(kept) or 1)
    return "".join([*pieces, text[done:]])


def spelled_out(text: str, escape: Callable[[str], str]) -> str:
    """For text that must lose nothing: if it hides anything, each invisible character is escaped."""
    if text.isascii() or remove_hidden(text) == text:
        return text
    return "".join(escape(character) if _is_invisible(character) else character for character in text)


def _shaping_at(text: str, at: int) -> str:
    """The invisible characters from `at` on that have a use there. A run has none, so it holds no message."""
    character, before, after = text[at], text[max(0, at - 1) : at], text[at + 1 : at + 2]
    if before == "\U0001f3f4" and character >= _PLANE_14:
        flags = ("".join(chr(ord(_PLANE_14) + ord(letter)) for letter in f"{name}\x7f") for name in _FLAGS)
        return next((flag for flag in flags if text.startswith(flag, at)), "")
    if character == "\u200d" and _within(after, _EMOJI):
        base = text[max(0, at - 2) : at].removesuffix("\ufe0f")[-1:]
        return character if _within(base, _EMOJI) or _within(before, _JOINING) else ""
    if _is_invisible(before):
        return ""
    if character in "\u200e\u200f\u061c":  # they place Latin words and signs in right-to-left text
        letters = (each for each in set(text[max(0, at - 40) : at + 40]) if each > "~" and each.isalpha())
        useful = any(_within(letter, _RIGHT_TO_LEFT) for letter in letters)
    else:
        useful = any(_within(character, (marks,)) and _within(before, bases) for marks, bases in _USES)
        is_keycap = character == "\ufe0f" and after == "\u20e3"
        useful = (
            useful or is_keycap or (character == "\u200d" and after.isalpha() and _within(after, _JOINING))
        )
    return character if useful else ""


def _within(character: str, ranges: tuple[str, ...]) -> bool:
    return character > "~" and any(span[0] <= character <= span[1] for span in ranges)
