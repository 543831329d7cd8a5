"""`efm import` and `efm scan`: from files and history to drafts."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import TYPE_CHECKING

from efm import __version__
from efm.capture.documents import auto_memory, discovery, extract, history
from efm.capture.documents.candidate import WORTH_A_LOOK, WORTH_KEEPING, Candidate
from efm.capture.documents.genres import Genre, genre, of_document
from efm.capture.drafts import Drafts
from efm.capture.sharpen import sharpen
from efm.core import files
from efm.core.errors import InvalidError, NotFoundError
from efm.core.record import Record
from efm.core.text import count, one_line

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.store import Store

Progress = Callable[[int, int], None]

MOST_DRAFTS = 300
_PARSED_PER_DOCUMENT = 10  # files that are parsed for each one that `scan.max_documents` allows
_FAVOUR = 1.5
_FOR_USERS = 1.5  # what a manual's advice loses against notes for the product's makers
_CROWDING = 0.15  # what each further candidate from one file loses, so that no file fills the top
_ECHO = 0.6  # the share of the shorter one's words that two candidates have in common
_COMPARED = 20  # of a file's best candidates, in looking for echoes


@dataclass
class Found:
    """`drafts` are the best first for a scan, and in the file's order for an import."""

    drafts: list[Record] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def import_file(store: Store, file: str, *, dry_run: bool) -> Found:
    path = _admitted(store, file)
    text = discovery.read(store.project.absolute(path), path, store.config)
    chosen = [each for each in extract.candidates(path, text) if each.score >= WORTH_A_LOOK]
    found = Found()
    complete = _propose(store, chosen, f"efm import {path}", found, dry_run=dry_run)
    if genre(path) is Genre.BOILERPLATE:
        found.notices.append(f"{path} is {Genre.BOILERPLATE.value}, which gives no entries.")
    if complete and (known := len(chosen) - len(found.drafts)):
        found.notices.append(f"Left out {count(known, 'candidate')} already saved, drafted or rejected.")
    return found


def _admitted(store: Store, file: str) -> str:
    path, shown = store.project.relative(file), one_line(file)
    if path is None and not os.path.lexists(os.path.join(store.project.root, file)):
        raise NotFoundError(f"There is no file or folder {shown}. Check the path.")
    if path is None:
        raise InvalidError(
            f"{shown} is outside the project, so it cannot be evidence. Copy it into the project first; "
            "for Claude Code's own notes, run `efm scan --auto-memory`."
        )
    if not os.path.isfile(store.project.absolute(path)):
        raise NotFoundError(f"There is no regular file {shown}. Check the path.")
    if discovery.is_own(path, store.config):
        raise InvalidError(f"{path} is one of EFM's own files. Import the documents that people wrote.")
    if not extract.is_readable(path):
        raise InvalidError(
            f"{path} is not a kind of file that EFM reads: Markdown, reStructuredText, text, Python, "
            "TypeScript, JavaScript or Go. For entries in JSON, run `efm drafts add`."
        )
    return path


def scan(store: Store, *, dry_run: bool, everything: bool, notes: bool, progress: Progress | None) -> Found:
    """`everything` also reads what has not changed, and lifts `scan.max_documents`."""
    project, config, found = store.project, store.config, Found()
    seen = _Seen(store, forget=everything)
    signatures = {
        path: files.signature(project.absolute(path)) for path in discovery.discover(project, config)
    }
    changed = [path for path, signature in signatures.items() if seen.files.get(path) != signature]
    limit = len(changed) if everything else config.scan.max_documents
    documents = _ranked(store, changed, limit * _PARSED_PER_DOCUMENT, found.notices, progress)
    commits = history.commits(project.root, config.scan.max_commits)
    chosen = [each for document in documents[:limit] for each in document]
    chosen += history.candidates(project.root, commits, set(seen.commits))
    chosen.sort(key=lambda each: -each.score)
    complete = _propose(store, chosen, "efm scan", found, dry_run=dry_run)
    if notes:
        entries = [each.entry for each in auto_memory.candidates(project, config, found.notices)]
        found.drafts[:0] = Drafts(store).propose(
            entries, by="auto memory", request="efm scan", dry_run=dry_run
        )
    if documents[limit:] or len(changed) > limit * _PARSED_PER_DOCUMENT:
        found.notices.append(f"Only the best {count(limit, 'file')} were used; `efm scan --all` uses all.")
    if unchanged := len(signatures) - len(changed):
        found.notices.append(f"Skipped {count(unchanged, 'file')} unchanged since the last scan.")
    if complete and not dry_run:
        seen.save(signatures, [commit.hash for commit in commits])
    return found


def _ranked(
    store: Store, paths: list[str], most: int, notices: list[str], progress: Progress | None
) -> list[list[Candidate]]:
    """The candidates of each file that has any, the best file first. Only the `most` promising are parsed."""

    def text_of(path: str) -> str:
        try:
            return discovery.read(store.project.absolute(path), path, store.config)
        except InvalidError as error:
            notices.append(str(error))
            return ""

    if len(paths) > most:
        paths = sorted(paths, key=lambda path: -discovery.promise(path, text_of(path), store.config))[:most]
    documents = []
    for done, path in enumerate(paths, 1):
        text = text_of(path)
        favour = _FAVOUR * discovery.is_favoured(path, store.config)
        favour -= _FOR_USERS * (of_document(path, text) is Genre.MANUAL)
        worthy = [each for each in extract.candidates(path, text) if each.score >= WORTH_KEEPING]
        documents.append([replace(each, score=each.score + favour) for each in _spread(worthy)])
        if progress:
            progress(done, len(paths))
    return sorted(filter(None, documents), key=lambda document: -document[0].score)


def _spread(candidates: list[Candidate]) -> Iterator[Candidate]:
    """One file's candidates, the best first. One that echoes a better one goes far down."""
    earlier: list[set[str]] = []
    for each in sorted(candidates, key=lambda each: -each.score):
        words = set(re.findall(r"\w{4,}", " ".join(each.entry["content"]).lower()))
        echoes = any(
            len(words & other) > _ECHO * min(len(words), len(other)) for other in earlier[:_COMPARED]
        )
        score = WORTH_KEEPING if echoes else each.score
        yield replace(each, score=score - _CROWDING * min(len(earlier), 5))
        earlier.append(words)


def _propose(store: Store, chosen: list[Candidate], request: str, found: Found, *, dry_run: bool) -> bool:
    """Add drafts to `found`. False if there were more candidates than one run takes."""
    if not chosen:
        return True
    drafts, distinct = Drafts(store), dict[str, Candidate]()
    for each in chosen:  # a comment that was copied to several files has a different title in each
        distinct.setdefault(" ".join(each.entry["content"]), each)
    # A candidate that was reworded before it was saved is no repeat by its words, but it is by its evidence.
    cited = {mark for record in (*store.records(retired=True), *drafts.pending()) for mark in _marks(record)}
    new = (each.entry for each in distinct.values() if not cited or not _is_cited(store, each.entry, cited))
    entries = list(islice(new, MOST_DRAFTS))
    entries = entries if dry_run else sharpen(store, entries)  # a preview sends nothing to a provider
    found.drafts += drafts.propose(entries, by="import", request=request, dry_run=dry_run)
    if next(new, None) is None:
        return True
    found.notices.append(f"Stopped at the limit of {MOST_DRAFTS} drafts. Run it again for the rest.")
    return False


def _marks(record: Record) -> Iterable[str]:
    """What it cites: a commit, or the words on some lines of a file, wherever those have moved since."""
    for text, source in zip(record.source, record.sources(), strict=True):
        if source.kind == "commit":
            yield source.name[:7]
        elif source.kind == "lines":
            yield f"{source.path} {record.pins.get(text, {}).get('sum')}"


def _is_cited(store: Store, entry: Json, cited: set[str]) -> bool:
    try:
        return not cited.isdisjoint(_marks(store.prepare(entry, {})))
    except InvalidError:
        return False  # proposing it redacts it or leaves it out


class _Seen:
    """What the last scan saw. Other settings, or another release, may find more in the same files."""

    def __init__(self, store: Store, *, forget: bool) -> None:
        self._project = store.project
        self._key = repr([__version__, vars(store.config.scan), vars(store.config.import_)])
        self.files: dict[str, str] = {}
        self.commits: list[str] = []
        try:
            saved = json.loads(files.read_text(store.project.cache("scan.json")))
            if saved["key"] == self._key and not forget:
                self.files, self.commits = dict(saved["files"]), list(saved["commits"])
        except (OSError, ValueError, LookupError, TypeError):
            pass  # it is only a cache

    def save(self, signatures: dict[str, str], commits: list[str]) -> None:
        self._project.make_cache()
        state = {"key": self._key, "files": signatures, "commits": commits}
        files.write_atomic(self._project.cache("scan.json"), json.dumps(state))
