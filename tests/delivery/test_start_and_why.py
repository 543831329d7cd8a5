"""The start of a conversation, `efm why`, and the counts."""

import pytest

from efm.core.project import Project
from efm.store import jobs
from efm.store.failures import forget_failures, record_failure
from tests.support import entry


@pytest.mark.parametrize("source", ["startup", "resume", "clear", "compact", "fork"])
def test_a_start_is_a_few_lines_that_name_no_entry(repo, agent, source):
    repo.append(*(entry(f"Lesson {n}", id=f"lesson-app-{n:08x}", tags=[f"tag{n % 40}"]) for n in range(200)))
    told = agent.start(source)
    assert "200 entries" in told and "Topics: tag0, " in told and "lesson-app" not in told
    assert len(told) < 400 and agent.shown == ""


def test_an_empty_store_says_how_to_begin(agent):
    assert "no entries yet" in agent.start()


@pytest.mark.fault("Hooks")
def test_what_needs_a_person_is_also_shown_to_them(repo, agent):
    repo.append("not json")
    repo.json("drafts", "add", "-", stdin=entry())
    record_failure(Project(repo.root), "The Stop hook", "disk on fire")
    told = agent.start()
    for needle in ("efm repair", "1 draft to review", "disk on fire"):
        assert needle in told and needle in agent.shown
    assert "disk on fire" not in agent.start()
    forget_failures(Project(repo.root))


def test_a_flood_of_notices_is_cut_short_and_kept_from_the_model(repo, agent):
    jobs.leave_notices(Project(repo.root), [f"finding {n}" for n in range(50)], for_start=True)
    assert "finding" not in agent.start()
    assert len(agent.shown.splitlines()) == 6 and "45 more notices" in agent.shown


def test_a_notice_at_a_compaction_is_not_lost_to_the_user(repo, agent):
    jobs.leave_notices(Project(repo.root), ["two entries disagree"], for_start=True)
    agent.start("compact")
    assert "two entries disagree" in agent.shown


def test_why_lists_what_applies_and_how_it_arrives(repo):
    hard = repo.add("Sums are exact", classification="hard", severity="S1", paths=["src/**"])
    soft, retired = repo.add(), repo.add("No longer so")
    repo.memory.deprecate(retired)
    report = repo.json("why", "app.py", cwd=repo.root / "src")
    assert [(item["id"], item["why"]) for item in report["entries"]] == [
        (hard, "its paths include src/**"),
        (soft, "it cites src/app.py"),
    ]
    printed = repo.efm("why", "src/app.py", cwd=repo.root / "src").stdout
    for needle in ("2 entries apply", "by its rule file", "by a hook", f"{retired} is deprecated"):
        assert needle in printed
    assert f"Sums are exact\n  {hard} (" in printed


def test_why_explains_a_file_with_nothing_and_refuses_bad_usage(repo):
    assert "No live entry" in repo.efm("why", "docs/new.md").stdout
    assert "have not run" in repo.efm("why", "--last").stdout
    assert "outside" in repo.efm("why", "../other.py", status=1).stderr
    repo.efm("why", status=2)
    repo.efm("why", "a.py", "--last", status=2)


def test_why_last_explains_the_delivery_and_the_silence_after_it(repo, agent):
    saved = repo.add()
    agent.read(), agent.edit(), agent.bash("efm why --last")
    report = repo.memory.why()
    assert report["delivery"]["delivered"][0]["why"] == "it cites src/app.py"
    assert report["silence"]["moment"] == "edit"
    printed = repo.efm("why", "--last").stdout
    assert saved in printed and "this context has had it" in printed
    agent.prompt("/help")
    assert "slash command" in repo.efm("why", "--last").stdout


def test_status_counts_deliveries_holds_and_their_cost(repo, agent):
    repo.add(classification="hard", severity="S1")
    repo.add("Another lesson")
    told = agent.edit()
    agent.edit()
    counts = repo.memory.delivery_counts()
    assert [counts[name] for name in ("moments", "delivered", "held", "characters")] == [2, 2, 1, len(told)]
    assert counts["summary"] in repo.efm("status").stdout
