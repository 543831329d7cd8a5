"""Statements that their author flagged: `LESSON:`, `Decision:`, a `Root cause` heading, MUST and NEVER."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from efm.capture import stance
from efm.capture.findings import Finding, texts
from efm.capture.prose import Block, Sentence

_LABELS = {
    "lesson": r"lessons?(?: learne[dt])?|takeaways?|gotchas?|pitfalls?|note for (?:the future|next time)",
    "constraint": r"constraints?|invariants?|rule|convention",
    "decision": r"decisions?(?: made)?|decided",
    "risk": r"warning|risk|danger|caution",
    "cause": r"(?:root )?cause",
    "error": r"error|bug|problem|symptom|issue",
    "fix": r"fix|fixed|resolved|resolution|solution|workaround",
}
_LABEL = re.compile(
    r"(?i)[^\w`\"'“]{0,6}(?:(?:the|one|an?|key|main|important|hard|design|architecture|final|new) ){0,2}(?:"
    + "|".join(f"(?P<{name}>{pattern})" for name, pattern in _LABELS.items())
    + r")(?: here| for (?:next time|the future))?[*_]{0,2}(?:\s?[:：][*_]{0,2}\s*|\s[—–]\s|$)"
)
# What programs print after `WARNING:`, and what the agent says about the step it is taking.
_NOTICE = (
    "deprecated|out of date|outdated|newer version|new version|new release|you are using|you are running"
    "|consider upgrading|is available|not found|no such|could not|unable to|failed to|skipping|retrying"
    "|take a while|few minutes|i will|i am|i have|i did|i could|untested"
)
_PAST = "was|were|has been|have been"
_STATED = ("lesson", "constraint", "decision", "risk")
_MOST_ITEMS = 8


def flagged(message: list[Block], *, noted: bool = False) -> Iterator[tuple[range, Finding]]:
    """Each finding, with the positions of the blocks that it was made from.

    What was `noted` down to be kept is not dropped for being about the past or the time being, as talk is.
    """
    used = 0
    for at, block in enumerate(message):
        if at < used or is_shown(message, at):
            continue
        label, body, end = _labelled(message, at)
        if label in ("error", "cause", "fix"):
            end, finding = _repair(message, at)
            found = [finding]
        elif label and end > at + 1 and message[at + 1].kind == "item":
            items = _items(message, at + 1)
            parts = [part for item in items for part in _by_label(label, item.sentences)]
            end, found = at + 1 + len(items), [_statement(*part, noted=noted) for part in parts]
        elif label:
            found = [_statement(*part, noted=noted) for part in _by_label(label, body)]
            if found and (last := found[-1]) and last.sentences[-1].endswith(":"):
                items = [] if end == len(message) or is_shown(message, end) else _items(message, end)
                end, found[-1] = end + len(items), _with_list(last, items)
        else:
            found = [_shouted(block)]
        for finding in filter(None, found):
            used = end
            yield range(at, end), finding


def _labelled(message: list[Block], at: int) -> tuple[str, list[Sentence], int]:
    """The block's label, the sentences that it labels, and the position after them."""
    sentences = message[at].sentences
    for position, sentence in enumerate(sentences):
        match = _LABEL.match(sentence.text)
        if not match or not match.lastgroup:
            continue
        if rest := sentence.text[match.end() :]:
            return match.lastgroup, [Sentence(rest), *sentences[position + 1 :]], at + 1
        if at + 1 < len(message) and message[at + 1].kind != "heading":
            return match.lastgroup, message[at + 1].sentences, at + 2
    return "", [], at + 1


def _by_label(label: str, sentences: list[Sentence]) -> list[tuple[str, list[Sentence]]]:
    """A sentence with a label of its own starts another statement."""
    parts: list[tuple[str, list[Sentence]]] = [(label, [])]
    for sentence in sentences:
        match = _LABEL.match(sentence.text)
        if match and match.lastgroup in _STATED and (rest := sentence.text[match.end() :]):
            parts.append((match.lastgroup, [Sentence(rest)]))
        else:
            parts[-1][1].append(sentence)
    return [part for part in parts if part[1]]


def _with_list(finding: Finding, items: list[Block]) -> Finding:
    """A statement that ends in a colon is whole only with the list that it introduces."""
    if not items:
        return finding
    lead = finding.sentences[-1]
    whole = f"{lead} {'; '.join(item.text.rstrip('.;,') for item in items)}."
    claim, rule = (whole if text == lead else text for text in (finding.claim, finding.rule or ""))
    return replace(finding, claim=claim, rule=rule or None, sentences=[*finding.sentences[:-1], whole])


def _items(message: list[Block], start: int) -> list[Block]:
    following = message[start : start + _MOST_ITEMS]
    return following[: next((at for at, block in enumerate(following) if block.kind != "item"), None)]


def is_shown(message: list[Block], at: int) -> bool:
    """Whether the block follows something like `The page says:` or `For example:`."""
    start = at
    while start and message[start].kind == "item" and message[start - 1].kind == "item" and at - start < 20:
        start -= 1
    lead = message[start - 1].sentences[-1:] if start else []
    shows = (
        "example|examples|sample|template|output|log|logs|contains|page|comment|got this|getting|see this"
        "|added this|added the following|wrote|wording|text|draft|email|message"
    )
    introduces = [
        s for s in lead if s.text.endswith(":") or s.starts("here is|this is|got|getting|i get|i got")
    ]
    return any(not stance.is_asserted(s) or s.has(shows) for s in introduces)


def before_pasted(prompt: list[Block]) -> list[Block]:
    """Without the document that follows `what do you make of this ticket:`, whose end nothing marks."""
    documents = "email|mail|message|ticket|issue|comment|page|article|post|readme|thread|doc|document|text"
    for at, block in enumerate(prompt):
        if not block.text.endswith(":") or (lead := block.sentences[-1]).has(stance.FOR_GOOD):
            continue
        if lead.has(documents) and lead.has("this|following|here is|below|says|wrote|got"):
            return prompt[: at + 1]
    return prompt


def _statement(label: str, body: list[Sentence], *, noted: bool) -> Finding | None:
    if not body or any(map(stance.is_joking, body)):
        return None
    first = body[0]
    if first.asks or (stance.is_for_now(first) and not noted) or first.own.strip("._ ") == "quote":
        return None
    if label == "decision" and (stance.is_supposed(first) or first.starts("whether|which|should|do you")):
        return None
    if label == "lesson" and (stance.is_slip(first) or first.starts("i should|i need|i must")):
        return None
    if label == "risk" and not _is_hazard(first, _NOTICE if noted else f"{_NOTICE}|{_PAST}"):
        return None
    kept = [first, *(each for each in body[1:4] if not each.asks and not stance.is_narration(each))]
    rule = first if label == "constraint" else next(filter(directs, kept), None)
    confidence = 0.75 if label == "risk" else 0.9
    return Finding(label, "marker", first.text, texts(kept), confidence, rule.text if rule else None)


def _is_hazard(sentence: Sentence, notice: str) -> bool:
    if directs(sentence):
        return not stance.is_passing(sentence)
    fleeting = sentence.has(notice) and not sentence.has(f"{stance.REASON}|silently|if|when|unless")
    return len(sentence.text) >= 30 and not (
        fleeting or stance.points(sentence) or stance.is_passing(sentence)
    )


def _repair(message: list[Block], start: int) -> tuple[int, Finding | None]:
    """An error, its cause and its fix, each under its label. An error alone is only a report."""
    parts: dict[str, list[Sentence]] = {}
    end = start
    while end < len(message):
        label, body, after = _labelled(message, end)
        if label not in ("error", "cause", "fix") or label in parts:
            break
        end = after
        for sentence in body[:6]:  # the next label may follow in the same paragraph
            if (inner := _LABEL.match(sentence.text)) and inner.lastgroup in ("cause", "fix"):
                label, sentence = inner.lastgroup, Sentence(sentence.text[inner.end() :])
            parts.setdefault(label, []).append(sentence)
    body = [sentence for part in parts.values() for sentence in part[:2] if sentence.words]
    if not body or any(stance.is_slip(each) or each.asks or stance.is_supposed(each) for each in body):
        return end, None
    explained = any(each.has(stance.REASON) or directs(each) for each in body)
    length = sum(len(each.words) for each in body)
    if not ({"error", "fix"} <= parts.keys() or ((explained or "cause" in parts) and length >= 8)):
        return end, None
    if parts.keys() == {"error"} and not any(each.has(stance.REASON) for each in body):
        return end, None
    fix, error = (parts[name][0].text if name in parts else None for name in ("fix", "error"))
    claim = parts.get("cause", body)[0].text
    return end, Finding("lesson", "marker", claim, texts(body), 0.7, fix, triggers=_literals(error))


def _literals(error: str | None) -> list[str]:
    """The words of an error that will be the same when it next occurs."""
    if not error:
        return []
    quoted = [text for text in re.findall(r"[`\"]([^`\"]{8,120})[`\"]", error) if " " in text]
    return quoted[:1] or ([error.strip("`.")] if len(error) <= 120 else [])


def _shouted(block: Block) -> Finding | None:
    sentences = block.sentences[:40]
    for at, sentence in enumerate(sentences):
        if stance.shouts_a_rule(sentence) and all(
            map(stance.is_asserted, sentences[max(0, at - 1) : at + 1])
        ):
            if stance.is_narration(sentence) or any(map(stance.is_for_now, sentences[at + 1 : at + 2])):
                continue
            after = [s for s in sentences[at + 1 : at + 3] if not s.asks and not stance.is_narration(s)]
            return Finding("constraint", "must", sentence.text, texts([sentence, *after]), 0.8, sentence.text)
    return None


def directs(sentence: Sentence) -> bool:
    """Whether the sentence can serve as an entry's rule."""
    return stance.is_norm(sentence) or sentence.opens(
        "always|never|do not|use|avoid|prefer|pass|set|keep|run"
    )
