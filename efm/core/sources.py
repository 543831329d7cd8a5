"""The syntax of a source: what an entry cites as its evidence."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Literal

    Kind = Literal["lines", "symbol", "heading", "path", "commit", "pr", "url", "conversation"]

FORMS = (
    "path:L3-L9, path::Class.method, doc.md#Heading, a file or folder, commit <hash>, PR #12, "
    "a URL or conversation:<id>"
)
# Extensions of documents.
MARKDOWN = ("md", "markdown", "mdx", "mdc")
PROSE = (*MARKDOWN, "rst", "adoc", "txt")


class Source:
    """A parsed source. `str()` gives its standard spelling.

    `path` is set for the kinds that name a file or folder, and is empty otherwise. `name` is the symbol,
    heading, commit hash, PR number, URL or conversation id. `lines` is the first and last line, from 1.
    """

    __slots__ = ("kind", "lines", "name", "path")

    def __init__(
        self, kind: Kind, path: str = "", name: str = "", lines: tuple[int, int] | None = None
    ) -> None:
        self.kind = kind
        self.path = path
        self.name = name
        self.lines = lines

    def __str__(self) -> str:
        if not self.path:
            prefixes = {"commit": "commit ", "pr": "PR #", "conversation": "conversation:"}
            return prefixes.get(self.kind, "") + self.name
        text = self.path + {"symbol": "::", "heading": "#"}.get(self.kind, "") + self.name
        if self.lines is None:
            return text
        first, last = self.lines
        return f"{text}:L{first}" if first == last else f"{text}:L{first}-L{last}"

    def __repr__(self) -> str:
        return f"Source({str(self)!r})"


def parse_source(text: str) -> Source:
    """Never fails: text in no other form is a path, which may then turn out not to exist."""
    text = text.strip()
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
    rest, lines = _split_lines(text)
    # A folder may be called C#, so a heading's mark is one that no separator follows.
    mark = rest.replace("\\", "/").replace("#/", "_/").find("#")
    if "::" in rest and not 0 <= mark < rest.index("::"):
        path, _, symbol = rest.partition("::")
        return Source("symbol", tidy_path(path), symbol.strip(), lines)
    if mark > 0 and (rest[mark - 1] != " " or "." in rest[:mark]):  # `issue #12.md` is a file's name
        return Source("heading", tidy_path(rest[:mark]), rest[mark + 1 :].strip(), lines)
    return Source("lines" if lines else "path", tidy_path(rest), lines=lines)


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
