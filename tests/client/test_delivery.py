"""Each moment of delivery, as the model gets it from the real client."""

import json

import pytest

from tests.client.drive import text_of, tool

RULE = "Round the total and never a line"
ALWAYS = "Never push to the release branch"
S1 = {"classification": "hard", "severity": "S1", "rule": RULE}
SHELL = ["--allowedTools", "Bash,Agent"]


def helper(kind="general-purpose"):
    return tool(
        "Agent", description="look", prompt="Look around", subagent_type=kind, run_in_background=False
    )


def test_start_prompt_new_code_command_and_failure(claude, project):
    by_prompt = project.add("Flushing Redis erased the Celery jobs", rule="Never flush the broker")
    by_code = project.add("Times are aware", rule="Use clock.now(), not datetime.utcnow()")
    by_command = project.add("Tags are signed", rule="Never run git tag without -s")
    by_error = project.add("The ledger needs its fixtures", triggers=["E4711"])
    project.write("check.sh", "echo 'fatal: E4711' >&2; exit 3\n")
    run = claude(
        claude.write("jobs/nightly.py", "started = datetime.utcnow()\n"),
        claude.bash("git tag --list"),
        claude.bash("sh check.sh"),
        "Done.",
        prompts=["celery jobs are stuck, flush redis"],
        args=SHELL,
    )
    assert run.first_seen("EFM project memory: 4 entries") == 0
    saved = [by_prompt, by_code, by_command, by_error]
    assert [run.first_seen(name) for name in saved] == [0, 1, 2, 3]
    assert [run.times_seen(name) for name in saved] == [1] * 4


def test_a_subagent_is_a_context_of_its_own(claude, project):
    lesson = project.add()
    project.add("Everywhere", paths=["**"], **S1)
    read = claude.read("src/app.py")
    run = claude(read, helper(), read, "Seen.", helper("Explore"), read, "Seen.", "Done.", args=SHELL)
    for request in (1, 3, 6, 7):  # the parent, each subagent after its read, the parent again
        assert (run.times_seen(lesson, request), run.times_seen(RULE, request)) == (1, 1)


@pytest.mark.fault("Rules")
def test_after_a_compaction_the_rule_is_delivered_again(claude, project):
    saved = project.add(paths=["jobs/**"], **S1)
    first, second = claude.write("jobs/a.py", "a = 1\n"), claude.write("jobs/b.py", "b = 1\n")
    run = claude(
        first,
        first,
        "Done.",
        "<summary>Wrote a job.</summary>",
        second,
        second,
        "Done.",
        prompts=["one", "/compact", "two"],
    )
    results = run.tool_results
    assert [bool(result.get("is_error")) for result in results] == [True, False, True, False]
    assert saved in text_of(results[2]) and run.times_seen("EFM project memory: 1 entry") == 1


def test_edits_sent_together_are_held_together(claude, project):
    project.add(paths=["jobs/**"], **S1)
    batch = [claude.write("jobs/a.py", "a = 1\n"), claude.write("jobs/b.py", "b = 1\n")]
    run = claude([*batch, claude.write("notes.txt", "free\n")], batch, "Done.")
    assert [bool(result.get("is_error")) for result in run.tool_results] == [True, True, False, False, False]


@pytest.mark.parametrize("way", ["cat", "mention"])
def test_a_rule_file_loaded_without_a_read_is_neither_repeated_nor_held_for(claude, project, way):
    project.add(**S1)
    lesson = project.add("A soft lesson")
    turns = [claude.bash("cat src/app.py")] if way == "cat" else []
    turns += [claude.edit("src/app.py", "amount = 0\n", "amount = 1\n"), "Done."]
    run = claude(*turns, prompts=["look at @src/app.py" if way == "mention" else "hello"], args=SHELL)
    assert (run.times_seen(RULE), run.denied) == (1, [])
    assert run.first_seen(lesson) == (way == "cat")


@pytest.mark.parametrize("rest", ["2>/dev/null", "README.md", "&& git status"])
def test_a_rule_arrives_after_a_cat_that_loads_no_rule_file(claude, project, rest):
    project.write("README.md", "Read me\n")
    project.add(**S1)
    edit = claude.edit("src/app.py", "amount = 0\n", "amount = 1\n")
    run = claude(claude.bash(f"cat src/app.py {rest}"), edit, "Done.", args=SHELL)
    assert (run.first_seen(RULE), run.times_seen(RULE, 1), run.denied) == (1, 1, [])


EXCLUDED = json.dumps({"claudeMdExcludes": ["**/.claude/rules/**"]})


@pytest.mark.parametrize(
    "way",
    [
        {},
        {"args": ["--settings", EXCLUDED]},
        {"args": ["--setting-sources", "user,local"]},
        {"env": {"CLAUDE_CODE_DISABLE_CLAUDE_MDS": "1"}},
    ],
)
def test_hard_rules_arrive_once_where_the_client_skips_rule_files(claude, project, way):
    project.add(**S1)
    project.add("Releases", classification="hard", severity="S2", rule=ALWAYS, source=["PR #3"])
    if not way:
        project.write(".claude/settings.json", EXCLUDED)
    edit = claude.edit("src/app.py", "amount = 0\n", "amount = 1\n")
    run = claude(claude.read("src/app.py"), edit, "Done.", **way)
    assert (run.first_seen(ALWAYS), run.first_seen(RULE)) == (0, 1)
    assert (run.times_seen(ALWAYS), run.times_seen(RULE), run.denied) == (1, 1, [])


def test_an_unscoped_rule_saved_before_a_resume_arrives_once(claude, project):
    first = claude("Done.")
    project.add("Releases", classification="hard", severity="S2", rule=ALWAYS, source=["PR #3"])
    run = claude("Noted.", prompts=["continue"], args=["--resume", first.session_id])
    assert run.times_seen(ALWAYS) == 1


def test_every_kind_of_subagent_starts_with_the_unscoped_rules_once(claude, project):
    project.add("Releases", classification="hard", severity="S2", rule=ALWAYS, source=["PR #3"])
    project.write(".claude/agents/reviewer.md", "---\nname: reviewer\ndescription: Reviews\n---\nReview.\n")
    kinds = ("Explore", "Plan", "general-purpose", "reviewer")
    run = claude(*(turn for kind in kinds for turn in (helper(kind), "Seen.")), "Done.", args=SHELL)
    assert [run.times_seen(ALWAYS, request) for request in range(9)] == [1] * 9


@pytest.mark.fault("Stale")
def test_a_resumed_conversation_hears_that_a_rule_was_replaced(claude, project):
    old = project.add(**S1)
    first = claude(claude.read("src/app.py"), "Done.")
    new = project.add("Lines are rounded one by one")
    project.efm("deprecate", old, "--by", new)
    run = claude("Noted.", prompts=["continue"], args=["--resume", first.session_id])
    assert run.times_seen(f"[{old}] is deprecated") == 1 and run.first_seen(new) == 0


@pytest.mark.parametrize(
    "search",
    [
        {},
        {"output_mode": "content", "path": "src", "-C": 1},
        {"output_mode": "content", "path": "src/app.py"},
    ],
)
def test_a_file_seen_through_grep_brings_its_entries(claude, project, search):
    saved = project.add(**S1)
    run = claude(
        tool("Grep", pattern="no such text", **search),
        tool("Grep", pattern="amount = 0", **search),
        "Done.",
        args=["--allowedTools", "Grep"],
    )
    assert (run.first_seen(saved), run.times_seen(RULE)) == (2, 1)
