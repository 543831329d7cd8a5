"""Which violations in some files are new, given every state that the files may have come from."""

from __future__ import annotations

from efm.agents.guarding import PATIENCE, candidates, tell_skipped
from efm.core.git import git, stored_files
from efm.guards.changes import Change, as_text, line_in_file, size_limit, visible

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from efm.agents.call import Call
    from efm.guards.engine import Violation

    Texts = dict[str, str | None]  # by path; None where there is no text

_UNDER_WAY = ("MERGE_HEAD", "CHERRY_PICK_HEAD", "REBASE_HEAD", "REVERT_HEAD^")


def under_way(call: Call) -> Iterator[str]:
    """The commits whose lines git is in the middle of bringing in. It is asked only if they are needed."""
    listed = git(call.project.root, "rev-list", "--no-walk", "--ignore-missing", *_UNDER_WAY, "--")
    yield from (listed or "").split()


def stored(call: Call, revision: str, paths: Iterable[str]) -> Texts:
    """The files in a commit, or with an empty `revision`, as staged."""
    return {
        path: as_text(data) if len(data) <= size_limit(path) else None
        for path, data in stored_files(call.project.root, revision, list(paths)).items()
    }


def new_violations(call: Call, texts: Texts, origins: Iterable[Texts]) -> list[Violation]:
    """Those that none of the `origins` has. An origin is fetched only while some violation remains."""
    shown = {path: visible(path, text) for path, text in texts.items()}
    records = {r.id: r for path, text in shown.items() if text for r in candidates(call, "edit", path, text)}
    if not records:
        return []
    from efm.guards.engine import guards_of, introduced

    guards = guards_of(records.values())
    found, skipped = introduced(guards, [Change(path, None, text) for path, text in shown.items()], PATIENCE)
    tell_skipped(call, "command", skipped)
    remaining = iter(origins)
    while found and (origin := next(remaining, None)) is not None:
        changes = [Change(path, visible(path, origin.get(path)), text) for path, text in shown.items()]
        broken = list(dict.fromkeys(violation.guard for violation in found))
        new = {(v.guard, v.path, v.line) for v in introduced(broken, changes, PATIENCE)[0]}
        found = [v for v in found if (v.guard, v.path, v.line) in new]
    for violation in found:
        violation.line = line_in_file(violation.path, texts[violation.path] or "", violation.line)
        if call.relative(".") is None:  # the agent stands outside this project
            violation.path = call.project.absolute(violation.path)
    return found
