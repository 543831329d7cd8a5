"""Which entries are worth comparing: a few neighbours of each, found at a bounded cost per entry."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

NEIGHBOURS = 4
_LEAST_SHARE = 40
_POSTINGS = 500  # the entries that one entry's words are followed to
_SMALL = 2000  # up to this many entries, each gets twice the neighbours
_LEAF = 2048  # rows that are compared all against all
_TREES = 4

# The mean cosine of fewer vectors than this says more about the entries than the model, so it counts less.
_ENOUGH_FOR_BASELINE = 20
_USUAL_BASELINE = 0.2  # a little over the mean cosine of one project's entries with the default model

Pairs = NDArray[np.int64]  # a row of two positions for each pair, the lower first


class Words:
    """TF-IDF cosine between entries, each given as its distinct terms."""

    def __init__(self, topics: Sequence[Sequence[str]]) -> None:
        self._kept = NEIGHBOURS * (2 if len(topics) <= _SMALL else 1)
        self._counts = counts = Counter(term for terms in topics for term in terms)
        # The ten imagined entries keep a shared word from weighing nothing in a store of two.
        self._weights = {term: math.log((len(topics) + 10) / n) ** 2 for term, n in counts.items()}
        self._terms = [tuple(sorted((t for t in ts if counts[t] > 1), key=self._rarity)) for ts in topics]
        self._norms = [math.sqrt(sum(self._weights[term] for term in terms)) or 1.0 for terms in topics]

    def _rarity(self, term: str) -> tuple[bool, int, str]:
        return term[0].isdigit(), self._counts[term], term  # rules that conflict often differ in a number

    def cosine(self, one: int, other: int) -> float:
        common = set(self._terms[one]).intersection(self._terms[other])
        return math.fsum(map(self._weights.__getitem__, common)) / (self._norms[one] * self._norms[other])

    def pairs(self) -> tuple[Pairs, NDArray[np.float64]]:
        """Each entry with its nearest, and their cosines. In a large store it follows the rarest words."""
        # In this order, entries with the same rare words lie side by side in every posting list.
        order = sorted(range(len(self._terms)), key=self._terms.__getitem__)
        lists: dict[str, list[int]] = defaultdict(list)
        for row in order:
            for term in self._terms[row]:
                lists[term].append(row)
        postings = {term: np.array(rows, dtype=np.int32) for term, rows in lists.items()}
        norms, passed = np.array(self._norms), Counter[str]()
        found: dict[int, float] = {}
        for row in order:
            others = self._shortlist(row, postings, passed, norms)
            passed.update(self._terms[row])
            scored = sorted(
                ((self.cosine(row, other), other) for other in others if other != row), reverse=True
            )
            for score, other in scored[: self._kept]:
                found[min(row, other) * len(order) + max(row, other)] = score
        pairs = np.divmod(np.fromiter(found, np.int64), len(order))
        return np.column_stack(pairs), np.fromiter(found.values(), np.float64)

    def _shortlist(
        self,
        row: int,
        postings: dict[str, NDArray[np.int32]],
        passed: Counter[str],
        norms: NDArray[np.float64],
    ) -> list[int]:
        """`passed` gives the row's own place in each list, around which a long list is cut."""
        terms, room, parts = self._terms[row], _POSTINGS, []
        if not terms:
            return []
        for left, term in zip(range(len(terms), 0, -1), terms, strict=True):
            if room <= 0:
                break
            share = max(room // min(left, 3), _LEAST_SHARE)
            start = max(0, min(passed[term] - share // 2, len(postings[term]) - share))
            parts.append(postings[term][start : start + share])
            room -= len(parts[-1])
        rows, places = np.unique(np.concatenate(parts), return_inverse=True)
        if len(rows) > (most := self._kept + 6):
            weights = np.repeat(
                [self._weights[term] for term in terms[: len(parts)]], [len(part) for part in parts]
            )
            rows = rows[np.argpartition(np.bincount(places, weights) / norms[rows], -most)[-most:]]
        return list(rows.tolist())


class Meanings:
    """The cosines of entries' vectors. `names` gives the entries' positions, and `ids` the matrix's rows."""

    def __init__(self, names: Sequence[str], ids: Sequence[str], matrix: NDArray[np.float32]) -> None:
        row_of = {name: row for row, name in enumerate(ids)}
        self._rows = np.array([row_of.get(name, -1) for name in names])
        self._matrix = matrix
        mean, trust = matrix.mean(axis=0), min(1.0, len(ids) / _ENOUGH_FOR_BASELINE)
        # The cosine of two entries taken at random, which differs from model to model.
        self.baseline = trust * min(float(mean @ mean), 0.9) + (1 - trust) * _USUAL_BASELINE

    def pairs_beyond(self, known: Pairs) -> Pairs:
        """Each entry with its nearest, where that pair is not known yet."""
        embedded = np.flatnonzero(self._rows >= 0)
        positions = np.full(len(self._matrix), -1)
        positions[self._rows[embedded]] = embedded
        pairs = np.sort(positions[vector_pairs(self._matrix)], axis=1)
        code = np.array([len(self._rows), 1])
        new: Pairs = pairs[(pairs[:, 0] >= 0) & ~np.isin(pairs @ code, known @ code)]
        return new

    def cosines(self, pairs: Pairs) -> NDArray[np.float64]:
        """NaN where an entry has no vector."""
        rows, cosines = self._rows[pairs], np.empty(len(pairs))
        for start in range(0, len(rows), _LEAF):
            ones, others = rows[start : start + _LEAF].T
            cosines[start : start + _LEAF] = np.einsum("ij,ij->i", self._matrix[ones], self._matrix[others])
        cosines[rows.min(axis=1) < 0] = np.nan
        return cosines


def vector_pairs(matrix: NDArray[np.float32]) -> Pairs:
    """Each unit row with its nearest. A large matrix is halved at random into leaves, several times over."""
    size = len(matrix)
    trees = 1 if size <= _LEAF else _TREES
    random = np.random.default_rng(0)
    best = np.zeros((size, trees, NEIGHBOURS), dtype=np.int64)
    scores = np.full(best.shape, -np.inf, dtype=np.float32)
    for tree in range(trees):
        for rows in _leaves(matrix, np.arange(size), random):
            block = matrix[rows] @ matrix[rows].T
            np.fill_diagonal(block, -np.inf)
            for rank in range(NEIGHBOURS):
                cells = np.arange(len(rows)), block.argmax(axis=1)
                best[rows, tree, rank], scores[rows, tree, rank] = rows[cells[1]], block[cells]
                block[cells] = -np.inf
    chosen = np.repeat(np.arange(size), NEIGHBOURS).reshape(size, NEIGHBOURS)
    for row in range(size):
        nearest = dict(zip(best[row].ravel().tolist(), scores[row].ravel().tolist(), strict=True))
        others = sorted(nearest, key=nearest.__getitem__, reverse=True)[:NEIGHBOURS]
        chosen[row, : len(others)] = others
    own = np.arange(size)[:, None]
    codes = (np.minimum(own, chosen) * size + np.maximum(own, chosen))[chosen != own]
    return np.column_stack(np.divmod(np.unique(codes), size))


def _leaves(
    matrix: NDArray[np.float32], rows: NDArray[np.int64], random: np.random.Generator
) -> Iterator[NDArray[np.int64]]:
    if len(rows) <= _LEAF:
        yield rows
        return
    one, other = random.choice(rows, 2, replace=False)
    direction = matrix[one] - matrix[other]
    chunks = (rows[start : start + _LEAF] for start in range(0, len(rows), _LEAF))
    ordered = rows[np.argsort(np.concatenate([matrix[chunk] @ direction for chunk in chunks]), kind="stable")]
    yield from _leaves(matrix, ordered[: len(rows) // 2], random)
    yield from _leaves(matrix, ordered[len(rows) // 2 :], random)
