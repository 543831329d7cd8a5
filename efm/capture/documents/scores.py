"""How likely a statement is to be worth keeping, given its wording and where it stands.

The best ones rule out something that a maintainer might well try, and say what would happen. Most of the
others use the same words to narrate the code, or to advise the product's users.
"""

from __future__ import annotations

import re

from efm.capture.documents import wording
from efm.capture.documents.candidate import WORTH_KEEPING
from efm.capture.documents.comments import Comment
from efm.capture.documents.genres import Genre
from efm.capture.documents.wording import Reading, any_of

_HEAD_START = {
    Genre.INSTRUCTIONS: 2.5,
    Genre.INCIDENTS: 0.5,
    Genre.DECISIONS: 0.5,
    Genre.INTERNAL: 0.5,
    Genre.ADVICE: 1.0,
    Genre.GENERAL: -0.5,
    Genre.MANUAL: -1.0,
    Genre.TUTORIAL: -4.5,
}
# What a programmer does to code. "Don't retry" or "don't count" is more often what the code itself does.
_EDITS = (
    r"us(?:e|ed|ing)|call(?:ed|ing)?|import(?:ed|ing)?|rely|depend|remove|change|edit|rename|move|reorder"
    r"|replace|simplify|inline|pass|subclass|hold|share"
)
_RULES_OUT = any_of(
    rf"(?:never|not|don't|can't|cannot|shouldn't|avoid|instead of|rather than) "
    rf"(?:\w+ly |just |be )?(?:{_EDITS})"
    r"|deliberate(?:ly)?|intentional(?:ly)?|on purpose|work(?:s|ing)?[- ]?around|in sync"
)
_BARE_ORDER = re.compile(r"(?:^|[,;:-] |\bso )(?:always|do not|don't|avoid|make sure)\b", re.I)
_FORBIDS = re.compile(rf"(?:never|do not|don't) (?:{_EDITS})\b", re.I)
_SITUATION = re.compile(
    r"(?:if|when|either|at this point|now|we(?:'re|'ve| are| have(?! to)| \w+ed| got| hit))\b", re.I
)
_DESCRIPTION = re.compile(r"Whether |Returns? |[A-Z][a-z]+[^su]s (?:an?|the) ")
_ACTION = re.compile(r"(?:check|determine|process|get|set|find|add|create|handle|build|compute) ", re.I)
_REASSURANCE = any_of(
    r"(?:is|it's|that's|are|be) (?:\w+ )?(?:ok|okay|fine|good|harmless)|doesn't matter|just in case|no need"
    r"|reasonable|not worth|in principle|technically|anyway"
)
_ETIQUETTE = any_of(
    r"please|feel free|contributors?|community|forum|mailing list|tickets?|tracker|discussions?|reporters?"
    r"|(?:an|the|open|github) issues?|(?:bug|the) reports?|people"
)
# An item of a reference list.
_OPTION = re.compile(r"`[^`]+`(?: \(.*?\))?(?::| [-–—]) |.*\b(?:Defaults to|The default is|Default:)")
_GLOSS = re.compile(r"[^`]+: ?`[^`]+`$")  # a thing and its name


def of_comment(comment: Comment, reading: Reading, *, in_branch: bool) -> float:
    """`in_branch` means that the comment stands at an `if` or an early exit, which it may only narrate."""
    text, first = reading.text, reading.sentences[0]
    rules_out = bool(_RULES_OUT.search(text)) or wording.is_about_order(text)
    score = 0.25 + reading.points + 0.75 * rules_out
    if not rules_out:
        score -= 0.75 * bool(_BARE_ORDER.search(reading.key)) + 0.5 * in_branch
    score -= 1.75 * (comment.reference and not reading.shouted and not _FORBIDS.match(reading.key))
    score -= 0.75 * (not reading.order and not reading.choice)  # it only describes
    if not reading.reason:
        score -= 0.5 if reading.stakes else 1.25
    score -= 0.5 * bool(_SITUATION.match(first) or _DESCRIPTION.match(first))
    score -= 0.5 * (reading.order and wording.is_mild(reading.key))
    score -= 0.5 * bool(_ACTION.match(first) and first != reading.key)
    score -= 0.75 * bool(_REASSURANCE.search(text))
    score -= 0.5 * (len(text) < 70)  # too short to be understood away from its code
    score -= 0.25 * reading.sentences.index(reading.key)
    score -= 1.5 * wording.continues(first)
    score -= min(0.3 * (comment.position + comment.block.depth), 1.5)  # it leans on the essay around it
    emphatic = reading.flagged or (reading.shouted and reading.order and not comment.reference)
    return max(score, WORTH_KEEPING) if emphatic else score


def of_prose(kind: Genre, reading: Reading) -> float:
    text, first = reading.text, reading.sentences[0]
    score = reading.points + _HEAD_START.get(kind, 0) + 0.5 * (reading.shouted + reading.firm)
    score -= 1.5 * wording.dangles(first)
    if _GLOSS.match(text) and not wording.is_instruction(text):
        score = min(score, WORTH_KEEPING)
    if kind is not Genre.INSTRUCTIONS:
        score -= 0.75 * wording.addresses_reader(text)
        score -= 1.0 * (not reading.order and reading.type != "decision")
        score -= min(len(_ETIQUETTE.findall(text)), 2)
        score -= 0.25 * reading.sentences.index(reading.key)
        score -= 2 * bool(kind is not Genre.ADVICE and _OPTION.match(text))
        if kind is Genre.INTERNAL and score > WORTH_KEEPING and not wording.is_specific(reading.key):
            score = max(score - 1, WORTH_KEEPING)  # a principle, which helps less than a named thing
    if kind in (Genre.GENERAL, Genre.ADVICE, Genre.MANUAL):  # it may be meant for the product's users
        score -= max(score - WORTH_KEEPING, 0) / 2
    emphatic = reading.flagged or (reading.shouted and reading.order)
    return max(score, WORTH_KEEPING) if emphatic and kind is not Genre.TUTORIAL else score
