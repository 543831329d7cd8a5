import pytest

from efm.analysis import consolidation
from efm.core.errors import InvalidError
from tests.support import APP

RULE = "Webhook handlers MUST verify the signature"


@pytest.fixture
def old(repo, ago):
    return lambda title, **fields: repo.add(title, **{"rule": RULE, "created_at": ago(30), **fields})


@pytest.fixture
def trio(old):
    return [
        old(
            "Verify webhook signatures", type="risk", classification="hard", severity="S1", triggers=["hmac"]
        ),
        old(
            "Webhook signatures are verified",
            content=["Seen in production.", "A forged event got through"],
            source=["src/app.py::refund", "PR #4"],
            severity="S3",
            triggers=["bad signature"],
        ),
        old(
            "Check the webhook signature",
            content=["The vendor requires it"],
            implication="Fraud",
            tags=["pay"],
        ),
    ]


def live(repo):
    return sorted(entry.id for entry in repo.memory.entries())


def test_the_situations_of_all_are_kept(repo, trio):
    for name, situations in zip(
        trio, (["add a webhook"], ["Add a webhook", "request.body"], []), strict=True
    ):
        repo.memory.update(name, {"situations": situations})
    (proposal,) = repo.memory.consolidate(apply=True).proposals
    assert proposal.left_out == []
    assert repo.memory.entries()[0].situations == ["add a webhook", "request.body"]


def test_the_preview_proposes_one_entry_and_writes_nothing(repo, trio):
    before = repo.log.read_bytes()
    (proposal,) = repo.memory.consolidate().proposals
    merged = proposal.entry
    assert [original.id for original in proposal.originals] == trio
    assert (merged.title, merged.type, merged.hard, merged.severity) == (
        "Verify webhook signatures",
        "lesson",
        True,
        "S1",
    )
    assert merged.content == ["Seen in production", "A forged event got through", "The vendor requires it"]
    assert merged.source == ["src/app.py:L1-L6", "src/app.py::refund", "PR #4"]
    assert (merged.triggers, merged.tags, merged.implication) == (["hmac", "bad signature"], ["pay"], "Fraud")
    assert "efm consolidate --apply" in repo.efm("consolidate").stdout
    assert repo.log.read_bytes() == before


def test_apply_supersedes_and_restore_undoes_it(repo, trio):
    merged = repo.json("consolidate", "--apply")["proposals"][0]["entry"]["id"]
    assert live(repo) == [merged]
    assert {repo.memory.get(name).meta["superseded_by"] for name in trio} == {merged}
    assert repo.json("verify")[0]["status"] != "fail"
    repo.memory.compact()
    assert f"efm restore {trio[2]}" in repo.memory.restore(trio[0]).warnings[0]
    assert live(repo) == sorted([merged, trio[0]])
    for name in trio[1:]:
        repo.memory.restore(name)
    assert live(repo) == sorted(trio)
    (again,) = repo.memory.consolidate(apply=True).proposals
    assert live(repo) == [again.entry.id] != [merged]


def test_an_edited_consolidation_outlives_the_undo(repo, trio):
    merged = repo.memory.consolidate(apply=True).proposals[0].entry.id
    repo.memory.update(merged, {"content": ["Learned since"]})
    warnings = [repo.memory.restore(name).warnings for name in trio]
    assert merged in live(repo) and "edited" in warnings[-1][0]


def test_apply_is_all_or_nothing(repo, trio):
    store = repo.memory._store
    planned = consolidation.preview(store)
    repo.memory.update(trio[2], {"content": ["Changed meanwhile"]})
    before = repo.log.read_bytes()
    with pytest.raises(InvalidError, match="has just changed"):
        consolidation.apply(store, planned)
    assert repo.log.read_bytes() == before


def test_changed_evidence_stays_changed(repo, trio):
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    repo.memory.consolidate(apply=True)
    assert repo.json("verify", status=None)[0]["evidence"][0]["state"] == "changed"


def test_nothing_is_dropped_unseen(repo, old):
    words = ["alder", "birch", "cedar", "dogwood", "elm", "fir", "ginkgo", "hazel", "ivy"]
    old("Verify webhook signatures", content=words[:5], verify="grep hmac src", implication="Fraud")
    old("Webhook signatures are verified", content=words[5:], verify="grep sign src", implication="Replays")
    (proposal,) = repo.memory.consolidate(apply=True).proposals
    assert len(proposal.entry.content) == 6
    assert all(word in proposal.entry.text for word in [*words, "Fraud", "Replays"])
    (note,) = proposal.left_out
    assert ("grep sign src" in note) == (proposal.entry.verify == "grep hmac src")


def test_young_entries_wait_and_ids_choose_a_group(repo, old, ago):
    first = old("Verify webhook signatures")
    old("Webhook signatures are verified", created_at=ago(2))
    for title in ("Close the cursor", "Cursors are closed"):
        old(title, rule="Always close the cursor")
    assert len(repo.memory.consolidate().proposals) == 1
    waiting = repo.memory.consolidate([first])
    assert not waiting.proposals and "min_age_days" in waiting.notes[0]
    repo.configure(consolidation={"min_age_days": 1})
    assert len(repo.memory.consolidate([first], apply=True).proposals) == 1
    assert len(live(repo)) == 3


def test_a_common_twin_does_not_join_two_that_differ(repo, old):
    old("Verify webhook signatures", classification="hard", severity="S1")
    old("Webhook signatures are verified", content=["The tolerance is 30 seconds"])
    old("Check the webhook signature", content=["The tolerance is 300 seconds"])
    (proposal,) = repo.memory.consolidate().proposals
    assert len(proposal.originals) == 2


@pytest.mark.fault("Merging")
def test_a_different_number_is_a_conflict_and_never_a_duplicate(repo, old):
    repo.configure(consolidation={"similarity_threshold": 0}, automation={"dedup_threshold": 0})
    ids = {old(text, rule=text) for text in ("timeout MUST be 30s", "timeout MUST be 300s")}
    assert repo.json("evolve")["duplicates"] == []
    assert repo.json("consolidate", "--apply")["proposals"] == []
    assert [set(pair["ids"]) for pair in repo.json("reason")["contradictions"]] == [ids]


def test_a_run_that_drafts_nothing_gives_way_to_new_duplicates(repo, old):
    repo.configure(consolidation={"auto_consolidate": True})
    old("Verify webhook signatures")
    repo.memory.pipeline(["evolution_check"])
    old("Webhook signatures are verified")
    (step,) = repo.memory.pipeline(["evolution_check"])
    assert "made 1 draft" in step["findings"][-1]


def test_the_automatic_run_only_drafts_and_then_cools_down(repo, trio, old):
    repo.configure(consolidation={"auto_consolidate": True}, automation={"human_review_required": False})
    before = repo.log.read_bytes()
    (step,) = repo.memory.pipeline(["evolution_check"])
    assert "made 1 draft" in step["findings"][-1] and repo.log.read_bytes() == before
    for title in ("Close the cursor", "Cursors are closed"):
        old(title, rule="Always close the cursor")
    repo.memory.pipeline(["evolution_check"])
    (draft,) = repo.json("drafts", "list")
    assert draft["_meta"]["provenance"] == {"proposed_by": "consolidate"}
    repo.efm("drafts", "approve", draft["id"])
    assert draft["id"] in live(repo) and not set(trio) & set(live(repo))


@pytest.mark.parametrize("change", [{"rule": "Never trust a webhook"}, {"deprecated": True}])
def test_a_drafted_merge_is_refused_once_an_original_has_changed(repo, trio, change):
    repo.configure(consolidation={"auto_consolidate": True})
    repo.memory.pipeline(["evolution_check"])
    repo.memory.update(trio[0], change)
    before = repo.log.read_bytes()
    assert "have changed since" in repo.efm("drafts", "approve", "--all", status=1).stderr
    assert repo.log.read_bytes() == before
