import random
from pathlib import Path

import numpy as np
import pytest

from efm import InvalidError
from efm.analysis import evolution, reasoning, watch
from efm.analysis.nearest import Words, vector_pairs
from efm.store import alike
from tests.support import entry

NOUNS = [a + b for a in ("bar", "cor", "dal", "fen", "gor") for b in ("ak", "im", "ok", "ux", "ip", "an")]


def steps(repo):
    results = repo.memory.pipeline(["sync_embeddings", "evolution_check", "reasoning_check"])[1:]
    return [result["status"] for result in results], [line for r in results for line in r["findings"]]


def rule(repo, text):
    return repo.add(text, rule=text)


def test_a_finding_is_announced_once_and_a_second_run_does_nothing(repo):
    first = rule(repo, "timeout MUST be 30s")
    assert steps(repo) == (["done", "done"], [])
    assert steps(repo) == (["unchanged", "unchanged"], [])
    second = rule(repo, "timeout MUST be 300s")
    (notice,) = steps(repo)[1]
    assert first in notice and second in notice
    assert notice in str(repo.hook("SessionStart", source="startup"))
    repo.memory.update(second, {"tags": ["net"]})
    rule(repo, "The timeout must be 30 seconds")
    duplicates, contradictions = steps(repo)[1]
    assert "1 new pair of duplicates" in duplicates and first not in contradictions
    repo.memory.deprecate(second)
    assert reasoning.step(repo.memory._store) == ("0 contradictions", [])


def test_lost_evidence_is_announced_once(repo):
    repo.add()
    steps(repo)
    (repo.root / "src/app.py").unlink()
    assert steps(repo)[1] == ["Evolution found 1 entry to deprecate; see `efm evolve`."]
    repo.memory.sync(full=True)
    assert steps(repo) == (["done", "unchanged"], [])


@pytest.mark.parametrize("damage", ["", "[1]", '{"seen": 3}', '{"found": {"duplicate": [5]}}'])
def test_progress_holds_no_words_and_may_be_damaged(repo, damage):
    rule(repo, "zanzibar MUST be 30s")
    rule(repo, "zanzibar MUST be 300s")
    steps(repo)
    files = list(Path(repo.root, ".memory/cache/upkeep").iterdir())
    assert files and not any("zanzibar" in file.read_text() for file in files)
    for file in files:
        file.write_text(damage)
    assert len(steps(repo)[1]) == 1


def test_after_one_save_only_its_neighbours_are_compared(repo, monkeypatch):
    """All the words are too common to be followed one by one, and the opposite is the oldest entry."""
    pick = random.Random(1).sample
    texts = ["The {} {} {} {} {} job MUST be audited".format(*pick(NOUNS, 5)) for _ in range(1500)]
    repo.append(*(entry(text, id=f"fact-app-{n:08x}", rule=text) for n, text in enumerate(texts)))
    store = repo.memory._store
    evolution.step(store), reasoning.step(store)
    saved = repo.memory.add(entry("Opposite", rule=texts[0].replace("MUST", "MUST NOT")))
    assert "contradict fact-app-00000000" in saved.warnings[0]
    judged = []
    real = alike.judge
    monkeypatch.setattr(alike, "judge", lambda *pair, **kw: judged.append(pair) or real(*pair, **kw))
    monkeypatch.delattr(watch, "survey")
    assert evolution.step(store)[0].startswith("1 entry scored")
    assert "fact-app-00000000" in reasoning.step(store)[1][0]
    assert 0 < len(judged) <= 20


def test_twins_are_found_where_every_word_is_common():
    pick = random.Random(2).sample
    topics = [pick(NOUNS, 7) for _ in range(3000)]
    topics += [[*topics[n], f"rare{n}"] for n in range(100)]
    found = Words(topics).pairs()[0].tolist()
    assert all([n, 3000 + n] in found for n in range(100))


def test_near_vectors_are_found_across_leaves():
    generator = np.random.default_rng(3)
    matrix = generator.normal(size=(4200, 32)).astype(np.float32)
    matrix[-100:] = matrix[:100] + 0.3 * generator.normal(size=(100, 32))
    found = vector_pairs(matrix / np.linalg.norm(matrix, axis=1, keepdims=True)).tolist()
    assert sum([n, 4100 + n] in found for n in range(100)) >= 95
    assert vector_pairs(matrix[:1]).tolist() == [] and vector_pairs(matrix[:2]).tolist() == [[0, 1]]


def test_an_unknown_step_is_refused_with_the_valid_ones(repo):
    with pytest.raises(InvalidError, match=r"'sync' is no step.*sync_embeddings, generate_rules"):
        repo.memory.pipeline(["generate_rules", "sync"])
