"""The candidates in one file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from efm.capture.documents import comments, markdown, plain, reports, wording
from efm.capture.documents.candidate import WORTH_KEEPING, Candidate, from_reading, lines
from efm.capture.documents.genres import Genre, extension, genre
from efm.capture.documents.outline import Block, Section, blank, outline
from efm.core.secrets import strip_private

MARKDOWN = ("md", "markdown", "mdx", "mdc")
PLAIN = ("rst", "rest", "txt", "text", "")

_OWN_SECTION = re.compile(r"<!--\s*(EF-MEMORY-|efm:)START.*?(?:\1END\s*-->|\Z)", re.S | re.I)
_GENERATED = re.compile(r"(?i)@generated|\bgenerated\b.*\bdo not edit|EF Memory Auto-Inject")
_SKIPPED_HEADING = re.compile(
    r"(?i)\W*(?:(?:licen[sc]e|change ?log|release notes|what's new|code of conduct|acknowledge?ments|sponsors"
    r"|(?:considered |rejected )?(?:options|alternatives)(?: considered)?|tutorial|quick ?start"
    r"|getting started|api(?: reference)?|examples?|(?:\w+ )?template|unreleased)\W*$|(?:version "
    r"|v)?\d+\.\d+\.\d+\b)"
)
_RULES_HEADING = re.compile(
    r"(?i)\W*(?:\w+ ){0,2}(?:lessons?(?: learn\w+)?|gotchas|pitfalls|invariants|conventions)\W*$"
    r"|\W*(?:(?:hard|ground|house|golden|project|key) )?(?:rules|constraints)\W*$"
)
_LEAD = re.compile(r"(?i)(?:.*?\b)??(never|do not|don't|must not|avoid|always|must)(?: do)?:?")
_OPTION = re.compile(r"`[^`]+`(?: \(.*?\))?(?::| [-–—]) ")  # an item of a reference list
_HEAD_START = {
    Genre.INSTRUCTIONS: 2.5,
    Genre.INCIDENTS: 0.5,
    Genre.DECISIONS: 0.5,
    Genre.INTERNAL: 0.5,
    Genre.ADVICE: 1.0,
    Genre.TUTORIAL: -4.5,
}


def is_readable(path: str) -> bool:
    return extension(path) in (*MARKDOWN, *PLAIN, *comments.LANGUAGES)


def candidates(path: str, text: str) -> list[Candidate]:
    """In the order of the file, whatever their score. `path` is from the project's root."""
    kind, suffix = genre(path), extension(path)
    if kind is Genre.BOILERPLATE or _GENERATED.search(text[:400]):
        return []
    if suffix in comments.LANGUAGES:
        return list(_in_code(path, _public(text)))
    front, body = markdown.front_matter(_public(_OWN_SECTION.sub(lambda own: blank(own[0]), text)))
    status = [
        f"{key}: {front[key]}" for key in ("status", "superseded-by") if isinstance(front.get(key), str)
    ]
    exported = any(key.startswith("efm") for key in front)
    if exported or reports.is_retired("", reports.labelled(Block(line, 1, 1) for line in status)):
        return []
    document = outline((markdown if suffix in MARKDOWN else plain).parse(body))
    if isinstance(title := front.get("title"), str):
        document.heading = replace(document.heading, text=title)
    return list(_in_section(path, kind, document))


def _public(text: str) -> str:
    """Without what is in `<private>` tags, and with the rest on the lines where it was."""
    if strip_private(text) == text:
        return text
    rows = text.replace("\0", " ").split("\n")
    numbered = "".join(f"\0{at}\0" + row.replace(">", f">\0{at}\0") for at, row in enumerate(rows))
    kept: dict[int, str] = defaultdict(str)
    for at, piece in re.findall(r"\0(\d+)\0([^\0]*)", strip_private(numbered)):
        kept[int(at)] += piece
    return "\n".join(kept[at] for at in range(len(rows)))


def _in_code(path: str, text: str) -> Iterator[Candidate]:
    rows = text.split("\n")
    for comment in comments.comments(text, extension(path)):
        block = comment.block
        reading = wording.read(plain.inline(block.text))
        if reading and (score := _comment_score(comment, reading)) > 0:
            about = comments.subject(rows, block) or path.rpartition("/")[2] * wording.dangles(
                reading.sentences[0]
            )
            yield from_reading(score, reading, lines(path, block.first, block.last), about)


def _comment_score(comment: comments.Comment, reading: wording.Reading) -> float:
    if reading.flagged:
        return max(reading.points, WORTH_KEEPING)
    score = reading.points
    score -= 1.75 * (comment.reference and not reading.shouted)
    score -= 0.75 * (not reading.order and not reading.choice)  # it only describes
    score -= 0.5 * (not reading.reason and not reading.stakes)
    score -= 0.5 * (not reading.order and reading.key.startswith("If "))  # it narrates a branch
    score -= 1.5 * wording.continues(reading.sentences[0])
    score -= min(0.4 * (comment.position + comment.block.depth), 1.5)  # it leans on the essay around it
    return max(score, WORTH_KEEPING) if reading.shouted and reading.order and not comment.reference else score


def _in_section(path: str, kind: Genre, section: Section) -> Iterator[Candidate]:
    heading = section.heading.text
    if _SKIPPED_HEADING.match(heading):
        return
    runs = reports.series(section.blocks)
    listed = [(run, _in_run(path, kind, run)) for run in runs] if len(runs) > 1 else []
    if any(found for _, found in listed):
        yield from (each for _, found in listed for each in found or ())
        section = replace(section, blocks=[block for run, found in listed if found is None for block in run])
    elif listed:  # an index, in which a status is that of one row
        section = replace(section, blocks=[block for block in section.blocks if not block.row])
    parts = reports.parts_of(section)
    if reports.is_retired(heading, parts):
        return
    leaf = not section.children and not listed and not _RULES_HEADING.match(heading)
    if found := reports.report(path, kind, heading, parts, section.lines, leaf=leaf):
        yield found
        return
    if _RULES_HEADING.match(heading) and kind is not Genre.TUTORIAL:
        kind = Genre.ADVICE if kind in (Genre.GENERAL, Genre.ADVICE) else Genre.INSTRUCTIONS
    yield from _statements(path, kind, section)
    for child in section.children:
        yield from _in_section(path, kind, child)


def _in_run(path: str, kind: Genre, run: list[Block]) -> list[Candidate] | None:
    """None if the blocks are no report, and empty if they are one that is not in force."""
    title = reports.caption(run)
    parts = reports.labelled(run[bool(title) :])
    if reports.is_retired(title, parts):
        return []
    found = reports.report(path, kind, title, parts, (run[0].first, run[-1].last), leaf=False)
    return [found] if found else None


def _statements(path: str, kind: Genre, section: Section) -> Iterator[Candidate]:
    lists_rules = kind in (Genre.INSTRUCTIONS, Genre.ADVICE)
    announced = lists_rules and _RULES_HEADING.match(section.heading.text)  # then every item is one
    implied = "lesson" if re.search(r"(?i)lesson|gotcha|pitfall", section.heading.text) else "constraint"
    for block in _completed(section):
        if block.row or not (reading := wording.read(block.text, block.label)):
            continue
        instructs = lists_rules and wording.is_instruction(reading.sentences[0])
        if not reading.order and (instructs or (announced and block.depth == 1)):
            reading = replace(reading, order=True, type=reading.type if reading.marked else implied)
        about = (
            section.heading.text
            if wording.dangles(reading.sentences[0]) or wording.refers_back(reading.key)
            else ""
        )
        yield from_reading(_prose_score(kind, reading), reading, lines(path, block.first, block.last), about)


def _prose_score(kind: Genre, reading: wording.Reading) -> float:
    score = reading.points + _HEAD_START.get(kind, -0.5) + 0.5 * (reading.shouted + reading.firm)
    score -= 1.5 * wording.dangles(reading.sentences[0])
    if kind is not Genre.INSTRUCTIONS:
        score -= 0.75 * wording.addresses_reader(" ".join(reading.sentences))
        score -= 1.0 * (not reading.order and reading.type != "decision")
    if kind in (Genre.GENERAL, Genre.ADVICE):  # advice to a product's users ranks below notes for its makers
        score -= 2 * bool(kind is Genre.GENERAL and _OPTION.match(reading.sentences[0]))
        score -= max(score - WORTH_KEEPING, 0) / 2
    emphatic = reading.flagged or (reading.shouted and reading.order)
    return max(score, WORTH_KEEPING) if emphatic and kind is not Genre.TUTORIAL else score


def _completed(section: Section) -> Iterator[Block]:
    """The blocks, with "Never:" put before each item of its list. Alone, the item would say the opposite."""
    lead, depth = _lead(section.heading.text), 0
    for block in section.blocks:
        if block.depth <= depth:
            lead, depth = (
                _lead(block.text) if block.text.endswith(":") or len(block.text) < 12 else "",
                block.depth,
            )
        elif lead and not wording.is_order(block.text):
            block = replace(block, text=f"{lead} {block.text[0].lower()}{block.text[1:]}")
        yield block


def _lead(text: str) -> str:
    found = _LEAD.fullmatch(text[-200:].replace("\n", " ").removesuffix("s"))
    word = found[1].lower() if found else ""
    return {"must": "Always", "must not": "Never", "avoid": "Avoid:"}.get(word, word.capitalize())
