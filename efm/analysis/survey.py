"""Comparing every entry with its neighbours: the one pass that evolution and reasoning both draw on."""

from __future__ import annotations

import math
from collections import OrderedDict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from efm.store import Store
from efm.text.claims.claim import Claim
from efm.text.claims.verdict import Verdict, judge

if TYPE_CHECKING:
    from efm.providers.embedding import Vectors

# TF-IDF cosine under which no pair is a sure finding, so that its sentences need not be read.
_WORTH_READING = 0.1
_AT_ONCE = 10_000  # pairs
_KEPT_READ = 25_000  # claims


class Compared(NamedTuple):
    """`ids` keep the order of the claims. `closeness` runs from 0 to 1, by words and perhaps by meaning."""

    ids: tuple[str, str]
    verdict: Verdict
    closeness: float
    by_meaning: bool


def survey(
    store: Store, claims: Sequence[Claim], *, vectors: bool = False, threshold: float | None = None
) -> Iterator[Compared]:
    """The verdict on each pair of neighbours. `threshold` replaces the settings' likeness of a duplicate.

    A large store has half a million pairs, so they wait in arrays, and a caller keeps only those it needs.
    """
    if len(claims) < 2:
        return
    import numpy as np  # slow to import, and a run after one save needs none

    from efm.analysis.nearest import Meanings, Words

    words = Words([claim.topic() for claim in claims])
    pairs, by_words = words.pairs()
    by_meaning, baseline = np.full(len(pairs), np.nan), 0.0
    if stored := _stored_vectors(store) if vectors else None:
        meanings = Meanings([claim.id for claim in claims], *stored)
        more = meanings.pairs_beyond(pairs)
        pairs = np.concatenate([pairs, more])
        by_words = np.concatenate([by_words, [words.cosine(*pair.tolist()) for pair in more]])
        by_meaning, baseline = meanings.cosines(pairs), meanings.baseline
        del meanings, stored
    del words

    def rows() -> Iterator[tuple[Claim, Claim, float, float]]:
        for at in range(0, len(pairs), _AT_ONCE):
            columns = (column[at : at + _AT_ONCE].tolist() for column in (*pairs.T, by_words, by_meaning))
            for one, other, lexical, cosine in zip(*columns, strict=True):
                yield claims[one], claims[other], lexical, cosine

    threshold = store.config.automation.dedup_threshold if threshold is None else threshold
    same, unread = store.config.embedding.dedup_threshold, Verdict("distinct", "", 0.0)
    read = _Read()
    for one, other, lexical, cosine in rows():
        verdict = unread
        if lexical >= _WORTH_READING or one.statement == other.statement:
            verdict = judge(one, other, threshold=threshold, same_meaning=cosine >= same)
            read.note(one, other)
        near = not math.isnan(cosine)
        closeness = (lexical + 2 * max(0.0, (cosine - baseline) / (1 - baseline))) / 3 if near else lexical
        yield Compared((one.id, other.id), verdict, closeness, near)


def _stored_vectors(store: Store) -> tuple[list[str], Vectors] | None:
    """No model is loaded."""
    from efm.store import vectors

    return vectors.matrix(store) if store.config.embedding.enabled else None


class _Read:
    """The claims whose sentences have been read. Only the latest keep the result, which is large."""

    def __init__(self) -> None:
        self._claims: OrderedDict[Claim, None] = OrderedDict()

    def note(self, *claims: Claim) -> None:
        for claim in claims:
            if claim.is_read:
                self._claims[claim] = None
                self._claims.move_to_end(claim)
        while len(self._claims) > _KEPT_READ:
            self._claims.popitem(last=False)[0].release()
