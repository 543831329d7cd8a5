"""`efm import` and `efm scan`: from files to drafts."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import TYPE_CHECKING

from efm import __version__
from efm.capture import marks
from efm.capture.documents import auto_memory, discovery, extract, rule_files
from efm.capture.documents.genres import STRUCTURED, Genre, genre
from efm.core import cache, files
from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.core.text import count
from efm.drafts.pending import Drafts
from efm.drafts.sharpen import sharpen

if TYPE_CHECKING:
    from efm.core.record import Json
    from efm.store import Store

Progress = Callable[[int, int], None]

MOST_DRAFTS = 300
_PARSED_PER_DOCUMENT = 10  # documents that are parsed for each one that `scan.max_documents` allows
_UNREAD = "Only what is marked or structured was read. In Claude Code, `{}` has a model read {}."


@dataclass
class Found:
    """`drafts` are the best first for a scan, and in the file's order for an import."""

    drafts: list[Record] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def import_file(store: Store, file: str, *, dry_run: bool) -> Found:
    path, text = discovery.named_file(store.project, store.config, file)
    chosen = extract.candidates(path, text)
    found = Found()
    complete = _propose(store, chosen, f"efm import {path}", found, dry_run=dry_run)
    if genre(path) is Genre.BOILERPLATE:
        found.notices.append(f"{path} is {Genre.BOILERPLATE.value}, which gives no entries.")
    elif not chosen or genre(path) not in STRUCTURED:
        found.notices.append(_UNREAD.format(f"/memory-import {path}", "the rest"))
    if complete and (known := len(chosen) - len(found.drafts)):
        found.notices.append(f"Left out {count(known, 'candidate')} already saved, drafted or rejected.")
    return found


def scan(store: Store, *, dry_run: bool, everything: bool, notes: bool, progress: Progress | None) -> Found:
    """`everything` lifts `scan.max_documents`, and also reads what is unchanged or the client loads."""
    project, config, found = store.project, store.config, Found()
    seen = _Seen(store, forget=everything)
    paths = discovery.discover(project, config)
    loaded = set() if everything else rule_files.loaded_by_client(project, paths).intersection(paths)
    signatures = {path: files.signature(project.absolute(path)) for path in paths if path not in loaded}
    changed = [path for path, signature in signatures.items() if seen.files.get(path) != signature]
    limit = len(changed) if everything else config.scan.max_documents
    documents, unread = _ranked(store, changed, limit * _PARSED_PER_DOCUMENT, found.notices, progress)
    chosen = [each for document in documents[:limit] for each in document]
    complete = _propose(store, chosen, "efm scan", found, dry_run=dry_run)
    if notes:
        entries = list(auto_memory.candidates(project, config, found.notices))
        found.drafts[:0] = Drafts(store).propose(
            entries, by="auto memory", request="efm scan", dry_run=dry_run
        )
    if documents[limit:] or unread:
        found.notices.append(f"Only the best {count(limit, 'file')} were used; `efm scan --all` uses all.")
    if unchanged := len(signatures) - len(changed):
        found.notices.append(f"Skipped {count(unchanged, 'file')} unchanged since the last scan.")
    if loaded:
        found.notices.append(
            f"Left out {count(len(loaded), 'file')} that Claude Code loads by itself; "
            "`efm scan --all` includes such files."
        )
    found.notices.append(_UNREAD.format("/memory-scan", "the other prose and the git history"))
    if complete and not dry_run:
        seen.save(signatures)
    return found


def _ranked(
    store: Store, paths: list[str], most: int, notices: list[str], progress: Progress | None
) -> tuple[list[list[Json]], bool]:
    """The candidates of each file that has any, the best file first, and whether some were not parsed.

    Of the files with no mark and no telling name, only the `most` promising documents are.
    """
    config, ranked, unmarked = store.config, [], []

    for path in paths:
        text, kind = discovery.text_of(store.project, config, path, notices), genre(path)
        order = STRUCTURED.index(kind) if kind in STRUCTURED else len(STRUCTURED)
        rank = (not discovery.is_favoured(path, config), order, -discovery.promise(path, text, config), path)
        if kind in STRUCTURED or marks.IN_DOCUMENT.search(text):
            ranked.append(rank)
        elif text and kind is not Genre.CODE:
            unmarked.append(rank)
    ranked = sorted(ranked + sorted(unmarked)[:most])
    documents = []
    for done, (*_, path) in enumerate(ranked, 1):
        documents.append(extract.candidates(path, discovery.text_of(store.project, config, path, notices)))
        if progress:
            progress(done, len(ranked))
    return list(filter(None, documents)), len(unmarked) > most


def _propose(store: Store, chosen: list[Json], request: str, found: Found, *, dry_run: bool) -> bool:
    """Add drafts to `found`. False if there were more candidates than one run takes."""
    if not chosen:
        return True
    drafts, distinct = Drafts(store), dict[str, "Json"]()
    for each in chosen:  # a comment that was copied to several files has a different title in each
        distinct.setdefault(" ".join(each["content"]), each)
    # A candidate that was reworded before it was saved is no repeat by its words, but it is by its evidence.
    cited = {mark for record in (*store.records(retired=True), *drafts.pending()) for mark in _marks(record)}
    new = (each for each in distinct.values() if not cited or not _is_cited(store, each, cited))
    entries = list(islice(new, MOST_DRAFTS))
    entries = entries if dry_run else sharpen(store, entries)  # a preview sends nothing to a provider
    found.drafts += drafts.propose(entries, by="import", request=request, dry_run=dry_run)
    if next(new, None) is None:
        return True
    found.notices.append(f"Stopped at the limit of {MOST_DRAFTS} drafts. Run it again for the rest.")
    return False


def _marks(record: Record) -> Iterable[str]:
    """The words that it cites on some lines of a file, wherever those have moved since."""
    for text, source in zip(record.source, record.sources(), strict=True):
        if source.kind == "lines":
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
        known = cache.load(store.project.cache("scan.json"), lambda saved: dict(saved["files"]), self._key)
        self.files: dict[str, str] = known if known and not forget else {}

    def save(self, signatures: dict[str, str]) -> None:
        self._project.make_cache()
        state = {"key": self._key, "files": signatures}
        files.write_atomic(self._project.cache("scan.json"), json.dumps(state))
