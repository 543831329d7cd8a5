"""What git history teaches: changes that were reverted, and fixes whose message gives the cause."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass

from efm.capture.documents import wording
from efm.capture.documents.candidate import WORTH_KEEPING, Candidate, candidate
from efm.core.git import git
from efm.core.secrets import strip_private

_REVERT = re.compile(r'(?i)revert(?:s|ed)?\b(?:\([^)]*\))?:? +(?:"(.+)"|(.+?))(?: \(#\d+\))?$')
_FIX = re.compile(
    r"(?i)\b(?:bug|hot)?fix(?:e[sd])?\b"
    r"|(?:^|: |\] )(?:prevent|avoid|stop|resolve|correct|don't|do not|work ?around)\b"
)
_PREFIX = re.compile(r"^(?:(?:bug|hot)?fix|revert)(?:\(([^)]*)\))?!?: *", re.I)
_CHORE = re.compile(
    r"(?i)^(?:docs?|style|chore|tests?)\b|\b(?:typos?|spelling|lint\w*|whitespace|changelog|readme|bump"
    r"|wip)\b"
)
_TRAILER = re.compile(
    r"(?im)^(?:[a-z]+(?:-[a-z]+)+: .*|(?:closes|fixes|resolves|refs?|see):? +\S*[\d/]\S*\s*$"
    r"|\(cherry picked from.*|.*generated with .*)|this reverts commit \w+\.?"
    r"|(?s:, reversing\s+changes made to \w+\.)"
)
_CAUSE = re.compile(
    r"(?i)\b(?:caus(?:e[sd]?|ing)|turn(?:s|ed) out|le[ad]+s? to|meant|assumed|(?<=, )so"
    r"|which (?:made|left))\b"
)
_PURPOSE = re.compile(r"(?i)\bso that\b")  # what the change is for, which is not why the fault arose
_MOST_PATHS = 3


@dataclass(frozen=True)
class Commit:
    hash: str
    subject: str
    body: str


def commits(root: str, limit: int) -> list[Commit]:
    """The latest that touch the project, newest first."""
    log = limit and git(
        root, "log", f"-{limit}", "-z", "--no-merges", "--no-show-signature", "--format=%H%n%B", "--", "."
    )
    records = (
        [*strip_private(record).split("\n", 2), "", ""] for record in (log or "").split("\0") if record
    )
    return [Commit(*record[:3]) for record in records]


def candidates(root: str, history: list[Commit], seen: set[str]) -> Iterator[Candidate]:
    """Commits in `seen` give nothing. Nor does one that was itself reverted later."""
    undone = {found[:7] for commit in history for found in re.findall(r"reverts commit (\w+)", commit.body)}
    for commit in history:
        if commit.hash not in seen and commit.hash[:7] not in undone and (found := _candidate(commit)):
            if paths := _paths(root, commit):
                found.entry["paths"] = paths
            yield found


def _candidate(commit: Commit) -> Candidate | None:
    paragraphs = re.split(r"\n\s*\n|\n(?=[-*] )", _TRAILER.sub("", commit.body[:5000]))
    told = [s for text in paragraphs for s in wording.sentences(text.lstrip("-* \n")) if wording.is_prose(s)]
    why = [sentence for sentence in told if _gives_cause(sentence)]
    harm = list(filter(wording.names_harm, told))
    rule = next(filter(wording.is_order, told), None)
    source = [f"commit {commit.hash[:12]}"]
    score = WORTH_KEEPING + 0.5 * (bool(why) + bool(harm) + bool(rule))
    if revert := _REVERT.match(commit.subject):
        change = revert[1] or revert[2]
        if _REVERT.match(change) or (_CHORE.search(change) and not (why or harm)):
            return None
        fact = f'"{change}" was tried and reverted'
        effect = next(iter(why or harm or told), "Find out why it was reverted before trying it again")
        return candidate(
            score + bool(told), "lesson", fact, told or [fact], source, rule=rule, implication=effect
        )
    # A fix either says so and tells what was wrong, or goes by another name and tells both cause and harm.
    explained = (why or harm) if _FIX.search(commit.subject) else (why and harm)
    if explained and len(" ".join(told)) >= 50 and not _CHORE.search(commit.subject):
        title = _PREFIX.sub(lambda prefix: f"Fix in {prefix[1]}: " if prefix[1] else "Fix: ", commit.subject)
        return candidate(score, "lesson", title, told, source, rule=rule, implication=(why or harm)[0])
    return None


def _gives_cause(sentence: str) -> bool:
    return wording.gives_reason(_PURPOSE.sub("", sentence)) or bool(_CAUSE.search(sentence))


def _paths(root: str, commit: Commit) -> list[str]:
    """The files that a small commit changed, which is where its lesson applies."""
    listed = git(
        root,
        "diff-tree",
        "-r",
        "-z",
        "--relative",
        "--no-commit-id",
        "--name-only",
        "--diff-filter=M",
        commit.hash,
    )
    paths = [path for path in (listed or "").split("\0") if path]
    return paths if len(paths) <= _MOST_PATHS else []
