"""Working memory in the real client."""

FINDING = "LESSON: refunds reuse the rounding of the total (src/app.py:L9-L10)"


def test_plan_mode_starts_a_plan_that_takes_notes_and_is_offered_to_the_next_conversation(claude, project):
    first = claude(
        claude.bash("efm plan note --todo 'Switch the client'"),
        claude.bash(f"efm plan note '{FINDING}'"),
        "Here is the plan.",
        prompts=["Rework the refunds"],
        mode="plan",
    )
    assert first.times_seen("EFM started a plan") == 1 and not first.denied
    plan = project.json("plan", "status")
    assert (plan["task"], plan["open"], plan["findings"]) == (
        "Rework the refunds",
        ["Switch the client"],
        [FINDING],
    )

    second = claude(claude.bash(f"efm plan resume {plan['name']}"), "Going on.")
    assert second.first_seen("- Switch the client") == 0 and not second.denied
    assert project.json("plan", "status")["session"] != plan["session"]
    project.efm("plan", "harvest")  # the background worker may have been first
    assert [draft["source"] for draft in project.json("drafts", "list")] == [["src/app.py:L9-L10"]]
