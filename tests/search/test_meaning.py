"""Hybrid and vector search with the real default model."""

import pytest

from efm.index import projection
from efm.index.reader import Index
from efm.search.query import search
from tests.providers.fixtures import store_of

URGENT = {"classification": "hard", "severity": "S1"}


@pytest.fixture
def known(repo, model):
    names = {
        "tyres": repo.add("Automobiles need their tyres replaced before winter"),
        "migrations": repo.add("Database migrations run inside one transaction", **URGENT),
        "secrets": repo.add("Credentials are loaded from the vault at startup", **URGENT),
    }
    repo.configure(embedding={})
    repo.memory.sync()
    return names


def ids(hits):
    return [hit.id for hit in hits]


@pytest.mark.parametrize("mode", ["hybrid", "vector"])
def test_a_paraphrase_is_found_and_urgent_strangers_are_not(repo, known, mode):
    hits = repo.memory.search("car wheels in cold weather", mode=mode)
    assert (hits.mode, hits.reason, ids(hits)) == (mode, None, [known["tyres"]])
    assert repo.memory.search("car wheels in cold weather", mode="keyword") == []


@pytest.mark.parametrize("query", ["how do I bake one sourdough loaf", "zzqx", "jazz piano", "?"])
def test_a_query_about_nothing_here_finds_nothing(repo, known, query):
    hits = repo.memory.search(query)
    assert (hits.mode, hits) == ("hybrid", [])


def test_the_weights_are_settings(repo, known):
    (hit,) = repo.memory.search("winter tyres")
    assert (hit.parts["keyword"], hit.parts["vector"]) == pytest.approx((0.4, 0.6))
    repo.configure(embedding={"search": {"bm25_weight": 0.9, "vector_weight": 0.1}})
    (hit,) = repo.memory.search("winter tyres")
    assert (hit.parts["keyword"], hit.parts["vector"]) == pytest.approx((0.9, 0.1))


def test_a_new_entry_is_found_by_keyword_at_once_and_by_meaning_behind_the_save(repo, known):
    new = repo.add("Snow chains for winter live in the boot")
    hits = repo.memory.search("chains winter")
    assert (hits.mode, hits[0].id, hits[0].similarity) == ("hybrid", new, None)
    assert "1 hit by keyword alone" in hits.reason
    assert new not in ids(repo.memory.search("traction on icy roads"))
    repo.drain()
    assert new in ids(repo.memory.search("traction on icy roads"))


def test_archived_entries_stay_searchable_by_meaning_and_deprecated_ones_on_request(repo, known):
    repo.memory.archive(known["tyres"])
    (hit,) = repo.memory.search("car wheels in cold weather")
    assert hit.record.archived
    repo.memory.deprecate(known["tyres"])
    assert repo.memory.search("car wheels in cold weather") == []
    assert ids(repo.memory.search("car wheels in cold weather", archive=True)) == [known["tyres"]]


def test_without_full_text_search_vectors_still_answer(repo, known):
    store, db = store_of(repo), projection.blank(":memory:", fts=False)
    projection.catch_up(db, store.project, store.logs)
    hits = search(store.project, store.config, Index(db, store.project), "car wheels in cold weather")
    assert (hits.mode, ids(hits)) == ("vector", [known["tyres"]])
    assert "no FTS5" in hits.reason


def test_an_entry_is_found_by_the_meaning_of_a_situation_added_later(repo, known):
    query = "give the customers a new field for birthdays"
    assert known["migrations"] not in ids(repo.memory.search(query, mode="vector"))
    repo.memory.update(known["migrations"], {"situations": ["add a date of birth column to the users table"]})
    repo.memory.sync()
    assert ids(repo.memory.search(query, mode="vector"))[0] == known["migrations"]
