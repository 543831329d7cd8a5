"""Harvest: drafts from the part of a transcript that has not been read before."""

from __future__ import annotations

import glob
import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, BinaryIO

from efm.capture import quality
from efm.capture.conversation.exchanges import Conversation, Exchange
from efm.capture.findings import Finding
from efm.core import cache, files
from efm.core.project import RULES, STORE, Project
from efm.core.record import Record
from efm.core.text import count, one_line
from efm.drafts.pending import HARVEST, Drafts
from efm.drafts.sharpen import sharpen
from efm.drafts.transcript import Transcript, Transcripts, Turn, opened
from efm.store import Store
from efm.text.likeness import Gist
from efm.text.prose import blocks

if TYPE_CHECKING:
    from efm.core.record import Json

_LOOK_BACK = 1_000_000  # bytes read again, as context: a fetched page that a reply may repeat
_MOST_FILES = 3
_INSTRUCTIONS = (
    *("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", ".github/copilot-instructions.md"),
    *(".claude/CLAUDE.md", ".claude/rules/**/*.md"),
)


def harvest(
    store: Store,
    transcripts: Transcripts,
    path: str,
    *,
    session: str = "",
    last_reply: str = "",
    full: bool = False,
    dry_run: bool = False,
) -> list[Record]:
    """`last_reply` stands in for a final message that the client has not written to the file yet."""
    bookmark = _Bookmark(store.project, path)
    with opened(path) as file:
        since = 0 if full else bookmark.position(file)
        transcript = transcripts.read(file, max(0, since - _LOOK_BACK))
        exchanges = Conversation(since).exchanges(_ending_with(last_reply, transcript))
        found = _worth_keeping(store, exchanges)
        mark = bookmark.at(file, transcript.end)
    if not since and not last_reply:
        transcript.check(path)
    drafts = _draft(store, found, session or transcript.name(path), dry_run=dry_run)
    if not dry_run:
        bookmark.save(mark)
    return drafts


def job(
    store: Store, transcripts: Transcripts, transcript: str, session: str = "", last_reply: str = ""
) -> list[str]:
    """The worker's entry point. Returns the notice for the user."""
    if os.path.isfile(transcript):
        drafts = harvest(store, transcripts, transcript, session=session, last_reply=last_reply)
    else:  # the conversation ended before its first prompt, or the client keeps no transcript
        turns = [Turn("assistant", last_reply, end=1)]
        drafts = _draft(store, _worth_keeping(store, Conversation().exchanges(turns)), session or "unknown")
    return announcement(drafts)


def announcement(drafts: list[Record]) -> list[str]:
    """The notice for the user of drafts that were made in the background."""
    if not drafts:
        return []
    first = one_line(drafts[0].title, 80) + (", and more" if drafts[1:] else "")
    news = f"{count(len(drafts), 'new draft')} from the conversation ({first})."
    return [f"{news} Review with `efm review` or, in Claude Code, /memory-save."]


def _draft(
    store: Store, found: list[tuple[Exchange, Finding]], session: str, *, dry_run: bool = False
) -> list[Record]:
    source = "conversation:" + re.sub(r"[^\w.-]+", "_", session)[:100]
    entries = sharpen(store, [_entry(store.project, source, *pair) for pair in found])
    requested = [(entry, exchange.request) for entry, (exchange, _) in zip(entries, found, strict=True)]
    return Drafts(store).propose_each(requested, by=HARVEST, dry_run=dry_run)


def _ending_with(last_reply: str, transcript: Transcript) -> Iterator[Turn]:
    said = ""
    for turn in transcript:
        said = turn.text if turn.role == "assistant" else said
        yield turn
    if last_reply and last_reply.strip()[:40] not in said:
        yield Turn("assistant", last_reply, end=transcript.end + 1)


def _worth_keeping(store: Store, exchanges: Iterator[Exchange]) -> list[tuple[Exchange, Finding]]:
    found: dict[str, tuple[Exchange, Finding]] = {}
    for exchange in exchanges:
        for _, finding in exchange.findings:
            if quality.passes(finding, store.config.automation.min_content_length):
                found.setdefault(finding.quote, (exchange, finding))
        exchange.findings, exchange.saved = [], []  # they hold whole tool results
    told = _instructions(store.project) if found else []
    return [pair for pair in found.values() if not _is_among(pair[1], told)]


def _instructions(project: Project) -> list[Gist]:
    """What the agent is told in every conversation, a paragraph at a time."""
    paths = [
        path
        for pattern in _INSTRUCTIONS
        for path in glob.glob(pattern, root_dir=project.root, recursive=True)
        if not path.replace(os.sep, "/").startswith(RULES) and project.relative(path)
    ]
    gists = []
    for path in paths[:200]:
        with suppress(OSError):
            gists += [
                Gist.of(block.text)
                for block in blocks(files.read_text(project.absolute(path), lossless=True)[:200_000])
            ]
    return gists


def _is_among(finding: Finding, told: list[Gist]) -> bool:
    claim = Gist.of(finding.claim)
    return any(claim.repeats(gist, 0.7) for gist in told)


def _entry(project: Project, source: str, exchange: Exchange, finding: Finding) -> Json:
    entry = finding.entry()
    entry["_meta"] |= {"quote": finding.quote, "auto_harvested": True}
    inside = filter(None, map(project.relative, exchange.files))
    touched = [p for p in inside if not p.startswith(STORE + "/") and os.path.isfile(project.absolute(p))]
    touched.sort(key=lambda path: os.path.basename(path) not in finding.quote)
    return {**entry, "source": [source, *touched[:_MOST_FILES]]}


class _Bookmark:
    """How far a transcript has been read, and a digest that tells whether it is still the same file."""

    def __init__(self, project: Project, transcript: str) -> None:
        self._project = project
        name = hashlib.sha256(os.fsencode(os.path.realpath(transcript))).hexdigest()[:16]
        self._path = project.cache("harvest", f"{name}.json")

    def position(self, file: BinaryIO) -> int:
        def check(mark: Json) -> int:
            return int(mark["position"]) if mark == self.at(file, mark["position"]) else 0

        return cache.load(self._path, check) or 0

    @staticmethod
    def at(file: BinaryIO, position: int) -> Json:
        digest = hashlib.sha256()
        for start in (0, max(0, position - 4096)):
            file.seek(start)
            digest.update(file.read(min(4096, position)))
        return {"position": position, "digest": digest.hexdigest()}

    def save(self, mark: Json) -> None:
        self._project.make_cache("harvest")
        files.write_atomic(self._path, json.dumps(mark))
