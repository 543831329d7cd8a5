"""Judging an entry's `verify` command by reading it. Nothing here runs anything."""

from __future__ import annotations

import re
import shlex
from collections.abc import Collection, Iterator

from efm.core.text import one_line

Finding = tuple[str, str]
"""`fail` or `warn`, and why."""

_TOKEN = re.compile(
    r"""[^\S\n]*+(?:(?P<comment>\#[^\n]*)|(?P<redirect>(?:\d*|&)(?:<<<|<<|<>|>>|>\||>&|<&|>|<)(?!\())"""
    r"""|(?P<separator>[;&|\n(){}](?:(?<![{}])|(?=[\s;]|$)))"""
    r"""|(?P<word>(?:'[^']*'|"(?:[^"\\]|\\.)*+"|\\.|[<>$]\(|[^\s;&|<>()'"\\])++)|(?P<stray>\S))""",
    re.DOTALL,
)
_QUOTING = re.compile(r"""\\.|'[^']*'|"((?:[^"\\]|\\.)*+)\"""", re.DOTALL)
_WRITERS = re.compile(
    r"rm|rmdir|unlink|shred|mv|cp|ln|dd|tee|touch|mkdir|truncate|install|patch|rsync|ch(?:mod|own|grp)|mkfs.*"
    r"|kill|pkill|killall|reboot|shutdown|curl|wget|nc|ssh|scp|sudo|doas|su|eval|exec|source|(?:ba|z|da|k)?sh"
)
_WRAPPERS = frozenset(
    ["xargs", "env", "time", "timeout", "nice", "nohup", "command", "do", "then", "else", "!"]
)
# Arguments with which a program that otherwise only reads will write, or start another program.
_HARMFUL = {
    "find": r"-(?:delete|exec(?:dir)?|ok(?:dir)?|fprint[f0]?|fls)",
    "fd": r"-[a-zA-Z]*[xX]|--exec.*",
    "rg": r"--(?:pre|hostname-bin)(?:=.*)?",
    "sed": r"-[a-zA-Z]*i.*|--in-place.*|(?:.*[/;}$\d])?[gip]*(?:[wW] .+|e(?: .*)?)",
    "awk": r"inplace|.*(?:system\s*\(|getline|printf?\b[^;}]*[>|]).*",
    "sort": r"-[a-zA-Z]*o.*|--(?:output|compress-program).*",
    "git": r"push|pull|commit|reset|checkout|switch|restore|clean|rm|mv|add|merge|rebase|stash|apply"
    r"|-O.*|--output.*",
    "perl": r"-[a-zA-Z]*[eEi].*",
    "ruby": r"-[a-zA-Z]*[ei].*",
    "node": r"-[ep]|--eval.*",
    "python": r"-[a-zA-Z]*c",
}


def analyse(command: str, allowed: Collection[str]) -> Finding | None:
    """None if the command only reads; a failure if it can write or run other code; else a warning."""
    findings = list(_findings(command.replace("\\\n", ""), allowed))
    if unsafe := next((why for status, why in findings if status == "fail"), None):
        return "fail", f"the verify command is unsafe: {unsafe}"
    if findings and _is_prose(command):
        return "warn", "verify holds prose; give one read-only command, or leave it out"
    return ("warn", f"the verify command cannot be judged safe: {findings[0][1]}") if findings else None


def _is_prose(command: str) -> bool:
    return re.match(r"[A-Z][a-z]+:? \S+ \S|[^\x00-\x7f]", command) is not None


def _findings(command: str, allowed: Collection[str]) -> Iterator[Finding]:
    words, redirect = list[str](), ""
    for token in _TOKEN.finditer(command):
        if raw := token["word"]:
            yield from _expansions(raw, quoting=_is_prose(command))
            word = "".join(shlex.split(raw)) if _QUOTING.search(raw) else raw
            if not redirect:
                words.append(word)
            elif ">" in redirect and word != "/dev/null" and not (redirect[-1] == "&" and word.isdigit()):
                yield "warn" if _is_prose(command) else "fail", f"it writes to {one_line(word, 60)}"
        elif token["stray"]:
            yield "warn", "a quote is not closed"
        elif token["separator"]:
            yield from _program(words, allowed)
            words = []
        redirect = token["redirect"] or ""
    yield from _program(words, allowed)


def _expansions(raw: str, *, quoting: bool) -> Iterator[Finding]:
    """With `quoting`, backticks are those of Markdown."""
    bare = _QUOTING.sub("", raw)
    live = bare + "".join(re.sub(r"\\.", "", quoted) for quoted in _QUOTING.findall(raw))
    if "$(" in live or ("`" in live and not quoting) or re.search(r"[<>]\(", bare):
        yield "fail", "it runs another command by substitution"
    elif raw.lstrip("\"'").startswith(("$", "-$", "-{", "{-")) and re.search(r"\$|\{.*,", live):
        yield "warn", f"{one_line(raw, 60)} could expand to anything"


def _program(words: list[str], allowed: Collection[str]) -> Iterator[Finding]:
    while words and re.match(r"[A-Za-z_]\w*=", words[0]):
        if not words[0].startswith(("LC_", "LANG=")):
            yield "warn", f"it sets {words[0].partition('=')[0]}"
        words = words[1:]
    if not words:
        return
    name = words[0].rpartition("/")[2].lower().removesuffix(".exe")
    harmful = _HARMFUL.get(name.rstrip("0123456789.").replace("gawk", "awk"))
    if _WRITERS.fullmatch(name):
        yield "fail", f"{name} can change things"
    elif harmful and (found := next((w for w in words[1:] if re.fullmatch(harmful, w[:500])), None)):
        yield "fail", f"{name} {one_line(found, 60)} can change things"
    elif name in _WRAPPERS:
        inner = [at for at, word in enumerate(words[:40]) if at and not re.match(r"-|\d|\{\}|\w+=", word)]
        wrapped = next((at for at in inner if words[at] not in _WRAPPERS), len(words))
        yield from _program(words[wrapped:], allowed) if words[wrapped:][:1] != words[:1] else ()
    if words[0] not in allowed:
        yield "warn", f"{one_line(words[0], 60)} is not in verify.allowed_commands"
