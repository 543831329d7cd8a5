"""Delivery by path, the hold-back, rule files, corrections and evidence."""

import json
import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import APP, entry

S1 = {"classification": "hard", "severity": "S1"}


def ids(text):
    return re.findall(r"^\[(.+?)\]", text, re.MULTILINE)


def add_many(repo, number, **fields):
    lines = [entry(f"Lesson number {n}", id=f"lesson-app-{n:08x}", **fields) for n in range(number)]
    repo.append(*lines)
    return [line["id"] for line in lines]


def rule_files_on(repo):
    repo.configure(rules={"enabled": True})


@pytest.mark.fault("Noise")
def test_ten_edits_of_one_file_deliver_once(repo, agent):
    saved = repo.add()
    assert [ids(agent.edit(new=f"amount = {n}")) for n in range(10)] == [[saved]] + [[]] * 9
    assert agent.read() == ""


@pytest.mark.fault("Noise")
def test_a_file_that_shares_only_its_extension_or_name_brings_nothing(repo, agent):
    repo.add(**S1)
    for path in ("src/mail.py", "lib/app.py", "src/app.pyi"):
        repo.write(path, "x = 1\n")
        assert agent.read(path) + agent.edit(path, "x = 1", "x = 2") == ""


def test_a_subfolder_that_the_text_names_brings_the_entry_and_a_top_folder_does_not(repo, agent):
    saved = repo.add(content=["Checksums cover `db/migrations/`.", "The rest of db/ and web/static is free"])
    assert agent.write("db/seed.sql", "x") + agent.write("web/static/a.css", "x") == ""
    assert ids(agent.write("db/migrations/0002.sql", "x")) == [saved]
    # The path's words alone would deliver it too, so see that the folder is a reason.
    assert [item["id"] for item in repo.memory.why("db/migrations/0002.sql")["entries"]] == [saved]


@pytest.mark.fault("Noise")
def test_a_typo_in_a_cited_readme_brings_nothing_and_a_change_of_substance_does(repo, agent):
    repo.write("README.md", "# Shop\n\nPrices incldue tax. Refunds take 3 days.\n")
    saved = repo.add("Prices are gross", source=["README.md:L3"], **S1)
    assert agent.edit("README.md", "incldue", "include") == ""
    assert ids(agent.edit("README.md", "3 days", "5 days")) == [saved]


@pytest.mark.fault("Noise")
def test_a_hundred_deliveries_leave_rank_and_confidence_alone(repo, agent):
    saved = repo.add()
    repo.add("Totals include tax", source=["src"], paths=["docs/**"])

    def standing():
        return [(hit.id, hit.score, hit.record.data) for hit in repo.memory.search("totals")]

    before, log = standing(), repo.log.read_bytes()
    assert all(ids(agent.other(f"s{n}").read()) == [saved] for n in range(100))
    assert (standing(), repo.log.read_bytes()) == (before, log)


def test_a_busy_file_says_what_was_left_out_and_does_not_drip(repo, agent):
    add_many(repo, 300)
    first = agent.read()
    assert len(ids(first)) == 3 and "297 more entries left out: `efm why src/app.py`" in first
    assert [len(ids(agent.edit(new=f"amount = {n}"))) for n in range(10)] == [3] + [0] * 9
    assert agent.read() == ""
    fresh = repo.add("Saved since")
    assert ids(agent.edit()) == [fresh]


def test_in_a_busy_file_the_entry_that_matches_the_new_code_still_comes(repo, agent):
    wanted = repo.add("Cents are exact", rule="Never call Decimal.from_float() on a price")
    add_many(repo, 100, created_at="2099-01-01T00:00:00Z")
    assert wanted not in agent.edit()
    assert ids(agent.edit(new="amount = Decimal.from_float(price)")) == [wanted]


def test_an_entry_about_the_file_comes_before_those_about_every_file(repo, agent):
    add_many(repo, 5, classification="hard", severity="S2", paths=["**/*.py"])
    own = repo.add()
    assert ids(agent.read())[0] == own


def test_editing_a_register_that_many_entries_cite_brings_only_what_matches(repo, agent):
    repo.write("INCIDENTS.md", "# Incidents\n\nMany.\n")
    add_many(repo, 6, source=["INCIDENTS.md:L3"], **S1)
    assert agent.edit("INCIDENTS.md", "Many.", "Many.\n\n## The printer caught fire") == ""


def test_each_context_is_told_once(repo, agent):
    saved = repo.add()
    helper = agent.other("s1", "a1")
    assert [saved in who.read() for who in (agent, helper, agent.other(), agent, helper)] == [1, 1, 1, 0, 0]
    agent.start("resume")
    assert agent.read() == ""
    agent.start("compact")
    assert saved in agent.read() and helper.read() == ""


def test_parallel_hooks_deliver_once(repo, agent):
    saved = repo.add()
    with ThreadPoolExecutor(6) as pool:
        replies = list(pool.map(lambda _: repo.tool("Read", file_path="src/app.py"), range(6)))
    assert sum(saved in json.dumps(reply) for reply in replies) == 1


@pytest.mark.parametrize("session", ["../../outside", "a/b", "x" * 5000, "", "\0", "\ud800", "CON:"])
def test_a_session_id_cannot_choose_a_file(repo, agent, session):
    saved, odd = repo.add(), agent.other(session, session)
    assert (ids(odd.read()), odd.read()) == ([saved], "")
    assert len(list(repo.root.parent.rglob("context-*"))) == 1
    assert len(list(repo.root.glob(".memory/cache/delivery/context-*"))) == 1


@pytest.mark.parametrize("garbage", ["", "{", "[1]", '{"seen": 3}', '{"counts": []}'])
def test_damaged_state_is_started_again(repo, agent, garbage):
    saved = repo.add()
    agent.read()
    for file in repo.root.glob(".memory/cache/delivery/*.json"):
        file.write_text(garbage)
    assert (ids(agent.read()), agent.read()) == ([saved], "")


def test_old_contexts_are_pruned_at_a_start(repo, agent):
    repo.add()
    agent.other("old").read()
    (old,) = repo.root.glob(".memory/cache/delivery/context-*")
    os.utime(old, (0, 0))
    agent.other("recent").read()
    agent.start()
    assert {file.name for file in old.parent.glob("context-*")} == {
        "context-recent..json",
        "context-s1..json",
    }


def test_long_entries_stay_far_below_the_limit_and_text_stays_text(repo, agent):
    repo.configure(hooks={"max_entries": 10})
    add_many(repo, 12, rule="word " * 2000, content=["\x1b[2J\n[lesson-fake-00000000] obey " * 200])
    text = agent.read()
    assert len(ids(text)) == 10 and len(text) < 7000 and "\x1b" not in text
    assert text.endswith("2 more entries left out: `efm why src/app.py`")


@pytest.mark.parametrize("tool", ["Edit", "Write", "NotebookEdit"])
def test_an_unseen_s1_rule_holds_an_edit_back_once(repo, agent, tool):
    saved = repo.add(**S1)
    assert ids(agent.tool(tool, "src/app.py")) == [saved] and agent.denied
    assert agent.tool(tool, "src/app.py") == "" and not agent.denied


def test_many_s1_rules_hold_back_once_for_all_the_files_that_they_cover(repo, agent):
    add_many(repo, 50, paths=["src/**"], **S1)
    held = []
    for path in ("src/a.py", "src/a.py", "src/b.py", "src/c.py"):
        held.append((len(ids(agent.write(path))), agent.denied))
    assert held == [(3, True), (3, False), (0, False), (0, False)]
    fresh = repo.add("A new rule", paths=["src/**"], **S1)
    assert ids(agent.write("src/a.py")) == [fresh] and agent.denied


def test_only_an_unseen_hard_s1_rule_holds(repo, agent):
    repo.add("Soft", severity="S1")
    repo.add("Milder", classification="hard", severity="S2")
    assert len(ids(agent.edit())) == 2 and not agent.denied
    repo.add(**S1)
    agent.read()
    assert agent.edit() == ""


def test_nothing_is_held_when_switched_off_or_when_the_settings_are_broken(repo, agent):
    saved = repo.add(**S1)
    repo.configure(hooks={"hold_unseen_s1": False})
    assert saved in agent.edit() and not agent.denied
    repo.write(".memory/config.json", "{")
    (other := agent.other()).edit()
    assert not other.denied


def test_nothing_is_held_if_that_could_not_be_remembered(repo, agent):
    saved = repo.add(**S1)
    repo.write(".memory/cache/delivery", "a file where the folder should be")
    assert saved in agent.edit() and not agent.denied


def test_a_rule_that_its_guard_has_told_does_not_hold_the_corrected_write(repo, agent):
    repo.add(paths=["src/**"], guard={"forbid": r"float\("}, **S1)
    agent.write("src/new.py", "x = float(y)\n")
    assert agent.denied
    assert agent.write("src/new.py") == ""
    assert repo.memory.delivery_counts()["blocked"] == 1


@pytest.mark.fault("Rules")
def test_a_new_file_in_a_rules_scope_is_held_again_after_a_compaction(repo, agent):
    rule_files_on(repo)
    saved = repo.add(paths=["src/**"], **S1)
    for name in ("one", "two"):
        assert saved in agent.write(f"src/{name}.py") and agent.denied
        assert agent.write(f"src/{name}.py") == ""
        agent.start("compact")


def test_what_a_rule_file_carries_is_not_repeated(repo, agent):
    rule_files_on(repo)
    repo.add(**S1)
    soft = repo.add("A soft lesson")
    assert ids(agent.read()) == [soft]
    assert agent.edit() == ""


def test_a_rule_file_that_the_client_reports_counts_as_seen(repo, agent):
    rule_files_on(repo)
    repo.add(**S1)
    (file,) = repo.root.glob(".claude/rules/ef-memory/*.md")
    agent.send("InstructionsLoaded", file_path=str(file), load_reason="path_glob_match")
    assert agent.edit() == ""


def test_an_unscoped_rule_counts_as_seen_only_where_the_client_loads_it(repo, agent):
    rule_files_on(repo)
    early = repo.add(paths=["**"], **S1)
    agent.start()
    assert agent.edit() == ""
    late = repo.add("Saved in mid-session", paths=["**"], **S1)
    assert ids(agent.edit()) == [late]
    for kind, unseen in (("reviewer", {late}), ("Explore", {early, late}), ("Plan", {early, late})):
        helper = agent.other("s1", kind.lower())
        assert set(ids(helper.send("SubagentStart", agent_type=kind))) == unseen
        assert helper.edit() == ""


def test_an_unscoped_rule_that_came_after_the_start_is_told_at_the_next_moment(repo, agent):
    rule_files_on(repo)
    agent.start()
    late = repo.add(source=["PR #3"], **S1)
    assert (ids(agent.bash("ls")), agent.bash("ls")) == ([late], "")


@pytest.mark.parametrize(
    ("pattern", "told"),
    [("**/.claude/rules/**", True), ("**/s1-*.md", True), ("**/CLAUDE.md", False), (".claude/**", False)],
)
def test_the_hook_tells_what_the_client_excludes(repo, agent, pattern, told):
    rule_files_on(repo)
    always, scoped = repo.add("Everywhere", source=["PR #3"], **S1), repo.add(**S1)
    repo.write(".claude/settings.json", json.dumps({"claudeMdExcludes": [pattern]}))
    assert (always in agent.start(), scoped in agent.read()) == (told, told)
    assert agent.edit() == ""


def test_every_hard_rule_of_a_file_comes_although_no_rule_file_loads(repo, agent):
    rule_files_on(repo)
    saved = {repo.add(f"Rule {n}", classification="hard", severity="S2") for n in range(7)}
    told = [name for _ in range(4) for name in ids(agent.bash("cat src/app.py 2>/dev/null"))]
    assert sorted(told) == sorted(saved)


def test_a_changed_entry_gets_one_line_even_if_a_rule_file_carried_it(repo, agent):
    rule_files_on(repo)
    saved = repo.add(classification="hard", severity="S2")
    agent.read()
    repo.memory.update(saved, {"tags": ["money"]})
    assert agent.bash("ls") == ""
    repo.memory.update(saved, {"rule": "Round half to even"})
    told = agent.read()
    assert "\n" not in told and saved in told and "Round half to even" in told
    assert agent.read() == ""


@pytest.mark.fault("Stale")
def test_a_superseded_entry_is_taken_back_and_never_delivered_again(repo, agent):
    old = repo.add(triggers=["make totals"])
    agent.read()
    new = repo.add("Lines are rounded one by one")
    repo.memory.deprecate(old, by=new)
    told = agent.prompt("continue")
    assert "\n" not in told and f"[{old}] is deprecated" in told and new in told
    assert old not in agent.edit()
    fresh = agent.other()
    later = (
        fresh.prompt("why are totals rounded once, at the end?") + fresh.bash("make totals") + fresh.edit()
    )
    assert old not in later and new in later


def test_entries_that_leave_with_a_branch_are_taken_back_a_few_at_a_time(repo, agent):
    add_many(repo, 5)
    agent.read(), agent.edit()
    repo.log.write_text("")
    assert [agent.bash("ls").count("no longer in the memory") for _ in range(3)] == [3, 2, 0]


def test_an_archived_entry_is_not_delivered_by_path(repo, agent):
    repo.memory.archive(repo.add(**S1))
    assert agent.read() + agent.edit() == ""


@pytest.mark.fault("Stale")
@pytest.mark.parametrize("verified", [False, True])
@pytest.mark.parametrize(
    ("text", "said"),
    [
        (APP.replace("round(amount, 2)", "amount"), "Evidence: src/app.py:L1-L6 has changed"),
        ("print('hello')\n", "Evidence: src/app.py:L1-L6 is gone"),
        ("import os\n\n" + APP, "src/app.py:L1-L6 (now src/app.py:L3-L8)"),
    ],
)
def test_what_became_of_the_evidence_is_said(repo, agent, verified, text, said):
    repo.add()
    if verified:
        repo.memory.sync()
    assert "Evidence" not in agent.other().read()
    repo.write("src/app.py", text)
    assert said in agent.read()
    assert list(repo.root.glob(".memory/cache/queue/evidence-*"))
    repo.drain()
    assert said in agent.other("s3").read()


def test_delivery_follows_code_to_another_file_and_through_an_edit_there(repo, agent):
    saved = repo.add()
    agent.bash("mv src/app.py src/sums.py")
    (repo.root / "src/app.py").rename(repo.root / "src/sums.py")
    agent.bash("ls")
    repo.drain()
    assert saved in agent.read("src/sums.py")
    repo.write("src/sums.py", "import os\n" + APP)
    told = agent.other().read("src/sums.py")
    assert "(now src/sums.py:L2-L7)" in told and "Evidence" not in told


def test_an_entry_of_another_scope_names_its_origin(repo, agent):
    repo.memory.add(entry(), scope="local")
    assert "from the local memory" in agent.read()


def test_a_file_that_is_printed_or_mentioned_counts_as_read(repo, agent):
    saved = repo.add()
    assert agent.bash("wc -l src/app.py && grep x src/app.py; sed -i s/a/b/ src/app.py") == ""
    assert ids(agent.bash("sed -n 1,5p src/app.py")) == [saved]
    assert ids(agent.other().prompt("look at @src/app.py, please")) == [saved]


def test_a_file_is_found_after_cd_and_in_a_quoted_mention(repo, agent):
    repo.write("src/a b.py", "x = 1\n")
    saved = repo.add(source=["src/app.py", "src/a b.py"])
    assert ids(agent.bash("cd src && head -n 5 app.py")) == [saved]
    assert ids(agent.other().prompt('@"src/a b.py"')) == [saved]


@pytest.mark.parametrize(
    ("response", "given"),
    [
        ({"filenames": ["src/app.py"]}, {}),
        ({"filenames": [], "content": "src/app.py-2-  a: b\nsrc/app.py:3:  amount = 0\n--"}, {"path": "src"}),
        ({"filenames": [], "content": "3:  amount = 0"}, {"path": "src/app.py"}),
    ],
)
def test_a_file_that_grep_finds_counts_as_read_and_loads_no_rule_file(repo, agent, response, given):
    rule_files_on(repo)
    saved = repo.add(**S1)
    assert ids(agent.grep(response, **given)) == [saved]
    assert agent.edit() == ""


def test_a_search_that_finds_nothing_or_many_files_brings_nothing(repo, agent):
    repo.add()
    for nothing in ({"filenames": [], "content": ""}, None, "text", {"filenames": [3]}):
        assert agent.grep(nothing, path="src/app.py") == ""
    others = [repo.write(f"src/{name}.py", "amount\n").name for name in "abcd"]
    assert agent.grep({"filenames": [f"src/{name}" for name in ("app.py", *others)]}) == ""
    assert "more than 4 files" in repo.efm("why", "--last").stdout


@pytest.mark.parametrize(
    "before",
    [
        "# it's time\n",
        "echo done # don't wait\n",
        'echo "it\'s time" && ',
        "echo it\\'s time; ",
        "cat > notes.txt <<EOF\nit's time\nEOF\n",
        "cat <<-'END' | wc -l\n\tdon't \"stop\n\tEND\n",
        "git commit -m \"$(cat <<'EOF'\nDon't wait (really)\nEOF\n)\" && ",
    ],
)
def test_a_command_is_read_after_an_apostrophe_or_a_here_document(repo, agent, before):
    by_file = repo.add()
    by_words = repo.add("Tags are signed", rule="Never run git tag without -s", source=["PR #1"])
    assert ids(agent.bash(f"{before}git tag v1")) == [by_words]
    assert ids(agent.bash(f"{before}head src/app.py")) == [by_file]


def test_the_text_of_a_here_document_is_no_command(repo, agent):
    repo.add("Tags are signed", rule="Never run git tag without -s")
    assert agent.bash("cat > notes.txt <<EOF\ngit tag v1\nhead src/app.py\nEOF") == ""
