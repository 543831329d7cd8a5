"""Which files a scan reads, and reading one without leaving the project."""

from __future__ import annotations

import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from efm.capture import marks
from efm.capture.documents.extract import is_readable
from efm.capture.documents.genres import Genre, genre
from efm.core import globs
from efm.core.errors import InvalidError, NotFoundError
from efm.core.files import decode
from efm.core.git import citable_files, git
from efm.core.instructions import is_rule_file
from efm.core.project import RULES, STORE, Project
from efm.core.sources import extension
from efm.core.text import one_line, well_formed

if TYPE_CHECKING:
    from efm.schema.config import Config

_OWN = (f"**/{STORE}", f"**/{RULES}", f"**/{RULES}-*.md", "**/.claude/commands/memory-*.md")
_NEVER_SCANNED = ("**/.git", "**/.claude/{commands,skills,agents,worktrees}")  # prompts, and other checkouts
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_READ_FIRST = {Genre.INSTRUCTIONS: 100, Genre.INCIDENTS: 100, Genre.DECISIONS: 100, Genre.INTERNAL: 10}


def is_own(path: str, config: Config) -> bool:
    """Whether EFM wrote it. Reading that back would copy the memory into itself."""
    return _matches((*_OWN, config.v3.working_memory_dir), path)


def discover(project: Project, config: Config) -> list[str]:
    """The files that the settings admit. Symbolic links are left out, wherever they lead."""
    kinds = [
        option for pattern in config.import_.supported_sources for option in globs.expand(pattern.lower())
    ]
    excluded = (*_NEVER_SCANNED, *config.scan.exclude_patterns)
    return [
        path
        for path in _readable(project, config, _not_ignored(project), excluded)
        if _matches(kinds, _as_named(path).lower())
        and genre(path) not in (Genre.BOILERPLATE, Genre.SAMPLE)
        and _matches(config.import_.doc_roots, path)
    ]


def below(project: Project, config: Config, folder: str) -> list[str]:
    """Naming a folder overrides the patterns that exclude it, but not those that exclude a part of it."""
    excluded = [each for each in config.scan.exclude_patterns if not globs.matches(each, f"{folder}/-")]
    prefix = "" if folder == "." else f"{folder}/"
    paths = [prefix + name for name in citable_files(project.absolute(folder))]
    return _readable(project, config, paths, excluded)


def _readable(project: Project, config: Config, paths: list[str], excluded: Sequence[str]) -> list[str]:
    return [
        path
        for path in paths
        if is_readable(path)
        and not _matches(excluded, path)
        and not is_own(path, config)
        and project.relative(path) == path
        and os.path.isfile(project.absolute(path))
    ]


def named_file(project: Project, config: Config, file: str) -> tuple[str, str]:
    """The path from the project's root and the text of a file that the user names."""
    path, shown = project.relative(file), one_line(file)
    if not os.path.lexists(os.path.join(project.root, file) if path is None else project.absolute(path)):
        raise NotFoundError(f"There is no file or folder {shown}. Check the path.")
    if path is None:
        raise InvalidError(
            f"{shown} is outside the project, so it cannot be evidence. Copy it into the project first; "
            "for Claude Code's own notes, run `efm scan --auto-memory`."
        )
    if not os.path.isfile(project.absolute(path)):
        raise NotFoundError(f"There is no regular file {shown}. Check the path.")
    if is_own(path, config):
        raise InvalidError(f"{path} is one of EFM's own files. Import the documents that people wrote.")
    if not is_readable(path):
        raise InvalidError(
            f"{path} is not a kind of file that EFM reads: Markdown, reStructuredText, text or source "
            "code. For entries in JSON, run `efm drafts add`."
        )
    return path, read(project.absolute(path), path, config)


def text_of(project: Project, config: Config, path: str, notices: list[str]) -> str:
    """One file among many that is too large, or is not text, is empty and leaves a notice."""
    try:
        return read(project.absolute(path), path, config)
    except InvalidError as error:
        notices.append(str(error))
        return ""


def _as_named(path: str) -> str:
    """A rule file is Markdown, whatever its tool calls it."""
    return f"{path}.md" if is_rule_file(path) and extension(path) in ("", "mdc") else path


def is_favoured(path: str, config: Config) -> bool:
    return path.rpartition("/")[2].lower() in map(str.lower, config.scan.high_value_filenames)


def promise(path: str, text: str, config: Config) -> float:
    """A guess, far cheaper than parsing, at how much a file has to offer."""
    lower = text.lower()
    keywords = sum(lower.count(word.lower()) for word in config.scan.relevance_keywords if word)
    return keywords + _READ_FIRST.get(genre(path), 0) + 100 * is_favoured(path, config)


def read(file: str, shown: str, config: Config) -> str:
    """InvalidError says why the file is no document."""
    shown, limit = one_line(shown), config.scan.max_file_size_bytes
    try:
        if (size := os.path.getsize(file)) > limit:
            raise InvalidError(
                f"{shown} has {size:,} bytes, past the limit of {limit:,}. "
                "Split it, or raise scan.max_file_size_bytes."
            )
        with open(file, "rb") as stream:
            data = stream.read()
    except OSError as error:
        raise InvalidError(f"Cannot read {shown}: {error.strerror}. Check its permissions.") from None
    # Code is only searched, unless it has a mark that may become a draft.
    searched = genre(shown) is Genre.CODE and not marks.IN_DOCUMENT.search(decode(data, lossless=True))
    text = well_formed(decode(data, shown, lossless=searched))
    if "\0" in text:
        raise InvalidError(f"{shown} is not text. Save it as UTF-8 Markdown or plain text.")
    return _COLOUR.sub("", text).replace("\xa0", " ")  # as pasted from a terminal or a web page


def _matches(patterns: Iterable[str], path: str) -> bool:
    return any(globs.matches(pattern, path) for pattern in patterns)


def _not_ignored(project: Project) -> list[str]:
    if project.git_dir() is None:  # git can apply a folder's ignore files on behalf of an empty repository
        with tempfile.TemporaryDirectory() as empty:
            git(empty, "init", "-q", "--bare", ".")
            options = ("ls-files", "-z", "--others", "--exclude-standard")
            if (listed := git(project.root, f"--git-dir={empty}", "--work-tree=.", *options)) is not None:
                return sorted(filter(None, listed.split("\0")))
    return citable_files(project.root)
