"""The unattended route in the real client, which is also the judge."""

import time

from tests.client import drive
from tests.client.test_capture import drafts_of

SESSION = "7b0c1f0e-52c4-4d0b-9a55-0d6f3c1e2a44"
SAID = "the ledger drifted by a cent because each line price was rounded"
LESSON = {
    "type": "lesson",
    "classification": "soft",
    "title": "Line prices are not rounded",
    "content": ["Rounding each line made the ledger drift by a cent"],
    "rule": "Round only the total",
    "paths": ["src/app.py"],
    "source": [f"conversation:{SESSION}"],
    "quote": SAID,
}
PATH = f"{drive.BINARIES}:{drive.SYSTEM_PATH}"


def judged_conversation(project, prompt, reply, verdict):
    """The last request is the judge's, made after the client has gone."""
    project.efm("consent", "claude", "--conversations")
    return drive.run(
        project.root,
        [reply, verdict],
        [prompt],
        home=project.home,
        args=["--session-id", SESSION],
        env={**project.variables, "PATH": f"{project.installation.bin}:{PATH}"},
        linger=True,
    )


def test_a_conversation_is_judged_drafted_approved_and_delivered_in_the_next(claude, project):
    project.write("CLAUDE.md", "The project's own instructions.")
    verdict = drive.tool("StructuredOutput", entries=[LESSON])
    first = judged_conversation(project, f"Last week {SAID}.", "Understood.", verdict)
    assert len(first.requests) == 2 and not first.denied
    asked = first.requests[-1]
    assert SAID in drive.text_of(asked)
    assert [tool["name"] for tool in asked["tools"]] == ["StructuredOutput"]
    for from_the_project in ("EFM project memory", "The project's own instructions"):
        assert first.times_seen(from_the_project, 0) and not first.times_seen(from_the_project)

    (draft,) = drafts_of(project)
    assert draft["_meta"]["provenance"]["proposed_by"] == "judge" and project.json("list") == []
    assert len(list(project.home.glob(".claude/projects/*/*.jsonl"))) == 1  # the judge kept none of its own
    status = project.json("status", env={"CLAUDE_CONFIG_DIR": str(project.home / ".claude")})
    assert status["conversations"] == {"unjudged": 0, "judge": "claude", "calls_left": 19}

    project.efm("consent", "claude", "--revoke")
    project.efm("drafts", "approve", draft["id"])
    later = claude(claude.read("src/app.py"), "Done.", prompts=["look at the app"])
    assert later.first_seen("Round only the total") is not None


def test_a_mention_of_a_file_sends_no_file_to_the_judge(real_client, project):
    secret = project.home / ".env"
    secret.write_text("the contents of the private file\n")
    project.write(".env", "the contents of the project's file\n")
    words = f"Look at @.env and @{secret} for the port."
    result = judged_conversation(project, words, words, drive.tool("StructuredOutput", entries=[]))
    assert len(result.requests) == 2 and result.times_seen("for the port")
    assert result.times_seen("the contents of the private file", 0)  # as the client does for a person
    assert not result.times_seen("the contents of the")


def test_a_judge_that_answers_in_prose_has_failed(real_client, project):
    judged_conversation(project, f"Last week {SAID}.", "Understood.", "I found nothing.")
    deadline = time.monotonic() + 60
    while not (status := project.json("status"))["failures"] and time.monotonic() < deadline:
        time.sleep(0.2)
    assert "The unattended judge failed" in status["failures"][0]
    assert status["conversations"]["unjudged"] == 1


def test_the_agent_cannot_give_the_consent(claude, project):
    command = "efm consent claude --conversations"
    result = claude(claude.bash(command), "Done.", args=["--allowedTools", "Bash"])
    assert len(result.denied) == 1 and project.json("consent") == []
