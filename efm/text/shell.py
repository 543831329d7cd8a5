"""Enough of the shell's grammar to see which programs a command line runs, and where it redirects to."""

from __future__ import annotations

import re

_TOKEN = re.compile(
    r"""(?P<blank>[^\S\n]+|\\\n)
      | (?P<substitution>\$\(|[<>]\(|`)
      | (?P<redirect>\d*(?:<<<|<<-?|<[>&]?|>[>|&]?)|&>>?)
      | (?P<separator>\|\||\|&?|[;&\n()])
      | '(?P<quoted>[^']*)'?
      | \\(?P<escaped>[^\w.])
      | (?P<plain>[^\s"'`$<>|&;()\\]+|.)""",
    re.VERBOSE | re.DOTALL,
)
_IN_QUOTES = re.compile(
    r'(?P<substitution>\$\(|`)|\\(?P<escaped>[$`"\\\n])|(?P<plain>[^"$`\\]+|.)', re.DOTALL
)


class Simple:
    """One program's call. A backslash before a letter is kept, since it may be in a Windows path."""

    def __init__(self, piped_from: Simple | None = None) -> None:
        self.words: list[str] = []
        self.outputs: list[str] = []
        self.input = ""  # from a here-document or here-string
        self.piped_from = piped_from


def simple_commands(script: str) -> list[Simple]:
    """All of them, those inside `$(...)` included. A syntax error gives the likeliest reading."""
    reader = _Reader(script)
    reader.read()
    return reader.found


class _Reader:
    def __init__(self, script: str) -> None:
        self.script = script
        self.at = 0
        self.found: list[Simple] = []
        self.documents: list[tuple[Simple, str]] = []

    def read(self, closer: str = "") -> None:
        command, redirect, depth = Simple(), "", 0
        while token := _TOKEN.match(self.script, self.at):
            kind, text = token.lastgroup, token[0]
            if text.startswith("#"):
                self._take_line()
                continue
            if kind not in ("blank", "redirect", "separator") and text != closer:
                self._place(self._word(closer), redirect, command)
                redirect = ""
                continue
            self.at = token.end()
            if text == closer and not depth:
                break
            if kind == "redirect":
                redirect = text.lstrip("0123456789")
            elif kind == "separator":
                depth += (text == "(") - (text == ")" and depth > 0)
                self.found.append(command)
                command = Simple(command if text in ("|", "|&") else None)
                if text == "\n":
                    self._take_documents()
        self.found.append(command)

    def _place(self, word: str, redirect: str, command: Simple) -> None:
        if not redirect:
            command.words.append(word)
        elif redirect == "<<<":
            command.input += word
        elif redirect.startswith("<<"):
            self.documents.append((command, word.replace("\\", "")))
        elif ">" in redirect and not (redirect == ">&" and (word.isdigit() or word == "-")):
            command.outputs.append(word)

    def _word(self, closer: str) -> str:
        pieces, quoted = [], False
        while token := (_IN_QUOTES if quoted else _TOKEN).match(self.script, self.at):
            kind = token.lastgroup or ""
            if kind in ("blank", "redirect", "separator") or (token[0] == closer and not quoted):
                break
            self.at = token.end()
            if token[0] == '"':
                quoted = not quoted
            elif kind == "substitution":
                self.read("`" if token[0] == "`" else ")")
                pieces.append(self.script[token.start() : self.at])
            else:
                pieces.append(token[kind])
        return "".join(pieces)

    def _take_line(self) -> str:
        """Up to the line's end, which stays unread."""
        end = self.script.find("\n", self.at)
        start, self.at = self.at, len(self.script) if end < 0 else end
        return self.script[start : self.at]

    def _take_documents(self) -> None:
        for command, delimiter in self.documents:
            lines = []
            while self.at < len(self.script) and (line := self._take_line()).strip() != delimiter:
                lines.append(line)
                self.at += 1
            command.input += "\n".join(lines)
        self.documents.clear()
