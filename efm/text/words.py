"""Cutting text into stems, which words negate, and how surprising a stem is in any project."""

from __future__ import annotations

import os

from efm.text.terms import STOP_WORDS

RAREST = 10  # the surprise of a word that the list lacks

# Importing `re` would cost a hook more than all its matching does.
_SPACES = {code: 32 for code in range(128) if not chr(code).isalnum() and chr(code) not in "-\n"}
_ENDINGS = (("ies", "y"), ("ied", "y"), ("sses", "ss"), ("ss", "ss"), ("us", "us"), ("s", ""))
_SUFFIXES = ("ization", "isation", "ation", "ing", "ion", "ize", "ise", "ate", "ed", "ly", "e")
# The list of common words is English, so other languages' little words would pass for rare ones.
FOREIGN = frozenset(
    "aber auch auf aus bei bitte das dass dem den der des die diese ein eine einen einer es für ich ist kann "  # noqa: SIM905
    "mit muss nach nicht noch nur oder sich sie sind soll und von wenn werden wie wir wird zu zum zur "
    "au avec ce cette dans du est et il je la le les mais ne nous ou pas pour que qui sont sur un une "
    "como con el en esta este las los para pero por se una da em não os uma che di non sono "
    "dat een het niet van voor zijn в и к как на не по с то что это для của không là và".split()
)
# "n't" negates too. Those of other languages keep a rule and its opposite from passing for duplicates.
NEGATIONS = frozenset(
    "not never no cannot nor neither nothing nobody avoid avoids avoided avoiding "  # noqa: SIM905
    "nicht nie niemals kein keine keinen jamais pas nunca não nao mai niet nooit inte aldrig "
    "не нет никогда нельзя không đừng cấm".split()
)
REJECTIONS = ("instead of", "rather than")  # these negate only what follows them
_lines: dict[str, str] = {}


def tokens(text: str) -> list[str]:
    """Words, the humps of identifiers and short flags, in order and in lower case, without stop words.

    An empty string stands where a line ends.
    """
    found = _plain_tokens(text) if text.isascii() else _wide_tokens(text)
    return [word for word in map(str.lower, found) if word not in STOP_WORDS]


def _plain_tokens(text: str) -> list[str]:
    found: list[str] = []
    for line in text.translate(_SPACES).split("\n"):
        for word in line.split():
            is_flag = word[0] == "-" and len(word) == 2 and word[1].isalpha()
            if is_flag or (word.isalpha() and (word.islower() or word.istitle())):
                found.append(word)
            else:
                for part in filter(None, word.split("-")):
                    found += _humps(part)
        found.append("")
    return found[:-1]


def _humps(word: str) -> list[str]:
    """`parseHTTPHeader2go` is parse, HTTP, Header2 and go."""
    parts, start = [], 0
    for at in range(1, len(word)):
        before, here = word[at - 1], word[at]
        rises = here.isupper() and (not before.isupper() or word[at + 1 : at + 2].islower())
        if rises or (before.isdigit() and here.isalpha()):
            parts.append(word[start:at])
            start = at
    return [*parts, word[start:]]


def _wide_tokens(text: str) -> list[str]:
    """Scripts without spaces are cut into overlapping pairs, as the index cuts them."""
    import unicodedata
    from itertools import groupby

    def kind(character: str) -> int:
        if character.isalpha() and (character >= "\u3040" or "\u0e00" <= character <= "\u0e7f"):
            return 2
        return character.isalnum() or character in "-\n"

    found: list[str] = []
    for which, characters in groupby(unicodedata.normalize("NFKC", text), kind):
        run = "".join(characters)
        if which == 2:
            found += [run[i : i + 2] for i in range(len(run) - 1)]
        elif which:
            found += _plain_tokens(run) if run.isascii() else run.replace("-", " ").split()
    return found


def stem(word: str) -> str:
    """Rough, but the same for a word's usual forms."""
    if len(word) < 4:
        return word
    if word[-1] in "sd":
        for ending, instead in _ENDINGS:
            if word.endswith(ending):
                word = word[: -len(ending)] + instead
                break
    for _ in range(2):
        if word.endswith(_SUFFIXES):
            suffix = next(suffix for suffix in _SUFFIXES if word.endswith(suffix))
            if len(word) - len(suffix) >= (3 if suffix in ("ing", "ed", "e") else 4):
                word = word[: -len(suffix)]
    if len(word) > 3 and word[-1] == word[-2] and word[-1] not in "ls":
        return word[:-1]
    return word[:-2] if len(word) > 5 and word.endswith(("at", "iz", "is")) else word


_FOREIGN_STEMS = FOREIGN | {"dies", "bitt", "cett", "est"}


def surprise(stemmed: str) -> int:
    """-ln of the share of passages that have the stem: 2 for `return`, about 7 for `cookie`.

    A small store cannot tell a common word from a rare one, so this comes from outside it.
    `tools/common_words.py` makes the list.
    """
    if stemmed in _FOREIGN_STEMS or "\u3040" <= stemmed[0] <= "\u309f":  # hiragana spells the endings
        return 2
    if not stemmed.isascii():
        return 6 if len(stemmed) < 3 else 8  # a pair of characters overlaps its neighbours
    if stemmed.isdigit():
        return min(len(stemmed) + 1, 6)
    if len(stemmed) < 2 or stemmed[0] == "-":
        return 2 * len(stemmed)
    if not _lines:
        with open(os.path.join(os.path.dirname(__file__), "common_words.txt"), "rb") as file:
            _lines.update((line[1], line) for line in file.read().decode().splitlines())
    line = _lines.get(stemmed[0], "")
    at = line.find(f" {stemmed}:")
    return RAREST if at < 0 else int(line[at + len(stemmed) + 2])
