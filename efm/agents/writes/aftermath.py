"""Telling the agent of the forbidden lines that its command added or committed."""

from __future__ import annotations

from itertools import chain

from efm.agents.guarding import findings
from efm.agents.writes.blame import new_violations, stored, under_way
from efm.agents.writes.reflog import Reflog
from efm.agents.writes.steps import steps
from efm.core.git import git
from efm.core.text import one_line

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from efm.agents.call import Call
    from efm.agents.writes.blame import Texts
    from efm.agents.writes.snapshot import Snapshot
    from efm.guards.engine import Violation

# These can put the lines of a commit that they name into the files, and leave HEAD where it is.
_FETCHERS = ("checkout", "restore", "merge", "cherry-pick", "revert", "show", "cat-file")
_MOST_REVISIONS = 20
_ADDED = {
    "deny": "EFM: this command added a line that breaks a hard rule of this project. It is in the file now, "
    "and cannot be committed. Correct it before you go on.",
    "ask": "EFM: this command added a line that goes against a rule of this project, and needs a person's "
    "approval. Ask the user, or take it out.",
    "warn": "EFM: this command added a line that goes against a rule of this project. Correct it, or tell "
    "the user why it stands.",
}
_COMMITTED = (
    "EFM: this command committed a line that goes against a rule of this project (commit {}). Correct it and "
    "commit again before you push, or tell the user why it stands."
)


def report(call: Call, earlier: Snapshot, now: Snapshot, changed: list[str]) -> None:
    command = _Command(call, earlier, now)
    for commit in command.commits:
        _tell(call, _COMMITTED.format(commit[:7]), command.committed(commit))
    if added := command.added(changed):
        _tell(call, _ADDED[added[0].guard.action], added)


def _tell(call: Call, heading: str, violations: list[Violation]) -> None:
    if not violations:
        return
    call.tell_model("\n\n".join([heading, *findings(call, violations)]))
    if (first := violations[0]).guard.action != "warn":
        place = f"{first.path}:{first.line} against the rule {first.guard.record.id}"
        call.tell_user(one_line(f"EFM: a command left {place}. The agent has been told.", 500))


class _Command:
    """What one command did, from the snapshots on either side of it."""

    def __init__(self, call: Call, earlier: Snapshot, now: Snapshot) -> None:
        self.call, self.earlier, self.now = call, earlier, now
        self.visited: list[str] = []  # where HEAD was moved to
        self.commits: dict[str, str] = {}  # those made, even by a script, each with where HEAD was before
        for old, new, reason in self._moves()[-_MOST_REVISIONS:]:
            if reason.startswith("commit") and not reason.startswith("commit (cherry-pick)"):
                self.commits[new] = old
            else:
                self.visited.append(new)

    def added(self, changed: list[str]) -> list[Violation]:
        texts: Texts = {path: self.now.text(self.call.project, path) for path in changed}
        for path in self.earlier.files.keys() - self.now.files.keys():  # lines may have moved out of these
            texts[path] = self.now.read(self.call.project, path)
        for path in texts.keys() & self.earlier.files.keys():
            if self.earlier.text(self.call.project, path) is None:  # not kept, so nothing is known to be new
                del texts[path]
        heads = dict.fromkeys([self.now.head, *self.visited] if self.now.head else [])
        if self.earlier.head and self.earlier.files.keys().isdisjoint(texts):
            heads.pop(self.earlier.head, None)  # that is how the files were before
        begun = under_way(self.call) if self.now.head is not None else []
        return self._new(texts, chain(heads, begun, self._brought()), since_before=True)

    def committed(self, commit: str) -> list[Violation]:
        """A denied line counts whoever wrote it, as it does for a commit that is seen coming."""
        options = ("-r", "-z", "-c", "--root", "--relative", "--name-only", "--no-commit-id")
        listed = git(self.call.project.root, "diff-tree", *options, commit) or ""
        texts = stored(self.call, commit, filter(self.now.covers, listed.split("\0")[:-1]))
        texts |= {path: None for path in listed.split("\0")[:-1] if path not in texts}
        parents = [self.commits[commit], f"{commit}^", f"{commit}^2"]
        found = self._new(texts, chain(parents, self._brought()))
        denied = [violation for violation in found if violation.guard.action == "deny"]
        if len(denied) == len(found):
            return denied
        written = self._new(texts, chain(parents, self._brought()), since_before=True)
        return denied + [violation for violation in written if violation.guard.action != "deny"]

    def _new(self, texts: Texts, revisions: Iterable[str], *, since_before: bool = False) -> list[Violation]:
        def origins() -> Iterator[Texts]:
            if since_before:
                known = texts.keys() & self.earlier.files.keys()
                kept = {path: self.earlier.text(self.call.project, path) for path in known}
                head = self.earlier.head
                yield (stored(self.call, head, texts.keys() - kept.keys()) if head else {}) | kept
            for revision in revisions:
                if files := stored(self.call, revision, texts):
                    yield files

        found = new_violations(self.call, texts, origins())
        return [violation for violation in found if violation.guard.record.id in self.earlier.scope["ids"]]

    def _moves(self) -> list[tuple[str, str, str]]:
        """From which commit to which HEAD has moved during the command, and git's word for why."""
        if self.now.reflog <= self.earlier.reflog or not (git_dir := self.call.project.git_dir()):
            return []
        return Reflog(self.call.project.root, git_dir).moves(self.earlier.reflog, self.now.reflog)

    def _brought(self) -> Iterator[str]:
        """The commits from which git may have brought lines in."""
        if self.now.head is None:
            return
        names: list[str] = []
        stashes = [stash for stash in self.earlier.stashes if stash not in self.now.stashes]
        for step in steps(self.call.event.command, self.call.project.root):
            if step.action == "stash" and not {"pop", "apply", "branch"}.isdisjoint(step.arguments):
                stashes += self.earlier.stashes
            elif step.action == "pull":
                names.append("FETCH_HEAD")
            elif step.action in _FETCHERS:
                named = (word.removeprefix("--source=").partition(":")[0] for word in step.arguments)
                names += [name + "^" * (step.action == "revert") for name in named if name[:1] not in "-"]
        for stash in list(dict.fromkeys(stashes))[:_MOST_REVISIONS]:
            yield from (stash, f"{stash}^3")  # the third parent holds its untracked files
        for name in names[:_MOST_REVISIONS]:
            then = (self.earlier.head or "") + name[4:] if name.startswith("HEAD") else name
            answer = git(self.call.project.root, "rev-parse", "--verify", "--quiet", f"{then}^{{commit}}")
            if answer and answer.strip() not in self.commits:
                yield answer.strip()
