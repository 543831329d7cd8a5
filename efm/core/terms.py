"""Search terms. Entries and queries are cut the same way, so `splitArgString` finds `split_arg_string`."""

from __future__ import annotations

import re

# Patterns are compiled on first use: most hook calls need none of them.
_WORD = r"[^\W_]+"
_HUMP = r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})"
_COMPOUND = r"\b\w*(?:[^\W_]_+[^\W_]|[a-z0-9][A-Z]|[A-Z]{2}[a-z]{2})\w*"
_SIGNED = r"\b([A-Za-z]+)(\+\+|#)(?![\w+#])"
_UNSPACED = "[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uf900-\ufaff]+"

STOP_WORDS = frozenset(
    "a about am an and any are as at be been being but by can could d did do does doing for from had has "  # noqa: SIM905
    "have he her him his how i if in into is it its just ll m me my of on or our re s she should so some t "
    "than that the their them then there these they this those to us ve was we were what when where which "
    "who whom why will with would you your".split()
)


def searchable(text: str) -> str:
    """The text, followed by the terms that a tokenizer which splits at punctuation would miss."""
    extra: list[str] = []
    if not text.isascii():
        import unicodedata

        text = unicodedata.normalize("NFKC", text)
        for run in re.findall(_UNSPACED, text):  # these scripts have no spaces: index characters and pairs
            extra += [*run, *(run[i : i + 2] for i in range(len(run) - 1))]
        text = re.sub(_UNSPACED, " ", text)
    for token in text.split():
        if token.isalpha() and (token.islower() or token.istitle()):
            continue
        for name in re.findall(_COMPOUND, token):
            if "_" in name:
                extra.append(name.replace("_", ""))
            if len(humps := re.split(_HUMP, name)) > 1:
                extra += humps
        if "+" in token or "#" in token:
            extra += [
                name + ("sharp" if sign == "#" else "plusplus") for name, sign in re.findall(_SIGNED, token)
            ]
    return " ".join([text, *extra])


def words(text: str) -> list[str]:
    """Every term of the text, in lower case, repeats included."""
    return re.findall(_WORD, searchable(text).lower())


def query_terms(text: str) -> list[str]:
    """The distinct terms worth searching for. Stop words count only if there is nothing else."""
    terms = list(dict.fromkeys(words(text)))
    if not text.isascii():  # one character of an unspaced script says little when a pair is there to ask for
        paired = "".join(term for term in terms if len(term) == 2 and re.fullmatch(_UNSPACED, term))
        terms = [term for term in terms if len(term) > 1 or term not in paired]
    return [term for term in terms if term not in STOP_WORDS] or terms
