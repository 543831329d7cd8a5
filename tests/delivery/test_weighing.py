"""What tips a match over the bar: a lead, a tag, and a name made of common words."""

import pytest

from efm.delivery.cue import of_prompt
from tests.providers.fixtures import model
from tests.support import entry

__all__ = ["model"]

PHOTOS = {
    "title": "Product photos are resized at upload, not on request",
    "rule": "Declare new sizes as named variants with preprocessed: true",
    "content": ["Resizing on the fly with libvips saturated the web servers when a crawler came"],
}
ZOOM = "I need a 1200px version of the photos for the zoom view"


@pytest.fixture
def by_meaning(repo, model):
    repo.configure(embedding={"enabled": True})
    repo.add("Postcodes are strings")


def test_a_fair_match_comes_only_while_it_is_far_ahead(repo, agent, by_meaning):
    saved = repo.add(**PHOTOS)
    repo.memory.sync()
    assert saved in agent.other().prompt(ZOOM)
    assert "no other entry comes close" in repo.memory.why()["delivery"]["delivered"][0]["why"]
    repo.add("Photos of the staff are taken by an agency", rule="Ask before you publish a photo")
    repo.memory.sync()
    assert agent.prompt(ZOOM) == ""


def test_an_archived_entry_gains_nothing_from_its_lead(repo, agent, by_meaning):
    saved = repo.add(**PHOTOS)
    repo.memory.sync()
    repo.memory.archive(saved)
    assert agent.prompt(ZOOM) == ""


@pytest.mark.parametrize("tagged", [0, 1])
def test_of_two_entries_with_the_same_words_the_tagged_one_is_first(repo, agent, by_meaning, tagged):
    ids = ["lesson-app-00000001", "lesson-app-00000002"]
    repo.append(*(entry(**PHOTOS, id=name, tags=["photos"] if name == ids[tagged] else []) for name in ids))
    repo.memory.sync()
    assert agent.prompt("make the photos larger at upload").splitlines()[1].startswith(f"[{ids[tagged]}]")


def test_a_name_of_common_words_is_found_among_entries_that_share_rarer_ones(repo, agent):
    saved = repo.add("Callbacks keep the audit trail", rule="Never call delete_all")
    subjects = ["encounter purge"] * 10 + ["delete"] * 150
    repo.append(*(entry(f"Note {n}: {word}", id=f"lesson-app-{n:08x}") for n, word in enumerate(subjects)))
    assert saved in agent.edit("jobs/purge.py", "pass", "Encounter.delete_all")


def test_the_summary_leaves_out_what_never_happened(repo, agent):
    agent.bash("ls")
    assert repo.memory.delivery_counts()["summary"].startswith("nothing delivered or blocked since")
    repo.add()
    agent.read()
    assert repo.memory.delivery_counts()["summary"].startswith("1 entry delivered; about")


def test_a_request_in_plain_words_has_a_subject_and_assent_has_none():
    assert of_prompt("update the date format").has_subject
    assert not of_prompt("yes please, go ahead").has_subject
