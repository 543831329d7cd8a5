"""Judging an entry's `verify` command by reading it. Nothing here runs anything."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterator

from efm.core.text import one_line
from efm.text import shell
from efm.text.shell_grammar import simple_commands

Finding = tuple[str, str]
"""`fail` or `warn`, and why."""

_SUBSTITUTES = "fail", "it runs another command by substitution"
_WRITERS = re.compile(
    r"rm|rmdir|unlink|shred|mv|cp|ln|dd|tee|touch|mkdir|truncate|install|patch|rsync|ch(?:mod|own|grp)|mkfs.*"
    r"|kill|pkill|killall|reboot|shutdown|curl|wget|nc|ssh|scp|sudo|doas|exec|source"
)
_WRAPPERS = shell.WRAPPERS | shell.KEYWORDS
_HARMFUL = {
    **shell.WRITES_WITH,
    "perl": r"-[a-zA-Z]*[eEi].*",
    "ruby": r"-[a-zA-Z]*[ei].*",
    "node": r"-[ep]|--eval.*",
    "python": r"-[a-zA-Z]*c",
}
# Git has too many commands, aliases included, to list those that write. These only read.
_GIT_READERS = {
    *shell.GIT_READERS,
    *("annotate", "cat-file", "check-attr", "check-ignore", "cherry", "count-objects", "describe"),
    *("diff-files", "diff-index", "diff-tree", "for-each-ref", "ls-tree", "merge-base", "name-rev"),
    *("range-diff", "rev-list", "shortlog", "show-branch", "show-ref", "version", "whatchanged"),
}
_SHOWN = r"(?:-[arv]+|-n\d*|--(?:all|remotes|verbose|show-current|no-color|(?:sort|format)=\S*)) "
_FILTER = r"(?:-l|--list|--(?:no-)?(?:contains|merged)|--points-at)(?:=\S*)? "
_NAME = r"[^-\s]\S* "
# These only read if their arguments, each with a space after it, match.
_GIT_LISTINGS = {
    "branch": rf"(?:{_SHOWN})*(?:{_FILTER}(?:{_SHOWN}|{_FILTER}|{_NAME})*)?",
    "tag": rf"(?:{_SHOWN})*(?:{_FILTER}(?:{_SHOWN}|{_FILTER}|{_NAME})*)?",
    "config": rf"(?:--(?:local|global|system) )*(?:(?:--get\S*|--list|-l|get|list) (?:{_NAME})*|\w+\.\S+ )",
    "remote": r"(?:-v |get-url .*)?",
    "reflog": r"(?:show .*)?",
    "stash": r"(?:list|show) .*",
    "submodule": r"(?:status .*)?",
    "worktree": r"list .*",
}
_GIT_PLAIN_OPTION = r"-P|--no-[a-z-]+|--[a-z]+-pathspecs|--(?:git-dir|work-tree)=.*"
# With these a reader writes a file or starts a program. Git takes the start of an option for all of it.
_GIT_HARMFUL = r"-[a-zA-Z]*O.*|--(?:op.*|output(?:=.*)?|ext-.*|textc.*|filters)"


def analyse(command: str, allowed: Collection[str]) -> Finding | None:
    """None if the command only reads; a failure if it can write or run other code; else a warning."""
    try:
        findings = list(_findings(command, allowed))
    except RecursionError:
        findings = [_SUBSTITUTES]
    if unsafe := next((why for status, why in findings if status == "fail"), None):
        return "fail", f"the verify command is unsafe: {unsafe}"
    if findings and _is_prose(command):
        return "warn", "verify holds prose; give one read-only command, or leave it out"
    return ("warn", f"the verify command cannot be judged safe: {findings[0][1]}") if findings else None


def _is_prose(command: str) -> bool:
    return re.match(r"[A-Z][a-z]+:? \S+ \S|[^\x00-\x7f]", command) is not None


def _findings(command: str, allowed: Collection[str]) -> Iterator[Finding]:
    prose = _is_prose(command)  # its backticks are those of Markdown
    calls = simple_commands(command.replace("`", "") if prose else command, posix=True)
    if any(call.substitutes or "$(" in call.input or "`" in call.input for call in calls):
        yield _SUBSTITUTES
    for call in calls:
        if call.unclosed:
            yield "warn", "a quote is not closed"
        for word in call.expanded:
            if word.startswith(("$", "-$", "-{", "{-")) and ("$" in word or "," in word):
                yield "warn", f"{one_line(word, 60)} could expand to anything"
        for path in call.outputs:
            if path != "/dev/null":
                yield "warn" if prose else "fail", f"it writes to {one_line(path, 60)}"
        yield from _program([word for word in call.words if word not in ("{", "}")], allowed)


def _program(words: list[str], allowed: Collection[str]) -> Iterator[Finding]:
    while words and re.match(r"[A-Za-z_]\w*=", words[0]):
        if not words[0].startswith(("LC_", "LANG=")):
            yield "warn", f"it sets {words[0].partition('=')[0]}"
        words = words[1:]
    if not words:
        return
    name = shell.program(words[0])
    harmful = _HARMFUL.get(name)
    if name in shell.SHELLS or _WRITERS.fullmatch(name):
        yield "fail", f"{name} can change things"
    elif name == "git":
        yield from _git(words[1:])
        if words[:2] == ["git", "grep"] and "grep" in allowed:
            return
    elif harmful and (found := next((w for w in words[1:] if re.fullmatch(harmful, w[:500])), None)):
        yield "fail", f"{name} {one_line(found, 60)} can change things"
    elif name in _WRAPPERS:
        inner = [at for at, word in enumerate(words[:40]) if at and not re.match(r"-|\d|\{\}|\w+=", word)]
        wrapped = next((at for at in inner if words[at] not in _WRAPPERS), len(words))
        yield from _program(words[wrapped:], allowed) if words[wrapped:][:1] != words[:1] else ()
    if words[0] not in allowed:
        yield "warn", f"{one_line(words[0], 60)} is not in verify.allowed_commands"


def _git(words: list[str]) -> Iterator[Finding]:
    while words and (words[0] == "-C" or re.fullmatch(_GIT_PLAIN_OPTION, words[0])):
        words = words[2 if words[0] == "-C" else 1 :]
    command, *arguments = words or ["version"]
    listing = _GIT_LISTINGS.get(command)
    spelled = "".join("_".join(word.split()) + " " for word in arguments)
    if command not in _GIT_READERS and not (listing and re.fullmatch(listing, spelled)):
        yield "fail", f"git {one_line(' '.join(words), 60)} is not known to only read"
    elif found := next((word for word in arguments if re.fullmatch(_GIT_HARMFUL, word[:500])), None):
        yield "fail", f"git {command} {one_line(found, 60)} can change things"
