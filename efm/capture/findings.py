"""Something worth remembering, and the entry that says it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from efm.core.text import one_line
from efm.text.prose import Sentence
from efm.text.terms import STOP_WORDS

if TYPE_CHECKING:
    from efm.core.record import Json

TITLE_LENGTH = 120
MOST_BULLETS = 6

_PREAMBLE = re.compile(
    r"(?i)^(?:(?:no|ok|okay|yes|also|and|but|so|please|from now on|going forward)[,:]\s+"
    r"|(?:please|also|and|but|so|from now on)\s+(?!far|that|many|much))+"
)
_LOOSE = STOP_WORDS | {"not", "no", "never", "must", "every", "each", "before", "after", "without", "only"}
_CLAUSE_END = re.compile(
    r"[;:] | [—–-] | \(|,? (?:because|since|otherwise|so that) |, (?:so|which|and|but|while|as|or|it's|with) "
)


@dataclass
class Finding:
    """`sentences` are the statement as it was made, `claim` the one that carries it."""

    type: str
    claim: str
    sentences: list[str]
    confidence: float
    rule: str | None = None
    triggers: list[str] = field(default_factory=list)
    quote: str = ""

    def __post_init__(self) -> None:
        self.quote = self.quote or " ".join(self.sentences)

    def quote_from(self, message: str) -> None:
        """Make the quote the very characters of the message, from the first sentence to the last."""
        squeezed, positions = _squeeze(message)
        for group in (self.sentences, self.sentences[:1]):
            first, last = ("".join(text.replace("*", "").split()) for text in (group[0], group[-1]))
            start = squeezed.find(first)
            end = squeezed.find(last, max(start, 0))
            if first and last and 0 <= start <= end < start + len(self.quote) + 100:
                self.quote = message[positions[start] : positions[end + len(last) - 1] + 1]
                return

    @property
    def title(self) -> str:
        return headline(self.claim)

    def entry(self) -> Json:
        """Without sources. Harvest never grades S1, since that holds edits back; a person can."""
        hard = self.type in ("constraint", "risk")
        bullets = [tidy(sentence) for sentence in self.sentences]
        return {
            "type": self.type,
            "classification": "hard" if hard else "soft",
            "severity": "S2" if hard else None,
            "title": self.title,
            "content": bullets[:MOST_BULLETS],
            "rule": tidy(self.rule) if self.rule else None,
            "implication": None if self.rule else tidy(self.sentences[-1]),
            **({"triggers": self.triggers} if self.triggers else {}),
            "_meta": {"extraction_confidence": round(self.confidence, 2)},
        }


@lru_cache(maxsize=1)
def _squeeze(message: str) -> tuple[str, list[int]]:
    """Without spacing and emphasis, and where each remaining character stood."""
    positions = [at for at, character in enumerate(message) if character != "*" and not character.isspace()]
    return "".join(message[at] for at in positions), positions


def texts(sentences: Sequence[Sentence]) -> list[str]:
    return [sentence.text for sentence in sentences[:MOST_BULLETS]]


def tidy(sentence: str) -> str:
    """Without conversational preamble, and capitalised unless it starts with what may be a name in code."""
    text = one_line(sentence)
    text = _PREAMBLE.sub("", text) or text
    first = text.partition(" ")[0]
    is_word = first.replace("'", "").rstrip(",").isalpha() and first.islower()
    return text[0].upper() + text[1:] if is_word else text


def headline(sentence: str) -> str:
    """The sentence if it fits a title, else as many whole clauses as do."""
    text = tidy(sentence).rstrip(".!:。")
    if len(text) <= TITLE_LENGTH:
        return text
    ends = [
        match.start() for match in _CLAUSE_END.finditer(text) if text.count("`", 0, match.start()) % 2 == 0
    ]
    if fitting := [end for end in ends if 30 <= end <= TITLE_LENGTH]:
        return text[: fitting[-1]].rstrip(",")
    words = (text[:TITLE_LENGTH].rpartition(" ")[0] or text[: TITLE_LENGTH - 1]).split(" ")
    while len(words) > 5 and (words[-1].lower() in _LOOSE or " ".join(words).count("`") % 2):
        words.pop()
    return " ".join(words).rstrip(",;:") + "…"
