"""Checking a source on its way into the log, and recording what it holds."""

from __future__ import annotations

import difflib
import os
from typing import TYPE_CHECKING

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.core.sources import FORMS, Source, parse_source
from efm.core.text import count, one_line
from efm.evidence import hashes
from efm.evidence.commits import Commits
from efm.evidence.document import LARGEST_TEXT, Document, Documents, Unread, line_mark
from efm.evidence.matching import holder, scope_of
from efm.evidence.pin_format import CONTEXT, HEAD, TAIL, VERSION
from efm.evidence.syntax.dialects import PYTHON, SCRIPT, YAML, dialect_of
from efm.evidence.syntax.outline import Part

if TYPE_CHECKING:
    from efm.core.record import Json

_CHUNKS = 60
_WORDS = 8
_REFUSALS = {
    "outside": "it leaves the project, and nothing outside is read. Cite a file in the project, or a URL",
    "missing": f"there is no such file in the project. A source is one of: {FORMS}",
    "special": "it is not a regular file. Cite a file or a folder",
    "unreadable": "the file cannot be read. Check its permissions",
    "folder": "a folder has no lines, symbols or headings. Cite the folder alone, or a file in it",
    "binary": "the file is not text. Cite it as a whole",
    "large": f"the file is larger than {LARGEST_TEXT >> 20} MB. Cite it as a whole",
}


class Pinner:
    """Reads each file once, so use one for a batch and then let it go."""

    def __init__(self, project: Project) -> None:
        self._project = project
        self._documents = Documents(project)
        self._commits = Commits(project.root)
        self._done: dict[str, tuple[str, Json | None]] = {}

    def pin(self, source: str) -> tuple[str, Json | None]:
        """The source's standard spelling, and its pin if it names a file or folder.

        InvalidError names a source that does not exist or may not be read.
        """
        if source not in self._done:
            parsed = parse_source(source)
            try:
                pin = self._pin(parsed)
            except InvalidError as error:
                raise InvalidError(f"Source '{one_line(source, 200)}' is refused: {error}.") from None
            self._done[source] = str(parsed), pin
        spelling, pin = self._done[source]
        return spelling, pin and dict(pin)

    def _pin(self, source: Source) -> Json | None:
        """Leaves `source` in its standard spelling."""
        if source.kind == "commit" and not self._commits.exists(source.name) and not self._commits.blind_spot:
            raise InvalidError("this repository has no such commit. Check the hash, or run `git fetch`")
        if source.kind in ("commit", "pr", "url", "conversation") and source.name:
            return None
        if not source.path:
            raise InvalidError(f"it names nothing. A source is one of: {FORMS}")
        found = self._documents.open_cited(source)
        source.path = found.path
        if isinstance(found, Document):
            return text_pin(found, _cited_lines(found, source), source, self._commits.object_format)
        if reason := self._documents.why_absent(found):
            raise InvalidError(f"{reason}. Check it out, then try again")
        if source.kind != "path" or found.reason not in ("folder", "binary", "large"):
            raise InvalidError(_REFUSALS[found.reason])
        try:
            return self._opaque_pin(found)
        except OSError:
            raise InvalidError(_REFUSALS["unreadable"]) from None

    def _opaque_pin(self, found: Unread) -> Json:
        path = self._project.absolute(found.path)
        if found.reason == "folder":
            return {"v": VERSION, "of": "folder", "words": hashes.folder_sample(os.listdir(path))}
        return {"v": VERSION, "of": "bytes", "sum": hashes.file_digest(path), "n": os.path.getsize(path)}


def _cited_lines(document: Document, source: Source) -> tuple[int, int]:
    if source.lines and not 1 <= source.lines[0] <= source.lines[1]:
        raise InvalidError("lines count from 1, and the first comes before the last, as in L3-L9")
    if source.lines and not document.has(source.lines):
        raise InvalidError(f"the file has only {count(len(document.rows), 'line')}. Check the line numbers")
    if source.kind not in ("symbol", "heading"):
        return source.lines or (1, len(document.rows))
    parts = document.named(source)
    if not parts:
        known = [
            part.names[-1] if part.kind == "heading" else ".".join(part.names) for part in document.parts
        ]
        nearest = difflib.get_close_matches(source.name[:200], known, n=1)
        step = f"The nearest is '{one_line(nearest[0], 80)}'" if nearest else "Cite its lines instead"
        raise InvalidError(f"the file has no such {source.kind}. {step}")
    names = list(dict.fromkeys(".".join(part.names) for part in parts))
    if source.kind == "symbol" and len(names) > 1 and not source.lines:
        raise InvalidError(f"it could mean {' or '.join(names[:4])}. Give the whole name")
    return source.lines or (parts[0].first, parts[0].last)


def text_pin(document: Document, lines: tuple[int, int], source: Source, object_format: str = "sha1") -> Json:
    start, stop = document.tokens.between(*lines)
    marks = document.trace[start:stop]
    pin: Json = {
        "v": VERSION,
        "sum": hashes.digest(document.tokens, start, stop),
        "crc": document.checksum(source.lines),
        "blob": hashes.blob_id(document.text, object_format),
        "at": list(lines),
        "n": len(marks),
        **_trace_fields(marks),
        "words": hashes.sample(hashes.words("\n".join(document.rows[lines[0] - 1 : lines[1]])), _WORDS),
    }
    if marks and source.kind == "lines":
        pin["top"] = line_mark(document.rows[lines[0] - 1])
    elif source.kind == "symbol" and not source.lines and _is_named_by_layout(document, source):
        pin["top"] = line_mark(document.rows[lines[0] - 1])
        pin["own"] = document.symbol_checksum(source.name, lines)
    if marks and source.kind != "path":
        pin |= _surroundings(document, lines, pin["sum"], None if source.lines else document.named(source)[0])
    return pin


def _is_named_by_layout(document: Document, source: Source) -> bool:
    """Whether the lines that enclose a definition spell its whole name, and only its own lines hold it.

    Where a return type may stand on the line above, or a `[table]` gives the name, they do not.
    """
    part = document.named(source)[0]
    heads = reversed(document.enclosing(part.first))  # consumed in order, passing over an `if` or a `try`
    return dialect_of(document.path) in (PYTHON, SCRIPT, YAML) and all(
        any(name in head for head in heads) for name in part.names[:-1]
    )


def _trace_fields(marks: str) -> Json:
    if len(marks) <= HEAD + TAIL:
        return {"trace": marks}
    middle = marks[HEAD:-TAIL]
    size = max(8, len(middle) // _CHUNKS)
    chunks = "".join(mark for _, mark in hashes.chunks(middle, size)[: 2 * _CHUNKS])
    return {"trace": marks[:HEAD] + marks[-TAIL:], "mid": chunks, "chunk": size}


def _surroundings(document: Document, lines: tuple[int, int], digest: str, named: Part | None) -> Json:
    """What tells the cited lines from others like them, and finds them again once they are edited."""
    tokens, trace = document.tokens, document.trace
    start, stop = tokens.between(*lines)
    first, last = tokens.place(start, stop)
    fields: Json = {
        "pre": trace[max(0, start - CONTEXT) : start],
        "post": trace[stop : stop + CONTEXT],
        "twins": len(document.copies(trace[start:stop][:HEAD], stop - start, digest, first)) - 1,
        "pad": [first - lines[0], lines[1] - last] if (first, last) != lines else None,
    }
    if part := named or holder(document, first, min(last, lines[1])):
        fields["in"] = scope_of(part)
        fields["md"] = int(bool(document.markup))
        if tokens.between(part.first, part.last)[1] == stop and first in (part.head, part.first):
            fields["all"] = "first" if first == part.first else "head"
            fields["kin"] = len(document.parts_by_name.get(fields["in"][:4], [part])) - 1
    return {key: value for key, value in fields.items() if value}
