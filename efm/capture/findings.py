"""Something worth remembering, and the entry that says it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import TYPE_CHECKING

from efm.capture.candidate import MOST_BULLETS, candidate, headline
from efm.core.text import one_line
from efm.text.prose import Sentence

if TYPE_CHECKING:
    from efm.core.record import Json

_PREAMBLE = re.compile(
    r"(?i)^(?:(?:no|ok|okay|yes|also|and|but|so|please|from now on|going forward)[,:]\s+"
    r"|(?:please|also|and|but|so|from now on)\s+(?!far|that|many|much))+"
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
        return headline(tidy(self.claim))

    def entry(self) -> Json:
        """Without sources. Harvest never grades S1, since that holds edits back; a person can."""
        return candidate(
            self.type,
            tidy(self.claim),
            map(tidy, self.sentences),
            [],
            hard=self.type in ("constraint", "risk"),
            rule=self.rule and tidy(self.rule),
            implication=None if self.rule else tidy(self.sentences[-1]),
            triggers=self.triggers,
            _meta={"extraction_confidence": self.confidence},
        )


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
