"""A marked section in a file that belongs to someone else."""

from __future__ import annotations

import re
from dataclasses import dataclass

from efm.core.errors import InvalidError
from efm.store.setup.changes import newline
from efm.text.markdown import unformatted, without_fenced_code


@dataclass(frozen=True)
class Section:
    """`cut` undoes `put` to the byte, whether or not the file ended with a newline."""

    path: str
    start: str
    end: str

    def found(self, text: str) -> bool:
        return self.start in text and self._opening(without_fenced_code(text)) is not None

    def put(self, text: str, body: str) -> str:
        """Replace the section where it stands, or append it. A formatter's layout of it stays."""
        line_end = newline(text)
        block = f"{self.start}\n{body}{self.end}".replace("\n", line_end)
        if span := self.span(text):
            if unformatted(present := text[span[0] : span[1]]) == unformatted(block):
                block = present
            return text[: span[0]] + block + self.cut(text[span[1] :])
        if not text:
            return block + line_end
        return text + line_end + block + line_end if text.endswith("\n") else text + line_end * 2 + block

    def cut(self, text: str) -> str:
        """Without the section, or the several that a merge can leave."""
        while span := self.span(text):
            before, after = text[: span[0]], text[span[1] :]
            if after:
                text = re.sub(r"(?<=\n)\r?\n\Z", "", before) + re.sub(r"\A\r?\n", "", after)
            else:
                text = re.sub(r"(\r?\n){2}\Z", "", before)
        return text

    def span(self, text: str) -> tuple[int, int] | None:
        """From the start of the first marker to the end of the second."""
        text = without_fenced_code(text) if self.start in text else ""
        opening = self._opening(text)
        if opening is None:
            return None
        # A formatter may indent it or join it to the last line, and 3.2 let the user's text follow it.
        marker = re.escape(self.end)
        end = re.compile(rf"^[ \t]*{marker}|{marker}(?=[ \t\r]*$)", re.MULTILINE).search(text, opening.end())
        if end is None or self._opening(text[opening.end() : end.start()]):
            raise InvalidError(
                f"{self.path} has `{self.start}` without `{self.end}`, so the end of EFM's section is "
                "unclear. Add the end marker or delete the section, then try again."
            )
        return opening.start(), end.end()

    def _opening(self, text: str) -> re.Match[str] | None:
        # Only on a line of its own: prose may quote a marker.
        return re.search(rf"(?:^|(?<=\ufeff)){re.escape(self.start)}(?=[ \t\r]*$)", text, re.MULTILINE)
