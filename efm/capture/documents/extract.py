"""The candidates in one file."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from efm.capture.documents import comments, lists, markdown, plain, reports, scores, wording
from efm.capture.documents.candidate import WORTH_KEEPING, Candidate, from_reading, lines
from efm.capture.documents.genres import Genre, extension, of_document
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
_COMMAND = re.compile(r"`[^`]+`(?::| [-–—#]) ")  # an item of a list of commands or folders


def is_readable(path: str) -> bool:
    return extension(path) in (*MARKDOWN, *PLAIN, *comments.LANGUAGES)


def candidates(path: str, text: str) -> list[Candidate]:
    """In the order of the file, whatever their score. `path` is from the project's root."""
    kind, suffix = of_document(path, text), extension(path)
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
        if not reading or reading.points <= 0:
            continue
        about = comments.subject(rows, block)
        if path.endswith(".go") and block.text.startswith(f"{about} "):  # Go's doc comments have no mark
            comment = replace(comment, reference=True)
        score = scores.of_comment(comment, reading, in_branch=comments.in_branch(rows, block))
        if score > 0:
            about = about or path.rpartition("/")[2] * wording.dangles(reading.sentences[0])
            yield from_reading(score, reading, lines(path, block.first, block.last), about)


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
        for_users = kind in (Genre.MANUAL, Genre.TUTORIAL) and found.entry["type"] == "lesson"
        yield replace(found, score=WORTH_KEEPING) if for_users else found
        return
    if _RULES_HEADING.match(heading) and kind is not Genre.TUTORIAL:
        kind = Genre.ADVICE if kind in (Genre.GENERAL, Genre.MANUAL, Genre.ADVICE) else Genre.INSTRUCTIONS
    yield from _statements(path, kind, section)
    if lists.forbids(heading) and kind in (Genre.INSTRUCTIONS, Genre.ADVICE):
        kind = Genre.INTERNAL  # a bare imperative further down may be the fault or its remedy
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
    for block in lists.completed(section):
        if kind is Genre.INSTRUCTIONS and block.command and wording.is_order(block.text):
            block = replace(block, text=f"{block.text} `{block.command}`", last=block.command_end)
        if block.row or not (reading := wording.read(block.text, block.label)):
            continue
        if _COMMAND.match(block.text) and not (announced or reading.shouted or reading.reason):
            continue
        instructs = lists_rules and wording.is_instruction(reading.sentences[0])
        if not reading.order and (instructs or (announced and block.depth == 1)):
            reading = replace(reading, order=True, type=reading.type if reading.marked else implied)
        about = (
            section.heading.text
            if wording.dangles(reading.sentences[0]) or wording.refers_back(reading.key)
            else ""
        )
        yield from_reading(
            scores.of_prose(kind, reading), reading, lines(path, block.first, block.last), about
        )
