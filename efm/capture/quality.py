"""The gate that every finding passes: is it a whole statement, and does it say anything?"""

from __future__ import annotations

import re

from efm.capture.findings import Finding
from efm.core.secrets import REDACTED
from efm.text.terms import STOP_WORDS, words

SHORTEST_TITLE = 15
_LONGEST_STATEMENT = 2000

_DEBRIS = re.compile(r"^[|>#*=)\]},;-]+(?:\s|$)|\|.*\||```|\]\(\s*$|^\W*$|^\[[ x]\]|\{\{.*\}\}")
_BOILERPLATE = re.compile(
    r"(?i)^(?:n/?a|none|nothing (?:to|new|of note|notable)"
    r"|no (?:\w+ )?(?:issues|risks?|changes|lessons|errors)"
    r"|todo|tbd|pending|to be (?:decided|determined)|not (?:applicable|yet)|lorem ipsum|see (?:above|below)"
    r"|(?:very )?(?:low|medium|high|minimal)(?=[,.;]| [—–(-]|$)|up to you|your call)\b"
    r"|^[<(\[].*[>)\]]$|\bgoes here\b"
)
# Words that fill a sentence without naming anything.
_EMPTY = frozenset(
    "always never must not don careful carefully good bad better best thing things stuff anything everything "  # noqa: SIM905
    "something again ever remember sure make mind time work works right well really like now use".split()
)


def passes(finding: Finding, shortest: int = SHORTEST_TITLE) -> bool:
    title = finding.title
    if len(title) < shortest or len(finding.quote) > _LONGEST_STATEMENT:
        return False
    if _DEBRIS.search(re.sub(r"`[^`]+`", "code", title)) or _BOILERPLATE.search(title):
        return False
    said = " ".join(finding.sentences).replace(REDACTED, "")
    return not said.endswith(":") and len(set(words(said)) - STOP_WORDS - _EMPTY) >= 2
