"""Enough of the shell's grammar to see which programs a command line runs, and what kind each one is.

Every Bash hook reads a command, and importing `re` would cost it more than the reading does.
"""

from __future__ import annotations

KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done"}
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "pwsh", "powershell", "cmd", "su"}
INTERPRETERS = {"python", "py", "pypy", "node", "perl", "ruby", "php"}
# These start the program that follows. A runner does so in a project's environment, most after `run`.
WRAPPERS = {
    *("env", "sudo", "command", "exec", "nice", "nohup", "setsid", "stdbuf", "time", "timeout", "xargs"),
}
RUNNERS = {"uv", "uvx", "pipx", "poetry", "pdm", "hatch", "pipenv", "pixi", "conda", "bundle", "npx"}
SEARCHERS = {"grep", "egrep", "rg", "ag", "ack"}
# Programs that neither write to the files they are given nor run them, unless `WRITES_WITH` says so.
READERS = {
    *SEARCHERS,
    *("cat", "bat", "head", "tail", "less", "more", "nl", "tac", "wc", "cut", "tr", "uniq", "jq", "diff"),
    *("ls", "tree", "du", "stat", "file", "realpath", "readlink", "dirname", "basename", "od", "xxd"),
    *("eza", "exa", "column", "cloc", "tokei", "comm", "cmp", "paste", "strings", "hexdump", "sha1sum"),
    *("md5sum", "shasum", "sha256sum", "echo", "printf", "test", "[", "[[", "which", "type"),
    *("sed", "awk", "sort", "find", "fd"),
}
# Patterns for a whole argument with which a reader will write, or start another program.
WRITES_WITH = {
    "find": r"-(?:delete|exec(?:dir)?|ok(?:dir)?|fprint[f0]?|fls)",
    "fd": r"-[a-zA-Z]*[xX].*|--exec.*",
    "rg": r"--(?:pre|hostname-bin)(?:=.*)?",
    "sed": r"-[a-zA-Z]*i.*|--in-place.*|(?:.*[/;}$\d])?[gip]*(?:[wW] .+|e(?: .*)?)",
    "awk": r"(?s)inplace.*|.*(?:system\s*\(|getline|printf?\b[^;}]*[>|]).*",
    "sort": r"-[a-zA-Z]*o.*|--(?:output|compress-program).*",
}
GIT_READERS = {"blame", "diff", "grep", "log", "ls-files", "rev-parse", "show", "status"}
# Programs that only look, wait or move about: running one is no step of the work.
IDLE = {*READERS, "cd", "pwd", "man", "sleep", "true", "efm"}

_BLANKS = " \t\r\f\v"
_SUBSTITUTIONS = ("$(", "`", "<(", ">(")  # between double quotes, only the first two
_REDIRECTS = ("<<<", "<<-", "<<", "<>", "<&", "<", ">>", ">|", ">&", ">", "&>>", "&>")
_SEPARATORS = ("||", "|&", "|", ";", "&", "\n", "(", ")")
_WORD_ENDS = frozenset(_BLANKS + "<>|;&\n()")
_SPECIAL = _WORD_ENDS | frozenset("\"'`$\\")


class Simple:
    """One program's call."""

    def __init__(self, piped_from: Simple | None = None) -> None:
        self.words: list[str] = []
        self.sources: list[str] = []  # files on its standard input
        self.outputs: list[str] = []
        self.input = ""  # from a here-document or here-string
        self.piped_from = piped_from
        self.diverted = False  # its standard output goes to a file
        self.substitutes = False  # a word holds another command
        self.expanded: list[str] = []  # the words in which the shell may fill in a variable or braces
        self.unclosed = False  # a quote has no end


def simple_commands(script: str, *, posix: bool = False) -> list[Simple]:
    """All of them, those inside `$(...)` included. A syntax error gives the likeliest reading.

    Unless `posix`, a backslash before a letter is kept, since it may be in a Windows path.
    Raises RecursionError if substitutions are nested hundreds deep.
    """
    reader = _Reader(script, posix)
    reader.read()
    return reader.found


def program(word: str) -> str:
    """The name under which the tables above know it: `/usr/bin/python3.12` is `python`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    bare = name.rstrip("0123456789.")
    return bare if bare in INTERPRETERS else "awk" if name == "gawk" else name


def unwrapped(words: list[str]) -> list[str]:
    """Without the keywords, settings and programs in front that only start another."""
    while words[1:]:
        first, second = words[:2]
        if (first in RUNNERS and second in ("run", "exec")) or (program(first), second) == ("python", "-m"):
            words = words[2:]
        elif first in KEYWORDS or first in WRAPPERS or first in ("npx", "uvx") or "=" in first:
            words = words[2 if first == "timeout" else 1 :]
        else:
            break
    return words


class _Reader:
    def __init__(self, script: str, posix: bool) -> None:
        self.script = script
        self.posix = posix
        self.at = 0
        self.found: list[Simple] = []
        self.documents: list[tuple[Simple, str]] = []

    def read(self, closer: str = "") -> None:
        command, redirect, depth = Simple(), "", 0
        while character := self.script[self.at : self.at + 1]:
            if character == closer and not depth:
                self.at += 1
                break
            if character in _BLANKS:
                self.at += 1
            elif character == "#":
                self._take_line()
            elif self._take(("\\\n",)):
                continue
            elif sign := self._take_redirect():
                redirect = sign
            elif separator := self._take(_SEPARATORS):
                depth += (separator == "(") - (separator == ")" and depth > 0)
                self.found.append(command)
                command, redirect = Simple(command if separator in ("|", "|&") else None), ""
                if separator == "\n":
                    self._take_documents()
            else:
                self._place(self._word(closer, command), redirect, command)
                redirect = ""
        self.found.append(command)

    def _place(self, word: str, redirect: str, command: Simple) -> None:
        sign = redirect.lstrip("0123456789")
        if not sign:
            command.words.append(word)
        elif sign == "<<<":
            command.input += word
        elif sign.startswith("<<"):
            self.documents.append((command, word.replace("\\", "")))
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

    def _take_until(self, sign: str, start: int) -> str:
        """The sign itself stays unread."""
        end = self.script.find(sign, start)
        self.at = len(self.script) if end < 0 else end
        return self.script[start : self.at]

    def _take_line(self) -> str:
        return self._take_until("\n", self.at)

    def _take_documents(self) -> None:
        for command, delimiter in self.documents:
            lines = []
            while self.at < len(self.script) and (line := self._take_line()).strip() != delimiter:
                lines.append(line)
                self.at += 1
            command.input += "\n".join(lines)
        self.documents.clear()
