"""A title for a statement that was not written to be one."""

from __future__ import annotations

import re

from efm.capture.documents.wording import is_order, refers_back
from efm.capture.findings import TITLE_LENGTH, tidy

_EMOJI = re.compile(r"^[\u2190-\u2bff\ufe0f\U0001f000-\U0001faff ]+(?=\S)")
_ASIDE = re.compile(r" \([^()`]*\)")
_GROUNDS = re.compile(r"^(?:Since|Because|Although|To avoid|In order to) [^,`]+, (?=(?!and |or ).{35})")
# Not at "or", "but" or "unless": without its exception, a rule says more than its author did.
_EXPLANATION = re.compile(
    r"[;:] |(?<=\w{4})\. | [—–-]+ |,? (?:because|since|otherwise) |, (?:so|which|as|and) "
)
_CONDITION = re.compile(r"(?:^|: )(?:If|When|Once|While|Since|Because|Although) [^,]*$")
_LOOSE_END = re.compile(
    r"(?: (?:an?|the|of|to|in|on|at|by|for|from|with|as|and|or|but|if|when|that|which|is|are|be|was|so|we"
    r"|its?|this|their|has|have|can|will|may|must|should|than|into|any|all|only|such|instead|not))+$"
)
_SHORTEST = 35


def title(sentence: str) -> str:
    """One that is too long loses its asides, then its explanation, and only then its last words."""
    text = tidy(_EMOJI.sub("", sentence)).rstrip(".!:。")
    for spare in (_ASIDE, _GROUNDS):
        if len(text) > TITLE_LENGTH:
            text = tidy(spare.sub("", text))
    if len(text) <= TITLE_LENGTH:
        return text
    grounds, _, point = text.partition(", so ")
    if is_order(point) and not is_order(grounds) and len(point) >= _SHORTEST and not refers_back(point):
        return title(point)
    heads = (text[: found.start()] for found in _EXPLANATION.finditer(text, _SHORTEST))
    whole = [head for head in heads if len(head) <= TITLE_LENGTH and _stands_alone(head)]
    return whole[-1].rstrip(",") if whole else _cut(text)


def _stands_alone(head: str) -> bool:
    closed = head.count("`") % 2 == head.count('"') % 2 == 0 and head.count("(") == head.count(")")
    return closed and not _CONDITION.search(head) and not _LOOSE_END.search(head)


def _cut(text: str) -> str:
    kept = text[:TITLE_LENGTH].rpartition(" ")[0] or text[: TITLE_LENGTH - 1]
    if kept.count("`") % 2 and kept.rindex("`") > _SHORTEST:
        kept = kept[: kept.rindex("`")]
    return _LOOSE_END.sub("", kept.rstrip()).rstrip(",;:") + "…"
