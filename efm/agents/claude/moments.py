"""From a hook's event to a moment: the file at hand, and the entries that fit what is being done."""

from __future__ import annotations

import os

from efm.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.claude.call import Call
    from efm.delivery.candidate import Candidate
    from efm.index.reader import Index

_MOST_FILES = 4
_LARGEST_FILE = 500_000
_MACHINE_TAGS = ("task-", "system-", "command-", "local-command", "bash-", "ide_", "teammate-", "user-prompt")
_MACHINE_OPENINGS = ("This session is being continued from", "[Request interrupted", "Stop hook feedback")


class Moment:
    """`kind` is prompt, read, edit, command or failure. `quiet` is why nothing is looked for, if so.

    `paths` are the files that the agent reads or edits; with the `carried` ones come their rule files.
    """

    def __init__(self, kind: str, quiet: str | None = None) -> None:
        self.kind = kind
        self.quiet = quiet
        self.paths: list[str] = []
        self.carried: list[str] = []
        self.moves_files = False
        self.matches: list[Candidate] = []

    @property
    def heading(self) -> str:
        about = {"prompt": "this request", "command": "this command", "failure": "this error"}.get(self.kind)
        return f"EFM project memory for {about or one_line(''.join(self.paths), 200)}:"

    @property
    def further(self) -> str:
        """The command that shows what was left out."""
        path = "".join(self.paths) if self.kind in ("read", "edit") else "--last"
        plain = all(character.isalnum() or character in "./_-" for character in path)
        return "efm why " + (path if plain else "'" + path.replace("'", "'\\''") + "'")


def at_prompt(call: Call, index: Index) -> Moment:
    if not call.config.hooks.prompt_search_enabled:
        return Moment("prompt", "hooks.prompt_search_enabled is off")
    if not (prompt := _typed(call.text("prompt"))):
        return Moment("prompt", "it was a slash command, or no person wrote it")
    from efm.delivery import cue, matching

    moment = Moment("prompt")
    mentions = [word[1:].partition("#")[0].rstrip(".,;:?!)") for word in prompt.split() if word[0] == "@"]
    mentions += [rest.partition('"')[0].partition("#")[0] for rest in prompt.split('@"')[1:]]
    moment.paths = moment.carried = _files(call, mentions)
    terms = cue.of_prompt(prompt)
    if terms.has_subject or index.triggered(prompt):
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # starting its threads takes longer than the sum
        moment.matches = matching.for_prompt(call.project, call.config, index, terms, prompt)
    elif not moment.paths:
        moment.quiet = "it names no subject"
    return moment


def at_command(call: Call, index: Index) -> Moment:
    if not call.config.hooks.command_search_enabled:
        return Moment("command", "hooks.command_search_enabled is off")
    from efm.delivery import cue, matching

    moment, command = Moment("command"), _text(call, "command")
    moment.matches = matching.by_words(index, cue.of_command(command), command)
    moment.paths = _files(call, cue.printed_files(command))
    words = command[:10_000].split()
    if words[:1] == ["cat"] and "|" not in command:  # the only program for which the client loads rule files
        moment.carried = moment.paths
    moment.moves_files = "mv" in words
    return moment


def at_failure(call: Call, index: Index) -> Moment:
    if not call.config.hooks.command_search_enabled:
        return Moment("failure", "hooks.command_search_enabled is off")
    if call.payload.get("is_interrupt"):
        return Moment("failure", "the user interrupted the command")
    from efm.delivery import cue, matching

    moment, command, error = Moment("failure"), _text(call, "command"), call.text("error")
    moment.matches = matching.by_words(index, cue.of_failure(command, error), f"{command}\n{error}")
    return moment


def at_file(call: Call, index: Index) -> Moment:
    moment, path = Moment("read" if call.tool == "Read" else "edit"), call.path
    if path is None or path.startswith(".memory/"):
        moment.quiet = "the file is not one of the project's"
        return moment
    moment.paths = [path]
    if moment.kind == "edit" or os.path.isfile(call.project.absolute(path)):
        moment.carried = [path]
    if not call.config.hooks.pre_edit_search_enabled:
        moment.quiet = "hooks.pre_edit_search_enabled is off"
    elif moment.kind == "edit":
        from efm.delivery import cue, edits, matching

        old, new = _change(call, path)
        if edits.is_typo(path, old, new):
            moment.quiet = "the edit only mends a spelling"
        else:
            moment.matches = matching.by_words(index, cue.of_edit(path, old, new))
    return moment


def _change(call: Call, path: str) -> tuple[str, str]:
    from efm.agents.claude.guard_edit import text_of
    from efm.guards.changes import as_text, read_file

    if call.tool == "Write":
        return as_text(read_file(call.project.absolute(path), _LARGEST_FILE)) or "", _text(call, "content")
    if call.tool == "NotebookEdit":
        return "", _text(call, "new_source")
    edits = listed if isinstance(listed := call.tool_input.get("edits"), list) else [call.tool_input]
    old, new = ("\n".join(text_of(edit, key) for edit in edits) for key in ("old_string", "new_string"))
    return old, new


def _typed(prompt: str) -> str:
    """What a person wrote, without the blocks that the client puts before it, and without secrets."""
    prompt = prompt.strip()
    while prompt[:1] == "<" and prompt[1:].startswith(_MACHINE_TAGS):
        tag = prompt[1:100].partition(">")[0].split()[0]
        prompt = prompt.partition(f"</{tag}>")[2].strip()
    first = "".join(prompt.split(None, 1)[:1])
    if (first[:1] == "/" and "/" not in first[1:]) or prompt.startswith(_MACHINE_OPENINGS):
        return ""
    from efm.core.secrets import redact, strip_private

    return redact(strip_private(prompt)[:20_000]).encode("utf-8", "replace").decode().strip()


def _files(call: Call, names: list[str]) -> list[str]:
    paths = (call.project.relative(name, call.text("cwd")) for name in names[:20] if name[:1] not in "-")
    found = [path for path in paths if path and os.path.isfile(call.project.absolute(path))]
    return list(dict.fromkeys(found))[:_MOST_FILES]


def _text(call: Call, key: str) -> str:
    value = call.tool_input.get(key)
    return value if isinstance(value, str) else ""
