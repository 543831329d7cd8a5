"""Incident reports and decision records. Each gives one entry, however long it is.

A report is known by its parts (cause, fix, decision and so on), which may be subheadings, labelled lines
or the columns of a table.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from efm.capture.documents import wording
from efm.capture.documents.candidate import Candidate, candidate, excerpt, lines
from efm.capture.documents.genres import Genre
from efm.capture.documents.outline import Block, Section
from efm.core.text import one_line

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
    "decision": r"(?:the )?decisions?(?: outcome)?|decided|outcome|(?:chosen|proposed) (?:solution|approach)",
    "context": r"context(?: and problem statement)?|background|motivation",
    "rationale": r"rationale|why|reasons?|reasoning",
    "consequences": r"(?:positive |negative )?consequences?|implications?|trade-?offs?|drawbacks?",
    "status": r"status|state",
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
_RETIRED = (
    r"superseded|superceded|rejected|deprecated|withdrawn|obsolete|abandoned|declined|reverted|replaced"
)
_NOT_IN_FORCE = re.compile(
    rf"\W*(?:{_RETIRED}|proposed|draft|open|pending|deferred|under|in review)\b"
    rf"|.*\b(?:(?:{_RETIRED}) by|(?:now|later|then|since) (?:{_RETIRED}))\b",
    re.I,
)
_RETIRED_HEADING = re.compile(
    rf"[(\[]\s*(?:{_RETIRED})\b|^\W*(?:{_RETIRED})(?: (?:decisions|adrs|ideas|rules))?\W*(?::|$)"
    rf"|[-—–:] (?:{_RETIRED})(?: by .*)?$",
    re.I,
)
_RETIRED_NOTICE = re.compile(
    rf"\W*(?:\w+: )?(?:this \w+(?: \w+)? (?:is|was|has been) (?:{_RETIRED})|(?:{_RETIRED})(?: by|[.:]|$))",
    re.I,
)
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
_SCORE = 9.0


def parts_of(section: Section) -> Parts:
    """The statements under each part's name. Those under no name are under ""."""
    parts = labelled(section.blocks)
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


def is_retired(heading: str, parts: Parts) -> bool:
    """Superseded, rejected or not yet decided. An incident that is still open has happened all the same."""
    # What follows "supersedes" is about the older record.
    status = re.sub(r"(?i)\b(?:super[sc]edes|replaces|amends)\b[^.;)]*", "", " ".join(parts["status"]))
    return bool(
        _RETIRED_HEADING.search(heading)
        or any(text.strip("-–— ").lower() not in ("", "none", "n/a") for text in parts["successor"])
        or (_NOT_IN_FORCE.match(status) and not parts["cause"])
        or any(map(_RETIRED_NOTICE.match, parts[""][:2]))
    )


def report(
    path: str, genre: Genre, heading: str, parts: Parts, span: tuple[int, int], *, leaf: bool
) -> Candidate | None:
    """The entry for a section or a row, if it is a report. `leaf` means that it has no subsections."""
    title = _NUMBERING.sub("", heading or next(iter(parts["title"]), ""))
    source = [lines(path, *span)]
    known = genre is Genre.INCIDENTS or _INCIDENT_HEADING.match(heading)
    remedy = parts["fix"] or parts["lesson"] or parts["actions"]
    if (parts["cause"] and (remedy or known)) or (remedy and parts["symptom"] and known):
        return _incident(title, parts, source)
    if remedy and parts["symptom"] and genre is Genre.INTERNAL and not parts["status"]:  # in a runbook
        return _incident(title, parts, source)
    known_decision = genre is Genre.DECISIONS or _DECISION_HEADING.match(heading)
    explained = parts["status"] or parts["context"] or parts["rationale"] or parts["consequences"]
    if parts["decision"] and (explained or known_decision):
        return _decision(title, parts, source)
    if not (leaf and heading and parts[""]):
        return None
    told = [sentence for text in parts[""] for sentence in wording.sentences(text)]
    if _QUOTED_ERROR.fullmatch(heading) and genre is not Genre.TUTORIAL:
        parts["symptom"], parts["fix"] = [heading], parts[""]
        return _incident(title, parts, source)
    if known and (title != heading or any(map(wording.gives_reason, told))):
        parts["lesson"] += filter(wording.is_order, told)
        parts["symptom"] += [" ".join(sentence for sentence in told if not wording.is_order(sentence))]
        return _incident(title, parts, source)
    if known_decision and (title != heading or explained or any(map(wording.gives_reason, told))):
        parts["decision"], parts["context"] = parts[""][:1], parts[""][1:] + parts["context"]
        return _decision(title, parts, source)
    return None


def _incident(title: str, parts: Parts, source: list[str]) -> Candidate:
    symptom, cause, fix = (
        _joined(texts) for texts in (parts["symptom"] or parts[""], parts["cause"], parts["fix"])
    )
    lessons = parts["lesson"] or list(filter(wording.is_order, parts["actions"]))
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
        _SCORE + bool(cause) / 2,
        "lesson",
        _title(title, cause or symptom or rule),
        [label + text for label, text in labels.items() if text] or [rule],
        source,
        hard=wording.is_order(rule),
        severity=level and level.lastgroup,
        rule=rule,
        implication=_joined(parts["impact"]) or _first(symptom or cause),
        triggers=[text for text in errors if re.search(_ERROR, text)],
    )


def _decision(title: str, parts: Parts, source: list[str]) -> Candidate:
    decision = _joined(parts["decision"])
    if len(items := parts["decision"]) > 1 and items[0].endswith(":"):  # "We will:" and a list
        decision = _joined([f"{items[0]} {'; '.join(item.rstrip('.;,') for item in items[1:])}"])
    labels = {
        "": decision,
        "Context: ": _joined(parts["context"] or parts["symptom"]),
        "Why: ": _joined(parts["rationale"]),
    }
    orders = _orders(parts["decision"] + parts["lesson"])
    return candidate(
        _SCORE,
        "decision",
        _title(title, decision),
        [label + text for label, text in labels.items() if text],
        source,
        hard=bool(orders),
        rule=orders or _first(decision),
        implication=_joined(parts["consequences"]),
    )


def _title(heading: str, fallback: str) -> str:
    """A heading such as "Database" says too little by itself."""
    if len(heading.split()) >= 3 or (len(heading) >= 8 and not heading.isascii()):
        return heading
    fallback = re.sub(r"(?i)^in the context of .*?, (?=we )", "", fallback)
    return f"{heading}: {_first(fallback)}" if any(map(str.isalpha, heading)) else _first(fallback)


def _joined(texts: list[str]) -> str:
    ended = [text if text.endswith((".", ":", "!", "?", "。")) else f"{text}." for text in texts[:20] if text]
    if ended and ended[-1].endswith(":"):
        ended[-1] = ended[-1][:-1] + "."
    return excerpt(" ".join(ended))


def _orders(texts: list[str]) -> str:
    return _joined([part for text in texts for part in wording.sentences(text) if wording.is_order(part)])


def _first(text: str) -> str:
    return next(iter(wording.sentences(text)), "")
