"""Incident reports and decision records. Each gives one entry, however long it is.

A report is known by its parts (cause, fix, decision and so on), which may be subheadings, labelled lines
or the columns of a table.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from efm.capture import marks
from efm.capture.candidate import candidate, excerpt, lines, sentences
from efm.capture.documents import status
from efm.capture.documents.genres import Genre
from efm.core.text import one_line
from efm.text.outline import Block, Section

if TYPE_CHECKING:
    from efm.core.record import Json

Parts = dict[str, list[str]]

_PART_NAMES = {
    "cause": r"(?:the )?(?:root |underlying )?causes?(?: analysis| identification)?|rca|what went wrong"
    r"|why (?:did )?(?:it|this) happen(?:ed)?|what caused \w+|(?:the )?(?:five|5) whys|contributing factors",
    "fix": r"(?:the )?fix(?:es|ed)?|resolution|solution|remediation|remedy|mitigation|workaround|recovery"
    r"|what we did|how (?:\w+ ){1,2}(?:fix|resolve)\w*(?: it| this)?",
    "lesson": r"(?:key )?(?:lessons?(?: learn\w+)?|takeaways?|learnings?)|what (?:did )?we learn\w*"
    r"|prevent\w+(?: \w+)?|how (?:\w+ ){1,2}(?:prevent|avoid)[\w ]*|rules?|constraints?|going forward",
    "actions": r"action items?|follow[- ]?ups?(?: \w+)?|corrective actions?|next steps",
    "symptom": r"symptoms?|what happened|problem(?: statement)?|error|issue|(?:\w+ )?summary|description"
    r"|overview",
    "impact": r"(?:customer |user )?impact",
    "decision": r"(?:the )?decisions?(?: outcome)?|decided|outcome"
    r"|(?:chosen|proposed|selected) (?:solution|approach)",
    "context": r"context(?: and problem statement)?|background|motivation",
    "rationale": r"rationale|justification|argument|why|reasons?|reasoning",
    "consequences": r"(?:positive |negative )?consequences?|implications?|trade-?offs?|drawbacks?",
    "status": r"(?:decision |adr |current )?status|state",
    "successor": r"(?:superseded|replaced)[- ]by",
    "severity": r"severity|sev|priority",
    "title": r"title|incident|name",
    "other": r"date|time(?:line)?|duration|authors?|owners?|deciders?|detection|references?|links?|tags|id"
    r"|supersedes|(?:considered )?(?:options|alternatives)(?: considered)?|pros and cons.*|decision drivers"
    r"|what went well|where we got lucky|confirmation|verif\w+|related|see also|files?",
}
_PART = re.compile(
    r"[\W\d]*(?:" + "|".join(f"(?P<{part}>{names})" for part, names in _PART_NAMES.items()) + r")"
    r"(?: ?\(.*\)| (?:and|&|/) [\w ]{3,20})?\W*",
    re.I,
)
_LABELLED = re.compile(r"([^:：`]{2,50}?)(?:[:：]\s*|\. +| [—–-] |$)(.*)")
_NEXT_LABEL = re.compile(r"\n|(?<=[.;|·]) +(?=[A-Z][A-Za-z ]{2,20}: )")
_NUMBERING = re.compile(
    r"^(?:[\[(]?(?:\d{4}-\d\d(?:-\d\d)?|(?:adr|inc|incident|decision|post-?mortem"
    r"|d)[-# ]*\d[\d-]*)[\])]?[\s:.—–|-]+|(?:incident(?: report)?|post-?mortem|decision|adr"
    r"|\d+)\s*[:.—–]\s+|\d{3,4}[ -]+(?=(?-i:[A-Z])))+",
    re.I,
)
_INCIDENT_HEADING = re.compile(r"(?i)\W*(?:inc(?:ident)?[-# ]*\d|(?:incident|post-?mortem|outage) ?[:—–])")
_DECISION_HEADING = re.compile(r"(?i)\W*(?:adr[-# ]*\d|decision(?: \d+)? ?[:—–])")
_ERROR = r"(?i:error|exception|fail|fatal|refused|denied)"
_QUOTED_ERROR = re.compile(rf"`(?=[^`]*{_ERROR})[^` ]+(?: [^` ]+){{2,}}`")
_Y_STATEMENT = re.compile(
    r"(?i)(?P<context>in the context of .+?),? (?P<decision>we (?:have )?decided .+?)"
    r"(?:,? (?:and )?(?P<consequences>accepting .+))?$"
)
# Deep in a manual, a page called `decisions.md` is about the product.
_LOG = re.compile(
    r"(?i:^(?:[^/]+/)?(?:decisions|decision.log|incidents|incident.log|post-?mortems|outages))\.\w+$"
    r"|/(?:DECISIONS|INCIDENTS)\.\w+$"
)
_NO_SUBJECT = re.compile(r"(?i)[\W\d]*(?:adr|(?:architectur\w+ )?decision(?: record)?|readme|index)?[\W\d]*")
_OPTION = re.compile(r"(?i)(?:option |alternative )?([A-Z]|\d)(?:[:.)]| [-–—]) +(.+)")
_OPEN_END = re.compile(r"(?i)(?::|,? \b(?:because|since|as)[:,]?)$")


def parts_of(section: Section) -> Parts:
    """The statements under each part's name. Those under no name are under ""."""
    parts = labelled(section.blocks)
    parts["headings"] += _headings(section)
    for child in section.children:
        name, text = _label(child.heading.text)
        if child.heading.text.lower().endswith("decisions") and (child.children or not parts["status"]):
            continue  # a log of many, and no part of one
        if name == "cause" and _PART.fullmatch(text):  # "Root cause: the five whys"
            text = ""
        if name and (not text or name in ("status", "severity", "cause", "fix")):
            inner = parts_of(child)
            parts[name] += filter(None, [text, *inner.pop("", [])])
            for other, statements in inner.items() if name != "other" else ():
                parts[other] += statements
            nested = (sub for sub in child.children if not _label(sub.heading.text)[0])
            parts[name] += [one_line(block.text) for sub in nested for block in sub.all_blocks()]
    return parts


def _headings(section: Section) -> Iterator[str]:
    for child in section.children:
        yield child.heading.text
        yield from _headings(child)


def labelled(blocks: Iterable[Block]) -> Parts:
    """A label holds to the end of its paragraph, or if it stands alone, up to the next label."""
    parts: Parts = defaultdict(list)
    standing = ""
    for block in blocks:
        name, pieces = standing, list[tuple[str, str]]()
        for line in _NEXT_LABEL.split(block.text):
            label, text = _label(line)
            if label or not pieces or block.row:
                name = label or ("other" if block.row else name)
                standing = (label if not text else "") if label else standing
                pieces.append((name, text))
            else:
                pieces[-1] = (name, f"{pieces[-1][1]} {line}")
        for name, text in pieces:
            parts[name] += [one_line(text)] if text.strip() else []
    return parts


def series(blocks: list[Block]) -> list[list[Block]]:
    """The blocks, cut wherever the first label returns: reports in a table, or in a row with no headings."""
    runs: list[list[Block]] = [[]]
    opening = ""
    for block in blocks:
        labels = [label for line in block.text.split("\n") if (label := _label(line)[0])][:1]
        if labels == [opening] or (block.row and runs[-1]):
            captioned = len(runs[-1]) > 1 and not block.row and _is_caption(runs[-1][-1])
            runs.append([runs[-1].pop()] if captioned else [])
        opening = opening or "".join(labels)
        runs[-1].append(block)
    return runs


def caption(run: list[Block]) -> str:
    return run[0].text if _is_caption(run[0]) else ""


def _is_caption(block: Block) -> bool:
    return len(block.text) < 120 and not (
        block.row or block.text.endswith((".", ":")) or _label(block.text)[0]
    )


def _label(line: str) -> tuple[str, str]:
    found = _LABELLED.match(re.sub(r"^\d+[.)] ", "", line))
    part = found and _PART.fullmatch(found[1])
    # A wrapped line may begin with the last word of a sentence: "fix. Then ...".
    if found and part and not (line[0].islower() and ":" not in line[: found.start(2)]):
        return part.lastgroup or "", found[2]
    return "", line


def report(
    path: str, genre: Genre, heading: str, parts: Parts, span: tuple[int, int], *, leaf: bool
) -> list[Json] | None:
    """The entry for a section or a row: None if it is no report, and empty if it is yet to be decided.

    `leaf` means that it is a section with no subsections.
    """
    title = _NUMBERING.sub("", next(iter(parts["title"]), "") if _NO_SUBJECT.fullmatch(heading) else heading)
    source = [lines(path, *span)]
    known = genre is Genre.INCIDENTS or _INCIDENT_HEADING.match(heading)
    remedy = parts["fix"] or parts["lesson"] or parts["actions"]
    in_runbook = genre is Genre.INTERNAL and not parts["status"]
    if (parts["cause"] and (remedy or known)) or (remedy and parts["symptom"] and (known or in_runbook)):
        return [_incident(title or (_file_title(path) if parts["headings"] else ""), parts, source)]
    # A numbered or dated section is one record, and so is any section of a log.
    record = leaf and parts[""] and (title != heading or (span[0] > 1 and _LOG.search(path)))
    if leaf and parts[""] and _QUOTED_ERROR.fullmatch(heading) and genre is not Genre.TUTORIAL:
        parts["symptom"], parts["fix"] = [heading], parts[""]
        return [_incident(title, parts, source)]
    if record and known:
        told = [sentence for text in parts[""] for sentence in sentences(text)]
        parts["lesson"] += filter(marks.is_order, told)
        parts["symptom"] += [" ".join(sentence for sentence in told if not marks.is_order(sentence))]
        return [_incident(title, parts, source)]
    known_decision = genre is Genre.DECISIONS or _DECISION_HEADING.match(heading)
    _read_y_statement(parts)
    explained = parts["status"] or parts["context"] or parts["rationale"] or parts["consequences"]
    if known_decision and not parts["decision"] and (record or (leaf and explained)):
        parts["decision"], parts["context"] = parts[""][:1], parts[""][1:] + parts["context"]
    if not (parts["decision"] and (explained or known_decision)):
        return None
    if status.is_undecided(parts):
        return []
    if not title and genre is Genre.DECISIONS and not _LOG.search(path):
        title = _file_title(path)
    return [_decision(title, parts, source)]


def _read_y_statement(parts: Parts) -> None:
    """The template "In the context of ..., facing ..., we decided for ..., accepting ..."."""
    for name in ("decision", "", "symptom"):
        if found := _Y_STATEMENT.search(" ".join(parts[name])[:2000]):
            decision = found["decision"]
            parts["decision"] = [f"W{decision[1:]}"]
            parts["context"].insert(0, found["context"])
            if accepted := found["consequences"]:
                parts["consequences"].insert(0, f"A{accepted[1:]}")
            return


def _file_title(path: str) -> str:
    folder, _, name = path.rpartition("/")
    for stem in (name.rpartition(".")[0], folder.rpartition("/")[2]):  # a record may have a folder to itself
        if not _NO_SUBJECT.fullmatch(stem):
            return re.sub(r"(?i)^(?:adr)?[\d ]+", "", re.sub(r"[-_]+", " ", stem))
    return ""


def _incident(title: str, parts: Parts, source: list[str]) -> Json:
    symptom, cause, fix = (
        _joined(texts) for texts in (parts["symptom"] or parts[""], parts["cause"], parts["fix"])
    )
    lessons = parts["lesson"] or list(filter(marks.is_order, parts["actions"]))
    rule = _orders(lessons) or _orders(parts["fix"]) or _joined(lessons) or fix or _joined(parts["actions"])
    labels = {"": symptom, "Cause: ": cause, "Fix: ": fix, "Lesson: ": _joined(lessons)}
    if not fix:
        labels["Actions: "] = _joined([text for text in parts["actions"] if text not in lessons])
    level = re.search(
        r"(?i)(?P<S1>\b(?:s|sev|p)?[- ]?[01]\b|critical)|(?P<S2>2|high|major)|(?P<S3>[3-5]|low|m)",
        _joined(parts["severity"]),
    )
    errors = re.findall(r"`([^`]{12,200})`", symptom)
    return candidate(
        "lesson",
        _title(title, cause or symptom or rule),
        [label + text for label, text in labels.items() if text] or [rule],
        source,
        hard=marks.is_order(rule),
        severity=level and level.lastgroup,
        rule=rule,
        implication=_joined(parts["impact"]) or _first(symptom or cause),
        triggers=[text for text in errors if re.search(_ERROR, text)],
    )


def _decision(title: str, parts: Parts, source: list[str]) -> Json:
    lead, *items = parts["decision"]
    if items and _OPEN_END.search(lead):  # "We will:" or "..., because", and a list
        told = [f"{lead} {'; '.join(item.rstrip('.;,') for item in items)}"]
    else:
        told = [_OPEN_END.sub("", lead), *items]
    decision = _with_options_named(_joined(told), parts["headings"])
    labels = {
        "": decision,
        "Context: ": _joined(parts["context"] or parts["symptom"]),
        "Why: ": _joined(parts["rationale"]),
    }
    orders = _orders(told + parts["lesson"])
    return candidate(
        "decision",
        _title(title, decision),
        [label + text for label, text in labels.items() if text],
        source,
        hard=marks.is_binding(orders),
        # The first sentence is the decision, and the orders alone may be only its fine print.
        rule=_joined(list(dict.fromkeys([_first(decision), *sentences(orders)]))),
        implication=_joined(parts["consequences"]),
    )


def _with_options_named(decision: str, headings: list[str]) -> str:
    """Away from the record, "option B" means nothing."""
    names = {found[1].lower(): found[2] for found in map(_OPTION.fullmatch, headings) if found}

    def named(mention: re.Match[str]) -> str:
        name = names.get(mention[1].lower(), "")
        return mention[0] if name.lower() in decision.lower() else f"{mention[0]} ({name})"

    return re.sub(r"(?i)\b(?:option|alternative) (\w)\b", named, decision)


def _title(heading: str, fallback: str) -> str:
    """A heading such as "Database" says too little by itself."""
    if len(heading.split()) >= 3 or (len(heading) >= 8 and not heading.isascii()):
        return heading
    fallback = re.sub(r"(?i)^chosen option: ", "", fallback)
    return f"{heading}: {_first(fallback)}" if any(map(str.isalpha, heading)) else _first(fallback)


def _joined(texts: list[str]) -> str:
    ended = [text if text.endswith((".", ":", "!", "?", "。")) else f"{text}." for text in texts[:20] if text]
    if ended and ended[-1].endswith(":"):
        ended[-1] = ended[-1][:-1] + "."
    return excerpt(" ".join(ended))


def _orders(texts: list[str]) -> str:
    return _joined([part for text in texts for part in sentences(text) if marks.is_order(part)])


def _first(text: str) -> str:
    return next(iter(sentences(text)), "")
