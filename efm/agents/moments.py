"""From a hook's event to a moment: the file at hand, and the entries that fit what is being done."""

from __future__ import annotations

import os

from efm.core.text import one_line, well_formed

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence

    from efm.agents.call import Call
    from efm.agents.event import Edit
    from efm.delivery.candidate import Candidate
    from efm.index.reader import Index

_MOST_FILES = 4
_MOST_FOUND = 200  # names looked at; lines of context yield some that are no file's
_LARGEST_FILE = 500_000


class Moment:
    """`kind` is prompt, read, search, edit, command or failure. `quiet` is why nothing is looked for.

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
        return f"EFM project memory for {about or one_line(', '.join(self.paths), 200)}:"

    @property
    def further(self) -> str:
        """The command that shows what was left out."""
        path = "".join(self.paths) if self.kind in ("read", "edit") and not self.paths[1:] else "--last"
        plain = all(character.isalnum() or character in "./_-" for character in path)
        return "efm why " + (path if plain else "'" + path.replace("'", "'\\''") + "'")


def together(parts: list[Moment]) -> Moment:
    """The files of one patch, for the heading and the account."""
    if len(parts) == 1:
        return parts[0]
    whole = Moment(parts[0].kind, parts[0].quiet if all(part.quiet for part in parts) else None)
    whole.paths = [path for part in parts for path in part.paths]
    return whole


def look(call: Call, index: Index, edit: Edit | None = None) -> Moment:
    event = call.event
    if event.kind in ("read", "edit"):
        moment = _at_file(call, index, edit)
    elif event.kind == "search":
        moment = _at_search(call)
    elif event.kind == "prompt":
        moment = _at_prompt(call, index)
    elif not call.config.hooks.command_search_enabled:
        moment = Moment(event.kind, "hooks.command_search_enabled is off")
    else:
        moment = _at_command(call, index) if event.kind == "command" else _at_failure(call, index)
    if not event.loads_rules:
        moment.carried = []
    return moment


def _at_prompt(call: Call, index: Index) -> Moment:
    if not call.config.hooks.prompt_search_enabled:
        return Moment("prompt", "hooks.prompt_search_enabled is off")
    if not (prompt := _shareable(call.event.text)):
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


def _at_search(call: Call) -> Moment:
    if not call.config.hooks.pre_edit_search_enabled:
        return Moment("search", "hooks.pre_edit_search_enabled is off")
    paths = _existing(call, call.event.found[:_MOST_FOUND])
    if len(paths) > _MOST_FILES:
        return Moment("search", f"it found more than {_MOST_FILES} files, and so singled out none")
    moment = Moment("search")
    moment.paths = paths
    return moment


def _at_command(call: Call, index: Index) -> Moment:
    from efm.delivery import cue, matching

    moment, command = Moment("command"), call.event.command
    moment.matches = matching.by_words(index, cue.of_command(command), command)
    moment.paths = moment.carried = _files(call, cue.printed_files(command))
    moment.moves_files = "mv" in command[:10_000].split()
    return moment


def _at_failure(call: Call, index: Index) -> Moment:
    if call.event.interrupted:
        return Moment("failure", "the user interrupted the command")
    from efm.delivery import cue, matching

    if call.event.in_doubt:
        from efm.agents.writes.steps import steps

        if not any(step.may_write for step in steps(call.event.command, call.project.root)):
            return Moment("failure", "the command only reads, and the client does not say whether it failed")
    moment, command, error = Moment("failure"), call.event.command, call.event.text
    moment.matches = matching.by_words(index, cue.of_failure(command, error), f"{command}\n{error}")
    return moment


def _at_file(call: Call, index: Index, edit: Edit | None) -> Moment:
    moment, path = Moment(call.event.kind), call.relative(edit.path if edit else call.event.path)
    if path is None or path.startswith(".memory/"):
        moment.quiet = "the file is not one of the project's"
        return moment
    moment.paths = [path]
    if edit or os.path.isfile(call.project.absolute(path)):
        moment.carried = [path]
    if not call.config.hooks.pre_edit_search_enabled:
        moment.quiet = "hooks.pre_edit_search_enabled is off"
    elif edit:
        from efm.delivery import cue, edits, matching
        from efm.guards.changes import as_text, read_file

        old, new = edit.fragments()
        if edit.content is not None:
            old = as_text(read_file(call.project.absolute(path), _LARGEST_FILE)) or ""
        if edits.is_typo(path, old, new):
            moment.quiet = "the edit only mends a spelling"
        else:
            moment.matches = matching.still_broken(index, call.reply.still_broken.get(path, []))
            moment.matches += matching.by_words(index, cue.of_edit(path, old, new))
    return moment


def _shareable(prompt: str) -> str:
    if not prompt:
        return ""
    from efm.core.secrets import redact, strip_private

    return well_formed(redact(strip_private(prompt)[:20_000])).strip()


def _files(call: Call, names: list[str]) -> list[str]:
    return _existing(call, names[:20])[:_MOST_FILES]


def _existing(call: Call, names: Sequence[str]) -> list[str]:
    paths = (call.relative(name) for name in names if name[:1] not in "-")
    found = [path for path in paths if path and os.path.isfile(call.project.absolute(path))]
    return list(dict.fromkeys(found))
