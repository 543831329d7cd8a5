"""The vector store, filled from a loopback provider that counts what it is sent."""

import threading
import time

import numpy as np
import pytest

from efm.index.vectors import VectorFile
from efm.search.semantic import similar
from efm.store import vectors
from tests.providers.fixtures import store_of
from tests.providers.servers import Provider, bag_of_words
from tests.support import entry


@pytest.fixture(autouse=True)
def remote(repo, server, monkeypatch):
    server.connect(repo, "ollama", monkeypatch)
    use(repo)


def use(repo, model="first", **settings):
    chosen = {
        "provider": "ollama",
        "fallback": [],
        "providers": {"ollama": {"model": f"nomic-embed-{model}"}},
    }
    repo.configure(embedding={**chosen, "sync": {"batch_size": 2}, **settings})


def add(repo, *titles):
    repo.append(*(entry(title, id=title.split()[0], rule=None, content=[]) for title in titles))


def fill(repo, **options):
    return vectors.fill(store_of(repo), download=False, **options)


def sent(server, word):
    return sum(word in text and "search_document" in text for text in server.texts)


def nearest(repo, text, limit=5):
    store = store_of(repo)
    return store.read(lambda index: similar(store.project, store.config, index, text, limit))


def stored(repo):
    return sum(map(len, VectorFile.every(store_of(repo).project)))


def test_unchanged_text_is_never_embedded_again(repo, server):
    name = repo.add("Alpha is first")
    repo.commit()
    fill(repo)
    repo.git("switch", "-qc", "other")
    repo.memory.update(name, {"title": "Beta is second", "rule": "Beta"})
    repo.commit()
    fill(repo)
    for branch, title in (("main", "Alpha is first"), ("other", "Beta is second")):
        repo.git("switch", "-q", branch)
        assert repo.memory.search(title, mode="vector")[0].similarity > 0.5
        repo.memory.sync(full=True)
    repo.memory.update(name, {"classification": "hard", "severity": "S1"})
    assert fill(repo) == ""
    assert (sent(server, "Alpha"), sent(server, "Beta")) == (1, 1)


def test_entries_with_one_text_share_a_vector(repo, server):
    repo.append(entry("Twin text", id="a"), entry("Twin text", id="b"))
    fill(repo)
    assert sent(server, "Twin") == 1
    assert [name for name, _ in nearest(repo, "twin text")] == vectors.matrix(store_of(repo))[0] == ["a", "b"]


@pytest.mark.fault("Vectors")
@pytest.mark.parametrize("dimensions", [256, 64])
def test_another_model_never_meets_the_first_ones_vectors(repo, server, dimensions):
    add(repo, "alpha one", "beta two")
    fill(repo)
    use(repo, "second")
    server.dimensions, server.embed = dimensions, lambda text, size: bag_of_words(text, size)[::-1]
    hits = repo.memory.search("alpha")
    assert (hits.mode, hits[0].id, vectors.matrix(store_of(repo))) == ("keyword", "alpha", None)
    assert "2 entries embedded" in fill(repo)
    assert nearest(repo, "alpha one")[0] == ("alpha", pytest.approx(1, abs=0.01))
    use(repo, "first")
    assert fill(repo) == ""


@pytest.mark.fault("Vectors")
@pytest.mark.parametrize("noticed_by", ["search", "save"])
def test_a_model_that_changes_size_under_its_name_starts_again(repo, server, noticed_by):
    add(repo, "alpha one", "beta two")
    fill(repo)
    server.dimensions = 64
    if noticed_by == "search":
        hits = repo.memory.search("alpha")
        assert (hits.mode, hits[0].id) == ("keyword", "alpha")
        assert "another length" in hits.reason
    add(repo, "gamma three")
    fill(repo)
    assert vectors.matrix(store_of(repo))[1].shape == (3, 64)


@pytest.mark.fault("Vectors")
def test_a_failing_embedder_costs_a_save_nothing(repo, server):
    repo.add("Alpha is first")
    fill(repo)
    server.fault = 500
    new = repo.add("Beta is second")
    assert "HTTP 500" in fill(repo)
    hits = repo.memory.search("beta")
    assert (hits.mode, hits[0].id, vectors.pending(store_of(repo))) == ("keyword", new, 1)
    assert "HTTP 500" in hits.reason
    server.fault = None
    assert "1 entry embedded" in fill(repo)


def test_a_sync_reports_progress_and_resumes(repo, server):
    add(repo, *(f"item{n} text" for n in range(7)))
    assert "7 left" in fill(repo, deadline=time.monotonic())

    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fill(repo, progress=interrupt)
    steps = []
    fill(repo, progress=lambda *step: steps.append(step))
    assert (steps, sent(server, "item")) == ([(2, 3), (3, 3)], 7)


def test_two_fills_at_once_embed_each_text_once(repo, server):
    add(repo, *(f"item{n} text" for n in range(9)))
    threads = [threading.Thread(target=fill, args=(repo,)) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert sent(server, "item") == stored(repo) == 9


def test_the_fallback_fills_its_own_space_and_answers_until_the_first_is_complete(repo, server, monkeypatch):
    add(repo, *(f"item{n} text" for n in range(5)))
    use(repo, fallback=["openai"])
    with Provider() as second:
        second.connect(repo, "openai", monkeypatch)
        second.dimensions = 128
        server.faults = [None] * 4 + [400]  # one batch, and the three that measure the baseline, succeed
        assert "5 entries embedded with openai" in fill(repo)
        hits = repo.memory.search("item0 text")
        assert (hits.mode, second.texts[-1]) == ("hybrid", "item0 text")
        assert "not complete" in hits.reason
        assert "3 entries embedded with ollama" in fill(repo)
        assert repo.memory.search("item0 text").reason is None
        server.fault = 400
        hits = repo.memory.search("item1 text")
        assert (hits.mode, hits[0].id) == ("hybrid", "item1")
        assert "HTTP 400" in hits.reason


def test_a_model_that_finds_everything_alike_is_put_on_the_common_scale(repo, server):
    server.embed = lambda text, size: [*bag_of_words(text, size - 1), 5 * len(text.split()) ** 0.5]
    add(repo, "alpha keys expire after one hour")
    fill(repo)
    assert repo.memory.search("penguins swim under thick polar ice") == []
    assert repo.memory.search("keys expire", mode="vector")[0].id == "alpha"


@pytest.mark.parametrize("damage", ["torn", "garbage", "deleted", "facts"])
def test_damage_is_repaired_by_the_next_fill(repo, damage):
    add(repo, "alpha one", "beta two", "gamma three")
    fill(repo)
    (file,) = (repo.root / ".memory/cache/vectors").glob("*.json" if damage == "facts" else "*.vec")
    data = file.read_bytes()
    file.write_bytes(data[:-7] if damage == "torn" else b"\xff" * len(data))
    if damage == "deleted":
        file.unlink()
    assert repo.memory.search("alpha")[0].id == "alpha"
    fill(repo)
    for title in ("alpha one", "beta two", "gamma three"):
        assert nearest(repo, title)[0] == (title.split()[0], pytest.approx(1, abs=0.01))


def test_old_texts_neither_crowd_out_entries_nor_pile_up(repo, monkeypatch):
    use(repo, sync={"batch_size": 200})
    add(repo, *(f"old{n} shared words here" for n in range(300)))
    fill(repo)
    repo.log.write_text("")
    add(repo, "kept shared")
    fill(repo)
    assert [name for name, _ in nearest(repo, "shared words here")] == ["kept"]
    monkeypatch.setattr(vectors, "_SPARE_ROWS", 100)
    add(repo, "another one")
    fill(repo)
    assert stored(repo) == 50 + 2


def test_the_matrix_has_unit_rows_of_live_entries(repo, server):
    add(repo, "beta two", "alpha one")
    repo.append(entry("Gone", id="gone", deprecated=True), entry("Done", id="done", _meta={"archived": True}))
    fill(repo)
    add(repo, "new three")
    ids, rows = vectors.matrix(store_of(repo))
    assert ids == ["alpha", "beta"]
    assert np.allclose(rows[0], np.array(bag_of_words("alpha one", 256)) / 18**0.5, atol=0.01)


@pytest.mark.fault("Secrets")
def test_purge_drops_the_vectors_of_every_model(repo):
    kept, purged = repo.add("Alpha is first"), repo.add("Beta is second")
    for model in ("second", "first"):
        use(repo, model)
        fill(repo)
    repo.efm("purge", purged, "--yes")
    assert stored(repo) == 2
    assert [name for name, _ in nearest(repo, "beta is second")] == [kept]
