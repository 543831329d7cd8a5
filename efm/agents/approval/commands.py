"""Recognising a shell command that changes the memory, however the call is spelled."""

from __future__ import annotations

import os
import re

from efm.agents.approval import efm_calls
from efm.core.project import STORE, user_home
from efm.guards.waivers import waived_ids
from efm.text import shell
from efm.text.shell_grammar import Simple, simple_commands

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

_SHELLS = {*shell.SHELLS, "watch"}
_WRAPPERS = shell.WRAPPERS | shell.RUNNERS
# These may change other things, but not the files that they are given.
_READERS = {*shell.READERS, "for", "gh"}
_GIT_READERS = {*shell.GIT_READERS, "add", "commit"}
_WRITE_WITH = {
    **shell.WRITES_WITH,
    "yq": r"(?s)(-[a-zA-Z]*[is]|--in-?place|--split).*",
    "tar": r"-?[a-zA-Z]*x[a-zA-Z]*|--(extract|get|remove-files).*",
    "sqlite3": r"(?is).*\b(insert|update|delete|drop|alter|create|replace|vacuum|import|restore|read)\b.*",
    "git": r"checkout|restore|rm|mv|clean|stash|apply|merge-file|--output.*",
}
# An option whose value is what the program leaves alone.
_EXCLUDING = r"--(extend-)?(exclude|ignore|skip)(-(dirs?|glob|patterns?))?"
_WRITES_IN_CODE = (
    r"""(?i)open\([^)]*["'>][wax>]|write|append_?file|dump\("""
    r"|unlink|remove|rmtree|rename|replace\(|truncate|copy|move"
)
_CONSENTS_IN_CODE = r"\b((revoke_)?consent|allow_(client|remote|download))\s*\("
_SAVES_IN_CODE = (
    r"\.(add|update|deprecate|archive|restore|purge|approve|reject|confirm|compact|repair|config)\w*\("
)


class Reviewer:
    """`protected(path, folder)` gives the name to show for a path, or None if writing to it is free."""

    def __init__(self, review: bool, protected: Callable[[str, str], str | None]) -> None:
        self._review = review
        self._protected = protected
        self._folder = ""
        self._variables = {"HOME": "~", "EFM_HOME": user_home(), "PWD": "."}

    def objection(self, script: str, folder: str) -> str | None:
        """What the command does that needs approval, or None."""
        self._folder = folder
        script = script.replace("\0", "")
        try:
            return self._waiver(script) or self._script(script)
        except RecursionError:
            return "this command is nested too deeply to tell whether it changes the memory"

    def _waiver(self, script: str) -> str | None:
        if not (waived := waived_ids(script)):
            return None
        commands = simple_commands(script)
        quoted = waived_ids("\n".join(word for command in commands for word in command.words))
        if quoted == waived and all(map(_only_searches, commands)):
            return None
        return f"this command has an `efm: allow` comment, waiving {', '.join(waived):.500}"

    def _script(self, script: str) -> str | None:
        return next(filter(None, map(self._command, simple_commands(script))), None)

    def _command(self, command: Simple) -> str | None:
        words = [self._expand(word) for word in command.words]
        while words and (words[0] in (*shell.KEYWORDS, "time", "export") or self._assign(words[0])):
            words.pop(0)
        return self._writes([self._expand(path) for path in command.outputs]) or self._run(words, command)

    def _run(self, words: list[str], command: Simple) -> str | None:
        if not words:
            return None
        program, arguments = shell.program(words[0]), words[1:]
        if program in ("cd", "pushd"):
            self._folder = os.path.join(self._folder, os.path.expanduser(arguments[-1] if arguments else "~"))
            return None
        if _is_efm(words[0]):
            exported = arguments[1:] if arguments[:1] in (["export"], ["report"]) else []
            return efm_calls.objection(arguments, self._review) or self._writes(exported)
        if _only_reads(program, arguments):
            return None
        if program in _SHELLS:
            scripts = [" ".join(arguments)] if program == "eval" else arguments
            return next(filter(None, map(self._script, [*scripts, _fed(command)])), None) or self._wrapped(
                words
            )
        if program in shell.INTERPRETERS:
            return self._interpreter(arguments, command)
        if program in _WRAPPERS or program == "find":
            return self._wrapper(words, command)
        if program == "zip" and "-x" in arguments:
            return self._writes(arguments[: arguments.index("-x")])
        if program in ("cp", "rsync") and not any(
            a.startswith(("-t", "--target", "--remove")) for a in arguments
        ):
            return self._writes(arguments[-1:])
        return self._wrapped(words) or self._writes(arguments)

    def _wrapper(self, words: list[str], command: Simple) -> str | None:
        """Its options are too many to know, so the wrapped call starts at the first word that is known."""
        known = (*_SHELLS, *shell.INTERPRETERS, *_READERS, *_WRITE_WITH, "cp")
        start = next((i for i, word in enumerate(words) if i and shell.program(word) in known), len(words))
        if reason := self._wrapped(words[:start]) or self._run(words[start:], command):
            return reason
        if any(map(_is_efm, words[:start])) and not efm_calls.COMMANDS.isdisjoint(words[1:]):
            return self._wrapped(words)
        if words[0] == "xargs" and _is_efm(words[-1]):
            return "`xargs efm` may change the memory"
        if words[start:] and _only_reads(shell.program(words[start]), words[start + 1 :]):
            return None
        piped = command.piped_from.words[1:] if command.piped_from and words[0] == "xargs" else []
        return self._writes([*words[1:start], *piped])

    def _wrapped(self, words: list[str]) -> str | None:
        """An `efm` among the arguments is a call if one of its commands follows: `mypy efm tests` is none."""
        for position, word in enumerate(words):
            if _is_efm(word):
                arguments = words[position + 1 :]
                name = next((argument for argument in arguments if not argument.startswith("-")), "")
                if name in efm_calls.COMMANDS or name.startswith("$"):
                    return efm_calls.objection(arguments, self._review)
        return None

    def _interpreter(self, arguments: list[str], command: Simple) -> str | None:
        if "json.tool" in arguments:
            return self._writes([word for word in arguments if not word.startswith("-")][2:])
        if any(map(_is_efm, arguments)) and not efm_calls.COMMANDS.isdisjoint(arguments):
            return self._wrapped(arguments)
        code = "\n".join([*arguments, _fed(command)])
        if re.search(r"\b(import|from) efm\b", code):
            if re.search(_CONSENTS_IN_CODE, code):
                return "this program may decide what leaves this machine"
            if self._review and re.search(_SAVES_IN_CODE, code):
                return "this program may write to the memory's log"
        named = (
            re.findall(rf"{re.escape(STORE)}\b[\w./\\-]*", code) if re.search(_WRITES_IN_CODE, code) else []
        )
        paths = [word for word in arguments if not any(sign in word for sign in "(;\n")]
        return self._wrapped(arguments) or self._writes([*paths, *named])

    def _writes(self, words: list[str]) -> str | None:
        for word in _without_excluded(words):
            path = word.rpartition("=")[2]  # of=FILE, --output=FILE
            if (
                path
                and not path.startswith("-")
                and (name := self._protected(path, self._folder)) is not None
            ):
                return f"this command may change {name:.200}"
        return None

    def _assign(self, word: str) -> bool:
        name, sign, value = word.partition("=")
        if assigns := bool(sign) and name.isidentifier():
            self._variables[name] = value[:1000]
        return assigns

    def _expand(self, word: str) -> str:
        """With the variables that this command line has set itself."""
        if "$" not in word:
            return word
        return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda use: self._variables.get(use[1] or use[2], use[0]), word)


def only_calls_efm(script: str) -> bool:
    """Whether the command runs nothing but `efm`, and what feeds it or trims its output."""
    commands = [command for command in simple_commands(script) if command.words or command.outputs]
    others = [command for command in commands if command.outputs or not _is_efm(command.words[0])]
    helpers = ("echo", "printf", "cat", "cd", "head", "tail")
    return others != commands and all(not other.outputs and other.words[0] in helpers for other in others)


def _is_efm(word: str) -> bool:
    """By name or path, as a module, or computed, as in `$(which efm)` and `$EFM`."""
    lowered = word.lower().replace("\\", "/")
    if lowered.startswith(("$", "`")) and lowered.strip("${}()`").rpartition(" ")[2] in ("efm", "efm_bin"):
        return True
    names = ("efm", "-mefm", "efm.__main__", "efm-memory")
    return shell.program(word).partition("@")[0] in names or lowered.endswith("efm/__main__.py")


def _only_reads(program: str, arguments: list[str]) -> bool:
    if program == "git" and arguments[:1] and arguments[0] in _GIT_READERS:
        return not any(argument.startswith("--output") for argument in arguments)
    if program in _WRITE_WITH:
        return not any(re.fullmatch(_WRITE_WITH[program], argument) for argument in arguments)
    return program in _READERS


def _only_searches(command: Simple) -> bool:
    words = command.words[1:] if command.words[:1] == ["git"] else command.words
    return not command.outputs and (
        not words or words[0] in (*shell.SEARCHERS, "log", "head", "wc", "sort", "cut", "cd")
    )


def _without_excluded(words: list[str]) -> list[str]:
    """Without the paths that are named only to be left out, as in `--exclude X` and find's `! -path X`."""
    padded = ["", "", *words, ""]
    return [
        word
        for earlier, before, word, after in zip(padded, padded[1:], words, padded[3:], strict=False)
        if not re.fullmatch(_EXCLUDING, before)
        and not re.match(f"{_EXCLUDING}=", word)
        and not (before in ("-path", "-ipath", "-name") and (earlier in ("!", "-not") or after == "-prune"))
    ]


def _fed(command: Simple) -> str:
    """The text on its standard input, as far as the command line shows it."""
    source = command.piped_from
    return "\n".join([command.input, *([" ".join(source.words[1:]), source.input] if source else [])])
