"""The `efm: allow <id>` comment, which exempts one statement from one guard."""

from __future__ import annotations

import re

_ID = r"\w(?:[\w.-]*\w)?"
_WAIVER = rf"(?i:efm:[ \t]*allow)[ \t]+({_ID}(?:[ \t]*,[ \t]*{_ID})*)"


def waived_ids(text: str) -> list[str]:
    """The ids that the text's comments name, once for each time."""
    if "efm:" not in text.lower():
        return []
    return [name.strip() for names in re.findall(_WAIVER, text) for name in names.split(",")]


def new_waivers(before: str, after: str) -> list[str]:
    """The ids that are waived more often afterwards."""
    if not (now := waived_ids(after)):
        return []
    from collections import Counter

    return list(Counter(now) - Counter(waived_ids(before)))
