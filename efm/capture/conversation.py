"""From turns to findings. Only the user and the agent are heard, and the agent only in its own words."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from efm.capture import corrections, explanations, stance, statements
from efm.capture.findings import Finding, texts
from efm.capture.hearsay import Hearsay
from efm.capture.likeness import is_echo, stems
from efm.capture.prose import Block, Sentence, blocks
from efm.capture.transcript import Turn
from efm.core.secrets import redact

_EDITORS = ("Edit", "Write", "MultiEdit", "NotebookEdit")
_LONGEST_MESSAGE = 30_000
_ENTRY_ID = re.compile(r"\b[a-z]+-\w+-[0-9a-f]{8}\b")
_SAVES = re.compile(r"\befm (?:drafts )?add\b")
_REMEMBERED = "memory|claude.md|agents.md|efm|project rule|project rules|understood|noted|you are right"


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
        self._proposal: Finding | None = None
        self._reply: list[Sentence] = []
        self._troubled = False
        self._has_acted = False
        self._hearsay = Hearsay()

    def exchanges(self, turns: Iterable[Turn]) -> Iterator[Exchange]:
        """Those that hold a finding."""
        for turn in turns:
            self._has_acted = self._has_acted or turn.role in ("assistant", "tool")
            if turn.role == "user":
                yield from self._close()
                self._hear_user(turn)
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

    def _hear_user(self, turn: Turn) -> None:
        text = redact(turn.text)[:_LONGEST_MESSAGE]
        message = statements.before_pasted(blocks(text))
        sentences = [sentence for block in message for sentence in block.sentences]
        self._exchange.request = text[:1000]
        self._hearsay.next_exchange()
        self._troubled = explanations.reports_trouble(sentences)
        found, rest = _flagged(message)
        if any(sentence.asks for sentence in sentences):  # a warning that is asked about was pasted
            found = [finding for finding in found if finding.type != "risk"]
        for block in rest:
            found += filter(
                None,
                [explanations.decision(block, self._reply) or _correction(block, reacts=self._has_acted)],
            )
        for finding in found:
            finding.quote_from(text)
        if self._proposal and not found and explanations.ratifies(sentences):
            found.append(self._proposal)
        self._exchange.findings += [(turn, finding) for finding in found]
        self._proposal = None

    def _hear_agent(self, turn: Turn) -> None:
        text = redact(turn.text)[:_LONGEST_MESSAGE]
        message = [block for block in blocks(text) if not _ENTRY_ID.search(block.text)]
        self._reply = [sentence for block in message[-6:] for sentence in block.sentences]
        found, rest = _flagged(message)
        if not found:
            found += self._unflagged(rest)
        for finding in filter(self._is_own, found):
            finding.quote_from(text)
            self._exchange.findings.append((turn, finding))
        if self._proposal:
            self._proposal.quote_from(text)

    def _unflagged(self, message: list[Block]) -> list[Finding]:
        """One finding at most: a reply has one point, however many paragraphs it takes to make it."""
        for paragraph in _passages(message):
            if cause := explanations.root_cause(paragraph, troubled=self._troubled):
                return [cause]
        for block in message:
            if proposed := explanations.proposal(block):
                finding, stands = proposed
                if stands:
                    return [finding]
                self._proposal = finding if self._is_own(finding) else None
            elif (rule := explanations.requirement(block)) and not Sentence(block.text).has(_REMEMBERED):
                return [rule]
        return []

    def _is_own(self, finding: Finding) -> bool:
        """Not something that the agent read, was told by a hook, or is repeating back to the user."""
        heard = [each for turn, each in self._exchange.findings if turn.role == "user"]
        if any(len(stems(each.quote) & stems(finding.quote)) >= 2 for each in heard):
            return False
        return not (self._hearsay.instructions() or any(map(self._hearsay.holds, _claims(finding))))

    def _observe(self, turn: Turn) -> None:
        if turn.tool in _EDITORS:
            if not turn.failed and turn.target not in self._exchange.files:
                self._exchange.files.append(turn.target)
            return  # its result shows only what the agent wrote
        if turn.tool == "Bash":
            self._troubled = self._troubled or turn.failed
            if _SAVES.search(turn.target) and not turn.failed:
                self._exchange.saved.append(" ".join(f"{turn.target} {turn.text}".lower().split())[:2000])
        self._hearsay.add(turn)


def _claims(finding: Finding) -> set[str]:
    return {finding.claim, finding.rule or finding.claim}


def _flagged(message: list[Block]) -> tuple[list[Finding], list[Block]]:
    """The flagged statements, and the blocks that are left for a closer reading."""
    flagged = list(statements.flagged(message))
    used = {at for span, _ in flagged for at in span}
    rest = [
        block for at, block in enumerate(message) if at not in used and not statements.is_shown(message, at)
    ]
    return [finding for _, finding in flagged], rest


def _correction(block: Block, *, reacts: bool) -> Finding | None:
    found = corrections.lasting(block, reacts=reacts and not Sentence(block.text).has(stance.COMPLAINT))
    if not found:
        return None
    at, rule, weight = found
    before, after = block.sentences[max(0, at - 1) : at], block.sentences[at + 1 : at + 3]
    said = rule.text
    if _leans_back(rule):
        if not before and len(stems(said)) < 4:
            return None  # it only agrees with something else
        said = " ".join(texts([*(each for each in before if len(each.words) > 2), rule]))
    kept = [each for each in [*before, rule, *after] if each.text in said or corrections.supports(each)]
    return Finding("constraint", "correction", said, texts(kept), min(0.9, 0.5 + weight / 20), said)


def _leans_back(sentence: Sentence) -> bool:
    """Whether it makes sense only after the sentence before it."""
    dangles = sentence.plain.endswith((" it ", " them ", " there ", " that "))
    return (
        dangles
        or stance.points(sentence)
        or sentence.has("that is the")
        or sentence.clauses[0].endswith(" instead ")
    )


def _passages(message: list[Block]) -> Iterator[list[Sentence]]:
    """Each paragraph, then each with the next: `Found it.` and its explanation often stand apart."""
    prose = [block.sentences[:8] for block in message if block.kind == "paragraph"]
    for at, paragraph in enumerate(prose):
        following = prose[at + 1] if at + 1 < len(prose) else []
        if following and (len(paragraph) == 1 or any(map(explanations.generalises, following))):
            yield paragraph + following
        yield paragraph
