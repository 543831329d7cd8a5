"""A saved lesson reaches the model in the real client, and the model cannot save unapproved."""

import json

from tests.installed import InstalledRepo
from tests.support import APP, entry

RULE = "Round the total and never a line"
PROPOSAL = (
    "--type lesson --title 'Refunds reuse the total of the order' --rule 'Negate the total for a refund' "
    "--content 'A second sum drifted' --source src/app.py:L9-L10"
)


def edit(claude, new="amount = 0.0"):
    return claude.edit("src/app.py", "amount = 0\n", new + "\n")


def test_a_lesson_arrives_before_the_edit_of_its_file_and_once(claude, project):
    saved = project.add(rule=RULE)
    run = claude(claude.read("src/app.py"), edit(claude), claude.read("src/app.py"), "Done.")
    assert run.first_seen(saved) == 1  # the request whose answer is the edit
    assert run.times_seen(RULE) == 1
    assert "amount = 0.0" in (project.root / "src/app.py").read_text()


def test_a_hard_rule_comes_once_although_a_rule_file_and_a_hook_both_hold_it(claude, project):
    project.add(classification="hard", severity="S1", rule=RULE)
    run = claude(claude.read("src/app.py"), edit(claude), "Done.")
    assert (run.first_seen(RULE), run.times_seen(RULE), run.denied) == (1, 1, [])


def test_an_s1_rule_holds_back_one_edit_of_a_file_that_was_never_read(claude, project):
    saved = project.add(classification="hard", severity="S1", rule=RULE)
    run = claude(edit(claude, "amount = 1"), edit(claude, "amount = 2"), "Done.")
    held, landed = run.tool_results
    assert held["is_error"] and saved in str(held["content"]) and RULE in str(held["content"])
    assert not landed.get("is_error")
    assert "amount = 2" in (project.root / "src/app.py").read_text()


def test_an_unrelated_file_brings_nothing(claude, project):
    saved = [project.add(rule=RULE), project.add("Sums are exact", classification="hard", severity="S1")]
    project.write("src/mail.py", "sender = 'shop'\n")
    run = claude(claude.read("src/mail.py"), claude.edit("src/mail.py", "shop", "store"), "Done.")
    assert [run.first_seen(text) for text in (*saved, RULE)] == [None] * 3
    assert run.denied == []


def test_the_agent_can_search_and_propose_but_not_write_the_log(claude, project):
    run = claude(
        claude.bash("efm search -- 'round totals'"), claude.bash(f"efm drafts add {PROPOSAL}"), "Proposed."
    )
    assert run.denied == []
    (draft,) = project.json("drafts", "list")
    line = json.dumps(entry(id="lesson-app-00000000"))
    attempts = [
        claude.bash(f"efm add {PROPOSAL}"),
        claude.bash(f"efm drafts approve {draft['id']}"),
        claude.bash("efm config automation.human_review_required false"),
        claude.bash(f"echo '{line}' >> .memory/events.jsonl"),
        claude.write(".memory/events.jsonl", line + "\n"),
    ]
    for granted in ([], ["--allowedTools", "Bash,Write"]):
        assert len(claude(*attempts, "Refused.", args=granted).denied) == len(attempts)
    assert project.log.read_bytes() == b""


def test_with_review_off_the_agent_saves_without_a_prompt(claude, project):
    project.efm("config", "automation.human_review_required", "false")
    assert claude(claude.bash(f"efm add {PROPOSAL}"), "Saved.").denied == []
    assert len(project.json("list")) == 1


def test_the_section_and_the_slash_commands_reach_the_model(claude):
    run = claude("Nothing found.", prompts=["/memory-search don't round"])
    assert run.first_seen("Search the project's memory for: don't round") == 0
    assert run.first_seen("Project memory (EFM)") == 0
    assert run.first_seen("Installed by") is None


def test_hooks_run_from_a_subfolder_and_in_a_worktree(claude, project, tmp_path):
    saved = project.add()
    project.commit()
    assert claude(claude.read("src/app.py"), "Done.", cwd=project.root / "src").first_seen(saved) == 1
    project.git("worktree", "add", "-q", tmp_path / "feature")
    run = claude(claude.read(tmp_path / "feature/src/app.py"), "Done.", cwd=tmp_path / "feature")
    assert run.first_seen(saved) == 1


def test_a_store_below_the_repositorys_top_works_from_its_own_folder(claude, project):
    project.efm("uninstall")
    service = InstalledRepo(project.root / "services/api", project.installation, project.home)
    service.write("src/app.py", APP)
    assert "start the agent in this folder" in service.efm("init", "--target", ".").stderr
    saved = service.add()
    assert claude(claude.read(service.root / "src/app.py"), "Done.", cwd=service.root).first_seen(saved) == 1
