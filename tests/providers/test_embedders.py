"""One contract for every remote embedder, through its real SDK."""

import json
import sys

import numpy as np
import pytest

from efm.core.project import Project
from efm.providers import ProviderError
from efm.providers.chain import embedders
from efm.schema.config import resolve
from tests.providers.servers import KEY, Provider, bag_of_words

TOKEN = "ghp_" + "k3Jd9Xq2Lm8Vt5Rw1Zp7Yb4Nc6Hs0Fg2Ae9U"


@pytest.fixture(params=["gemini", "openai", "ollama"])
def name(request):
    return request.param


@pytest.fixture
def make(repo, server, name, monkeypatch):
    server.connect(repo, name, monkeypatch)

    def make(chosen=None, **settings):
        written = {"provider": name, "fallback": [], "providers": {name: chosen or {}}, **settings}
        (embedder,), _ = embedders(Project(repo.root), resolve({"embedding": written}))
        return embedder

    return make


def test_vectors_come_in_order_at_unit_length_in_batches(make, server):
    texts = [f"text number{n} and more" for n in range(7)]
    vectors = make(sync={"batch_size": 3}).documents(texts)
    expected = np.array([bag_of_words(text, server.dimensions) for text in texts])
    assert np.allclose(vectors, expected / np.linalg.norm(expected, axis=1, keepdims=True))
    assert [len(request.texts) for request in server.requests] == [3, 3, 1]
    assert KEY in str(server.requests[0].headers)


def test_no_batch_is_larger_than_the_provider_takes(make, server, name):
    assert len(make(sync={"batch_size": 5000}).documents(["a b"] * 300)) == 300
    assert max(len(request.texts) for request in server.requests) <= {"ollama": 256}.get(name, 100)


def test_queries_and_documents_are_told_apart(make, server, name):
    embedder = make()
    embedder.documents(["x"])
    embedder.query("x")
    document, query = (json.dumps(request.body) for request in server.requests)
    marks = {
        "gemini": ("RETRIEVAL_DOCUMENT", "RETRIEVAL_QUERY"),
        "ollama": ("search_document: x", "search_query: x"),
    }
    for_document, for_query = marks.get(name, ('["x"]', '["x"]'))
    assert for_document in document
    assert for_query in query


@pytest.mark.parametrize("name", ["gemini"])
def test_gemini_embedding_2_takes_prefixes_and_keeps_texts_apart(make, server):
    embedder = make({"model": "gemini-embedding-2"})
    assert len(embedder.documents(["one", "two"])) == 2
    embedder.query("three")
    assert server.texts == [
        "title: none | text: one",
        "title: none | text: two",
        "task: search result | query: three",
    ]
    assert "RETRIEVAL" not in str(server.requests)


def test_dimensions_are_asked_for_and_checked(make, server):
    assert make({"dimensions": 64}).query("x").shape == (64,)
    server.embed = lambda text, dimensions: [1.0] * 100
    with pytest.raises(ProviderError, match="64 dimensions"):
        make({"dimensions": 64}).query("x")


@pytest.mark.fault("Secrets")
def test_no_secret_private_empty_or_endless_text_is_sent(make, server):
    embedder = make()
    embedder.documents([f"use {TOKEN} here", "a <private>my salary</private> b", "", "é" * 50_000, "\ud800"])
    embedder.query(f"why is {TOKEN} refused")
    assert TOKEN not in str(server.requests)
    assert "salary" not in str(server.requests)
    assert all(0 < len(text.encode()) < 8192 for text in server.texts)


@pytest.mark.parametrize("status", [429, 503])
def test_a_passing_failure_is_retried(make, server, status):
    server.faults = [status, status]
    assert len(make().documents(["x"])) == 1
    assert len(server.requests) == 3


def test_a_retry_after_beyond_the_deadline_is_not_waited_for(make, server):
    server.fault, server.retry_after = 429, "3000"
    with pytest.raises(ProviderError, match="rate-limiting"):
        make().documents(["x"])
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("fault", "reason", "requests"),
    [
        (401, "refused the key", 1),
        (404, "HTTP 404", 1),
        (429, "rate-limiting", 3),
        (500, "HTTP 500", 3),
        ("html", "cannot be read", 1),
        ("short", "was sent 2 texts and returned 1", 1),
        ("ragged", "different lengths", 1),
        ("zero", "invalid vector", 1),
    ],
)
def test_a_failure_names_the_provider_and_the_cause(make, server, name, fault, reason, requests):
    server.fault = fault
    with pytest.raises(ProviderError, match=f"^{name} .*{reason}") as raised:
        make().documents(["one", "two"])
    assert KEY not in str(raised.value)
    assert len(server.requests) == requests


@pytest.mark.parametrize("fault", ["stall", "drip"])
def test_a_slow_server_is_given_up_on(make, server, fault):
    server.fault = fault
    with pytest.raises(ProviderError, match="did not answer in time"):
        make(query_timeout=0.3).query("x")


def test_a_server_that_is_down_is_named(make, repo, name, monkeypatch):
    with Provider() as gone:
        gone.connect(repo, name, monkeypatch)
    with pytest.raises(ProviderError, match=f"cannot be reached at {gone.url}"):
        make().query("x")


def test_a_missing_sdk_names_the_extra(make, name, monkeypatch):
    monkeypatch.setitem(sys.modules, f"efm.providers.adapters.{name}", None)
    with pytest.raises(ProviderError, match=f"`{name}` extra"):
        make().query("x")
