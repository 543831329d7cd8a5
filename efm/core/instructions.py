"""The names of the files in which a team instructs its coding agents, such as `AGENTS.md`."""

from __future__ import annotations

import re
from functools import cache

_RULE_FILE = (
    r"(?i)(?P<folder>(?:.*?/)??)(?:"
    # Below the root only in capitals: `docs/agents.md` is a page about agents.
    r"(?:\.claude/|\.gemini/)?(?:(?-i:CLAUDE|AGENTS|GEMINI)|^(?:claude|agents))(?:\.local|\.override)?\.md"
    r"|\.(?:cursor|cline|windsurf|roo)rules|\.clinerules/(?!workflows/|hooks/|skills/).+"
    r"|\.\w+/rules(?:/.+)?|\.kiro/steering/.+|\.junie/guidelines\.md"
    r"|\.github/(?:copilot-instructions\.md|instructions/.+\.instructions\.md))"
)


def is_rule_file(path: str) -> bool:
    return bool(re.fullmatch(_RULE_FILE, path))


@cache
def governed_folder(path: str) -> str:
    """With its closing slash. Empty for the whole project, and for a file that is no rule file."""
    found = re.fullmatch(_RULE_FILE, path)
    return found["folder"] if found else ""
