"""Which programs a command line runs, however they are wrapped, and what kind each one is.

Every Bash hook reads a command, and importing `re` would cost it more than the reading does.
"""

from __future__ import annotations

import os

from efm.text.shell_grammar import Simple, Word, simple_commands

KEYWORDS = {"!", "{", "}", "if", "then", "elif", "else", "fi", "while", "until", "do", "done"}
SHELLS = {"sh", "bash", "zsh", "dash", "ksh", "fish", "eval", "pwsh", "powershell", "cmd", "su"}
INTERPRETERS = {"python", "py", "pypy", "node", "perl", "ruby", "php"}
# These start the program that follows. With each, its options that take a value.
_WRAPPERS = {
    **dict.fromkeys(("builtin", "command", "nohup", "setsid"), ""),
    "doas": "-u",
    "env": "-u -C --unset --chdir",
    "exec": "-a",
    "flock": "-w -E --timeout",
    "ionice": "-c -n",
    "nice": "-n",
    "stdbuf": "-i -o -e",
    "sudo": "-u -g -h -p -C -D -R -T -U --user --group --chdir",
    "time": "-f -o",
    "timeout": "-s -k --signal --kill-after",
    "xargs": "-I -n -P -L -d -E -s -a --max-args --max-procs --delimiter",
}
WRAPPERS = set(_WRAPPERS)
# A runner starts a program in a project's environment, most after `run`.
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

PRINTERS = {"echo", "printf", "write-host", "write-output"}

_RUNNER_OPTIONS = "-p -n -e --python --with --from --spec --package --project --directory --group --extra"
_GIT_OPTIONS = "-C -c --git-dir --work-tree --namespace"
# These join their operands to a script.
_JOINERS = {"eval": "", "watch": "-n --interval", "ssh": "-p -i -o -l -F -J -L -R -D"}
_POWERSHELL_MOVES = {"set-location": "cd", "push-location": "pushd", "pop-location": "popd"}
_DECLARERS = ("export", "local", "declare", "readonly")
_LONGEST_VALUE = 10_000
_DEEPEST = 12


class Invocation:
    """A program that will run: `words` are its name and arguments, and `folder` is where it runs.

    `front` is what came before: settings, wrappers, and git's own options. `simple` is the call as written,
    and `full` its words with variables filled in. `inner` are the calls that it starts in turn: as a shell
    does from the `script` words or its input, and as `find -exec` does.
    """

    def __init__(self, simple: Simple, full: list[str], folder: str) -> None:
        self.simple = simple
        self.full = full
        self.words = words = unwrapped(full)
        self.front = full[: len(full) - len(words)]
        self.program = program(words[0]) if words else ""
        if self.program == "git":
            self.words = [words[0], *_operands(words[1:], _GIT_OPTIONS)]
            self.front += words[1 : len(words) - len(self.words) + 1]
        for option, value in zip(self.front, self.front[1:], strict=False):
            if option in ("-C", "--chdir", "--directory"):
                folder = _moved(folder, value)
        self.folder = folder
        self.outputs = simple.outputs
        self.source: Invocation | None = None  # what is piped into it
        self.script: list[str] = []
        self.inner: list[Invocation] = []

    def spellings(self) -> list[list[str]]:
        """Its words, with less and less in front. A runner stays, since it makes the call another."""
        bare = unwrapped(self.full, runners=False)
        front = self.full[: len(self.full) - len(bare)]
        starts = [at for at, word in enumerate(front) if word in WRAPPERS or is_setting(word)]
        found = [self.full[at:] for at in starts[:_DEEPEST]] + [bare]
        if self.words and bare[0] is self.words[0]:
            installed = bare[0].startswith(("/bin/", "/usr/", "/opt/"))
            found.append([bare[0].rpartition("/")[2] if installed else bare[0], *self.words[1:]])
        return found

    @property
    def fed(self) -> str:
        """The text on its standard input, as far as the command line shows it."""
        return self.simple.input or (self.source.printed if self.source else "")

    @property
    def printed(self) -> str:
        if self.program in PRINTERS:
            return " ".join(_operands(self.words[1:], "")).replace("\\n", "\n").removeprefix("%s\n")
        return self.fed if self.program in ("cat", "tee") else ""


def invocations(script: str, folder: str = "", variables: dict[str, str] | None = None) -> list[Invocation]:
    """Every call that will run, in order: also in loops, subshells, `$(...)`, `sh -c` and a shell's input.

    One that only sets a variable or redirects has no words. Raises RecursionError if nested too deeply.
    """
    return flattened(outermost(script, folder, variables))


def outermost(script: str, folder: str = "", variables: dict[str, str] | None = None) -> list[Invocation]:
    """Without those that are `inner` to another."""
    return _Shell(folder, variables or {}, 0).run(script)


def flattened(calls: list[Invocation]) -> list[Invocation]:
    return [each for call in calls for each in (call, *flattened(call.inner))]


def program(word: str) -> str:
    """The name under which the tables above know it: `/usr/bin/python3.12` is `python`."""
    name = word.replace("\\", "/").rpartition("/")[2].lower().removesuffix(".exe")
    bare = name.rstrip("0123456789.")
    return bare if bare in INTERPRETERS else "awk" if name == "gawk" else name


def unwrapped(words: list[str], *, runners: bool = True) -> list[str]:
    """Without the keywords, settings and programs in front that only start another."""
    while words:
        name, rest = program(words[0]), words[1:]
        if words[0] in KEYWORDS or is_setting(words[0]):
            pass
        elif name == "function":
            rest = rest[1:]
        elif name in WRAPPERS and not (name == "command" and rest[:1] in (["-v"], ["-V"])):
            if not (rest := _operands(rest, _WRAPPERS[name])[name in ("timeout", "flock") :]):
                break
        elif runners and rest[1:] and name == "python" and rest[0] == "-m":
            rest = rest[1:]
        elif runners and rest and name in RUNNERS and (name in ("npx", "uvx") or rest[0] in ("run", "exec")):
            rest = _operands(rest[name not in ("npx", "uvx") :], _RUNNER_OPTIONS)
        else:
            break
        words = rest
    return words


def is_setting(word: str) -> bool:
    name, sign, _ = word.partition("=")
    return bool(sign) and name.isidentifier()


def _operands(arguments: list[str], with_value: str) -> list[str]:
    """What follows the options at the start."""
    at, valued = 0, with_value.split()
    while at < len(arguments) and arguments[at].startswith("-"):
        at += 2 if arguments[at] in valued else 1
    return arguments[at:]


def _moved(folder: str, target: str) -> str:
    return os.path.normpath(os.path.join(folder, os.path.expanduser(target.replace("\0", ""))))


class _Shell:
    """Follows a script as far as its text tells: the folder, the variables, and the files that it writes."""

    def __init__(self, folder: str, variables: dict[str, str], depth: int) -> None:
        # By subshell: the last folder, the stack of `pushd`, and the present folder.
        self.folders: dict[tuple[int, ...], list[str]] = {(): [folder, folder]}
        self.variables = dict(variables)
        self.depth = depth
        self.written: dict[str, str] = {}

    def run(self, script: str) -> list[Invocation]:
        calls: dict[Simple | None, Invocation] = {}
        for simple in simple_commands(script):
            scope = simple.scope
            while scope not in self.folders:
                scope = scope[:-1]
            folders = self.folders[simple.scope] = list(self.folders[scope])
            words = [part for word in simple.words for part in self._expanded(word, simple)]
            call = calls[simple] = Invocation(simple, words, folders[-1])
            call.outputs = [self._filled(path) for path in simple.outputs]
            call.source = calls.get(simple.piped_from)
            if "xargs" in call.front and call.words:
                given = call.fed.split()
                call.words, call.full = call.words + given, call.full + given
            self._start_inner(call)
            self._remember(call, folders)
        return list(calls.values())

    def _remember(self, call: Invocation, folders: list[str]) -> None:
        name, operands = call.program, [word for word in call.words[1:] if word == "-" or word[:1] != "-"]
        name = _POWERSHELL_MOVES.get(name, name)
        if name in ("cd", "pushd"):
            target = folders[0] if operands == ["-"] else _moved(folders[-1], [*operands, "~"][0])
            folders[0] = folders[-1]
            folders[len(folders) - (name == "cd") :] = [target]
        elif name == "popd" and folders[2:]:
            folders[0] = folders.pop()
        elif name == "for" and operands:
            self.variables[operands[0]] = " ".join(operands[2:])[:_LONGEST_VALUE]
        elif not name or name in _DECLARERS:
            for key, _, value in (word.partition("=") for word in call.full if is_setting(word)):
                self.variables[key] = value[:_LONGEST_VALUE]
        for path in call.outputs + (operands if name == "tee" else []):
            self.written[_moved(call.folder, path)] = call.printed

    def _start_inner(self, call: Invocation) -> None:
        if self.depth > _DEEPEST:
            raise RecursionError
        if text := self._script_of(call):
            if len(text) > len(call.simple.script) + _LONGEST_VALUE:  # variables that fill each other in
                raise RecursionError
            call.inner = _Shell(call.folder, self.variables, self.depth + 1).run(text)
        elif call.program in ("find", "fd"):
            starts = ("-exec", "-execdir", "-ok", "-okdir", "-x", "-X", "--exec", "--exec-batch")
            for at in (at for at, word in enumerate(call.words) if word in starts):
                rest = [*call.words[at + 1 :], ";"]
                end = next(end for end, word in enumerate(rest) if word in (";", "+", *starts))
                call.inner.append(Invocation(Simple("", ()), rest[:end], call.folder))
                self._start_inner(call.inner[-1])

    def _script_of(self, call: Invocation) -> str:
        """The script that the call has a shell run. Notes the words that hold it."""
        name, words = call.program, call.words
        if name in _JOINERS:
            call.script = _operands(words[1:], _JOINERS[name])[name == "ssh" :]
            return " ".join(call.script) or call.fed
        if name in READERS or name in ("git", "gh", "efm"):
            return ""
        # The shell may come later, as in `docker exec box sh -c`.
        at = next((at for at, word in enumerate(words) if program(word) in SHELLS), len(words))
        for position, word in enumerate(words[at + 1 :], at + 2):
            short = word[:1] == "-" and word[1:].isalpha() and word.islower() and "c" in word
            if short or word.lower() in ("/c", "-command", "--command"):
                rest = _operands(words[position:], "")
                call.script = rest if program(words[at]) in ("cmd", "pwsh", "powershell") else rest[:1]
                return " ".join(call.script)
        is_shell = name in (*SHELLS, "source", ".")
        files = _operands(words[1:], "-o") + call.simple.sources if is_shell else words
        if at < len(words) and (not _operands(words[at + 1 :], "-o") or "-s" in words[at:]) and call.fed:
            return call.fed
        return self.written.get(_moved(call.folder, files[0]), "") if files and self.written else ""

    def _expanded(self, word: str, simple: Simple) -> list[str]:
        if word not in simple.expanded or (filled := self._filled(word)) == word:
            return [word]
        assert isinstance(word, Word)
        splits = "$(" not in filled and not is_setting(word) and simple.script[word.start : word.end] == word
        return [Word(part).at(word.start, word.end) for part in (filled.split() if splits else [filled])]

    def _filled(self, word: str) -> str:
        """With the variables whose values are known."""
        if "$" not in word or not self.variables:
            return word
        import re

        return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda use: self.variables.get(use[1] or use[2], use[0]), word)
