"""/memory-learn in the real client: a conversation, a subagent's draft, approval, and delivery next time."""

import json

import pytest

from tests.client import drive

REMARK = "hm, the ledger drifts by a cent whenever line prices get rounded, it's bitten us before"


@pytest.mark.parametrize("name", ["learn", "scan", "import", "save", "evolve"])
def test_the_commands_send_the_model_to_the_one_instruction(claude, name):
    result = claude("Done.", prompts=[f"/memory-{name}"])
    assert result.first_seen("efm digest --instructions") == 0


def test_a_remark_is_learned_approved_and_delivered(claude, project):
    first = claude("Noted.", prompts=[REMARK])
    entry = {
        "type": "lesson",
        "classification": "soft",
        "title": "Rounding line prices makes the ledger drift",
        "rule": "Round only the total",
        "content": ["It's off by a cent otherwise"],
        "source": [f"conversation:{first.session_id}"],
        "quote": "whenever line prices get rounded, it's bitten us",
        "paths": ["src/app.py"],
        "situations": ["round each line's price", "round(line.price, 2)"],
        "guard": {"forbid": r"\bround\(\s*line\b", "bad": ["round(line.price)"], "action": "warn"},
    }
    filed = json.dumps([entry]).replace("'", "\\u0027")
    page = project.json("digest")
    task = {"description": "Judge", "prompt": "Judge the digest", "subagent_type": "general-purpose"}
    learned = claude(
        drive.tool("Agent", **task, run_in_background=False),
        claude.bash("efm digest --instructions"),
        claude.bash("efm digest"),
        claude.bash(f"efm drafts add '{filed}'"),
        claude.bash(page["next"]),
        "One draft.",
        "One draft waits for you.",
        prompts=["/memory-learn"],
        mode="default",
    )
    assert learned.denied == []
    assert (learned.first_seen("What a lasting lesson is"), learned.first_seen(f"PERSON: {REMARK}")) == (2, 3)
    assert learned.times_seen(f"PERSON: {REMARK}") == 0  # the person's own context stays small
    assert REMARK not in project.json("digest")["text"]
    (draft,) = project.json("drafts", "list")
    assert (draft["situations"], draft["guard"]["forbid"]) == (entry["situations"], entry["guard"]["forbid"])
    assert project.json("list") == []

    project.efm("drafts", "approve", draft["id"])
    assert claude(claude.read("src/app.py"), "Done.").first_seen("Round only the total") == 1
