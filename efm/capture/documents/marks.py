"""What an author wrote on purpose to say that a statement is to be remembered, or obeyed."""

from __future__ import annotations

import re

_TYPES = {
    **dict.fromkeys(("lesson learned", "lesson", "gotcha", "pitfall"), "lesson"),
    **dict.fromkeys(("constraint", "invariant", "rule", "important"), "constraint"),
    **dict.fromkeys(("warning", "caution", "danger", "risk"), "risk"),
    "decision": "decision",
}
# In lower case the other labels are only the style of a manual.
_LABEL = (
    r"((?i:lesson(?: learned)?|gotcha|pitfall|constraint|invariant|decision)"
    r"|RULE|IMPORTANT|WARNING|CAUTION|DANGER|RISK)(?: ?\([^)]{0,40}\))?[*_]{0,2} ?[:：]"
)
_CAPITALS = r"\b(?:MUST|NEVER|ALWAYS|DO NOT|DON['’]T)\b"
ANY = re.compile(f"{_LABEL}|{_CAPITALS}")

_LABELLED = re.compile(rf"\W{{0,4}}{_LABEL}\s*")
_SHOWN = re.compile(r'`[^`]*`|"[^"]*"|“[^”]*”')
_ORDER = re.compile(r"(?i)\b(?:must|shall|should|never|always|do not|don['’]t|avoid)\b")


def label(text: str) -> tuple[str, str]:
    """The type of entry that a label such as `LESSON:` asks for, or "", and the text after it."""
    found = _LABELLED.match(text)
    return (_TYPES[found[1].lower()], text[found.end() :]) if found else ("", text)


def in_capitals(text: str) -> bool:
    """A text that is all in capitals, as a licence's disclaimer is, stresses nothing."""
    return bool(re.search(_CAPITALS, _own(text))) and not text.isupper()


def is_order(text: str) -> bool:
    return bool(_ORDER.search(_own(text)))


def is_binding(text: str) -> bool:
    return in_capitals(text) or bool(re.search(r"(?i)\b(?:must|never)\b", _own(text)))


def _own(text: str) -> str:
    return _SHOWN.sub("_", text)
