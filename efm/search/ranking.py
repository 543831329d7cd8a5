"""From what keywords, vectors and literal matches found to an order: relevance first, then boosts."""

from __future__ import annotations

from efm.index import fulltext
from efm.index.reader import Index

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable

    from efm.schema.sections.search import Ranking
    from efm.search.keyword import Match

_UNRELATED = 0.1  # the similarity that two texts have by chance
_CONVINCING = 0.35  # a best similarity below this is not scaled up to a perfect score
_MOST_OF_THE_QUERY = 0.5  # coverage from which words alone are evidence
_SHARE_OF_BEST = 0.35  # every entry has some similarity, so those far behind the best are left out


class Candidate:
    """An entry that some level found. `parts` add up to its score."""

    def __init__(self, id: str, text_key: str, state: int, urgency: int, confidence: float) -> None:
        self.id = id
        self.text_key = text_key
        self.state = state
        self.urgency = urgency
        self.confidence = confidence
        self.words: Match | None = None
        self.similarity: float | None = None
        self.literal = 0.0
        self.parts: dict[str, float] = {}

    @property
    def score(self) -> float:
        return sum(self.parts.values())


def candidates(index: Index, numbers: Iterable[int], ids: Iterable[str]) -> dict[int, Candidate]:
    """By `entries.n`."""
    return {n: Candidate(*row) for n, row in fulltext.standings(index, list(numbers), list(ids)).items()}


def by_words(found: list[Candidate]) -> list[Candidate]:
    for candidate in found:
        if candidate.words:
            candidate.parts["keyword"] = candidate.words.score
    return found


def by_meaning(found: list[Candidate], keyword_share: float, least_similarity: float) -> list[Candidate]:
    """Scale each kind of score by its best, and mix them. Scaling alone would make the best of nothing look
    perfect, so a weak best stays weak, and a query that no entry is near finds nothing."""
    nearest = max((c.similarity for c in found if c.similarity is not None), default=0.0)
    coverage = max((c.words.coverage for c in found if c.words), default=0.0)
    if nearest < least_similarity:
        found = [c for c in found if c.literal or c.similarity is None or _has_most_words(c)]
    trust = min(coverage / _MOST_OF_THE_QUERY, 1.0) ** 0.5
    for candidate in found:
        keyword = candidate.words.score * trust if candidate.words else 0.0
        if candidate.similarity is None:  # saved a moment ago: its words stand in for its vector
            candidate.parts["keyword"] = keyword
            continue
        if keyword_share:
            candidate.parts["keyword"] = keyword_share * keyword
        vector = max(candidate.similarity - _UNRELATED, 0.0) / (max(nearest, _CONVINCING) - _UNRELATED)
        candidate.parts["vector"] = (1 - keyword_share) * vector
    cut = _SHARE_OF_BEST * max((candidate.score for candidate in found), default=0.0)
    return [c for c in found if c.literal or c.score >= cut or _has_most_words(c)]


def ordered(found: list[Candidate], weights: Ranking) -> list[Candidate]:
    """The hits, best first. Boosts order hits and never make one; a weaker match gets less of its boost."""
    hard = {0: weights.hard_s1_boost, 1: weights.hard_s2_boost, 2: weights.hard_s3_boost}
    for candidate in found:
        if candidate.literal:
            candidate.parts["literal"] = candidate.literal
    hits = [candidate for candidate in found if candidate.score > 0 and candidate.score >= weights.min_score]
    best = min(max((hit.score for hit in hits), default=1.0), 1.0)
    for hit in hits:
        share = min(hit.score / best, 1.0)
        hit.parts["hard"] = share * hard.get(hit.urgency, 0.0)
        hit.parts["confidence"] = share * weights.confidence_weight * hit.confidence
    return sorted(hits, key=lambda hit: (-round(hit.score, 6), hit.state, hit.id))


def _has_most_words(candidate: Candidate) -> bool:
    return candidate.words is not None and candidate.words.coverage >= _MOST_OF_THE_QUERY
