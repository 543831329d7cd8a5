"""Items that mean something only with what leads their list. Alone, one under "Never:" says the opposite."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from efm.capture import marks
from efm.capture.candidate import sentences
from efm.text.outline import Block, Section

_LEAD = re.compile(
    r"(?i)(?:.*?\b)??(?:(?P<never>never|must not|not to do|forbidden|prohibited|not allowed)"
    r"|(?P<dont>do not|don't)|(?P<avoid>avoid|anti-?pattern)|(?P<always>always|must))"
    r"(?: do)?(?: (?:this|these|(?:any of )?the following))?s?\W*"
    r"|\W*(?P<bad>(?:bad|wrong|incorrect)(?: \w+)?|(?:common )?mistakes)\W*"
)
_WORDS = {"never": "Never", "dont": "Don't", "avoid": "Avoid:", "bad": "Avoid:", "always": "Always"}
_BOTH_KINDS = re.compile(r"(?i)\b(?:do'?s?|always|good|patterns|practices) ?(?:and|&|/|vs\.?|or) ")
_REMEDY = re.compile(r"(?i)^[✅✔✓]|^prefer |, not |\b(?:instead|rather than)\b")
_DIRECTED = re.compile(
    r"(?i)^(?:no |✅)|(?:^|[,;:.] )(?:never|always|do not|don['’]t|avoid)\b|\b(?:must|should)\b"
)
_CONDITION = re.compile(r"(?i)(?:when(?:ever)?|if|before|after|for|to)\b")
_MOST_FOLDED = 400  # characters
_CROSSED = re.compile(r"[❌✗✘🚫⛔]\ufe0f? *(?=\w)")
_SHORT_LEAD = 24  # characters; a longer paragraph leads a list only if it ends in a colon


def completed(section: Section) -> Iterator[Block]:
    """The section's blocks, with the lead put before each item that needs it."""
    lead, depth, in_list = _lead(section.heading.text), 0, False
    for block in _folded(section.blocks):
        if block.depth <= depth:
            if block.text.endswith(":") or (len(block.text) < _SHORT_LEAD and block.text[-1] != "."):
                lead = _lead(block.text)
            elif in_list or block.depth:  # the list that it led has ended
                lead = ""
            depth = block.depth
            own = ""
        else:
            own = "" if lead == "Avoid:" and _REMEDY.search(block.text) else lead
        text, in_list = block.text, bool(block.depth)
        if crossed := _CROSSED.match(text):
            own, text = own or "Avoid:", text[crossed.end() :]
        if own and not _DIRECTED.search(text):
            text = f"{own} {text[0] if text[1:2].isupper() else text[0].lower()}{text[1:]}"
        yield replace(block, text=text)


def _folded(blocks: list[Block]) -> Iterator[Block]:
    """An instruction such as "When you add a model:" is one with its items, or else goes before each."""
    at = 0
    while at < len(blocks):
        block = blocks[at]
        at += 1
        leads = block.text.endswith(":") and not _lead(block.text)
        if not (leads and (block.depth or _CONDITION.match(block.text) or marks.is_order(block.text))):
            yield block
            continue
        items = list(takewhile(lambda item: item.depth > block.depth, blocks[at:]))  # noqa: B023
        at += len(items)
        joined = "; ".join(item.text.rstrip(".;,") for item in items).replace(":;", ":")
        if not items:
            yield block
        elif len(joined) <= _MOST_FOLDED:
            yield replace(block, text=f"{block.text} {joined}", last=items[-1].last, depth=block.depth or 1)
        else:
            lead = sentences(block.text)[-1]
            yield from (replace(item, text=f"{lead} {item.text}") for item in items)


def forbids(heading: str) -> bool:
    return _lead(heading) not in ("", "Always")


def _lead(text: str) -> str:
    text = text[-200:].replace("\n", " ").replace("’", "'")
    found = None if _BOTH_KINDS.search(text) else _LEAD.fullmatch(text)
    return _WORDS[found.lastgroup] if found and found.lastgroup else ""
