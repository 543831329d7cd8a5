"""From turns to findings. Only the person and the agent are heard, and each only in their own words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from efm.capture.conversation.hearsay import Hearsay
from efm.capture.findings import Finding
from efm.capture.statements import flagged, is_marked
from efm.core.secrets import redact
from efm.drafts.transcript import Turn
from efm.text.likeness import is_echo, stems
from efm.text.prose import Block, blocks

_LONGEST_MESSAGE = 30_000
_LONGEST_TYPED = 2000  # characters of prose; a longer prompt is mostly pasted or generated
_ENTRY_ID = re.compile(r"\b[a-z]+-\w+-[0-9a-f]{8}\b")
_SAVES = re.compile(r"\befm (?:drafts )?add\b")


@dataclass
class Exchange:
    """One prompt and all that followed it."""

    request: str = ""
    findings: list[tuple[Turn, Finding]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    saved: list[str] = field(default_factory=list)


class Conversation:
    """Turns that end at or before byte `since` were harvested before, and serve only as context."""

    def __init__(self, since: int = 0) -> None:
        self._since = since
        self._exchange = Exchange()
        self._hearsay = Hearsay()

    def exchanges(self, turns: Iterable[Turn]) -> Iterator[Exchange]:
        """Those that hold a finding."""
        for turn in turns:
            if turn.role == "user":
                yield from self._close()
                self._hear_person(turn)
            elif turn.role == "assistant":
                self._hear_agent(turn)
            else:
                self._observe(turn)
        yield from self._close()

    def _close(self) -> Iterator[Exchange]:
        exchange, self._exchange = self._exchange, Exchange()
        exchange.findings = [
            (turn, finding)
            for turn, finding in exchange.findings
            if turn.end > self._since and not is_echo(finding.claim, exchange.saved, 0.3)
        ]
        if exchange.findings:
            yield exchange

    def _hear_person(self, turn: Turn) -> None:
        text = redact(turn.text)[:_LONGEST_MESSAGE]
        message = blocks(text)
        typed = _before_pasted(message)
        self._exchange.request = text[:1000]
        self._hearsay.next_exchange()
        if len(typed) < len(message) or any(block.kind == "shown" for block in message):
            self._hearsay.add(replace(turn, role="context"))
        for _, finding in flagged(typed, "person"):
            if not _is_printed_warning(finding, message):
                finding.quote_from(text)
                self._exchange.findings.append((turn, finding))

    def _hear_agent(self, turn: Turn) -> None:
        text = redact(turn.text)[:_LONGEST_MESSAGE]
        message = [block for block in blocks(text) if not _ENTRY_ID.search(block.text)]
        for _, finding in flagged(message, "agent"):
            if self._is_own(finding):
                finding.quote_from(text)
                self._exchange.findings.append((turn, finding))

    def _is_own(self, finding: Finding) -> bool:
        """Not something that the agent read, was told by a hook, or is repeating back to the person."""
        heard = [each for turn, each in self._exchange.findings if turn.role == "user"]
        if any(len(stems(each.quote) & stems(finding.quote)) >= 2 for each in heard):
            return False
        claims = {finding.claim, finding.rule or finding.claim}
        return not (self._hearsay.instructions() or any(map(self._hearsay.holds, claims)))

    def _observe(self, turn: Turn) -> None:
        if turn.tool == "edit":
            if not turn.failed and turn.target not in self._exchange.files:
                self._exchange.files.append(turn.target)
            return  # its result shows only what the agent wrote
        if turn.tool == "command" and _SAVES.search(turn.target) and not turn.failed:
            self._exchange.saved.append(" ".join(f"{turn.target} {turn.text}".lower().split())[:2000])
        self._hearsay.add(turn)


def _before_pasted(prompt: list[Block]) -> list[Block]:
    """Nothing marks the end of pasted text, so all that follows its start is left out.

    It starts at a heading, after a colon that introduces more prose, or after a long prompt's first block.
    """
    if sum(len(block.text) for block in prompt) > _LONGEST_TYPED:
        prompt = [block for block in prompt[:1] if len(block.text) <= _LONGEST_TYPED]
    for at, block in enumerate(prompt):
        if block.sentences and is_marked(block.sentences[-1]):
            continue
        if block.kind == "heading":
            return prompt[:at]
        if block.text.endswith(":") and any(each.kind == "paragraph" for each in prompt[at + 1 : at + 2]):
            return prompt[: at + 1]
    return prompt


def _is_printed_warning(finding: Finding, prompt: list[Block]) -> bool:
    """Programs print `WARNING:` too. One that comes with other text or a question is taken for theirs."""
    if finding.type != "risk" or not any("WARNING" in block.text for block in prompt):
        return False
    whole = len(prompt) == 1 and len(prompt[0].sentences) == len(finding.sentences)
    return not whole
