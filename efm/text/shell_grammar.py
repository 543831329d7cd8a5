"""Enough of the shell's grammar to cut a script into calls and words. `shell.py` says what they mean.

Every Bash hook reads a command, and importing `re` would cost it more than the reading does.
"""

from __future__ import annotations

_BLANKS = " \t\r\f\v"
_SUBSTITUTIONS = ("$(", "`", "<(", ">(")  # between double quotes, only the first two
_REDIRECTS = ("<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>")
_SEPARATORS = ("||", "|&", "|", ";", "&", "\n", "(", ")")
_WORD_ENDS = frozenset(_BLANKS + "<>|;&\n()")
_ESCAPES = {"n": "\n", "t": "\t", "'": "'", "\\": "\\"}
_DEEPEST = 200
_SPECIAL = _WORD_ENDS | frozenset("\"'`$\\")


class Word(str):
    """Text without its quotes, which knows where in the script it is written."""

    start = end = 0

    def at(self, start: int, end: int) -> Word:
        self.start, self.end = start, end
        return self


class Simple:
    """One program's call."""

    def __init__(self, script: str, scope: tuple[int, ...], piped_from: Simple | None = None) -> None:
        self.script = script
        self.scope = scope  # where each subshell or substitution around it begins
        self.start = self.end = 0
        self.comment = Word()  # the one that follows it
        self.words: list[str] = []
        self.sources: list[str] = []  # files on its standard input
        self.outputs: list[str] = []
        self.documents: list[Word] = []  # here-documents and here-strings
        self.piped_from = piped_from
        self.diverted = False  # its standard output goes to a file
        self.substitutes = False  # a word holds another command
        self.expanded: list[str] = []  # the words in which the shell may fill in a variable or braces
        self.unclosed = False  # a quote has no end

    @property
    def input(self) -> str:
        return "\n".join(self.documents)


def simple_commands(script: str, *, posix: bool = False) -> list[Simple]:
    """All of them, those inside `$(...)` included. A syntax error gives the likeliest reading.

    Unless `posix`, a backslash before a letter is kept, since it may be in a Windows path.
    Raises RecursionError if substitutions are nested hundreds deep.
    """
    reader = _Reader(script, posix)
    reader.read()
    return reader.found


class _Reader:
    def __init__(self, script: str, posix: bool) -> None:
        self.script = script
        self.posix = posix
        self.at = 0
        self.found: list[Simple] = []
        self.documents: list[tuple[Simple, Word]] = []  # those whose text is yet to come
        self.scope: tuple[int, ...] = ()

    def read(self, closer: str = "") -> None:
        outer = self.scope
        own = self.scope = (*outer, self.at) if closer else outer
        command, redirect = Simple(self.script, own), ""
        while character := self.script[self.at : self.at + 1]:
            if character == closer and self.scope == own:
                self.at += 1
                break
            start = self.at
            if not command.end:
                command.start = start
            if character in _BLANKS:
                self.at += 1
            elif character == "#":
                command.comment = Word(self._take_line()).at(start, self.at)
            elif self._take(("\\\n",)):
                continue
            elif sign := self._take_redirect():
                redirect, command.end = sign, self.at
            elif separator := self._take(_SEPARATORS):
                if separator == "(":
                    self.scope = (*self.scope, self.at)
                elif separator == ")" and self.scope != own:
                    self.scope = self.scope[:-1]
                if len(self.scope) > _DEEPEST:
                    raise RecursionError
                self.found.append(command)
                waiting = None if command.end else command.piped_from  # a pipe goes on over a line's end
                source = command if separator in ("|", "|&") else waiting
                command, redirect = Simple(self.script, self.scope, source), ""
                if separator == "\n":
                    self._take_documents()
            else:
                self._place(Word(self._word(closer, command)).at(start, self.at), redirect, command)
                redirect, command.end = "", self.at
        self.found.append(command)
        self.scope = outer

    def _place(self, word: Word, redirect: str, command: Simple) -> None:
        sign = redirect.lstrip("0123456789")
        if not sign:
            command.words.append(word)
        elif sign == "<<<":
            command.documents.append(word)
        elif sign.startswith("<<"):
            if not any(self.script.startswith("((", at - 2) for at in self.scope[-1:]):  # there, it shifts
                self.documents.append((command, word))
        elif sign == "<":
            command.sources.append(word)
        elif ">" in sign and not (sign == ">&" and (word.isdigit() or word == "-")):
            command.outputs.append(word)
            command.diverted |= redirect[0] in "1>&"

    def _word(self, closer: str, command: Simple) -> str:
        pieces, quoted, expands = [], False, False
        while character := self.script[self.at : self.at + 1]:
            start = self.at
            if character == closer and not quoted:
                break
            if opener := self._take(_SUBSTITUTIONS[:2] if quoted else _SUBSTITUTIONS):
                self.read("`" if opener == "`" else ")")
                command.substitutes = True
                pieces.append(self.script[start : self.at])
            elif character in _WORD_ENDS and not quoted:
                break
            elif character == '"':
                quoted = not quoted
                self.at += 1
            elif character == "'" and not quoted:
                pieces.append(self._take_until("'", start + 1))
                command.unclosed |= not self._take(("'",))
            elif not quoted and self._take(("$'",)):
                pieces.append(self._take_escaped_text())
                expands = True
            elif character == "\\":
                pieces.append(self._take_escape(quoted))
            else:
                pieces.append(self._take_plain())
                expands |= character == "$" or (not quoted and "{" in pieces[-1])
        word = "".join(pieces)
        command.unclosed |= quoted
        if expands:
            command.expanded.append(word)
        return word

    def _take(self, signs: tuple[str, ...]) -> str:
        """The first of these that stands here, if any does."""
        if not self.script.startswith(signs, self.at):
            return ""
        sign = next(sign for sign in signs if self.script.startswith(sign, self.at))
        self.at += len(sign)
        return sign

    def _take_redirect(self) -> str:
        """With the number of the stream, as in `2>`."""
        start = self.at
        while self.script[self.at : self.at + 1].isdigit():
            self.at += 1
        if self.script.startswith(_SUBSTITUTIONS, self.at) or not self._take(_REDIRECTS):
            self.at = start
        return self.script[start : self.at]

    def _take_plain(self) -> str:
        script, start = self.script, self.at
        end = start + 1
        while end < len(script) and script[end] not in _SPECIAL:
            end += 1
        self.at = end
        return script[start:end]

    def _take_escape(self, quoted: bool) -> str:
        following = self.script[self.at + 1 : self.at + 2]
        in_path = not self.posix and (following.isalnum() or following in "._")
        if not following or (following not in '$`"\\\n' if quoted else in_path):
            self.at += 1
            return "\\"
        self.at += 2
        return following.strip("\n")

    def _take_escaped_text(self) -> str:
        """The inside of `$'...'`."""
        pieces = []
        while self.at < len(self.script) and not self._take(("'",)):
            escaped = self._take(("\\",))
            character = self.script[self.at : self.at + 1]
            pieces.append(_ESCAPES.get(character, escaped + character) if escaped else character)
            self.at += len(character)
        return "".join(pieces)

    def _take_until(self, sign: str, start: int) -> str:
        """The sign itself stays unread."""
        end = self.script.find(sign, start)
        self.at = len(self.script) if end < 0 else end
        return self.script[start : self.at]

    def _take_line(self) -> str:
        return self._take_until("\n", self.at)

    def _take_documents(self) -> None:
        documents, self.documents = self.documents, []
        for command, word in documents:
            start = end = self.at
            delimiter = word.replace("\\", "")
            while self.at < len(self.script) and self._take_line().strip() != delimiter:
                end = self.at
                self.at += 1
            command.documents.append(Word(self.script[start:end]).at(start, end))
            if self.script[word.start : word.end] == delimiter:  # unquoted, so substitutions in it run
                self._read_substitutions(start, end)

    def _read_substitutions(self, start: int, end: int) -> None:
        resume, self.at = self.at, start
        while self.at < end:
            if opener := self._take(_SUBSTITUTIONS[:2]):
                self.read("`" if opener == "`" else ")")
            elif not self._take(("\\\\", "\\$", "\\`")):
                self._take_plain()
        self.at = max(resume, self.at)
