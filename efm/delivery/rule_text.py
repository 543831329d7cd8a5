"""What a rule file says, and which hard entries fit within the budgets."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections import Counter

from efm.core import globs
from efm.core.project import Project
from efm.core.record import Record
from efm.core.text import one_line
from efm.index.reader import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.schema.sections.delivery import Rules

_EVERYWHERE = {"**", "**/*", "**/**"}


def file_name(record: Record) -> str:
    """Sorts the most severe first. Ids from elsewhere can be anything, so odd ones are hashed."""
    safe = re.fullmatch(r"[a-z0-9_-]{1,120}", record.id)
    return f"s{record.urgency + 1}-{record.id if safe else format(zlib.crc32(record.id.encode()), '08x')}.md"


def scope(project: Project, index: Index, record: Record) -> list[str]:
    """The patterns under which the rule loads; none if it always does."""
    patterns = [
        pattern
        for pattern, reason in index.places_of(record.id)
        if reason != "within" and (reason != "named" or os.path.isfile(project.absolute(pattern)))
    ]
    return [] if _EVERYWHERE.intersection(patterns) else list(dict.fromkeys(patterns))


def render(project: Project, index: Index, record: Record, patterns: list[str]) -> str:
    listed = "".join(f"  - {_client_pattern(project, pattern)}\n" for pattern in patterns)
    bullets = [bullet for bullet in record.content if bullet not in (record.title, record.rule)]
    why = "; ".join(filter(None, [*bullets, record.implication if record.rule else None]))
    lines = [f"# {record.severity or 'Hard'}: {one_line(record.title, 200)}"]
    if record.rule or record.implication:
        lines.append(f"Rule: {record.rule}" if record.rule else f"Consequence: {record.implication}")
    if why:
        lines.append(f"Why: {one_line(why, 360)}")
    lines += [
        f"Check it first: its evidence at {source} {'is gone' if state == 'gone' else 'has changed'}."
        for source, state, *_ in sorted(index.evidence(record.id))
        if state in ("changed", "gone")
    ]
    origin = "" if record.scope == "project" else f", from the {record.scope} memory"
    lines.append(f"Source: {one_line(', '.join(record.source), 200) or 'none'} (EFM {record.id}{origin})")
    body = "".join(_escape(one_line(line)) + "\n" for line in lines)
    return f"---\npaths:\n{listed}---\n{body}" if patterns else body


def _escape(text: str) -> str:
    """The client loads the file behind an `@path`, and hides what follows `<!--`. The order matters."""
    return text.replace("\\", "\\\\").replace("@", "\\@").replace("<!--", "\\<!--")


def _client_pattern(project: Project, pattern: str) -> str:
    if os.path.isdir(project.absolute(pattern)):
        pattern += "/**"
    # What the client would read as syntax becomes `?`, which matches it. Broken YAML would load everywhere.
    return json.dumps(re.sub(r"[^\w *?/.+()$=~-]|(?<=--)-", "?", pattern), ensure_ascii=False)


class Budget:
    """Admits rules one by one, while no file can load more than its budget."""

    def __init__(self, settings: Rules) -> None:
        self.settings = settings
        self.always = 0
        self.loads: Counter[str] = Counter()

    def admit(self, patterns: list[str], size: int) -> bool:
        if not patterns:
            fits = self.always + size <= self.settings.always_budget
            self.always += size * fits
            return fits
        if any(self._heaviest(pattern) + size > self.settings.file_budget for pattern in patterns):
            return False
        self.loads.update(dict.fromkeys(patterns, size))
        return True

    def _heaviest(self, pattern: str) -> int:
        """An upper bound on what any one file under the pattern loads already.

        Wildcards that may meet it all count. Literal paths count as the heaviest chain of folder and file.
        """
        meeting = {other: load for other, load in self.loads.items() if globs.may_overlap(pattern, other)}
        literal = {other: load for other, load in meeting.items() if globs.is_literal(other)}
        chains = (sum(literal.get(prefix, 0) for prefix in globs.prefixes(path)) for path in literal)
        return sum(meeting.values()) - sum(literal.values()) + max(chains, default=0)
