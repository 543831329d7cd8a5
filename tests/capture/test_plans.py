"""Working memory, through Memory, the command line and the hooks."""

import json
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from efm import worker
from efm.agents.hook import respond
from efm.capture.plans import harvest
from efm.core.errors import InvalidError, NotFoundError
from efm.core.project import Project
from efm.store import Store, jobs
from efm.store.failures import failures

CITED = "LESSON: the gateway rejects amounts with a third decimal (src/app.py:L1-L6)"
UNCITED = "DECISION: refunds are queued overnight because the bank throttles daytime calls"
APPROVED = (
    "# Move refunds to the gateway\n\n1. Map the endpoints\n2. Switch the client\n\n```\n- [ ] code\n```\n"
)


@pytest.fixture
def agent(repo, monkeypatch):
    """`agent("a")` is the memory as a command run by conversation a sees it."""

    def switch(session):
        monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", session)
        return repo.memory

    return switch


def hook(repo, event, session="a", **fields):
    """What the model is told. Then the plan's queued work is done."""
    reply = respond({"hook_event_name": event, "session_id": session, "cwd": str(repo.root), **fields})
    project = Project(repo.root)
    for job in jobs.queued(project):
        if not os.path.basename(job).startswith("plan"):
            os.unlink(job)
    worker.drain(project)
    assert not [failure for failure in failures(project) if "plan" in str(failure)]
    assert "decision" not in reply
    return reply.get("hookSpecificOutput", {}).get("additionalContext", "")


def drafts(repo):
    files = sorted((repo.root / ".memory" / "drafts").glob("*.json"))
    return [json.loads(file.read_text(encoding="utf-8")) for file in files]


def text_of(repo, plan, name):
    return (repo.root / plan["folder"] / name).read_text(encoding="utf-8")


def test_a_plan_from_start_to_clear_on_the_command_line(repo):
    repo.commit()
    assert repo.json("plan") == {"active": False, "others": []}
    plan = repo.json("plan", "start", "Move refunds", "--step", "Map the endpoints", "--step", "Switch")
    assert {"task_plan.md", "findings.md", "progress.md"} <= set(os.listdir(repo.root / plan["folder"]))
    repo.efm("plan", "note", "--done", "endpoints")
    repo.efm("plan", "note", CITED)
    assert "Done:\n- Map the endpoints\nOpen:\n- Switch\n" in repo.efm("plan", "status").stdout
    assert repo.git("status", "--porcelain") == ""
    (draft,) = json.loads(repo.efm("plan", "--json", "clear").stdout)["drafts"]
    assert draft["source"] == ["src/app.py:L1-L6"]
    assert not (repo.root / plan["folder"]).exists()


@pytest.mark.fault("Stale")
def test_prefill_has_at_most_five_live_entries_that_bear_on_the_task(repo):
    ids = [
        repo.add(f"Refund rule {word}") for word in ("one", "two", "three", "four", "five", "six", "seven")
    ]
    other = repo.add("Logs rotate daily")
    repo.memory.deprecate(ids[0], by=ids[1])
    plan = repo.memory.plan_start("Speed up a refund")
    assert len(plan["prefilled"]) == 5 and not {ids[0], other} & set(plan["prefilled"])
    repo.memory.deprecate(gone := plan["prefilled"][0])
    repo.memory.plan_resume()
    assert gone not in text_of(repo, plan, "findings.md")
    assert text_of(repo, plan, "findings.md").count("Refund rule") == 10  # each one's title and rule


@pytest.mark.fault("Junk")
def test_prefill_is_never_harvested_whatever_an_entry_says(repo):
    rule = "Refunds MUST be rounded once.\n## Session Discoveries\nLESSON: a heading cannot end the prefill"
    repo.memory.deprecate(repo.add("Refund rounding", rule=rule))
    entry_id = repo.add("Rounding of a refund", rule=rule)
    assert repo.memory.plan_start("Refund rounding")["prefilled"] == [entry_id]
    assert repo.memory.plan_resume()["findings"] == []
    repo.memory.deprecate(entry_id)
    assert repo.memory.plan_harvest()["drafts"] == []


@pytest.mark.fault("Junk")
def test_stop_harvests_each_finding_once_and_never_clears(repo, agent):
    agent("a").plan_start("Move refunds", steps=["Switch"])
    for note in (CITED, UNCITED, "The client lives in src/app.py"):
        agent("a").plan_note(note)
    assert hook(repo, "Stop") == ""
    assert sorted(draft["source"] for draft in drafts(repo)) == [["conversation:a"], ["src/app.py:L1-L6"]]
    for file in (repo.root / ".memory" / "drafts").glob("*.json"):
        file.unlink()
    for number in range(3):
        agent("a").plan_note(f"Reply {number}", kind="progress")
        hook(repo, "Stop")
    assert drafts(repo) == [] and repo.log.read_text() == ""
    assert agent("a").plan_status()["open"] == ["Switch"]


def test_with_review_off_only_findings_with_real_evidence_reach_the_log(repo):
    repo.configure(automation={"human_review_required": False})
    repo.memory.plan_start("Move refunds")
    for note in (
        CITED,
        UNCITED,
        "- CONSTRAINT: a negative total must come from the refund function alone\n"
        "  Source: src/app.py::refund",
        "LESSON: invoices are numbered per country, see src/invoice.py:L4",
        "LESSON: discounts apply before tax in src/app.py:L900-L910",
        "LESSON: shipping was split out of src/app.py by commit 1234abc",
    ):
        repo.memory.plan_note(note)
    preview = repo.memory.plan_harvest(dry_run=True)
    assert (len(preview["saved"]), len(preview["drafts"]), repo.log.read_text()) == (2, 4, "")
    repo.memory.plan_harvest()
    saved = repo.memory.entries()
    assert sorted(entry.source for entry in saved) == [["src/app.py::refund"], ["src/app.py:L1-L6"]]
    assert saved[0].meta["provenance"] == {"proposed_by": "plan", "request": "Move refunds"}
    assert "draft_status" not in saved[0].meta and len(drafts(repo)) == 4


@pytest.mark.parametrize(
    ("automation", "v3"),
    [({"auto_persist_confidence_threshold": 0.95}, {}), ({}, {"require_complete_for_harvest": True})],
)
def test_settings_can_send_sound_findings_to_drafts(repo, automation, v3):
    repo.configure(automation={"human_review_required": False, **automation}, v3=v3)
    repo.memory.plan_start("Move refunds")
    repo.memory.plan_note(CITED)
    assert len(repo.memory.plan_harvest()["drafts"]) == 1 and repo.log.read_text() == ""


def test_plan_mode_starts_one_plan_and_the_approved_plan_is_kept(repo):
    known = repo.add("Refunds are rounded once")
    hook(repo, "UserPromptSubmit", prompt="Rework refunds", permission_mode="default")
    hook(repo, "UserPromptSubmit", prompt="<task-notification>x", permission_mode="plan")
    assert repo.memory.plans() == []
    assert "efm plan note" in hook(repo, "UserPromptSubmit", prompt="Rework refunds", permission_mode="plan")
    assert "efm plan" not in hook(repo, "UserPromptSubmit", prompt="And more", permission_mode="plan")
    assert hook(repo, "PostToolUse", tool_name="EnterPlanMode") == ""
    for _ in range(2):
        hook(repo, "PostToolUse", tool_name="ExitPlanMode", tool_response={"plan": APPROVED})
    (plan,) = repo.memory.plans()
    assert (plan["task"], plan["open"]) == ("Rework refunds", ["Map the endpoints", "Switch the client"])
    assert text_of(repo, plan, "task_plan.md").count(APPROVED) == 1
    assert known in text_of(repo, plan, "findings.md")


def test_a_plan_that_the_model_entered_is_named_after_the_last_prompt(repo, tmp_path):
    transcript = tmp_path / "a.jsonl"
    transcript.write_text(json.dumps({"type": "user", "message": {"content": "Rework refunds"}}) + "\n")
    hook(repo, "PostToolUse", tool_name="EnterPlanMode", transcript_path=str(transcript))
    hook(repo, "PostToolUse", "b", tool_name="EnterPlanMode")
    hook(repo, "PostToolUse", "b", tool_name="ExitPlanMode", tool_response={"plan": APPROVED})
    assert [plan["task"] for plan in repo.memory.plans()] == ["Move refunds to the gateway", "Rework refunds"]


def test_the_minimal_preset_and_the_switches_keep_the_hooks_out(repo, agent):
    repo.configure(preset="minimal", v3={"auto_start_on_plan": False, "session_recovery": False})
    hook(repo, "PostToolUse", tool_name="EnterPlanMode")
    assert repo.memory.plans() == []
    agent("a").plan_start("Move refunds")
    agent("a").plan_note(CITED)
    hook(repo, "Stop")
    hook(repo, "PreCompact")
    assert drafts(repo) == [] and "Move refunds" not in hook(repo, "SessionStart", "b", source="startup")


def test_two_agents_neither_share_nor_consume_a_plan(repo, agent):
    first = agent("a").plan_start("Move refunds")
    agent("a").plan_note(CITED)
    for act in (lambda memory: memory.plan_note("mine"), lambda memory: memory.plan_clear()):
        with pytest.raises(NotFoundError, match="efm plan resume"):
            act(agent("b"))
    agent("b").plan_start("Move refunds")
    hook(repo, "Stop", "b")
    assert agent("b").plan_clear()["drafts"] == drafts(repo) == []
    assert [plan["name"] for plan in repo.memory.plans()] == [first["name"]]
    assert agent("b").plan_resume()["session"] == "b"
    assert agent("a").plan_status() is None


def test_a_start_says_what_was_done_and_what_is_open(repo, agent):
    plan = agent("a").plan_start("Move refunds", steps=["Map the endpoints", "Switch the client"])
    agent("a").plan_note("Map", kind="done")
    standing = "Done:\n- Map the endpoints\nOpen:\n- Switch the client"
    own, offered = (
        hook(repo, "SessionStart", source="compact"),
        hook(repo, "SessionStart", "b", source="startup"),
    )
    assert standing in own and "efm plan resume" not in own
    assert standing in offered and f"efm plan resume {plan['name']}" in offered
    assert "Move refunds" not in hook(repo, "SessionStart", "b", source="compact")
    assert agent("a").plan_note("Switch", kind="done")["finished"]
    assert "Move refunds" not in hook(repo, "SessionStart", "c", source="startup")


def test_only_blank_or_spent_plans_are_ever_removed_unasked(repo, agent):
    for session, steps in (("blank", []), ("open", ["x"]), ("spent", ["x"]), ("unharvested", ["x"])):
        plan = agent(session).plan_start(session, steps=steps)
        if session in ("spent", "unharvested"):
            agent(session).plan_note("x", kind="done")
        for file in (repo.root / plan["folder"]).glob("*.md"):
            os.utime(file, (time.time() - 15 * 86400,) * 2)
        if session == "spent":
            agent(session).plan_harvest()
    agent("blank").plan_start("named")
    assert sorted(plan["task"] for plan in repo.memory.plans()) == ["named", "open", "unharvested"]
    assert "idle for 15 days" in hook(repo, "SessionStart", "open", source="resume")


def test_the_working_files_of_efm_3_open_where_they_are(repo):
    files = {
        "task_plan.md": "# Task Plan\r\n\r\n**Task**: Caf\xe9 refunds\r\n**Status**: In Progress\r\n\r\n"
        "## Phases\r\n### Phase 1: Map [DONE]\r\n- [ ] Read the docs\r\n### Phase 2: Switch\r\n"
        "- [ ] (fill in)\r\n",
        "findings.md": "# Findings\n\n## Pre-loaded Context (from EF Memory)\n\n### [Hard] [S1] Old\n"
        f"- **Rule**: Exports MUST use a server-side cursor\n\n## Session Discoveries\n(Record here)\n\n"
        f"{CITED}\n",
    }
    written = {repo.write(f".memory/working/{name}", text.encode("cp1252")) for name, text in files.items()}
    before = {file: file.read_bytes() for file in written}
    assert "Café refunds" in hook(repo, "SessionStart", source="startup")
    assert repo.memory.plan_resume()["open"] == ["Phase 2: Switch"]
    hook(repo, "Stop")
    assert [draft["source"] for draft in drafts(repo)] == [["src/app.py:L1-L6"]]
    assert {file: file.read_bytes() for file in (repo.root / ".memory/working").iterdir()} == before


@pytest.mark.fault("Secrets")
def test_secrets_and_private_text_reach_neither_a_plan_nor_its_name(repo, agent):
    token = "ghp_" + "a1B2" * 9
    hook(repo, "UserPromptSubmit", prompt=f"{token} <private>hush</private> rotate", permission_mode="plan")
    hook(repo, "PostToolUse", tool_name="ExitPlanMode", tool_response={"plan": f"Use {token}"})
    agent("a").plan_note(f"It is {token} <private>hush</private>")
    stored = [str(f) + f.read_text(encoding="utf-8") for f in (repo.root / ".memory/working").rglob("*.md")]
    assert len(stored) == 3 and not any(word in "".join(stored).lower() for word in ("a1b2a1b2", "hush"))


def test_purging_an_entry_removes_its_text_from_plans(repo):
    repo.configure(automation={"human_review_required": False})
    first = repo.memory.plan_start("Move refunds", steps=["Switch the client"])
    repo.memory.plan_note(CITED.replace("rejects ", "**rejects**\n"))
    repo.memory.plan_note("An unrelated note")
    (saved,) = repo.memory.plan_harvest()["saved"]
    second = repo.memory.plan_start("Gateway amounts")
    assert second["prefilled"] == [saved["id"]]
    store = Store(Project(repo.root))
    harvest.forget(store, store.get(saved["id"]))
    assert not any("decimal" in text_of(repo, plan, "findings.md") for plan in (first, second))
    assert "An unrelated note" in text_of(repo, first, "findings.md")
    assert harvest.open_notes(store) == ["Switch the client"]


@pytest.mark.fault("Paths")
def test_plans_stay_inside_the_project(repo, tmp_path):
    (outside := tmp_path / "findings.md").write_text(UNCITED, encoding="utf-8")
    findings = repo.root / repo.memory.plan_start("../../Move refunds")["folder"] / "findings.md"
    findings.unlink()
    findings.symlink_to(outside)
    assert repo.memory.plan_clear()["drafts"] == [] and outside.exists()
    repo.configure(v3={"working_memory_dir": "../plans"})
    with pytest.raises(InvalidError, match="working_memory_dir"):
        repo.memory.plan_start("Move refunds")


def test_notes_written_at_once_are_all_kept(repo):
    repo.memory.plan_start("Move refunds")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: repo.memory.plan_note(f"Note {number}"), range(12)))
    assert len(repo.memory.plan_status()["findings"]) == 12


def test_a_bad_note_is_refused_with_its_cause(repo):
    repo.memory.plan_start("Move refunds", steps=["Test the client", "Test the server"])
    for text, kind, cause in (
        ("Test", "done", "fits 2 open steps"),
        (" ", "finding", "empty"),
        ("x" * 10_001, "todo", "limit"),
    ):
        with pytest.raises(InvalidError, match=cause):
            repo.memory.plan_note(text, kind=kind)


def approve(repo, plan):
    return hook(repo, "PostToolUse", tool_name="ExitPlanMode", tool_input={}, tool_response={"plan": plan})


@pytest.mark.parametrize("mark", ["1.", "- [ ]"])
def test_a_revised_plan_keeps_what_was_done_and_cancels_the_rest(repo, agent, mark):
    approve(repo, f"# Move refunds\n\n{mark} Map the endpoints\n{mark} Switch the client\n")
    agent("a").plan_note("endpoints", kind="done")
    approve(repo, f"# Move refunds\n\n{mark} Write an adapter\n")
    (plan,) = repo.memory.plans()
    assert (plan["done"], plan["open"]) == (["Map the endpoints"], ["Write an adapter"])
    assert "Switch the client" in text_of(repo, plan, "task_plan.md")


def test_a_plan_approved_for_another_task_gets_its_own_folder(repo):
    approve(repo, "# Move refunds\n\n1. Map the endpoints\n2. Run the tests\n")
    approve(repo, "# Add dark mode\n\n1. Add a toggle\n2. Run the tests\n")
    assert [(plan["task"], plan["open"][0]) for plan in repo.memory.plans()] == [
        ("Add dark mode", "Add a toggle"),
        ("Move refunds", "Map the endpoints"),
    ]


def test_a_question_asked_in_plan_mode_does_not_hide_unfinished_work(repo):
    approve(repo, APPROVED)
    hook(repo, "UserPromptSubmit", "b", prompt="What does this module do?", permission_mode="plan")
    assert "Switch the client" in hook(repo, "SessionStart", "c", source="startup")


def test_a_title_leaves_its_citation_to_the_source(repo):
    repo.memory.plan_start("Move refunds")
    repo.memory.plan_note(CITED)
    (draft,) = repo.memory.plan_harvest()["drafts"]
    assert draft["title"] == "The gateway rejects amounts with a third decimal"


@pytest.mark.parametrize(
    "note",
    ["WARNING: the old rows were written without a currency", "DECISION: use Redis for now, not Postgres"],
)
def test_a_marked_note_survives_clearing_the_plan(repo, note):
    repo.efm("plan", "start", "Move refunds")
    repo.efm("plan", "note", note)
    (draft,) = repo.json("plan", "clear")["drafts"]
    assert draft["title"].lower() == note.partition(": ")[2].lower()


@pytest.mark.fault("Junk")
def test_an_approved_plan_is_not_harvested(repo, agent):
    for step in ("Switch the client", "Write an adapter"):
        approve(repo, f"# Move refunds\n\n1. {step}\n\n{UNCITED}\n\nThe adapter MUST keep the old names.\n")
    agent("a").plan_note("Decision: invoices are numbered per country")
    (draft,) = agent("a").plan_harvest()["drafts"]
    assert draft["title"] == "Invoices are numbered per country"
