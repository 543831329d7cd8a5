"""Recognising a shell command that changes the memory, however the call is spelled."""

from __future__ import annotations

import re

from efm.agents.approval import efm_calls
from efm.core.agent_env import SESSION_VARIABLES
from efm.core.project import STORE, user_home
from efm.guards.waivers import waived_ids
from efm.text import shell
from efm.text.mentions import mentioned, without_prose
from efm.text.shell import Invocation

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

# These may change other things, but not the files that they are given.
_READERS = {*shell.READERS, "for", "gh", "cd", "pushd", "export", "case"}
_GIT_READERS = {*shell.GIT_READERS, "add", "commit", "tag"}
_WRITE_WITH = {
    **shell.WRITES_WITH,
    "yq": r"(?s)(-[a-zA-Z]*[is]|--in-?place|--split).*",
    "tar": r"-?[a-zA-Z]*x[a-zA-Z]*|--(extract|get|remove-files).*",
    "sqlite3": r"(?is).*\b(insert|update|delete|drop|alter|create|replace|vacuum|import|restore|read)\b.*",
    "git": r"checkout|restore|rm|mv|clean|stash|apply|merge-file|--output.*",
}
# These give a command a terminal, in which `efm review` takes keys.
_TERMINALS = ("script", "expect", "tmux", "screen", "socat")
_NEW_ENVIRONMENT = ("env", "exec", "unset", "sudo", "doas", "su", "ssh")
# An option whose value is what the program leaves alone.
_EXCLUDING = r"--(extend-)?(exclude|ignore|skip)(-(dirs?|glob|patterns?))?"
_WRITES_IN_CODE = (
    r"""(?i)open\([^)]*["'>][wax>]|write|append_?file|dump\("""
    r"|unlink|remove|rmtree|rename|replace\(|truncate|copy|move"
)
# After a name or a bracket, it is an attribute: `self.memory`.
_STORE_IN_CODE = rf"(?<![\w)\]?]){re.escape(STORE)}(?![\w(-])[\w./\\-]*"
_STARTS_IN_CODE = r"subprocess|child_process|spawn|\b(system|popen)\("
_CONSENTS_IN_CODE = r"\b((revoke_)?consent|allow_(client|remote|download))\s*\("
_SAVES_IN_CODE = (
    r"\.(add|update|deprecate|archive|restore|purge|approve|reject|confirm|compact|repair|config|undo)\w*\("
    r"|\b(confirm|fix|apply)\s*=(?!=|\s*False)"
)


class Reviewer:
    """`protected(path, folder)` gives the name to show for a path, or None if writing to it is free.

    With `drafting`, `efm add` makes drafts, as long as it gets the client's variables.
    """

    def __init__(self, review: bool, protected: Callable[[str, str], str | None], *, drafting: bool) -> None:
        self._drafting = drafting
        self._review = review
        self._protected = protected
        self._folder = ""

    def objection(self, script: str, folder: str) -> str | None:
        """What the command does that needs approval, or None."""
        variables = {"HOME": "~", "EFM_HOME": user_home(), "PWD": "."}
        try:
            calls = shell.invocations(script.replace("\0", ""), folder, variables)
            self._drafting = self._drafting and _keeps_variables(script, calls)
            return _waiver(calls) or next(filter(None, map(self._call, calls)), None)
        except RecursionError:
            return "this command is nested too deeply to tell whether it changes the memory"

    def _call(self, call: Invocation) -> str | None:
        self._folder = call.folder
        if (reason := self._writes(call.outputs)) or not call.words:
            return reason
        program, arguments = call.program, call.words[1:]
        if _is_efm(call.words[0]):
            if "xargs" in call.front and not arguments:
                return "`xargs efm` may change the memory"
            exported = arguments[1:] if arguments[:1] in (["export"], ["report"]) else []
            review = self._review and not (self._drafting and arguments[:1] == ["add"])
            return efm_calls.objection(arguments, review) or self._writes(exported)
        if _only_reads(call) or (call.inner and _leaves_files_alone(call)):
            return None
        lister = call.source if "xargs" in call.front else None  # it names the folder of the files
        if lister and (reason := self._writes(_unmentioned(lister))):
            return reason
        if call.inner and program not in ("find", "fd"):
            return self._writes([word for word in arguments if word not in call.script][1:])
        if "json.tool" in call.words:  # its second file is written
            return self._writes(
                [word for word in call.words[call.words.index("json.tool") :] if word[:1] != "-"][2:]
            )
        if program in shell.INTERPRETERS:
            return self._interpreter(arguments, call)
        if program in _TERMINALS and (reason := self._started("\n".join([" ".join(arguments), call.fed]))):
            return reason
        if program == "zip" and "-x" in arguments:
            return self._writes(arguments[: arguments.index("-x")])
        if program in ("cp", "rsync") and not any(
            a.startswith(("-t", "--target", "--remove")) for a in arguments
        ):
            return self._writes(call.words[-1:])
        arguments = _unmentioned(call)
        return self._wrapped(arguments) or self._writes(arguments)

    def _wrapped(self, words: list[str]) -> str | None:
        """An `efm` among the arguments is a call if one of its commands follows: `mypy efm tests` is none."""
        for position, word in enumerate(words):
            if _is_efm(word):
                arguments = words[position + 1 :]
                name = next((argument for argument in arguments if not argument.startswith("-")), "")
                if name in efm_calls.COMMANDS or name.startswith("$"):
                    return efm_calls.objection(arguments, self._review)
        return None

    def _started(self, code: str) -> str | None:
        """Calls within other code, as one string or as a list of words."""
        calls = re.findall(r"(?<![\w.-])efm[\"',\s][^\n;|&)\]]*", code)
        return next(filter(None, (self._wrapped(re.findall(r"[^\"',\s]+", call)) for call in calls)), None)

    def _interpreter(self, arguments: list[str], call: Invocation) -> str | None:
        if any(map(_is_efm, arguments)) and not efm_calls.COMMANDS.isdisjoint(arguments):
            return self._wrapped(arguments)
        code = "\n".join(map(without_prose, [*arguments, call.fed]))
        if re.search(r"\b(import|from) efm\b", code):
            if re.search(r"\ballow_secret\s*=", code):
                return efm_calls.ALLOWS_A_SECRET
            if re.search(_CONSENTS_IN_CODE, code):
                return "this program may decide what leaves this machine"
            if self._review and re.search(_SAVES_IN_CODE, code):
                return "this program may write to the memory's log"
        if re.search(_STARTS_IN_CODE, code) and (reason := self._started(code)):
            return reason
        named = re.findall(_STORE_IN_CODE, code) if re.search(_WRITES_IN_CODE, code) else []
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


def _keeps_variables(script: str, calls: list[Invocation]) -> bool:
    programs = {shell.program(word) for call in calls for word in (*call.front, call.program)}
    is_named = any(name in script for name in SESSION_VARIABLES.values())
    return programs.isdisjoint(_NEW_ENVIRONMENT) and not is_named


def _waiver(calls: list[Invocation]) -> str | None:
    """An `efm: allow` counts as a comment of the command, and as text that may end up in a file."""
    waived: list[str] = []
    may_write = {call for call in calls if not _leaves_files_alone(call)}
    group_writes = any(not call.words for call in may_write)
    for call in reversed(calls):
        if call in may_write and call.source:
            may_write.add(call.source)
        waived += waived_ids(call.simple.comment)
        if (call in may_write or group_writes) and call.program not in shell.SEARCHERS:
            waived += waived_ids("\n".join([*call.full, call.simple.input]))
    names = ", ".join(dict.fromkeys(waived))
    return f"this command has an `efm: allow` comment, waiving {names:.500}" if waived else None


def _leaves_files_alone(call: Invocation) -> bool:
    if any(not path.startswith("/dev/") for path in call.outputs):
        return False
    if call.inner:
        return all(map(_leaves_files_alone, call.inner))
    return not call.words or _is_efm(call.words[0]) or _only_reads(call)


def _unmentioned(call: Invocation) -> list[str]:
    """Its arguments, less messages and search patterns. A pattern for `find` names the files."""
    said = [] if call.program in ("find", "fd", *shell.PRINTERS) else mentioned(call)
    return [word for word in call.words[1:] if word not in said]


def _is_efm(word: str) -> bool:
    """By name or path, as a module, or computed, as in `$(which efm)` and `$EFM`."""
    lowered = word.lower().replace("\\", "/")
    if lowered.startswith(("$", "`")) and lowered.strip("${}()`").rpartition(" ")[2] in ("efm", "efm_bin"):
        return True
    names = ("efm", "-mefm", "efm.__main__", "efm-memory")
    return shell.program(word).partition("@")[0] in names or lowered.endswith("efm/__main__.py")


def _only_reads(call: Invocation) -> bool:
    program, arguments = call.program, call.words[1:]
    if program in ("find", "fd") and call.inner and "-delete" not in arguments:
        return all(map(_leaves_files_alone, call.inner))
    if program == "git":
        arguments = _unmentioned(call)
    if program == "git" and arguments[:1] and arguments[0] in _GIT_READERS:
        return not any(argument.startswith("--output") for argument in arguments)
    if program in _WRITE_WITH:
        return not any(re.fullmatch(_WRITE_WITH[program], argument) for argument in arguments)
    return program in _READERS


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
