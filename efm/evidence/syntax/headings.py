"""The sections of a Markdown, reStructuredText or AsciiDoc file."""

from __future__ import annotations

import re

from efm.evidence.syntax import commonmark
from efm.evidence.syntax.outline import Part


def sections(rows: list[str], markup: str) -> list[Part]:
    """Each runs to the next heading of its level or above, without the blank lines before that.

    `markup` is the extension of a Markdown file, and empty for any other.
    """
    start = rows.index("---", 1) + 1 if rows[:1] == ["---"] and "---" in rows[1:] else 0
    headings = commonmark.headings(rows, start, jsx=markup == "mdx") if markup else _headings(rows, start)
    parts, unfinished = list[Part](), list[tuple[int, Part]]()
    for line, level, title in [*headings, (len(rows) + 1, 0, "")]:
        last = line - 1
        while last > 1 and not rows[last - 1].strip():
            last -= 1
        while unfinished and unfinished[-1][0] >= level:
            unfinished.pop()[1].last = last
        if level:
            # The top heading is the document's title, and rewording it should not rename all the rest.
            above = tuple(part.names[-1] for depth, part in unfinished if depth > 1)
            parts.append(Part("heading", (*above, title), line, line, line))
            unfinished.append((level, parts[-1]))
    return parts


def find_heading(parts: list[Part], name: str) -> list[Part]:
    """By its text, else its link anchor, else its first words (`INC-36` for `INC-36: Lost refunds`)."""
    if found := [part for part in parts if part.names[-1] == name]:
        return found
    wanted = _words(re.sub(r"%20", " ", name))
    titles = [(part, _words(part.names[-1])) for part in parts] if wanted else []
    if found := [part for part, words in titles if "".join(words) == "".join(wanted)]:
        return found
    if found := [part for part, words in titles if words[: len(wanted)] == wanted]:
        return found
    if wanted and wanted[-1].isdecimal() and len(wanted[-1]) < 4:  # code hosts number repeated headings
        repeats = [part for part, words in titles if words == wanted[:-1]]
        return repeats[int(wanted[-1]) :][:1]
    return []


def _words(title: str) -> list[str]:
    return re.findall(r"[^\W_]+", re.sub(r"\]\([^()]*\)|\{#[\w-]*\}", "", title[:500]).casefold())


def _headings(rows: list[str], start: int) -> list[tuple[int, int, str]]:
    """Line, level and title, by the signs of all three formats. EFM 4.0's pins read Markdown so too."""
    found, fence, underlines = list[tuple[int, int, str]](), "", ["=", "-"]
    for line, row in enumerate(rows[start:], start + 1):
        text, above = row.strip(), rows[line - 2].strip() if line > start + 1 else ""
        if fence:
            fence = "" if text.startswith(fence) and not text.strip(fence[0]) else fence
        elif _is_underline(text, above) and not (found and found[-1][0] == line - 1):
            underlines += [] if text[0] in underlines else [text[0]]
            found.append((line - 1, underlines.index(text[0]) + 1, above))
        elif opened := re.match(r"`{3,}(?!.*`)|~{3,}", text):
            fence = opened[0]
        elif marked := re.match(r" {0,3}(#{1,6}|={1,6})[ \t]+(\S.*)", row):
            title = marked[2].strip()
            bare = title.rstrip("#")
            found.append((line, len(marked[1]), bare.strip() if bare.endswith(" ") else title))
    return found


def _is_underline(text: str, above: str) -> bool:
    if len(text) < 3 or text[0] not in "=-~^" or text.strip(text[0]) or not any(map(str.isalnum, above)):
        return False
    return not above.startswith(("- ", "* ", "|", ">")) and (text[0] in "=-" or len(text) >= len(above))
