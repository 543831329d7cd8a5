"""One entry against its neighbours in the index, at a cost that does not grow with the store."""

from __future__ import annotations

import math
from collections import defaultdict
from itertools import combinations

from efm.core.record import Record
from efm.index import fulltext
from efm.index.reader import Index
from efm.store.store import Store
from efm.text.claims.claim import Claim, topic
from efm.text.claims.verdict import Verdict, judge
from efm.text.terms import query_terms

_TERMS = 24
_POSTINGS = 200  # the entries that one word is followed to
_COMMON = 5  # the words too common for that, which are then asked for in threes
_CANDIDATES = 20


def compare(store: Store, index: Index, record: Record) -> list[tuple[Record, Verdict]]:
    """The live entries nearest to this one, the most alike first, each with the verdict on the pair."""
    claim, threshold = Claim(record), store.config.automation.dedup_threshold
    others = [other for other in index.many(_candidates(index, record)) if other.id != record.id]
    judged = [(other, judge(claim, Claim(other), threshold=threshold)) for other in others]
    return sorted(judged, key=lambda pair: (-pair[1].similarity, pair[0].id))


def _candidates(index: Index, record: Record) -> list[str]:
    text = f"{record.rule or ''} {record.title}"[:1000]
    terms = list({topic(term)[0]: term for term in query_terms(text) if topic(term)}.values())[:_TERMS]
    votes: dict[int, float] = defaultdict(float)
    common = {}
    for term in terms:
        rows = fulltext.headed_by(index, [term], _POSTINGS)
        if len(rows) == _POSTINGS:
            common[term] = rows[0] - rows[-1]  # the further its latest entries are spread, the rarer it is
        for row in rows:
            votes[row] += 1 / math.log(2 + len(rows))
    # One word of the three may be the very one in which a contradiction differs, hence every choice.
    rarest = sorted(common, key=common.__getitem__, reverse=True)[:_COMMON]
    for group in combinations(rarest, 3):
        rows = fulltext.headed_by(index, list(group), _POSTINGS)
        for row in rows:
            votes[row] += 1 / math.log(2 + len(rows))
    best = sorted(votes, key=votes.__getitem__, reverse=True)[: 2 * _CANDIDATES]
    ids = fulltext.live_ids(index, best)
    return [ids[row] for row in best if row in ids][:_CANDIDATES]
