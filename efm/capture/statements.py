"""The marked statements in a message or a plan, each with the sentences and the list that belong to it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from efm.capture import marks
from efm.capture.findings import Finding, texts
from efm.capture.marks import Voice
from efm.text.prose import Block, Sentence

_POINTS = re.compile(r"(?i)\W*(?:(?:and|but|so) )?(?:i|it|this|that|these|those|they|there)\b(?! repo| proj)")
_REPORTS = re.compile(r"(?i)\b(?:says?|said|states|wrote|reads|according to|examples?|template)\b")
_UNSETTLED = re.compile(
    r"(?i)\b(?:maybe|perhaps|might|for now|this time|(?:this|the current) (?:session|task|pr|run|branch))\b"
)
_SHORTEST_WARNING = 30  # characters; a shorter one is a notice, with no room for a consequence
_MOST_ITEMS = 8
_MOST_SENTENCES = 4


def flagged(message: list[Block], voice: Voice) -> Iterator[tuple[range, Finding]]:
    """Each finding, with the positions of the blocks that it was made from."""
    stress_counts = voice != "agent" or all(block.kind != "heading" for block in message)  # not in a report
    end = 0
    for at, block in enumerate(message):
        lead = _lead_in(message, at)
        if at < end or _REPORTS.search(lead):
            continue
        found, end = _labelled(message, at, voice)
        if not found and stress_counts and block.kind != "heading" and not (lead and voice == "agent"):
            found = _stressed(block, voice)
        if found and found[-1].sentences[-1].endswith(":") and (items := _items(message, end)):
            found[-1], end = _with_list(found[-1], items), end + len(items)
        for finding in found:
            yield range(at, end), finding


def is_marked(sentence: Sentence) -> bool:
    """Whether a person's sentence has a label or gives a standing order."""
    return bool(marks.label(sentence.text, "person")[0]) or marks.is_standing_order(sentence.text)


def _lead_in(message: list[Block], at: int) -> str:
    """The sentence that introduces the block, or its list, with a colon."""
    start = at
    while start and message[start].kind == message[start - 1].kind == "item" and at - start < 50:
        start -= 1
    last = message[start - 1].sentences[-1:] if start else []
    return last[0].own if last and last[0].text.endswith(":") else ""


def _labelled(message: list[Block], at: int, voice: Voice) -> tuple[list[Finding], int]:
    """What the labels in a block mark, and the position after it."""
    parts, end = _parts(message[at], voice), at + 1
    following = [block for block in message[end : end + 1] if block.kind != "heading"]
    if parts and not parts[-1][1]:  # a label by itself marks the list or the paragraph below
        kind, _ = parts.pop()
        below = _items(message, end) or following
        parts += [part for block in below for part in _parts(block, voice, kind)]
        end += len(below)
    elif parts and parts[-1][0] == "error" and following:
        fixes = [part for part in _parts(following[0], voice) if part[0] == "fix"]
        parts, end = parts + fixes, end + bool(fixes)
    found = [_statement(kind, body, voice) for kind, body in parts if body and kind not in ("error", "fix")]
    bodies = dict(parts)
    if bodies.get("error") and bodies.get("fix"):  # either alone is only a report
        found.append(_repair(bodies["error"], bodies["fix"]))
    return list(filter(None, found)), end


def _parts(block: Block, voice: Voice, kind: str = "") -> list[tuple[str, list[Sentence]]]:
    """Each label's kind, with the sentences up to the next label. `kind` is that of a label above."""
    parts: list[tuple[str, list[Sentence]]] = [(kind, [])]
    for sentence in block.sentences:
        label, rest = marks.label(sentence.text, voice)
        if label:
            parts.append((label, [Sentence(rest)] if rest else []))
        else:
            parts[-1][1].append(sentence)
    return parts if all(parts[0]) else parts[1:]


def _statement(kind: str, body: list[Sentence], voice: Voice) -> Finding | None:
    first = body[0]
    is_notice = len(first.text) < _SHORTEST_WARNING or _POINTS.match(first.text)
    if first.asks or (kind == "risk" and voice != "notes" and is_notice):
        return None
    kept = [each for each in body[:_MOST_SENTENCES] if not each.asks]
    rule = first if kind == "constraint" else next((each for each in kept if marks.is_order(each.text)), None)
    confidence = 0.75 if kind == "risk" else 0.9
    return Finding(kind, first.text, texts(kept), confidence, rule.text if rule else None)


def _repair(error: list[Sentence], fix: list[Sentence]) -> Finding:
    """Its trigger is the part of the error that will be the same when it next occurs."""
    said = error[0].text
    quoted = [text for text in re.findall(r"[`\"]([^`\"]{8,120})[`\"]", said) if " " in text]
    triggers = quoted[:1] or ([said.strip("`.")] if len(said) <= 120 else [])
    return Finding("lesson", said, texts([*error[:2], *fix[:2]]), 0.7, fix[0].text, triggers=triggers)


def _stressed(block: Block, voice: Voice) -> list[Finding]:
    """The block's first rule in capitals or standing order, with what follows it."""
    for at, sentence in enumerate(block.sentences):
        if sentence.asks or _REPORTS.search(sentence.own) or _UNSETTLED.search(sentence.own):
            continue
        if _is_shouted(sentence, voice) or (voice == "person" and marks.is_standing_order(sentence.text)):
            kept = [each for each in block.sentences[at : at + 3] if not each.asks]
            return [Finding("constraint", sentence.text, texts(kept), 0.8, sentence.text)]
    return []


def _is_shouted(sentence: Sentence, voice: Voice) -> bool:
    """Not if only the conversation says what it is about, or the agent is telling the person a next step."""
    if _POINTS.match(sentence.text):
        return False
    if voice == "agent" and re.search(r"(?i)\b(?:you|i)\b", sentence.own):
        return False
    return marks.in_capitals(sentence.text, voice)


def _with_list(finding: Finding, items: list[Block]) -> Finding:
    """A statement that ends in a colon is whole only with the list that it introduces."""
    lead = finding.sentences[-1]
    whole = f"{lead} {'; '.join(item.text.rstrip('.;,') for item in items)}."
    claim, rule = (whole if text == lead else text for text in (finding.claim, finding.rule or ""))
    return replace(finding, claim=claim, rule=rule or None, sentences=[*finding.sentences[:-1], whole])


def _items(message: list[Block], start: int) -> list[Block]:
    following = message[start : start + _MOST_ITEMS]
    return following[: next((at for at, block in enumerate(following) if block.kind != "item"), None)]
