"""The headings of a Markdown file, by the block rules of CommonMark and GitHub's tables.

Hooks resolve headings too, which rules out a Markdown library. The tests compare this with markdown-it.
"""

from __future__ import annotations

import re

_QUOTE = 0  # among the containers, where a list item is the width of its indentation
_DEEPEST = 40
_BLOCK_TAGS = (
    "address|article|aside|base|basefont|blockquote|body|caption|center|col|colgroup|dd|details|dialog|dir|div"
    "|dl|dt|fieldset|figcaption|figure|footer|form|frame|frameset|h[1-6]|head|header|hr|html|iframe|legend|li"
    "|link|main|menu|menuitem|nav|noframes|ol|optgroup|option|p|param|search|section|summary|table|tbody|td"
    "|tfoot|th|thead|title|tr|track|ul"
)
_BLANK = r"^ *$"
# What opens a block of HTML, and what closes it.
_RAW = {
    r"<!--": r"-->",
    r"(?i)<(?:script|pre|style|textarea)(?:[ >]|$)": r"(?i)</(?:script|pre|style|textarea)>",
    r"<\?": r"\?>",
    r"<!\[CDATA\[": r"\]\]>",
    r"<![A-Z]": r">",
}
_BLOCK_TAG = rf"(?i)</?(?:{_BLOCK_TAGS})(?:[ >]|/>|$)"
_ATTRIBUTE = r""" +[a-zA-Z_:][\w:.-]*(?: *= *(?:[^ "'=<>`]+|'[^']*'|"[^"]*"))?"""
_LONE_TAG = rf"(?:<[a-zA-Z][a-zA-Z\d-]*(?:{_ATTRIBUTE})* */?>|</[a-zA-Z][a-zA-Z\d-]* *>) *$"
_RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,} *$")
_QUOTE_MARK = re.compile(r" {0,3}> ?")
_ITEM_MARK = re.compile(r" {0,3}(?:[-*+]|(\d{1,9})[.)])(?: *$| {1,4}(?! )| )")
_UNDERLINE = re.compile(r" {0,3}(=+|-+) *$")
_TABLE_RULE = re.compile(r"(?=.*\|)\|? *:?-+:? *(?:\| *:?-+:? *)*\|?$")
_LINK_DEFINITION = re.compile(r"""\[[^][]+\]: *\S+(?: +["'(].*["')])?$""")


def headings(rows: list[str], start: int, *, jsx: bool) -> list[tuple[int, int, str]]:
    """Line, level and title, after `start` lines. With `jsx`, as in MDX, what stands in a tag is Markdown.

    A heading in a quotation or a list ranks below all others, so that it ends no section around it.
    """
    reader = _Reader(jsx)
    for line, row in enumerate(rows[start:], start + 1):
        reader.read(line, row)
    return reader.found


class _Reader:
    def __init__(self, jsx: bool) -> None:
        self.found: list[tuple[int, int, str]] = []
        self._jsx = jsx
        self._containers: list[int] = []
        self._paragraph: list[str] = []
        self._closing = ""  # the pattern that ends the open block of code or HTML
        self._in_table = False
        self._item_is_empty = False

    def read(self, line: int, row: str) -> None:
        text, depth = self._inside_containers(row.expandtabs(4))
        continues = depth == len(self._containers)
        if self._closing and continues:
            self._closing = "" if re.search(self._closing, text) else self._closing
            return
        self._closing = ""
        if self._paragraph and continues and (underline := _UNDERLINE.match(text)):
            self._add(line - len(self._paragraph), 1 + (underline[1][0] == "-"), " ".join(self._paragraph))
            self._paragraph = []
            return
        text, opened = _new_containers(text, interrupting=bool(self._paragraph) and continues)
        self._item_is_empty = bool(opened) and opened[-1] != _QUOTE and not text.strip(" ")
        earlier, self._containers = self._containers, (self._containers[:depth] + opened)[:_DEEPEST]
        if opened:
            self._paragraph = []
        if opened or not continues:
            self._in_table = False
        if not text.strip(" ") or self._starts_block(line, text):
            self._paragraph, self._in_table = [], False
        elif self._paragraph:
            self._containers = earlier  # a paragraph may go on without its indentation or `>`
            has_header = continues and "|" in self._paragraph[-1]
            self._in_table = has_header and bool(_TABLE_RULE.match(text.strip()))
            self._paragraph = [] if self._in_table else [*self._paragraph[-1000:], text.strip()]
        elif not self._in_table and not _LINK_DEFINITION.match(text.strip()):
            self._paragraph = [text.strip()]

    def _inside_containers(self, text: str) -> tuple[str, int]:
        """The line without the marks of the open containers, and how many of them it continues."""
        if self._item_is_empty and not text.strip(" >"):  # an item cannot start with two blank lines
            self._containers = self._containers[:-1]
        for depth, width in enumerate(self._containers):
            if width == _QUOTE and (mark := _QUOTE_MARK.match(text)):
                text = text[mark.end() :]
            elif width == _QUOTE or text[:width].strip(" "):
                return text, depth
            else:
                text = text[width:]
        return text, len(self._containers)

    def _starts_block(self, line: int, text: str) -> bool:
        """Whether the line is anything but a paragraph's text."""
        if text.startswith("    "):
            return not self._paragraph
        text = text.lstrip(" ")
        if marked := re.match(r"(#{1,6})(?: |$)", text):
            title = text[marked.end() :].strip()
            bare = title.rstrip("#")
            self._add(line, len(marked[1]), bare.strip() if bare[-1:] in ("", " ") else title)
        elif fence := re.match(r"`{3,}+(?!.*`)|~{3,}", text):
            self._closing = rf"^ {{0,3}}{fence[0][0]}{{{len(fence[0])},}} *$"
        elif closing := self._end_of_html(text):
            self._closing = "" if re.search(closing, text) else closing
        else:
            return bool(_RULE.match(text))
        return True

    def _end_of_html(self, text: str) -> str:
        if not text.startswith("<"):
            return ""
        for opening, closing in _RAW.items():
            if re.match(opening, text):
                return closing
        in_text = self._paragraph or self._in_table
        is_tag = re.match(_BLOCK_TAG, text) or (not in_text and re.match(_LONE_TAG, text))
        return _BLANK if is_tag and not self._jsx else ""

    def _add(self, line: int, level: int, title: str) -> None:
        self.found.append((line, level + 6 * bool(self._containers), title))


def _new_containers(text: str, *, interrupting: bool) -> tuple[str, list[int]]:
    """The line without the marks that open quotations and list items, and those containers."""
    opened: list[int] = []
    while len(opened) < _DEEPEST and not _RULE.match(text):
        if mark := _QUOTE_MARK.match(text):
            opened.append(_QUOTE)
        elif mark := _ITEM_MARK.match(text):
            is_empty = mark.end() == len(text)
            if interrupting and not opened and (is_empty or int(mark[1] or 1) != 1):
                break
            opened.append(len(text.rstrip(" ")) + 1 if is_empty else mark.end())
        else:
            break
        text = text[mark.end() :]
    return text, opened
