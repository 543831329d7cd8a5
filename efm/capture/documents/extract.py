"""The candidates in one file: what its author marked or structured on purpose."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from efm.capture import marks
from efm.capture.candidate import BULLET_LENGTH, MOST_BULLETS, candidate, excerpt, lines, sentences
from efm.capture.documents import comments, lists, plain, reports, rule_files, status
from efm.capture.documents.genres import Genre, genre
from efm.core.instructions import is_rule_file
from efm.core.secrets import strip_private
from efm.core.sources import MARKDOWN, extension
from efm.core.text import one_line
from efm.text import markdown
from efm.text.outline import Block, Heading, Section, blank, outline

if TYPE_CHECKING:
    from efm.core.record import Json

PLAIN = ("rst", "rest", "txt", "text", "")

_MARKDOWN_SIGN = re.compile(r"^(?:#{1,6} \S|```)", re.M)
_OWN_SECTION = re.compile(r"<!--\s*(EF-MEMORY-|efm:)START.*?(?:\1END\s*-->|\Z)", re.S | re.I)
_GENERATED = re.compile(r"(?i)@generated|\bgenerated\b.*\bdo not edit|EF Memory Auto-Inject")
_SKIPPED_HEADING = re.compile(
    r"(?i)\W*(?:(?:licen[sc]e|change ?log|release notes|what's new|code of conduct|acknowledge?ments|sponsors"
    r"|(?:considered |rejected )?(?:options|alternatives)(?: considered)?|tutorial|quick ?start"
    r"|getting started|api(?: reference)?|examples?|(?:\w+ )?template|unreleased)\W*$|(?:version "
    r"|v)?\d+\.\d+\.\d+\b)"
)
_RULES_HEADING = re.compile(
    r"(?i)\W*(?:\w+ ){0,2}(?:(?P<lessons>lessons?(?: learn\w+)?|gotchas|pitfalls)|invariants|conventions)\W*$"
    r"|\W*(?:(?:hard|ground|house|golden|project|key) )?(?:rules|constraints)\W*$"
)
# The parts of a rule file that describe the project.
_TOUR_HEADING = re.compile(
    r"(?i)\b(?:overview|structure|layout|architecture|stack|commands|contents|references?|resources|links"
    r"|examples?|(?:key|important) \w+(?<!rules)(?<!notes))\W*$"
)
# An item of a list of commands, folders or links.
_GLOSS = re.compile(r"(?:`[^`]+`|\S*[/.]\w*)(?: \([^)]*\))?(?::| [-–—#→]) |[^`:]+: ?`[^`]+`\.?$|`[^`]+`$")


def is_readable(path: str) -> bool:
    return extension(path) in (*MARKDOWN, *PLAIN, *comments.LANGUAGES)


def candidates(path: str, text: str) -> list[Json]:
    """In the order of the file. `path` is from the project's root."""
    kind = genre(path)
    if kind is Genre.BOILERPLATE or is_generated(text):
        return []
    text = authored(text)
    if extension(path) in comments.LANGUAGES:
        return list(_in_code(path, text)) if marks.IN_DOCUMENT.search(text) else []
    front, parts = parse(path, text)
    if any(key.startswith("efm") for key in front):  # an exported note
        return []
    document = outline(parts)
    if isinstance(title := front.get("title"), str):
        document.heading = replace(document.heading, text=title)
    top = document.children[0] if len(document.children) == 1 else document
    for key in ("status", "superseded-by", "superseded_by"):
        if value := front.get(key):
            top.blocks.insert(0, Block(f"{key.replace('_', '-')}: {value}", 1, 1))
    found = list(_in_section(path, kind, document))
    paths = rule_files.scope(path, front) if kind is Genre.INSTRUCTIONS else []
    return [{**entry, "paths": paths} for entry in found] if paths else found


def is_generated(text: str) -> bool:
    return bool(_GENERATED.search(text[:400]))


def parse(path: str, text: str) -> tuple[Json, list[Block | Heading]]:
    """A document's front matter, and its headings and blocks."""
    front, body = markdown.front_matter(text)
    looks_marked_up = is_rule_file(path) or _MARKDOWN_SIGN.search(body)
    is_markdown = extension(path) in MARKDOWN or (extension(path) not in ("rst", "rest") and looks_marked_up)
    return front, list((markdown if is_markdown else plain).parse(body))


def authored(text: str) -> str:
    """Without what EFM wrote into it and what is in `<private>` tags. The rest stays on its lines."""
    text = _OWN_SECTION.sub(lambda own: blank(own[0]), text)
    if strip_private(text) == text:
        return text
    rows = text.replace("\0", " ").split("\n")
    numbered = "".join(f"\0{at}\0" + row.replace(">", f">\0{at}\0") for at, row in enumerate(rows))
    kept: dict[int, str] = defaultdict(str)
    for at, piece in re.findall(r"\0(\d+)\0([^\0]*)", strip_private(numbered)):
        kept[int(at)] += piece
    return "\n".join(kept[at] for at in range(len(rows)))


def _in_code(path: str, text: str) -> Iterator[Json]:
    rows = text.split("\n")
    for comment in comments.comments(text, extension(path)):
        block = replace(comment.block, text=plain.inline(comment.block.text))
        # In a docstring, `constraint: ...` describes a parameter.
        if not marks.IN_DOCUMENT.search(block.text) or re.match(
            r"TODO|FIXME|:|[a-z]+(?: \(.*\))? ?:", block.text
        ):
            continue
        if found := _statement(path, block, about=comments.subject(rows, block)):
            yield found


def _in_section(path: str, kind: Genre, section: Section) -> Iterator[Json]:
    heading = section.heading.text
    if _SKIPPED_HEADING.match(heading) and not (kind is Genre.INSTRUCTIONS and "api" in heading.lower()):
        return
    runs = reports.series(section.blocks)
    listed = [(run, _in_run(path, kind, run)) for run in runs] if len(runs) > 1 else []
    if any(found for _, found in listed):
        yield from (each for _, found in listed for each in found or ())
        section = replace(section, blocks=[block for run, found in listed if found is None for block in run])
    elif sum(block.row for block in section.blocks) > 1:  # an index, in which a status is that of one row
        section = replace(section, blocks=[block for block in section.blocks if not block.row])
    parts = reports.parts_of(section)
    if status.is_retired(heading, parts):
        return
    leaf = section.heading.level > 0 and not (section.children or listed or _RULES_HEADING.match(heading))
    if (found := reports.report(path, kind, heading, parts, section.lines, leaf=leaf)) is not None:
        yield from found
        return
    if kind is Genre.DECISIONS and status.is_undecided(parts):
        return
    yield from _statements(path, kind, section)
    if lists.forbids(heading) and kind is Genre.INSTRUCTIONS:
        kind = Genre.INTERNAL  # an item further down may be the fault or its remedy
    for child in section.children:
        yield from _in_section(path, kind, child)


def _in_run(path: str, kind: Genre, run: list[Block]) -> list[Json] | None:
    """None if the blocks are no report, and empty if they are one that is not in force."""
    title = reports.caption(run)
    parts = reports.labelled(run[bool(title) :])
    if status.is_retired(title, parts):
        return []
    return reports.report(path, kind, title, parts, (run[0].first, run[-1].last), leaf=False)


def _statements(path: str, kind: Genre, section: Section) -> Iterator[Json]:
    if kind is Genre.TUTORIAL:
        return
    heading = section.heading.text
    announced = _RULES_HEADING.match(heading)
    implied = "lesson" if announced and announced["lessons"] else "constraint"
    instructs = kind is Genre.INSTRUCTIONS
    lists_rules = bool(announced) or (instructs and not _TOUR_HEADING.search(heading))
    # A rule file with no heading and no list is nothing but its rules.
    bare = instructs and not (heading or section.children or any(block.depth for block in section.blocks))
    for block in lists.completed(section):
        ordered = instructs and marks.is_order(block.text) and not _GLOSS.match(block.text)
        if instructs and block.command and marks.is_order(block.text):
            block = replace(block, text=f"{block.text} `{block.command}`", last=block.command_end)
        item = (bare or (lists_rules and block.depth > 0)) and not _GLOSS.match(block.text)
        if not block.row and (found := _statement(path, block, implied if item or ordered else "")):
            yield found


def _statement(path: str, block: Block, kind: str = "", about: str = "") -> Json | None:
    """A paragraph that is marked, or that stands where each one is of this `kind`. `about` is its subject."""
    labelled, text = marks.label(one_line(block.text), "document")
    stressed = marks.in_capitals(text)
    kind = labelled or kind or ("constraint" if stressed else "")
    # One that ends in a colon says little without the example or the list that follows.
    parts = [part for part in sentences(text) if not part.endswith(":")]
    if not kind or not _is_sentence(told := " ".join(parts)):
        return None
    key = next(filter(marks.in_capitals, parts), parts[0])
    if stressed and not marks.in_capitals(key):
        return None
    if len(told) > BULLET_LENGTH:
        told = " ".join(parts[parts.index(key) :])
    is_rule = kind in ("constraint", "decision") or marks.is_order(told)
    return candidate(
        kind,
        f"{about}: {key}" if about and about not in key else key,
        [*parts[: MOST_BULLETS - 1], " ".join(parts[MOST_BULLETS - 1 :])],
        [lines(path, block.first, block.last)],
        hard=is_rule and (labelled == "constraint" or marks.is_binding(key)),
        **{"rule" if is_rule else "implication": excerpt(told)},
    )


def _is_sentence(text: str) -> bool:
    """Three words, or as much in a script without spaces."""
    return len(text.split()) >= 3 or sum(character > "\u2e7f" for character in text) >= 5
