"""Search: the best level that can answer does, and says so."""

from __future__ import annotations

import os

from efm.core.errors import InvalidError
from efm.core.record import Record
from efm.core.text import count, well_formed
from efm.index.reader import ARCHIVED, DEPRECATED
from efm.providers import ProviderError
from efm.search import keyword, ranking, semantic
from efm.search.literal import literal_matches
from efm.text.terms import query_terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from efm.core.project import Project
    from efm.core.record import Json
    from efm.index.reader import Index
    from efm.schema.config import Config
    from efm.schema.entry import Entry

MODES = ("hybrid", "vector", "keyword", "basic")
MOST_HITS = 100
LONGEST_QUERY = 20_000  # characters; the rest of a pasted log is not read

_POOL = 120
_FEW_TERMS = 3
_FEW_TERMS_MARGIN = 0.08  # a few words, and above all unknown ones, land near something by chance more often


class Hit:
    """An entry that matched.

    `parts` add up to `score`. `terms` are the query's words that it has, `similarity` is how near its
    meaning is, and `replacement` is what stands in the place of a deprecated entry.
    """

    def __init__(self, record: Record, found: ranking.Candidate, replacement: Record | None) -> None:
        self.id = record.id
        self.score = found.score
        self.parts = found.parts
        self.terms = found.words.terms if found.words else []
        self.similarity = found.similarity
        self.record = record
        self.replacement = replacement
        self._entry: Entry | None = None

    @property
    def entry(self) -> Entry:
        if self._entry is None:
            from efm.schema.entry import Entry

            self._entry = Entry.model_validate(self.record.data)
        return self._entry

    def to_dict(self) -> Json:
        record = self.record
        about: Json = {"scope": record.scope, "archived": record.archived, "deprecated": record.deprecated}
        if self.replacement:
            about["replacement"] = {"id": self.replacement.id, "title": self.replacement.title}
        return {"id": self.id, "score": round(self.score, 4), **about, "entry": record.data}

    def __repr__(self) -> str:
        return f"Hit({self.id!r}, {self.score:.3f})"


class Results(list[Hit]):
    """The hits, best first. `mode` is the level that answered, and `reason` why a better one did not."""

    def __init__(self, hits: list[Hit], mode: str, reason: str | None = None) -> None:
        super().__init__(hits)
        self.mode = mode
        self.reason = reason


def search(
    project: Project,
    config: Config,
    index: Index,
    query: str,
    *,
    mode: str | None = None,
    limit: int | None = None,
    archive: bool = False,
) -> Results:
    """`mode` is the level to start at. `archive` also reaches deprecated entries."""
    if mode not in (None, *MODES):
        raise InvalidError(f"There is no search mode {mode!r}. Use {', '.join(MODES)}.")
    if limit is not None and not 1 <= limit <= MOST_HITS:
        raise InvalidError(f"A search returns from 1 to {MOST_HITS} hits, not {limit}.")
    query = well_formed(query[:LONGEST_QUERY].replace("\0", " ")).strip()
    query = query.replace(os.path.join(project.root, ""), "")  # entries name files from the root
    if not query:
        return Results([], mode or "keyword", "the query is empty")
    mode, meaning, reasons = _level(project, config, index, query, mode or MODES[0])
    if not index.newest():
        return Results([], mode, "the memory has no entries yet")
    found = _find(index, config, query, mode, meaning, archive)
    best = ranking.ordered(found, config.embedding.search)[: limit or config.search.max_results]
    if meaning and (waiting := sum(candidate.similarity is None for candidate in best)):
        reasons.append(
            f"{count(waiting, 'hit')} by keyword alone, until `efm sync` makes the missing vectors"
        )
    records = index.many(candidate.id for candidate in best)
    hits = [
        Hit(record, found, _replacement(index, record)) for record, found in zip(records, best, strict=True)
    ]
    return Results(hits, mode, "; ".join(reasons) or None)


def _level(
    project: Project, config: Config, index: Index, query: str, mode: str
) -> tuple[str, semantic.Similarities | None, list[str]]:
    """The first level from `mode` down that can answer, and the reasons for passing others over."""
    meaning, reasons = None, []
    if mode in ("hybrid", "vector"):
        try:
            meaning = semantic.compare(project, config, query)
            reasons += meaning.skipped
        except ProviderError as error:
            mode, reasons = "keyword", [str(error)]
    if mode in ("hybrid", "keyword") and not index.meta["fts"]:
        mode = "vector" if meaning else "basic"
        reasons.append(index.unusable or "this SQLite has no FTS5")
    return mode, meaning, reasons


def _find(
    index: Index, config: Config, query: str, mode: str, meaning: semantic.Similarities | None, archive: bool
) -> list[ranking.Candidate]:
    terms, last_state = query_terms(query), DEPRECATED if archive else ARCHIVED
    by_words = keyword.by_bm25 if index.meta["fts"] and mode != "basic" else keyword.by_scan
    words = by_words(index, terms, _POOL, retired=archive) if terms else {}
    literal = literal_matches(index, query, words, last_state)
    nearest = meaning.nearest(index, MOST_HITS, last_state) if meaning and terms else {}
    found = ranking.candidates(index, {*words, *literal}, nearest)
    similarities = meaning.of(candidate.text_key for candidate in found.values()) if meaning else {}
    for n, candidate in found.items():
        candidate.similarity = similarities.get(candidate.text_key)
        candidate.literal = literal.get(n, 0.0)
        if mode != "vector" or candidate.similarity is None:
            candidate.words = words.get(n)
    if not meaning:
        return ranking.by_words(list(found.values()))
    weights = config.embedding.search
    share = (
        weights.bm25_weight / (weights.bm25_weight + weights.vector_weight or 1) if mode == "hybrid" else 0
    )
    least = config.embedding.min_similarity + (_FEW_TERMS_MARGIN if len(terms) <= _FEW_TERMS else 0)
    return ranking.by_meaning(list(found.values()), share, least)


def _replacement(index: Index, record: Record) -> Record | None:
    """The end of the chain of successors, as far as this store knows it."""
    seen, last = {record.id}, record
    while last.deprecated and last.superseded_by and last.superseded_by not in seen:
        seen.add(last.superseded_by)
        last = index.get(last.superseded_by) or last
    return None if last is record else last
