"""The text that a command line only mentions: messages, search patterns, printed text and data.

An argument or an input of a program that is not known here counts as run, as the one of `psql -c` is.
"""

from __future__ import annotations

import re
from bisect import bisect_left
from itertools import pairwise

from efm.text import shell
from efm.text.shell import Invocation
from efm.text.shell_grammar import Word

GAP = "…"
_FORGES = ("gh", "glab")
_SEARCHERS = {*shell.SEARCHERS, "fgrep", "pgrep", "select-string"}
_EDITORS = ("sed", "awk", "jq", "yq")  # whose first operand is a program that works on text
_ABOUT_NAMES = ("which", "type", "man", "whereis", "command", "test", "[", "[[", "case", ":")
_TAKE_TEXT = {*shell.READERS, *_SEARCHERS, *_FORGES, "", "tee", "git", "efm", "pbcopy", "xclip", "base64"}
_TEXT_OPTIONS = r"--(?:message|body|title|description|comment|subject|summary|reason|notes?|grep|search)"
_SEARCH_OPTIONS = r"-[a-zA-Z]*e|--regexp|--expression"
_SEARCH_VALUES = r"-[ABCmtTg]|--(?:include|exclude|exclude-dir|glob|type)"
_STRING = r"""(?s)\"\"\".*?\"\"\"|'''.*?'''|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
_RUNS_TEXT = r"(?i)system|exec|spawn|popen|subprocess|query|sql|eval|\brun\(|\bqx\b|%x|`"
_SYNTAX = r"(?<![\w-])--?[A-Za-z][\w-]*|[>|]"


class Reading:
    """One script's calls, as a reader sees them who leaves out what is only mentioned.

    `about` are the words that the reader looks for. Someone who asks about `commit` does see a commit's
    message, though not the options that it quotes.
    """

    def __init__(self, calls: list[Invocation], about: set[str]) -> None:
        self.script = calls[0].simple.script
        self._about = about
        self._covers: dict[int, tuple[int, str]] = {}  # by its start: the end, and what is shown instead
        self._used: set[str] = set()  # the variables that later calls run
        may_run: set[Invocation | None] = set()  # the calls whose output another may run
        open_ended = False
        for call in reversed(calls):
            runs_output = open_ended or call in may_run or self._is_substituted(call)
            if runs_output or not _takes_text(call):
                may_run.add(call.source)
                open_ended |= call.source is not None and not call.source.words  # a group is piped
            self._read(call, runs_output)
        self._starts = sorted(self._covers)

    def written(self, start: int = 0, end: int | None = None) -> str:
        """A part of the script as it is spelled."""
        end, pieces = len(self.script) if end is None else end, []
        for at in self._starts[bisect_left(self._starts, start) : bisect_left(self._starts, end)]:
            if at >= start and self._covers[at][0] <= end:
                pieces += [self.script[start:at], self._covers[at][1]]
                start = self._covers[at][0]
        return "".join([*pieces, self.script[start:end]]).replace("\\\n", "")

    def plain(self, word: str) -> str:
        """Without quotes, and with variables filled in, unless a part of it is left out."""
        if isinstance(word, Word):
            shown = self.written(word.start, word.end)
            if shown != self.script[word.start : word.end].replace("\\\n", ""):
                return shown
            if "$(" in word and "$(" not in shown:  # a variable holds what another call printed
                return shown
        return word

    def _read(self, call: Invocation, runs_output: bool) -> None:
        simple, about = call.simple, not self._about.isdisjoint(_names(call))
        said = mentioned(call) if not (runs_output and call.program in shell.PRINTERS) else []
        for word in said:
            self._cover(word, about)
        for word in _values(call):
            name = call.words[1] if call.program == "for" else word.partition("=")[0]
            if name not in self._used:
                self._cover(word, name.lower() in self._about)
        for document in simple.documents:
            if _code(call) == [document]:
                self._replace(document, without_prose(document))
            elif _takes_text(call) and not runs_output:
                self._cover(document, about and call.program in ("git", *_FORGES))
        for word in _code(call):
            if word not in simple.documents and (code := without_prose(word)) != word:
                self._replace(word, code)
        self._replace(simple.comment, "")
        self._read_inner(call, runs_output)
        for word in (*simple.words, *simple.documents):
            if isinstance(word, Word) and (word.start not in self._covers or call.script):
                self._used.update(re.findall(r"\$\{?(\w+)", word))

    def _read_inner(self, call: Invocation, runs_output: bool) -> None:
        """A script is read by itself. Here it shows only to a reader who asks about the call around it."""
        if call.inner and not call.inner[0].simple.script:  # `find -exec`, whose words are in this script
            for inner in call.inner:
                self._read(inner, runs_output)
        elif call.inner and (spans := [word for word in call.script if isinstance(word, Word)]):
            around = " ".join(word for word in call.full if word not in call.script).lower()
            shown = GAP
            if runs_output or any(name in around for name in self._about if name[1:]):
                quote = self.script[spans[0].start] if self.script[spans[0].start] in "\"'" else ""
                shown = quote + Reading(call.inner, self._about).written() + quote
            self._replace(spans[0], shown)
            for word in spans[1:]:
                self._replace(word, "")

    def _cover(self, word: str, shown: bool) -> None:
        if isinstance(word, Word):
            text = self.script[word.start : word.end]
            variables = [] if text.startswith("'") or "\n" in text else re.findall(r"\$\{?\w+\}?", text)
            self._replace(
                word, re.sub(_SYNTAX, GAP, text).replace("\n", " ") if shown else GAP + " ".join(variables)
            )

    def _replace(self, word: str, shown: str) -> None:
        if isinstance(word, Word) and word.end > word.start:
            self._covers[word.start] = (word.end, shown)

    def _is_substituted(self, call: Invocation) -> bool:
        """Whether what it prints becomes a word of another call that is no mention."""
        starts = [at for at in call.simple.scope if self.script.endswith(("$(", "<(", "`"), 0, at)]
        if not starts or call.program not in (*shell.PRINTERS, "cat"):
            return False
        return not any(start < starts[-1] < end for start, (end, _) in self._covers.items())


def mentioned(call: Invocation) -> list[str]:
    """The arguments that the program prints, stores or searches for."""
    name, arguments = call.program, call.words[1:]
    operands = [word for word in arguments if not re.fullmatch(r"-[\w-]*", word)]
    task = "".join(arguments[:1]) if name == "git" else ""
    if name in shell.PRINTERS:
        return [word for word in arguments if word not in ("-e", "-n")]
    if name in _ABOUT_NAMES:
        return operands
    if name == "efm":
        return operands[1:]
    if name in _SEARCHERS or name in _EDITORS or task == "grep":
        return _patterns(arguments[bool(task) :], name)
    if name in ("find", "fd"):
        return _values_of(r"-i?(?:name|path|regex)", arguments)
    found = _values_of(_TEXT_OPTIONS, arguments)
    if task in ("commit", "tag", "merge", "stash", "notes"):
        found += _values_of(r"-[a-ln-z]*m", arguments)
    elif task in ("log", "diff", "show"):
        found += _values_of(r"-[SG]|--format|--pretty", arguments)
    elif name in _FORGES:
        found += [word for word in operands if " " in word and not word.startswith("query=")]
        found += _values_of("-[tb]", arguments)
    else:
        found += [word for word in _values_of("-[mk]", arguments) if " " in word]
    return found + ([word for word in operands if " " in word] if task == "stash" else [])


def without_prose(code: str) -> str:
    """An interpreter's code without its strings of several words, unless it has a way to run one."""
    bare = re.sub(_STRING, lambda found: f"'{GAP}'" if found[0].split()[1:] else found[0], code)
    return code if re.search(_RUNS_TEXT, bare) else bare


def _patterns(arguments: list[str], name: str) -> list[str]:
    found = _values_of(_SEARCH_OPTIONS, arguments) if name not in ("jq", "yq") else []
    valued = "-[Fv]" if name == "awk" else _SEARCH_VALUES if name in (*_SEARCHERS, "git") else ""
    options = True
    for before, word in pairwise(["", *arguments]):
        options &= before != "--"
        if not found and not (
            options and (word.startswith("-") or (before and re.fullmatch(valued, before)))
        ):
            found = [word] if "-f" not in arguments or name == "pgrep" else []
    return [word for word in found if name != "awk" or "system" not in word]


def _values_of(option: str, arguments: list[str]) -> list[str]:
    """As the next word, or attached to the option."""
    found = []
    for before, word in pairwise(["", *arguments]):
        if re.fullmatch(option, before):
            found.append(word)
        elif isinstance(word, Word) and (
            given := re.match(rf"(?:{option})(?:=|(?<=-\w)(?=\S)|(?=\S*\s))", word)
        ):
            found.append(Word(word).at(word.start + given.end(), word.end))
    return found


def _values(call: Invocation) -> list[str]:
    """The texts that it only gives to a variable."""
    words = call.words[3:] if call.program == "for" else [] if call.words else call.simple.words
    return [word for word in words if word.split()[1:]]


def _code(call: Invocation) -> list[str]:
    """What an interpreter is given to run."""
    if call.program not in shell.INTERPRETERS:
        return []
    given = [
        word for before, word in pairwise(call.words) if re.fullmatch(r"-[a-zA-Z]*[ce]|--eval|-p", before)
    ]
    reads_input = "-" in call.words or all(word.startswith("-") for word in call.words[1:])
    return given or ([*call.simple.documents] if reads_input else [])


def _takes_text(call: Invocation) -> bool:
    """Whether its input is data to it. A shell's script is read by itself."""
    if call.inner:
        return not call.script or all(map(_takes_text, call.inner))
    if call.program in shell.INTERPRETERS:
        return "-" not in call.words and any(not word.startswith("-") for word in call.words[1:])
    return call.program in _TAKE_TEXT or call.program == "read"


def _names(call: Invocation) -> list[str]:
    """The words by which a reader asks about its text: `echo`, `commit`, or the `create` of `gh pr`."""
    depth = 2 if call.program in _FORGES else 1 if call.program in ("git", "efm") else 0
    return [*call.words[depth : depth + 1], *(w for w in call.words if re.fullmatch(_TEXT_OPTIONS, w))]
