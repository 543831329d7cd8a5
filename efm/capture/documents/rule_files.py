"""The files in which a team instructs its coding agents: where each applies, and which are loaded."""

from __future__ import annotations

import os
import posixpath
import re
from contextlib import suppress
from typing import Any

from efm.core.errors import InvalidError
from efm.core.files import read_text
from efm.core.glob_spelling import respelled
from efm.core.instructions import governed_folder
from efm.core.project import Project

_SCOPE_KEYS = ("paths", "globs", "applyto", "filematchpattern")
_GLOB = re.compile(r"(?:\{[^{}]*\}|[^,\n])+")
_EVERYWHERE = ("*", "**", "**/*")
_CLAUDE_FILE = re.compile(r"(?:^|/)(?:CLAUDE(?:\.local)?\.md|\.claude/rules/.+\.md)$")
_SHADOWS_AGENTS = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_INCLUDED = re.compile(r"(?<!\S)@(\S*\w)")
_CODE = re.compile(r"```.*?```|`[^`\n]*`", re.S)


def scope(path: str, front: dict[str, Any]) -> list[str]:
    """The globs in its front matter, else the folder that it governs. None if that is the whole project."""
    folder = governed_folder(path)
    always = str(front.get("alwaysapply")).lower() == "true" or front.get("trigger") == "always_on"
    globs = [] if always else [glob for key in _SCOPE_KEYS for glob in _globs(front.get(key))]
    if not globs or any(glob in _EVERYWHERE for glob in globs):
        return [f"{folder}**"] if folder else []
    return list(dict.fromkeys(_below(folder, glob) for glob in globs))


def _globs(value: object) -> list[str]:
    if isinstance(value, list):
        return [glob for item in value for glob in _globs(item)]
    if not isinstance(value, str) or value in ("null", "~"):
        return []
    listed = value[1:-1] if value.startswith("[") and value.endswith("]") else value
    globs = (glob.strip(" \"'").removeprefix("./").lstrip("/") for glob in _GLOB.findall(listed))
    included = (glob for glob in globs if glob and not glob.startswith("!"))  # `paths` has no exceptions
    return [ours for glob in included for ours in respelled(glob)]


def _below(folder: str, glob: str) -> str:
    if glob.startswith(folder):
        return glob
    return f"{folder}{glob}" if "/" in glob else f"{folder}**/{glob}"


def loaded_by_client(project: Project, paths: list[str]) -> set[str]:
    """The project's files that Claude Code reads by itself, also through a link or an `@file` line."""
    pending = [path for path in paths if _CLAUDE_FILE.search(path)]
    shadows = [name for name in _SHADOWS_AGENTS if os.path.isfile(project.absolute(name))]
    for path in paths:
        folder, name = posixpath.split(path)
        if name == "AGENTS.md":
            # A CLAUDE.md beside it is often a link to it, and discovery lists no links.
            pending.append(posixpath.join(folder, "CLAUDE.md") if shadows else path)
    pending += shadows
    loaded: set[str] = set()
    while pending:
        real = project.relative(os.path.realpath(project.absolute(pending.pop())))
        if real and real not in loaded and os.path.isfile(project.absolute(real)):
            loaded.add(real)
            with suppress(OSError, InvalidError):
                names = _INCLUDED.findall(_CODE.sub("", read_text(project.absolute(real), lossless=True)))
                pending += [posixpath.join(posixpath.dirname(real), name) for name in names]
    return loaded
