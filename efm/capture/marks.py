"""What an author wrote on purpose to say that a statement is to be remembered, or obeyed.

What counts as a mark depends on who writes. Whether an unmarked sentence is worth keeping is left to a model.
"""

from __future__ import annotations

import re
from typing import Literal

from efm.text.prose import Sentence

Voice = Literal["person", "agent", "notes", "document"]
"""`notes` are a plan's findings: all of them were written down to be kept."""

_LABELS = {
    "lesson": r"lessons?(?: learne[dt])?|gotcha|takeaway|pitfall|remember",
    "constraint": r"constraints?|invariants?|rule|convention|important",
    "decision": r"decisions?|decided",
    "risk": r"warning|risk|danger|caution",
    "error": r"error|bug",
    "fix": r"fix",
}
_LABEL = re.compile(
    r"(?i)[^\w`\"'“]{0,6}(?P<word>"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items())
    + r")(?: ?\([^)]{0,40}\))?[*_]{0,2}(?:\s?(?P<colon>[:：])[*_]{0,2}\s*|$)"
)
_COUNTED: dict[Voice, str] = {
    "notes": r"(?i:(?!important).+)",
    # Programs print `Warning:` and `error:`, and a request starts with `fix:`.
    "person": r"(?!(?i:important))(?:[A-Z ]+|(?i:(?!warning|risk|danger|caution|error|bug|fix).+))",
    # An agent labels something in every other reply.
    "agent": r"(?!IMPORTANT)[A-Z ]+|(?i:lesson.*|gotcha)",
    # In lower case the other labels are only the style of a manual.
    "document": r"(?i:lesson(?: learned)?|gotcha|pitfall|constraint|invariant|decision)"
    r"|RULE|IMPORTANT|WARNING|CAUTION|DANGER|RISK",
}
_CAPITALS = r"\b(?:MUST|NEVER|ALWAYS|DO NOT|DON['’]T)\b"
IN_DOCUMENT = re.compile(rf"(?:{_COUNTED['document']})(?: ?\([^)]{{0,40}}\))?[*_]{{0,2}} ?[:：]|{_CAPITALS}")

# In the middle of a sentence of a conversation, "never" mostly describes a bug.
_CLAUSE = r"(?:^\W*|[,;:—–] ?| - )(?:(?:and|but|so|also|please|ok|okay|no) )*"
_SHOUTED = re.compile(rf"\bMUST\b|(?:(?i:{_CLAUSE}|\b(?:we|must|should) ))(?:NEVER|ALWAYS) ")
_STANDING = re.compile(
    r"(?i)\b(?:from now on|from here on|henceforth)\b"
    rf"|{_CLAUSE}(?:going forward|moving forward|as a rule(?=,)|for future reference)\b"
    rf"|{_CLAUSE}(?:in (?:the )?future|next time),? (?:please|always|never|don['’]?t|do not|make sure)\b"
    r"|\bin this (?:repo|repository|project|codebase),? (?:we )?(?:always|never)\b"
    # An order, unlike "never mind", "never worked" or "always fails".
    r"|^(?:(?:no|and|also|please),? )*(?:always|never) (?!(?:mind|again|seen|been|had|got|the|an?)\b)"
    r"(?!\w+(?:[^e]ed|[^su]s)\b)"
)
_ORDER = re.compile(r"(?i)\b(?:must|shall|should|never|always|do not|don['’]t|avoid)\b")


def label(text: str, voice: Voice) -> tuple[str, str]:
    """The kind of label, such as `LESSON:`, that starts the text, or "", and the text after it."""
    found = _LABEL.match(text)
    if found and (found["colon"] or voice == "notes") and re.fullmatch(_COUNTED[voice], found["word"]):
        return next(name for name in _LABELS if found[name]), text[found.end() :]
    return "", text


def in_capitals(text: str, voice: Voice = "document") -> bool:
    """A text that is all in capitals, as a licence's disclaimer is, stresses nothing."""
    own = Sentence(text).own
    return bool(re.search(_CAPITALS if voice == "document" else _SHOUTED, own)) and not text.isupper()


def is_standing_order(text: str) -> bool:
    return bool(_STANDING.search(Sentence(text).own))


def is_order(text: str) -> bool:
    return bool(_ORDER.search(Sentence(text).own))


def is_binding(text: str) -> bool:
    return in_capitals(text) or bool(re.search(r"(?i)\b(?:must|never)\b", Sentence(text).own))
