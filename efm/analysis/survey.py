"""Comparing every entry with its neighbours: the one pass that evolution and reasoning both draw on."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from efm.core.record import Record
from efm.store import Store
from efm.text.claims.claim import Claim
from efm.text.claims.verdict import Verdict, judge

if TYPE_CHECKING:
    from efm.analysis.nearest import Pair

# TF-IDF cosine under which no pair is a sure finding, so that its sentences need not be read.
_WORTH_READING = 0.1
# The mean cosine of fewer vectors than this says more about the entries than the model, so it counts less.
_ENOUGH_FOR_BASELINE = 20
_USUAL_BASELINE = 0.2  # a little over the mean cosine of one project's entries with the default model


class Compared(NamedTuple):
    """`ids` keep the order of the claims. `closeness` runs from 0 to 1, by words and perhaps by meaning."""

    ids: tuple[str, str]
    verdict: Verdict
    closeness: float
    by_meaning: bool


class Nearness(NamedTuple):
    cosine: float
    scaled: float  # 0 for two entries taken at random, whichever model made the vectors


def live_records(store: Store) -> list[Record]:
    return [record for record in store.records() if not record.archived]


def live_claims(store: Store) -> list[Claim]:
    return store.read(lambda index: [Claim(record) for record in index.records() if not record.archived])


def survey(
    store: Store, claims: Sequence[Claim], *, vectors: bool = False, threshold: float | None = None
) -> list[Compared]:
    """The verdict on each pair of neighbours. `threshold` replaces the settings' likeness of a duplicate."""
    if len(claims) < 2:
        return []
    from efm.analysis.nearest import Words  # numpy is slow to import, and a run after one save needs none

    words = Words([claim.topic() for claim in claims])
    by_words = words.pairs()
    by_meaning = _by_meaning(store, claims, list(by_words)) if vectors else {}
    threshold = store.config.automation.dedup_threshold if threshold is None else threshold
    unread = Verdict("distinct", "", 0.0)
    found = []
    pairs = list(dict.fromkeys([*by_words, *by_meaning]))
    last_use = {row: pair for pair in pairs for row in pair}
    for pair in pairs:
        one, other = claims[pair[0]], claims[pair[1]]
        lexical = by_words.get(pair) or words.cosine(*pair)
        near = by_meaning.get(pair)
        same = near is not None and near.cosine >= store.config.embedding.dedup_threshold
        worth = lexical >= _WORTH_READING or one.statement == other.statement
        verdict = judge(one, other, threshold=threshold, same_meaning=same) if worth else unread
        closeness = (lexical + 2 * near.scaled) / 3 if near else lexical
        found.append(Compared((one.id, other.id), verdict, closeness, near is not None))
        for row in pair:
            if last_use[row] is pair:
                claims[row].release()
    return sorted(found, key=lambda compared: compared.ids)


def _by_meaning(store: Store, claims: Sequence[Claim], wanted: list[Pair]) -> dict[Pair, Nearness]:
    """The wanted pairs and each entry's nearest by vector, so far as both have one. No model is loaded."""
    from efm.analysis.nearest import vector_pairs
    from efm.store import vectors

    if not store.config.embedding.enabled or (stored := vectors.matrix(store)) is None:
        return {}
    ids, matrix = stored
    positions = {claim.id: position for position, claim in enumerate(claims)}
    position_of = {row: positions[name] for row, name in enumerate(ids) if name in positions}
    row_of = {position: row for row, position in position_of.items()}
    pairs = [(a, b) for a, b in wanted if a in row_of and b in row_of]
    for one, other in vector_pairs(matrix):
        if one in position_of and other in position_of:
            first, second = sorted((position_of[one], position_of[other]))
            pairs.append((first, second))
    mean = matrix.mean(axis=0)
    trust = min(1.0, len(ids) / _ENOUGH_FOR_BASELINE)
    baseline = trust * min(float(mean @ mean), 0.9) + (1 - trust) * _USUAL_BASELINE
    cosines = {(a, b): float(matrix[row_of[a]] @ matrix[row_of[b]]) for a, b in pairs}
    return {pair: Nearness(c, max(0.0, (c - baseline) / (1 - baseline))) for pair, c in cosines.items()}
