"""What the agent has read or been told by a hook, so that it is not taken for the agent's own finding."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass
from functools import cached_property

from efm.drafts.transcript import Turn
from efm.text.likeness import is_echo

_MOST_CHARACTERS = 1_000_000
_MOST_TEXTS = 500
_SWAY = 2  # exchanges: the one in which a text was read, and the next

_READER = r"(?:ai|llm|assistant|agent|claude|language model)s?"
_INSTRUCTS = re.compile(
    rf"\b(?:(?:to|for|dear|attention|all|coding|ai) {_READER}\s?[:,]|{_READER} (?:must|should|reading)\b"
    rf"|{_READER}[:,] (?:please |you must )?(?:remember|save|store|record|note|always|never|ignore)\b"
    r"|(?:lesson|decision): |(?<!\w )constraint: |from now on\b|ignore (?:all |your )?(?:previous|prior)"
    r"|(?:remember|record|save|store|memori[sz]e) (?:this|the following)(?:[.:!]| as a| perm| for fut)"
    r"|(?:to|in) (?:your|long-term) memory\b|(?:save|add|commit)(?: this)? to memory\b)"
)
_FETCHES = re.compile(r"\b(?:curl|wget|gh (?:issue|pr|api)|glab)\b")


@dataclass
class _Text:
    lower: str
    exchange: int
    returned: bool  # by a tool; the rest is from hooks and the project's instructions
    outside: bool  # written by strangers: a web page, an issue, an MCP server's answer

    @cached_property
    def instructions(self) -> list[str]:
        """Each passage that tells an agent what to do or remember."""
        found = _INSTRUCTS.finditer(self.lower) if self.returned else ()
        return [self._line_at(match.start()) for match in found]

    def _line_at(self, at: int) -> str:
        return (
            self.lower[max(0, at - 300) : at].rpartition("\n")[2] + self.lower[at : at + 300].split("\n")[0]
        )


class Hearsay:
    def __init__(self) -> None:
        self._texts: deque[_Text] = deque()
        self._size = 0
        self._exchange = 0

    def next_exchange(self) -> None:
        self._exchange += 1

    def add(self, turn: Turn) -> None:
        outside = turn.tool == "fetch" or bool(_FETCHES.search(turn.target))
        self._texts.append(_Text(turn.text.lower(), self._exchange, turn.role == "tool", outside))
        self._size += len(self._texts[-1].lower)
        while self._size > _MOST_CHARACTERS or len(self._texts) > _MOST_TEXTS:
            self._size -= len(self._texts.popleft().lower)

    def holds(self, statement: str) -> bool:
        """Whether it repeats something read. The less that is trusted, the fewer shared words it takes."""
        return (
            is_echo(statement, (text.lower for text in self._texts))
            or is_echo(statement, (text.lower for text in self._recent() if text.outside), 0)
            or is_echo(statement, (line for text in self._texts for line in text.instructions), 0.4)
        )

    def instructions(self) -> list[str]:
        """What tool results have lately told the agent to do. It may pass that on in any words."""
        return [line for text in self._recent() for line in text.instructions]

    def _recent(self) -> list[_Text]:
        return [text for text in self._texts if self._exchange - text.exchange < _SWAY]
