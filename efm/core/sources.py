"""The syntax of a source: what an entry cites as its evidence."""

from __future__ import annotations

from efm.core.files import encode

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from typing import Literal

    Kind = Literal["lines", "symbol", "heading", "path", "commit", "pr", "url", "conversation"]

FORMS = (
    "path:L3-L9, path::Class.method, doc.md#Heading, a file or folder, commit <hash>, PR #12, "
    "a URL or conversation:<id>"
)
# Extensions of documents.
MARKDOWN = ("md", "markdown", "mdx", "mdc")
PROSE = (*MARKDOWN, "rst", "adoc", "txt")
# As git quotes a file's name. A surrogate stands for a byte that is not UTF-8.
_ESCAPES = {code: f"\\{code & 255:03o}" for code in (*range(32), 127, *range(0xDC80, 0xDD00))}
_ESCAPES |= {ord('"'): '\\"', ord("\\"): "\\\\"}


class Source:
    """A parsed source. `str()` gives its standard spelling.

    `path` is set for the kinds that name a file or folder, and is empty otherwise. `name` is the symbol,
    heading, commit hash, PR number, URL or conversation id. `lines` is the first and last line, from 1.
    A path that would be misread is spelled in double quotes. `written` is the text parsed, if it had none.
    """

    __slots__ = ("kind", "lines", "name", "path", "written")

    def __init__(
        self, kind: Kind, path: str = "", name: str = "", lines: tuple[int, int] | None = None
    ) -> None:
        self.kind = kind
        self.path = path
        self.name = name
        self.lines = lines
        self.written = ""

    def __str__(self) -> str:
        if not self.path:
            prefixes = {"commit": "commit ", "pr": "PR #", "conversation": "conversation:"}
            return prefixes.get(self.kind, "") + self.name
        part = {"symbol": "::", "heading": "#"}.get(self.kind, "") + self.name
        if self.lines:
            first, last = self.lines
            part += f":L{first}" if first == last else f":L{first}-L{last}"
        escaped = self.path.translate(_ESCAPES)
        if escaped.replace('\\"', '"') == self.path == parse_source(self.path + part).path:
            return self.path + part
        return f'"{escaped}"{part}'

    def other_readings(self) -> Iterator[Source]:
        """What was written, if a `#` or `:` in it belongs to the file's name. The longest name is first."""
        text = self.written
        for end in range(min(len(text), 1024), 0, -1):
            if text[end : end + 1] in ("", "#", ":"):
                other = _in_file(text[:end], text[end:])
                if other and other.path != self.path:
                    yield other

    def __repr__(self) -> str:
        return f"Source({str(self)!r})"


def parse_source(text: str) -> Source:
    """Never fails: text in no other form is a path, which may then turn out not to exist."""
    written, text = text, text.strip()
    if text.startswith('"') and (quoted := _quoted(text)):
        return quoted
    lower = text.lower()
    if lower.startswith(("http://", "https://", "obsidian://")):
        return Source("url", name=text)
    if lower.startswith("conversation:"):
        return Source("conversation", name=_split_lines(text[len("conversation:") :])[0].strip())
    if lower.startswith(("commit ", "commit:")):
        digits = lower[len("commit ") :].strip()
        if 7 <= len(digits) <= 64 and not digits.strip("0123456789abcdef"):
            return Source("commit", name=digits)
    if lower.startswith("pr") and (number := lower[2:].lstrip(" #")) != lower[2:] and _is_number(number):
        return Source("pr", name=number)
    source = _unquoted(text)
    source.written = written
    return source


def _unquoted(text: str) -> Source:
    rest, lines = _split_lines(text)
    path, is_symbol, symbol = rest.partition("::")
    if mark := _heading_mark(path):
        return Source("heading", tidy_path(rest[:mark]), rest[mark + 1 :].strip(), lines)
    if is_symbol:
        return Source("symbol", tidy_path(path), symbol.strip(), lines)
    return Source("lines" if lines else "path", tidy_path(rest), lines=lines)


def _heading_mark(text: str) -> int:
    """Where the `#` before a heading is, or 0. Those in `C#/a.cs`, `a#b.py` and `issue #12` are not."""
    if "#" not in text:
        return 0
    text = text.replace("\\", "/").replace("#/", "_/")
    marks = [at for at, sign in enumerate(text[:1024]) if sign == "#" and at]
    for at in marks:
        name = text[:at].rpartition("/")[2]
        if _has_extension(name.rstrip()) or (name.isupper() and name.isalpha() and len(name) > 3):  # README
            return at
    return marks[0] if marks and text[marks[0] - 1] not in " /" and not _has_extension(text) else 0


def _has_extension(path: str) -> bool:
    return (ending := extension(path)).isalnum() and ending[0].isalpha()


def _quoted(text: str) -> Source | None:
    end = text.replace("\\\\", "__").replace('\\"', "__").find('"', 1)
    try:
        name = encode(text[1:end]).decode("unicode_escape").encode("latin-1")
    except UnicodeError:
        return None
    return _in_file(name.decode("utf-8", "surrogateescape"), text[end + 1 :]) if end > 1 else None


def _in_file(path: str, part: str) -> Source | None:
    """None unless `part` is empty, or names lines, a symbol or a heading."""
    source = _unquoted(f"a.b{part}")
    if source.path != "a.b":
        return None
    source.path = path
    return source


def tidy_path(path: str) -> str:
    """With `/` and without a leading `./`. Touches no file; `Project.relative` resolves symlinks."""
    path = path.strip().replace("\\", "/")
    while path.startswith("./") and len(path) > 2:
        path = path[2:]
    return path


def extension(path: str) -> str:
    """In lower case and without the dot. `.gitignore` has none."""
    name = path.rpartition("/")[2]
    return name.rpartition(".")[2].lower() if "." in name[1:] else ""


def _split_lines(text: str) -> tuple[str, tuple[int, int] | None]:
    """Take off `:L3-L9`, or the same as editors (`:3-9`) and code hosts (`#L3-L9`) write it."""
    for mark in (":", "#L"):
        rest, _, span = text.rpartition(mark)
        first, dash, last = (part.strip().lstrip("Ll") for part in span.replace("–", "-").partition("-"))
        if rest and not rest.endswith(":") and _is_number(first) and (_is_number(last) or not dash):
            return rest, (int(first), int(last or first))
    return text, None


def _is_number(text: str) -> bool:
    return text.isascii() and text.isdigit() and len(text) < 10
