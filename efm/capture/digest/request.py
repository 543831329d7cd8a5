"""Which digest is asked for, and the page that answers."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

from efm.capture.digest import documents, history, pages
from efm.capture.digest.conversations import Conversations
from efm.capture.digest.item import Item
from efm.capture.digest.judged import Judged, unjudged
from efm.core.errors import InvalidError
from efm.drafts.transcript import Transcripts
from efm.store import Store


@dataclass(frozen=True)
class Request:
    transcript: str | None = None
    history: bool = False
    documents: bool = False
    path: str | None = None

    def __post_init__(self) -> None:
        if (self.transcript is not None) + self.history + self.documents > 1:
            raise InvalidError("A digest is of a transcript, the history or the documents. Ask for one.")


def answer(
    store: Store, transcripts: Transcripts, request: Request, *, everything: bool, mark: str | None
) -> pages.Page:
    if mark is not None:
        if everything:
            raise InvalidError("A digest of everything marks nothing. Leave out one of the two.")
        pages.mark_judged(store, mark)
    items = _items(store, transcripts, request, Judged() if everything else Judged.so_far(store.project))
    page = pages.whole(items) if everything else pages.next_page(store, items)
    return replace(page, notices=items.notices) if isinstance(items, Conversations) else page


def _items(store: Store, transcripts: Transcripts, request: Request, judged: Judged) -> Iterable[Item]:
    if request.history:
        return history.items(store, judged.keys)
    if request.documents:
        return documents.items(store, judged.keys, request.path)
    if request.transcript is not None:
        return Conversations(store, transcripts, [request.transcript], judged, named=True)
    return Conversations(store, transcripts, unjudged(store.project, transcripts, judged), judged)
