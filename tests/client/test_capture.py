"""The whole circle in the real client: a correction, its draft, approval, and delivery next time."""

import time

CORRECTION = "No. In this repo we never round line prices, because the ledger then drifts by a cent."


def drafts_of(project):
    """Harvest runs in a detached process, which may outlast the client."""
    deadline = time.monotonic() + 60
    while not (drafts := project.json("drafts", "list")) and time.monotonic() < deadline:
        time.sleep(0.2)
    return drafts


def test_a_correction_is_drafted_approved_and_delivered_in_the_next_conversation(claude, project):
    first = claude(claude.edit("src/app.py", "amount = 0", "amount = 0.0"), "Changed.", prompts=[CORRECTION])
    assert len(first.requests) == 2  # Stop forced no further turn
    (draft,) = drafts_of(project)
    assert draft["source"] == [f"conversation:{first.session_id}", "src/app.py"]
    assert draft["_meta"]["quote"] in CORRECTION

    unapproved = claude(claude.read("src/app.py"), "Done.", prompts=["look at the app"])
    assert unapproved.first_seen("never round line prices") is None
    assert "draft" in str(unapproved.shown)

    project.efm("drafts", "approve", draft["id"])
    later = claude(claude.read("src/app.py"), "Done.", prompts=["look at the app"])
    assert later.first_seen("never round line prices") is not None
    assert later.first_seen(draft["id"]) is not None


def test_the_agent_proposes_with_a_checked_quote_but_cannot_approve(claude, project):
    add = "efm drafts add --title 'Line prices are not rounded' --rule 'Round only the total' --quote "
    result = claude(
        claude.bash(add + "'we adore rounding'"),
        claude.bash(add + "'we never round line prices'"),
        claude.bash("efm drafts approve --all"),
        "Proposed.",
        prompts=[CORRECTION],
    )
    assert result.first_seen("neither the user nor the agent said") == 1
    assert len(result.denied) == 1 and project.json("list") == []
    (transcript,) = project.home.glob(f".claude/projects/*/{result.session_id}.jsonl")
    assert project.json("harvest", transcript, "--full") == []
    (draft,) = drafts_of(project)
    assert draft["_meta"]["provenance"] == {"proposed_by": "agent", "request": CORRECTION}


def test_a_rejected_correction_stays_away_through_compaction_and_a_fork(claude, project):
    first = claude("Changed.", prompts=[CORRECTION])
    project.efm("drafts", "reject", drafts_of(project)[0]["id"])
    summary = "LESSON: a summary is written by the client and teaches nothing new."
    claude(summary, "Done.", prompts=["/compact", "go on"], args=["--resume", first.session_id])
    rule = "From now on, always sort the ledger rows by account."
    fork = claude("Sorted.", prompts=[rule], args=["--resume", first.session_id, "--fork-session"])
    for transcript in project.home.glob(".claude/projects/*/*.jsonl"):
        project.efm("harvest", transcript, "--full")
    (draft,) = drafts_of(project)
    assert draft["source"] == [f"conversation:{fork.session_id}"] and draft["_meta"]["quote"] == rule
