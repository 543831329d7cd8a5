"""One entry against its neighbours in the index, at a cost that does not grow with the store."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Collection
from itertools import combinations

from efm.analysis.advice import command
from efm.core.links import targets
from efm.core.notices import Notice
from efm.core.record import Record, is_private_to
from efm.core.text import one_line
from efm.index import fulltext
from efm.index.reader import Index
from efm.log.files import WRITABLE_SCOPES
from efm.store import Store
from efm.text.claims.claim import Claim, topic
from efm.text.claims.verdict import Verdict, judge
from efm.text.terms import query_terms

_MOST_OF_A_BATCH = 50  # entries that are compared with their neighbours; `evolve` does the rest
_TERMS = 24
_POSTINGS = 200  # the entries that one word is followed to
_COMMON = 5  # the words too common for that, which are then asked for in threes
_CANDIDATES = 20
_RELATED = 0.4
_SHOWN = 3


def remarks(store: Store, record: Record, later: Collection[str] = ()) -> list[str]:
    """What someone who has just saved this entry should know about its neighbours.

    `later` are the ids that follow it in its batch, so that each pair is remarked on once.
    """
    if record.deprecated or record.archived:
        return []
    compared = store.read(lambda index: compare(store, index, record))
    found = [(other, verdict) for other, verdict in compared if other.id not in later]
    lines = []
    for other, verdict in found:
        named = f'{other.id} "{one_line(other.title, 80)}"'
        if verdict.kind == "contradiction" and store.config.reasoning.contradiction_detection:
            step = _retiring("If it replaces that one", other, record)
            lines.append(f"seems to contradict {named} ({one_line(verdict.reason, 80)}).{step}")
        elif verdict.kind == "duplicate":
            lines.append(f"near-duplicate of {named}.{_retiring('To keep only that one', record, other)}")
    linked = set(targets(record))
    related = [
        f'{other.id} "{one_line(other.title, 60)}"'
        for other, verdict in found
        if verdict.kind in ("doubt", "distinct") and verdict.similarity >= _RELATED
        if not linked & {other.id, other.title} and not is_private_to(other.scope, record.scope)
    ]
    hint = f"related to {', '.join(related[:_SHOWN])}. If they agree, add the id to this entry's `links`."
    return lines[:_SHOWN] + [hint] * bool(related)


def _retiring(purpose: str, old: Record, by: Record) -> str:
    """The command, unless it would be refused."""
    possible = old.scope in WRITABLE_SCOPES and not is_private_to(by.scope, old.scope)
    return f" {purpose}: {command('deprecate', old.id, '--by', by.id)}" if possible else ""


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


def remark_on(store: Store, added: list[Record]) -> None:
    """Leave the `remarks` on a batch of new entries among the store's notices."""
    compared = added[:_MOST_OF_A_BATCH]
    for done, record in enumerate(compared, 1):
        later = {other.id for other in compared[done:]}  # so that a pair is mentioned once
        store.notices += [Notice("warning", text, record.id) for text in remarks(store, record, later)]
