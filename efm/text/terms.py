"""Search terms. Entries and queries are cut the same way, so `splitArgString` finds `split_arg_string`."""

from __future__ import annotations

# `re` is imported, and patterns are compiled, on first use: most hook calls need neither.
_WORD = r"[^\W_]+"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_COMPOUND = r"\b\w*(?:[^\W_]_+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})\w*"
_SIGNED = r"\b([A-Za-z]+)(\+\+|#)(?![\w+#])"
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+"

# The stored checksums of rejected drafts (see `likeness`) depend on this list.
STOP_WORDS = frozenset(
    "a about am an and any are as at be been being but by can could d did do does doing for from had has "  # noqa: SIM905
    "have he her him his how i if in into is it its just ll m me my of on or our re s she should so some t "
    "than that the their them then there these they this those to us ve was we were what when where which "
    "who whom why will with would you your".split()
)

_MOST_REMEMBERED = 50_000
_LONGEST_REMEMBERED = 80


class _Spellings(dict[str, "list[str] | None"]):
    """Each token's `_parts`. A rebuild meets the same words again and again."""

    def __missing__(self, token: str) -> list[str] | None:
        rest = token[1:].replace(":L", "").replace("-L", "")  # capitals that make no hump, as in `a.py:L3-L9`
        is_plain = rest.islower() and "_" not in token and "+" not in token and "#" not in token
        parts = None if is_plain else _parts(token)
        if len(self) < _MOST_REMEMBERED and len(token) <= _LONGEST_REMEMBERED:
            self[token] = parts
        return parts


_spellings_of = _Spellings().__getitem__


def searchable(text: str) -> str:
    """The text, followed by the terms that a tokenizer which splits at punctuation would miss."""
    extra: list[str] = []
    if not text.isascii():
        import re
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
        for run in re.findall(_UNSPACED, text):  # these scripts have no spaces: index characters and pairs
            extra += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        text = re.sub(_UNSPACED, " ", text)
    for parts in filter(None, map(_spellings_of, text.split())):
        extra += parts
    return " ".join([text, *extra])


def _parts(token: str) -> list[str]:
    """Other spellings of the names in a token: joined, split at humps, and `C++` in letters."""
    import re

    parts = []
    for name in re.findall(_COMPOUND, token):
        if "_" in name:
            parts.append(name.replace("_", ""))
        if len(humps := re.split(_HUMP, name)) > 1:
            parts += humps
    if "+" in token or "#" in token:
        parts += [
            name + ("sharp" if sign == "#" else "plusplus") for name, sign in re.findall(_SIGNED, token)
        ]
    return parts


def words(text: str) -> list[str]:
    """Every term of the text, in lower case, repeats included."""
    import re

    return re.findall(_WORD, searchable(text).lower())


def query_terms(text: str) -> list[str]:
    """The distinct terms worth searching for. Stop words count only if there is nothing else."""
    terms = list(dict.fromkeys(words(text)))
    if not text.isascii():  # one character of an unspaced script says little when a pair is there to ask for
        import re

        paired = "".join(term for term in terms if len(term) == 2 and re.fullmatch(_UNSPACED, term))
        terms = [term for term in terms if len(term) > 1 or term not in paired]
    return [term for term in terms if term not in STOP_WORDS] or terms
