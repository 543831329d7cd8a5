"""Keeping a proposal from being made twice: it may be in the log, among the drafts, or turned down."""

from __future__ import annotations

import json
import os
from collections import defaultdict
from dataclasses import astuple

from efm.core.files import read_text, storage_error
from efm.core.record import Record
from efm.drafts import listing
from efm.store import Store
from efm.text.likeness import Gist, stems

_RESTATED = 0.7  # an agent rewords what it was told more freely than a document repeats itself


class Repeats:
    def __init__(self, store: Store, pending: list[Record], *, restated: bool = False) -> None:
        self._store = store
        self._threshold = store.config.automation.dedup_threshold
        self._log_threshold = min(self._threshold, _RESTATED) if restated else self._threshold
        self._ids: set[str] = set()
        self._known: list[tuple[Gist, str]] = []
        self._by_stem: dict[int, list[int]] = defaultdict(list)
        for draft in pending:
            self.add(draft)
        for draft_id, gist in _reviewed(store):
            self._ids.add(draft_id)
            self._note(gist, "it was reviewed before")

    def add(self, draft: Record) -> None:
        self._ids.add(_checksum(draft.id))
        self._note(_gist(draft), f"it is already the draft {draft.id}")

    def _note(self, gist: Gist, reason: str) -> None:
        for stem in gist.stems:
            self._by_stem[stem].append(len(self._known))
        self._known.append((gist, reason))

    def _candidates(self, claim: Gist) -> list[tuple[Gist, str]]:
        """A repeat may lack only n of the claim's stems, so it has one of the n + 1 rarest."""
        holders = sorted((self._by_stem.get(stem, []) for stem in claim.stems), key=len)
        needed = holders[: len(holders) - int(self._threshold * len(holders)) + 1]
        if claim.numbers:  # and it has every number
            needed = [min((self._by_stem.get(number, []) for number in claim.numbers), key=len)]
        return [self._known[at] for at in sorted({at for positions in needed for at in positions})]

    def has_id(self, draft_id: str) -> bool:
        return _checksum(draft_id) in self._ids

    def by_id(self, record: Record) -> str | None:
        """Why the entry is not new, if its id is known."""
        if self._store.read(lambda index: index.get(record.id)):
            return f"it is already saved as {record.id}"
        return "it is pending, or was reviewed before" if self.has_id(record.id) else None

    def by_words(self, record: Record) -> str | None:
        """Why the entry is not new, if what it says is known."""
        claims = [Gist.of(text) for text in (record.title, record.rule or record.implication) if text]
        for gist, reason in self._candidates(claims[0]):
            if all(claim.repeats(gist, self._threshold) for claim in claims):
                return reason
        for entry in _nearest(self._store, record, retired=True):
            gist = _gist(entry)
            if all(claim.repeats(gist, self._log_threshold) for claim in claims):
                return f"it is already saved as {entry.id}"
        return None


def resembling(store: Store, draft: Record) -> list[Record]:
    """Up to three live entries that a reviewer should see beside the draft."""
    words = stems(f"{draft.title} {draft.rule or ''}")
    enough = min(3, max(2, len(words) // 3))
    return [each for each in _nearest(store, draft) if len(words & stems(each.text)) >= enough][:3]


def _nearest(store: Store, record: Record, *, retired: bool = False) -> list[Record]:
    query = f"{record.title} {record.rule or ''}"[:500]
    return [hit.record for hit in store.search(query, mode="keyword", limit=5, archive=retired)]


def remember(store: Store, drafts: list[Record]) -> None:
    """Note that a person has dealt with these. Only checksums are kept: what was rejected may be private."""
    rows = ([_checksum(draft.id), *map(sorted, astuple(_gist(draft)))] for draft in drafts)
    path = _path(store)
    try:
        with open(path, "a", encoding="utf-8") as file:
            file.write("".join("\n" + json.dumps(row, separators=(",", ":")) for row in rows))
    except OSError as error:
        raise storage_error(path, error) from error


def _reviewed(store: Store) -> list[tuple[str, Gist]]:
    found = []
    for line in read_text(_path(store), lossless=True).splitlines() if os.path.exists(_path(store)) else []:
        try:
            draft_id, *groups = json.loads(line)
            found.append((str(draft_id), Gist(*map(frozenset, groups))))
        except (ValueError, TypeError):
            continue  # blank, or torn by a crash
    return found


def _path(store: Store) -> str:
    return os.path.join(listing.folder(store.project), ".reviewed")


def _gist(record: Record) -> Gist:
    return Gist.of(f"{record.text}\n{record.meta.get('quote') or ''}")


def _checksum(draft_id: str) -> str:
    return draft_id[-8:]  # the rest of an id spells out a source
