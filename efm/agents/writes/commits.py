"""Stopping a `git commit` that would record a denied line. Nothing is staged or run to find that out."""

from __future__ import annotations

import glob
import os
from itertools import chain

from efm.agents.guarding import findings
from efm.agents.writes.blame import new_violations, stored, under_way
from efm.core.git import STAGED, UNTRACKED, status, top_of
from efm.core.text import one_line
from efm.guards.changes import as_text, is_guarded, read_file, size_limit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.agents.call import Call
    from efm.agents.writes.blame import Texts
    from efm.agents.writes.steps import Step

_LETTERS_WITH_VALUE = "mFCct"
_OPTIONS_WITH_VALUE = {
    *("--message", "--file", "--reuse-message", "--reedit-message", "--template", "--author", "--date"),
    *("--fixup", "--squash", "--cleanup", "--trailer", "--pathspec-from-file"),
}
_HEADING = "EFM stopped this commit: it would record a line that breaks a hard rule of this project."
_NEXT_STEP = (
    "No part of the command has run. Correct the line and stage the file again, or leave the file out, then "
    "commit in a command of its own. If the line is not yours, ask the user first. If this is a true "
    "exception, add the comment `efm: allow {}` on that line. The user is then asked to approve it."
)


def guard_commits(call: Call, steps: list[Step]) -> None:
    """The files are judged as they are now, since what the command would write is not yet known."""
    top = top_of(call.project.root)
    here = [step for step in steps if step.action and top and top_of(step.folder) == top]
    if not here or not (state := status(call.project.root, ["."])):
        return
    # Each file that will be staged, and whether with its text on disk or as it is staged already.
    staged = {path: False for path, mark in state.files.items() if mark == STAGED}
    for step in here:
        if step.action == "commit":
            _judge(call, _recorded(call, step, staged))
        else:
            _stage(call, step, staged)


def _stage(call: Call, step: Step, staged: dict[str, bool]) -> None:
    flags, names = _arguments(step, "")
    if step.action in ("add", "stage") and flags.isdisjoint(("-n", "--dry-run", "-p", "--patch")):
        tracked_only = not flags.isdisjoint(("-u", "--update"))
        whole = [":/"] if tracked_only or not flags.isdisjoint(("-A", "--all")) else []
        for path, mark in _changed(call, step, names or whole).items():
            if mark != UNTRACKED or not tracked_only:
                staged[path] = True
    elif (
        step.action == "rm"
        or (step.action == "reset" and "--soft" not in flags)
        or (step.action == "restore" and not flags.isdisjoint(("-S", "--staged")))
    ):
        for path in _changed(call, step, [name for name in names if name != "HEAD"] or [":/"]):
            staged.pop(path, None)


def _recorded(call: Call, step: Step, staged: dict[str, bool]) -> dict[str, bool]:
    flags, names = _arguments(step, _LETTERS_WITH_VALUE)
    if "--dry-run" in flags:
        return {}
    only = (names or not flags.isdisjoint(("-o", "--only"))) and flags.isdisjoint(("-i", "--include"))
    named = _changed(call, step, names if flags.isdisjoint(("-a", "--all")) else [":/"])
    from_disk = {path: True for path, mark in named.items() if mark != UNTRACKED or path in staged}
    return from_disk if only else staged | from_disk


def _arguments(step: Step, letters_with_value: str) -> tuple[set[str], list[str]]:
    """Its flags, with `-am` as two, and the paths that it names."""
    flags, names, words = set(), list[str](), iter(step.arguments)
    for word in words:
        if word == "--":
            names += words
        elif word.startswith("--"):
            flags.add(word)
            if word in _OPTIONS_WITH_VALUE:
                next(words, None)
        elif word.startswith("-"):
            for position, letter in enumerate(word[1:], 2):
                flags.add(f"-{letter}")
                if letter in letters_with_value:
                    if position == len(word):
                        next(words, None)
                    break
        else:
            names.append(word)
    return flags, names


def _changed(call: Call, step: Step, names: list[str]) -> dict[str, str]:
    """The project's uncommitted files among those named. The shell has the first go at a wildcard."""
    usable = [name for name in names if name and "\0" not in name]
    paths = [path for name in usable for path in glob.glob(name, root_dir=step.folder) or [name]]
    state = status(call.project.root, paths, start=step.folder) if paths else None
    return state.files if state else {}


def _judge(call: Call, recorded: dict[str, bool]) -> None:
    texts: Texts = dict.fromkeys(filter(is_guarded, recorded))
    texts |= stored(call, "", [path for path in texts if not recorded[path]])
    for path in texts:
        if recorded[path] and call.project.relative(path):
            data = read_file(os.path.join(call.project.root, path), limit := size_limit(path))
            texts[path] = as_text(data) if data and len(data) <= limit else None
    origins = (stored(call, revision, texts) for revision in chain(["HEAD"], under_way(call)))
    if denied := [v for v in new_violations(call, texts, origins) if v.guard.action == "deny"]:
        step = _NEXT_STEP.format(one_line(denied[0].guard.record.id, 200))
        call.decide("deny", "\n\n".join([_HEADING, *findings(call, denied), step]))
