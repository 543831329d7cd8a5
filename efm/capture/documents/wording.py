"""Judging a paragraph by its wording.

What is worth keeping says what to do or not to do, gives the reason, and names what goes wrong otherwise.
A paragraph earns points for each of the three, and loses them for reading like a manual or a note to self.
"""

from __future__ import annotations

import re
from dataclasses import dataclass

from efm.capture.prose import split_sentences
from efm.core.text import one_line


def any_of(words: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{words})\b", re.I)


_MARKERS = {
    **dict.fromkeys(("lesson", "lesson learned", "gotcha", "pitfall", "hack", "workaround"), "lesson"),
    **dict.fromkeys(("constraint", "invariant", "rule", "safety", "security", "important"), "constraint"),
    **dict.fromkeys(("warning", "caution", "danger", "risk", "attention", "beware"), "risk"),
    **dict.fromkeys(("decision", "decided"), "decision"),
    **dict.fromkeys(("note", "nb", "n.b.", "why"), ""),
}
_DELIBERATE = (
    "lesson",
    "lesson learned",
    "gotcha",
    "pitfall",
    "constraint",
    "invariant",
    "decision",
    "decided",
)
_MARKER = re.compile(
    rf"\W{{0,4}}({'|'.join(map(re.escape, _MARKERS))})(?: ?\([^)]*\))?\s*(?:[:：!]+|--? )\s*", re.I
)
_SEQUENCE = (
    r"(?<!may )(?:must|has to|have to|needs? to|important (?:to|that)) "
    r"(?:[^\s,;]+ ){1,7}(?:before|after|first|last)"
    r"|order(?:ing)? (?:[^\s,;]+ ){0,9}(?:matters?|is (?:important|significant))"
)
_CLAUSE = r"(?:^\W{0,4}|[.:;,!(—] ?|- |\b(?:so|please|and) )"
_ORDER = re.compile(
    rf"\bmust(?:n't)?\b|{_CLAUSE}(?:(?:never|always)(?! \w+[^su]s\b| \w+[^e]ed\b)"
    r"|do not|don't|avoid|be careful)\b"
    r"|\b(?:should|shall|may|can) (?:never|only ever)\b|\bshould(?:n't| not| always| only)\b"
    r"|\b(?:is|are) (?:forbidden|prohibited|banned|not allowed)\b|\b(?:keep|kept|stay) (?:\S+ ){0,6}in sync\b"
    r"|^(?:make|be) sure\b.*(?:, or|otherwise)\b"
    r"|\b(?:it's|it is) (?:\w+ )?(?:important|critical|essential|crucial)\b",
    re.I,
)
_FIRM = re.compile(
    rf"{_CLAUSE}(?:never|always|do not|don't)\b|\b(?:must|should) (?:not|never|always)\b", re.I
)
# "Must" and "should" also say what is likely, and "don't need" gives no order at all.
_NO_ORDER = any_of(
    r"must (?:have (?:\w+e[dn]|got)|be \w+ing|be in the|equal)|there must (?:be|exist)"
    r"|(?:so|then|means(?: that)?|know(?: that)?|at this point,?) (?:[^\s,;]+ ){1,6}?(?-i:must)"
    r"(?= (?:be|have) (?:an?|the|in|one|either)\b| be \W)"
    r"|(?:do not|don't) (?:\w+ly )?(?:need|have|know"
    r"|care|even|want)|(?:should(?:n't| not| never)|can never) (?:\w+ ){0,2}(?:happen|occur|reach\w*|possible"
    r"|matter|get here|be able|fail|need\w*|cause|problem|necessary)"
)
_QUOTATION = re.compile(r"""(?<=\s)(?:"\w[^"]{10,200}"|'\w[^']{10,200}'(?!\w))""")
_SHOUTED = re.compile(r"\b(?:MUST|NEVER|ALWAYS|DO NOT|DON'T)\b")
_CHOICE = any_of(
    r"we (?:\w+ly )?(?:can't|cannot|can not|never|always|avoid|chose|decided)"
    r"|(?:can't|cannot) (?:just |simply )?(?:use|call|rely)|(?:has|have|needs?) to (?:be|happen|come|run"
    rf"|stay)|{_SEQUENCE}"
    r"|deliberate(?:ly)?|intentional(?:ly)?|on purpose|by design|work(?:s|ing)?[- ]?around"
    r"|(?:is|are) (?:needed|required|necessary) (?:here )?(?:because|since|so|to (?:avoid|prevent))"
    # Something that the code depends on falls short, and the code makes up for it.
    r"|(?:doesn't|does not|don't|do not|won't) (?:\w+ly )?(?:support|work|handle|accept|allow|like|respect)"
    r"|bugs? in|has a bug|turns out|apparently"
)
_IN_SEQUENCE = any_of(_SEQUENCE)
_CONTRAST = any_of(r"instead|rather than|(?:make|be) sure|we (?:\w+ly )?(?:don't|do not|have to|need to)")
_DECIDED = any_of(r"chose|decided|deliberate(?:ly)?|intentional(?:ly)?|on purpose|by design")
_REASON = any_of(
    r"because|otherwise|or else|since(?! \d| v)|so that|(?:to|which|this|that) (?:avoid|prevent)s?|due to"
    r"|lest|(?:would|will|can|could|may|might|which|that) (?:\w+ )?(?:cause|lead|result|break|fail|raise"
    r"|crash)s?|the reason|(?<=, )(?:so|or|as) (?:we|it|the|they|an?|its)|(?<=[-—;:,] )(?:it |that "
    r"|this )?would|without (?:this|it)"
)
_WHAT_IF = any_of(
    r"(?<!be )(?<!unless )otherwise"
    r"(?![.)]|,? (?:we (?!would|will|could|might|may|get|end)|no |just|use|return))|or else|would(?:n't)?"
    r"|without (?:this|it)|(?<=, )or (?:\S+ ){1,3}(?:will|won't|\w+s)|(?:not )?doing (?:so|this|that)"
)
_EXPLANATION = re.compile(r"(?:: | [-–—]+ )(?:\S+ ){3}")
_STAKES = any_of(
    r"dead-?lock\w*|races?|racy|leak\w*|corrupt\w*|crash\w*|hangs?|segfault\w*|silently|forever|outages?"
    r"|data loss|los[et]s?|break(?:s|ing)?|broken?|bug(?:s|gy)?|regressions?|unsafe|insecure|vulnerab\w+"
    r"|attack\w*|inject\w+|smuggl\w+|overflow\w*|infinite|circular|twice|double[- ]\w+|duplicates?"
    r"|stale|flaky|wrong(?:ly)?|incorrect(?:ly)?|(?<!to )(?<!can't )fail(?:s|ed|ure)?|exhaust\w+|starv\w+"
    r"|security|denial of service|thread-?safe\w*"
)
_SPECIFIC = re.compile(r"`|\w_\w|\w\(\)|[a-z][A-Z]|\w[./]\w\w|\d|\b[A-Z]{3}")
_IMPERATIVE = re.compile(
    r"\W{0,4}(?:(?:[^,.]|\.\w){3,80}[,:] )?(?:use|run|prefer|keep|put|write|add|call|pass|set|check"
    r"|name|store|return|only|no|update|treat|wrap|pin|import|follow|ask|validate|document|regenerate|commit"
    r"|place|log|test|raise)\b(?!:|[^:]*: `[^`]*`$)"  # not "Run the tests: `make test`"
    r"|.*\b(?:should|only|always|never|requires?|required|instead of)\b|.*, not ",
    re.I,
)
_DANGLING = re.compile(
    r"(?:this|that|these|those|they|such|here|otherwise|also|and|but|so|then|however|therefore|instead|again"
    r"|it(?!(?:'s| is) (?:\w+ ){1,2}(?:to|that)\b)|in (?:this|that|which) case|for (?:example|instance)"
    r"|similarly|\w+ing (?:this|so|that|it)|(?:un)?fortunately|now|well|still|\(|if (?:so|not|it)"
    r"|as a result|finally|because of th\w+|as such|thus|hence|else|or|both)\b",
    re.I,
)
_POINTING = any_of(
    r"(?:above|below)(?=\W*(?:$|[.,;)]))|the (?:above|following|previous example)|this example"
)
_READER = any_of(r"you|your|you'(?:ll|re|ve|d)|let's|let us")
_UNSURE = any_of(r"i|i'm|maybe|perhaps|probably|not sure|hopefully|for now|someday")
_JUNK = re.compile(
    r"\b(?:TODO|FIXME|TBD)\b|>>>|^(?::\w+|Deprecated:|Args:|Returns?:|Raises:|Parameters|Yields:|Attributes:)|\?\W*$"
    r"|^\S+ = \S"
    r"|(?i:copyright|licen[sc]ed? |warrant(?:y|ies)|redistribution|permission (?:notice|is hereby))"
    r"|(?i:\b(?:auto-?generated|generated (?:by|from|file|code))\b.*\bdo not (?:edit|modify))"
)
_LONGEST = 1200


@dataclass(frozen=True)
class Reading:
    """A paragraph without its marker. `key` is the sentence that gives the order, else the first one."""

    sentences: list[str]
    key: str
    type: str
    marked: bool
    """It stands under a label such as "Warning", which may be no more than the style of a manual."""
    flagged: bool
    """Its label, such as `LESSON:`, says that the author wanted it remembered."""
    order: bool
    firm: bool
    shouted: bool
    choice: float
    reason: float
    """Highest if it says what would happen otherwise."""
    stakes: int
    flaws: float

    @property
    def text(self) -> str:
        return _meant(" ".join(self.sentences))

    @property
    def points(self) -> float:
        stance = 2 + 0.25 * self.firm if self.order else self.choice
        emphasis = 0.75 * (self.marked + self.flagged + self.shouted)
        return stance + emphasis + self.reason + min(0.75 * self.stakes, 1.25) - self.flaws


def read(paragraph: str, label: str = "") -> Reading | None:
    """None for what cannot be a statement: a fragment, code, a licence, a question or a wall of text."""
    text = one_line(paragraph)
    flagged = False
    if marker := _MARKER.match(text):
        label, text = marker[1].lower(), text[marker.end() :]
        flagged = bool(_MARKERS.get(label)) and (marker[1].isupper() or label in _DELIBERATE)
    if len(text) > _LONGEST or _JUNK.search(text) or not is_prose(text):
        return None
    parts = sentences(text)
    if parts[-1].endswith(":"):  # it introduces an example or a list, and mostly says nothing without it
        last = parts.pop()
        if _FIRM.search(last) and gives_reason(last):
            parts.append(f"{last[:-1]}.")
    if not parts:
        return None
    text = _meant(" ".join(parts))
    orders = list(filter(is_order, parts))
    order = next((part for part in orders if not is_mild(part)), None) or next(iter(orders), None)
    choice = next((part for cue in (_CHOICE, _CONTRAST) for part in parts if cue.search(_meant(part))), None)
    kind = "constraint" if order else "decision" if _DECIDED.search(text) else "lesson"
    key = order or choice or parts[0]
    return Reading(
        sentences=parts,
        key=key,
        type=_MARKERS.get(label) or kind,
        marked=bool(_MARKERS.get(label)),
        flagged=flagged,
        order=bool(order),
        firm=bool(_FIRM.search(text)),
        shouted=bool(_SHOUTED.search(text)),
        choice=1.5 if _CHOICE.search(text) else float(bool(choice)),
        reason=_reason(parts, key),
        stakes=len({word.lower()[:4] for word in _STAKES.findall(text)}),
        flaws=_flaws(text),
    )


def _reason(parts: list[str], key: str) -> float:
    """A reason counts in full only next to the statement, since one further away is for something else."""
    at = parts.index(key)
    near = " ".join(parts[max(at - 1, 0) : at + 2])
    if _WHAT_IF.search(near):
        return 2
    if gives_reason(near) or (is_order(key) and _EXPLANATION.search(key, 12)):
        return 1.5
    return 0.75 * any(map(gives_reason, parts))


def _flaws(text: str) -> float:
    vague = not is_specific(text)
    rambling = max(len(text) - 250, 0) / 250  # a long text meets the other tests by chance
    return 0.25 * vague + bool(_UNSURE.search(text)) + bool(_POINTING.search(text)) + rambling


def sentences(text: str) -> list[str]:
    return split_sentences(one_line(text))


def is_prose(text: str) -> bool:
    """At least four words, and not mostly code. Scripts without spaces are measured in characters."""
    words = re.sub(r"`[^`]*`|https?://\S+", "name", text).split()
    if not text.isascii() and len(words) < 4:
        return len(text) >= 10 and sum(character > "\u2e7f" for character in text) >= 5
    plain = sum(word.strip(".,;:!()\"'").replace("'", "").replace("-", "").isalpha() for word in words)
    enough = len(words) >= (3 if _FIRM.match(text) else 4)
    return enough and plain >= 0.55 * len(words) and not text.endswith((";", "{", ","))


def is_order(sentence: str) -> bool:
    return bool(_ORDER.search(_meant(sentence)))


def is_mild(order: str) -> bool:
    """Whether it has only "should", which as often says what its author expects."""
    return not is_order(re.sub(r"(?i)\bshould(?! never)", "_", order))


def _meant(text: str) -> str:
    """Without what only looks like an order, and without the words of others."""
    return _NO_ORDER.sub("_", _QUOTATION.sub("`_`", text.replace("’", "'")))


def is_instruction(sentence: str) -> bool:
    """An order, or the plain imperative in which a file of conventions is written."""
    return is_order(sentence) or bool(_IMPERATIVE.match(sentence))


def is_about_order(text: str) -> bool:
    """Whether it says that one thing has to come before another."""
    return bool(_IN_SEQUENCE.search(text))


def is_specific(text: str) -> bool:
    return bool(_SPECIFIC.search(text))


def gives_reason(text: str) -> bool:
    return bool(_REASON.search(text))


def names_harm(text: str) -> bool:
    return bool(_STAKES.search(text))


def dangles(sentence: str) -> bool:
    """Whether it leans on something said before it."""
    return bool(_DANGLING.match(sentence))


def refers_back(sentence: str) -> bool:
    """Whether a reader needs the sentence before it, if only for its object."""
    return dangles(sentence) or bool(
        re.search(r"(?i)^(?:\S+ ){1,4}(?:them|(?:do|use) (?:this|that|it)\b[, ])", sentence)
    )


def continues(sentence: str) -> bool:
    """Whether it goes on with an argument. A comment's "this" or "here" may as well mean the code below."""
    return dangles(sentence) and not re.match(r"(?i)this|these|here|it", sentence)


def addresses_reader(text: str) -> bool:
    return bool(_READER.search(text))
