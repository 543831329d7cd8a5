"""A cited file: read once, never outside the project, and analysed only as far as a question needs."""

from __future__ import annotations

import os
import stat
from zlib import crc32

from efm.core.files import decode, encode
from efm.core.sources import MARKDOWN, extension

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.sources import Source
    from efm.evidence.checkout import Checkout
    from efm.evidence.pin_format import Pin
    from efm.evidence.syntax.outline import Part
    from efm.evidence.syntax.tokens import Tokens

LARGEST_TEXT = 4 * 2**20
MOST_COPIES = 200
_LARGEST_IN_A_HURRY = 2**18
_KEPT_CHARACTERS = 32 * 2**20  # lines and tokens take some ten times the memory of their text


class Document:
    """Hooks use this class, so whatever goes beyond lines and checksums is imported on first use."""

    def __init__(self, path: str, text: str, saved: bytes = b"", *, loose: bool = False) -> None:
        self.path = path
        self.markup = extension(path) if extension(path) in MARKDOWN and not loose else ""
        self._loose: Document | None = None
        self.text = text
        self.rows = text.removesuffix("\n").split("\n") if text else []
        self._saved = b"" if saved.isascii() else saved
        self._guessed: Document | None = None
        self._tokens: Tokens | None = None
        self._parts: list[Part] | None = None
        self._parts_by_name: dict[str, list[Part]] | None = None
        self._trace: str | None = None
        self._checksum: int | None = None
        self._lines_by_mark: dict[int, list[int]] | None = None

    def as_read_for(self, pin: Pin) -> Document:
        """Itself, unless the pin was computed from another reading of the same bytes."""
        if self._saved:
            from efm.core.migration import guessed_text

            text, self._saved = guessed_text(self._saved), b""
            self._guessed = None if text == self.text else Document(self.path, text)
        if self._guessed and self._guessed._likeness(pin) > self._likeness(pin):
            return self._guessed.as_divided_for(pin)
        return self.as_divided_for(pin)

    def as_divided_for(self, pin: Pin) -> Document:
        """Itself, unless the pin is from EFM 4.0, and that release saw other sections in this file."""
        if not self.markup or pin.commonmark or not pin.scope:
            return self
        if self._loose is None:
            loose = Document(self.path, self.text, loose=True)
            mine, theirs = ([(p.names, p.first, p.last) for p in each.parts] for each in (self, loose))
            self._loose = self if mine == theirs else loose
        return self._loose

    def _likeness(self, pin: Pin) -> tuple[bool, bool, bool]:
        """Whether it has the pinned tokens, those around them, and the name that they stood under."""
        return (
            bool(pin.size and self.copies(pin.head, pin.size, pin.digest, pin.lines[0])),
            pin.before + pin.head in self.trace and pin.after in self.trace,
            pin.scope[:4] in self.parts_by_name,
        )

    def checksum(self, lines: tuple[int, int] | None) -> int:
        """Of the whole text, or of some lines and the next one with text, which shows where a block ends."""
        if lines is None:
            self._checksum = crc32(encode(self.text)) if self._checksum is None else self._checksum
            return self._checksum
        first, last = lines
        while last < len(self.rows) and not self.rows[last].strip():
            last += 1
        return crc32(encode("\n".join(self.rows[first - 1 : last + 1])))

    def enclosing(self, line: int) -> list[str]:
        """The lines above this one that each stand further left, such as the head of a method's class."""
        row = self.rows[line - 1]
        found, depth = [], len(row) - len(row.lstrip())
        while depth and line > 1:
            line -= 1
            if (row := self.rows[line - 1])[:depth].strip():
                found.append(row)
                depth = len(row) - len(row.lstrip())
        return found

    def symbol_checksum(self, name: str, lines: tuple[int, int]) -> int:
        """Of a definition and of what encloses it, so that it is the same only under the same name."""
        return crc32(encode("\n".join([name, *self.enclosing(lines[0])])), self.checksum(lines))

    def shifted(self, mark: int, length: int) -> list[tuple[int, int]]:
        """The stretches of `length` lines whose first has this `line_mark`."""
        if self._lines_by_mark is None:
            self._lines_by_mark = {}
            for line, row in enumerate(self.rows, 1):
                self._lines_by_mark.setdefault(line_mark(row), []).append(line)
        places = [(first, first + length - 1) for first in self._lines_by_mark.get(mark, [])]
        return [lines for lines in places if self.has(lines)]

    def copies(self, head: str, size: int, digest: str, near: int = 1) -> list[int]:
        """Where slices of `size` tokens with this digest start: all, or the many nearest to a line."""
        from efm.evidence import hashes

        trace, starts = self.trace, list[int]()
        at = trace.find(head)
        while 0 <= at <= len(trace) - size:
            starts.append(at)
            at = trace.find(head, at + 1)
        starts.sort(key=lambda start: abs(self.tokens.lines[start] - near))
        return [at for at in starts[:MOST_COPIES] if hashes.digest(self.tokens, at, at + size) == digest]

    def has(self, lines: tuple[int, int]) -> bool:
        return 1 <= lines[0] <= lines[1] <= len(self.rows)

    @property
    def tokens(self) -> Tokens:
        if self._tokens is None:
            from efm.evidence.syntax.dialects import dialect_of
            from efm.evidence.syntax.lexer import tokenise

            self._tokens = tokenise(self.text, dialect_of(self.path))
        return self._tokens

    @property
    def trace(self) -> str:
        """One character for each token."""
        if self._trace is None:
            from efm.evidence.hashes import trace

            self._trace = trace(self.tokens.texts)
        return self._trace

    @property
    def parts(self) -> list[Part]:
        """Its sections if it is prose, else its definitions."""
        if self._parts is None:
            from efm.evidence.syntax.dialects import PROSE, dialect_of
            from efm.evidence.syntax.headings import sections
            from efm.evidence.syntax.outline import definitions

            dialect = dialect_of(self.path)
            prose = dialect is PROSE
            self._parts = (
                sections(self.rows, self.markup) if prose else definitions(self.rows, self.tokens, dialect)
            )
        return self._parts

    @property
    def parts_by_name(self) -> dict[str, list[Part]]:
        """By the hash of their own name, which is how a pin knows them."""
        if self._parts_by_name is None:
            from efm.evidence.hashes import short

            self._parts_by_name = {}
            for part in self.parts:
                if part.kind != "local":
                    self._parts_by_name.setdefault(short(part.names[-1], 4), []).append(part)
        return self._parts_by_name

    def named(self, source: Source) -> list[Part]:
        """The parts that a source's symbol or heading can mean."""
        if not source.name:
            return []
        from efm.evidence.syntax.dialects import dialect_of, suffix
        from efm.evidence.syntax.headings import find_heading, sections
        from efm.evidence.syntax.outline import find_inline_key, find_member, find_symbol

        headed = bool(self.parts) and self.parts[0].kind == "heading"
        found = (
            find_heading(self.parts, source.name)
            if headed
            else find_symbol(self.parts, self.rows, source.name)
        )
        if not found and source.kind == "heading" and not headed:
            return find_heading(sections(self.rows, self.markup), source.name)
        if not found and suffix(self.path) in ("json", "jsonc", "json5", "toml", "yaml", "yml"):
            return find_inline_key(self.rows, source.name)
        return found or find_member(self.parts, self.rows, self.tokens, dialect_of(self.path), source.name)


class Unread:
    """Why a path gives no text: outside, missing, folder, special, binary, large or unreadable."""

    def __init__(self, path: str, reason: str) -> None:
        self.path = path
        self.reason = reason


class Documents:
    """The files of one project as they were when first asked for. Make a new one to see later edits."""

    def __init__(self, project: Project, *, hurried: bool = False) -> None:
        self.project = project
        self.hurried = hurried
        self._read: dict[str, Document | Unread] = {}
        self._kept = 0
        self._checkout: Checkout | None = None

    def open(self, path: str) -> Document | Unread:
        """The result's `path` is the standard spelling."""
        if path not in self._read:
            while self._kept > _KEPT_CHARACTERS:
                oldest = self._read.pop(next(iter(self._read)))
                self._kept -= len(oldest.text) if isinstance(oldest, Document) else 0
            found = self._read[path] = read(
                self.project, path, _LARGEST_IN_A_HURRY if self.hurried else LARGEST_TEXT
            )
            self._kept += len(found.text) if isinstance(found, Document) else 0
        return self._read[path]

    def open_cited(self, source: Source) -> Document | Unread:
        """The file that a source names. If a `#` or `:` proves to be part of its name, amends `source`."""
        found = self.open(source.path)
        if _is_missing(found):
            for other in source.other_readings():
                if isinstance(file := self.open(other.path), Document) or (
                    other.kind == "path" and file.reason in ("folder", "binary", "large")
                ):
                    source.kind, source.name, source.lines = other.kind, other.name, other.lines
                    source.path = file.path
                    return file
        return found

    def why_absent(self, found: Document | Unread) -> str:
        """Why a file that is missing here may exist all the same; empty if it is there, or does not."""
        return self.checkout.why_absent(found.path) if _is_missing(found) else ""

    @property
    def checkout(self) -> Checkout:
        if self._checkout is None:
            from efm.evidence.checkout import Checkout

            self._checkout = Checkout(self.project)
        return self._checkout


def _is_missing(found: Document | Unread) -> bool:
    return isinstance(found, Unread) and found.reason == "missing"


def line_mark(row: str) -> int:
    return crc32(encode(row)) & 0xFFF


def read(project: Project, path: str, limit: int = LARGEST_TEXT) -> Document | Unread:
    foreign = os.name != "nt" and path[1:3] == ":/"  # another system's absolute path
    try:
        relative = None if foreign or path.startswith("~/") else project.relative(path)
    except ValueError:  # not a name that this system can spell
        return Unread(path, "missing")
    if relative is None:
        return Unread(path, "outside")
    try:
        status = os.stat(project.absolute(relative))
        if not stat.S_ISREG(status.st_mode):  # opening a pipe or a device could block for ever
            return Unread(relative, "folder" if stat.S_ISDIR(status.st_mode) else "special")
        if status.st_size > limit:
            return Unread(relative, "large")
        with open(project.absolute(relative), "rb") as file:
            data = file.read(limit)
    except OSError as error:
        return Unread(relative, "unreadable" if isinstance(error, PermissionError) else "missing")
    text = decode(data, lossless=True)
    return Unread(relative, "binary") if "\0" in text else Document(relative, text, data)
