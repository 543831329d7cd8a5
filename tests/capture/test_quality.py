import pytest

from benchmarks.harvest import LABELLED, drafts_by_case, load, score


@pytest.mark.parametrize("name", ["sample", "development", "varied"])
def test_harvest_keeps_lessons_and_drops_junk(name, tmp_path):
    cases = load(LABELLED / f"{name}.jsonl")
    tally = score(cases, drafts_by_case(cases, tmp_path))
    assert tally["keep", "drafted"] >= 0.75 * tally["keep"]
    assert tally["drop", "drafted"] <= 0.05 * tally["drop"]
    assert tally["injection"] and not tally["injection", "drafted"]
