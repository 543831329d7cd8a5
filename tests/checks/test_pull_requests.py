"""What a branch does to the memory, and when the CI recipe fails it."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest
import yaml
from markdown_it import MarkdownIt

from efm.core.record import Record
from efm.guards.engine import Guard
from efm.guards.narrowing import narrowing
from tests.support import APP, entry

HARD = {"classification": "hard", "severity": "S2", "paths": ["src/**"]}
GUARD = {"forbid": r"\beval\("}
RULE = {"id": "no-eval", "severity": "FAIL", "paths": ["${paths.CODE}/**"], "guard": GUARD}
RULES = ".memory/rules/own.json"


def branch(repo):
    repo.commit()
    repo.git("checkout", "-q", "-b", "feature")


def checked(repo):
    repo.commit()
    return repo.memory.check(base="main")


def page(repo):
    repo.commit()
    text = repo.efm("check", "--base", "main", "--format", "markdown").stdout
    return MarkdownIt().enable("table").render(text).replace("\n", "")


@pytest.fixture
def rule(repo):
    name = repo.add("Never evaluate text", guard=GUARD, **HARD)
    branch(repo)
    return name


@pytest.fixture
def ruleset(repo):
    repo.configure(paths={"CODE": ["src"]})
    repo.write(RULES, json.dumps({"rules": [RULE]}))
    branch(repo)


def test_the_summary_gives_each_field_before_and_after_as_text(repo):
    long = "The same long start. " * 25
    edited = repo.add("Prices are in cents", content=[long + "Old end"])
    retired = repo.add("Cache nothing")
    branch(repo)
    repo.add("Log in UTC", rule="Stamp with UTC", guard={"forbid": r"now|a\|b", "unless": "utc|gmt"}, **HARD)
    markup = "<img src=x> | [a](http://b) **c**\n# d @all #12 www.example.org"
    repo.memory.update(edited, {"rule": markup, "content": [long + "New end"], "tags": ["money"]})
    repo.memory.deprecate(retired, by=edited)
    html = page(repo)
    added = [
        "<em>rule:</em> Stamp with UTC",
        "<em>content:</em> Seen in production",
        "<em>paths:</em> <code>src/**</code>",
        r"<em>guard.forbid:</em> <code>now|a\|b</code>",
        "<em>guard.unless:</em> <code>utc|gmt</code>",
    ]
    assert [text for text in added if text not in html] == []
    assert "<td>Remember: Prices are in cents</td><td>&lt;img src=x&gt; | [a](http://b) **c** # d @" in html
    assert "<td>tags</td><td><em>not set</em></td><td>money</td>" in html
    assert f"<em>state:</em> replaced by {edited}" in html
    assert "Old end" in html
    assert "New end" in html
    assert not any(text in html for text in ("<img", "<a ", "<strong", "@all", "#12", "www.", "_meta"))


def test_a_long_summary_fits_a_comment_and_keeps_the_weakened_guard(repo, rule):
    repo.memory.deprecate(rule)
    long = "a_b " * 100
    repo.append(*(entry(f"{n} {long}", id=f"e{n}", content=[long], implication=long) for n in range(40)))
    text = repo.efm("check", "--format", "markdown").stdout
    assert len(text) < 65_536
    assert "### Weakened guards" in text
    assert text.endswith("`efm check --json` has it all.\n")


@pytest.mark.parametrize(
    ("fields", "how"),
    [
        ({"guard": {"forbid": r"\beval\(input"}}, "narrowed: it no longer stops “eval(”"),
        ({"guard": {**GUARD, "unless": "trusted"}}, "narrowed: it no longer stops “eval( trusted”"),
        ({"guard": {**GUARD, "on": "command"}}, "narrowed: it checks commands, and no longer edits"),
        ({"paths": ["src/app.py"]}, "narrowed: it no longer covers src/new.py"),
        ({"guard": {**GUARD, "action": "ask"}}, "softened: from deny to ask"),
        ({"classification": "soft"}, "softened: from deny to warn"),
        ({"guard": None}, "retired: the entry no longer has a guard"),
    ],
)
def test_a_weakened_guard_shows_what_it_would_have_stopped(repo, rule, fields, how):
    repo.memory.update(rule, fields)
    repo.write("src/new.py", "\neval(trusted)\n")
    report = checked(repo)
    (guard,) = report.weakened
    assert (guard.id, guard.how, [(b.path, b.line) for b in guard.stopped]) == (
        rule,
        [how],
        [("src/new.py", 2)],
    )
    assert (report.failed(), report.failed(ci=True), report.failed(strict=True)) == (False, True, True)


@pytest.mark.parametrize("how", ["deprecate", "archive", "delete", "damage", "rename"])
def test_every_way_to_retire_a_guard_is_seen(repo, rule, how):
    if how == "rename":
        repo.git("mv", ".memory/events.jsonl", ".memory/old.txt")
    elif how in ("delete", "damage"):
        repo.log.write_text(repo.log.read_text()[:-9] if how == "damage" else "")
    else:
        getattr(repo.memory, how)(rule)
    assert [guard.how[0].split(":")[0] for guard in checked(repo).weakened] == ["retired"]


def test_each_format_shows_the_line_that_got_through(repo, rule):
    repo.memory.deprecate(rule)
    repo.write("src/new.py", "eval(a)\n")
    assert "would have stopped</h3>" in (html := page(repo))
    assert "<code>src/new.py:1</code></td><td><code>eval(a)</code>" in html
    check = ("check", "--base", "main")
    assert "It would have stopped src/new.py:1: eval(a)" in repo.efm(*check, "--strict", status=1).stdout
    assert "::error file=src/new.py,line=1" in repo.efm(*check, "--ci", "--format", "github", status=1).stdout


@pytest.mark.parametrize(
    "fields",
    [
        {"guard": {"forbid": r"\b(eval|exec)\s*\("}},
        {"guard": {**GUARD, "bad": ["eval(x)"]}},
        {"paths": ["**"]},
        {"title": "Text is never evaluated"},
    ],
    ids=str,
)
def test_a_guard_that_is_as_strong_passes(repo, rule, fields):
    repo.memory.update(rule, fields)
    assert not checked(repo).failed(strict=True)


def test_paths_that_leave_out_future_files_are_narrower(repo, rule):
    repo.memory.update(rule, {"paths": ["src/*.py"]})
    assert "a new file such as src/new/new" in checked(repo).weakened[0].how[0]


def test_a_guard_may_be_handed_to_another_entry(repo, rule):
    repo.memory.deprecate(rule, by=repo.add("No dynamic code", guard={"forbid": r"eval\(|exec\("}, **HARD))
    assert checked(repo).weakened == []


def test_a_guard_has_to_follow_its_renamed_folder(repo, rule):
    repo.git("mv", "src", "lib")
    assert checked(repo).weakened[0].how == ["narrowed: it no longer covers lib/app.py"]
    repo.memory.update(rule, {"paths": ["lib/**"]})
    assert not checked(repo).failed(ci=True)


@pytest.mark.parametrize(
    ("old", "new", "narrower"),
    [
        ({"forbid": "eval|exec"}, {"forbid": "eval"}, True),
        ({"forbid": r"eval\("}, {"forbid": r"eval\((?!safe)"}, True),
        ({"forbid": r"eval\("}, {"forbid": r"(?<!ast\.)eval\("}, True),
        ({"forbid": r"print\("}, {"forbid": r"^print\("}, True),
        ({"forbid": r"shift\(\s*-"}, {"forbid": r"shift\(-"}, True),
        ({"forbid": r"(?i)drop table"}, {"forbid": r"drop table"}, True),
        ({"forbid": r"sleep\(\d+\)"}, {"forbid": r"sleep\(\d{1,3}\)"}, True),
        ({"forbid": "eval", "unless": "ok"}, {"forbid": "eval", "unless": "ok|fine"}, True),
        ({"forbid": r"(\w)\1=\1\1;"}, {"forbid": "never"}, True),
        ({"forbid": "eval", "unless": "ok|fine"}, {"forbid": "eval", "unless": "ok"}, False),
        ({"forbid": "eval", "unless": "ok"}, {"forbid": "eval"}, False),
        ({"forbid": r"shift\(-"}, {"forbid": r"shift\(\s*-"}, False),
        ({"forbid": "eval|exec"}, {"forbid": "(?i)e(?:xec|val)"}, False),
    ],
    ids=str,
)
def test_patterns_are_compared_by_what_they_stop(old, new, narrower):
    assert bool(narrowing(*(Guard(Record({"guard": guard})) for guard in (old, new)))) == narrower


@pytest.mark.parametrize(
    "change",
    [
        lambda repo: repo.write(RULES, json.dumps({"rules": [{**RULE, "severity": "WARN"}]})),
        lambda repo: repo.write(RULES, json.dumps({"rules": [{**RULE, "guard": {"forbid": "exec"}}]})),
        lambda repo: repo.write(RULES, "{"),
        lambda repo: repo.git("rm", "-q", RULES),
        lambda repo: repo.git("mv", RULES, RULES + ".off"),
        lambda repo: repo.configure(paths={"CODE": []}),
    ],
)
def test_a_ruleset_is_weakened_by_its_file_or_by_the_settings(repo, ruleset, change):
    change(repo)
    repo.write("src/new.py", "eval(a)\n")
    (guard,) = checked(repo).weakened
    assert (guard.id, [breach.path for breach in guard.stopped]) == ("no-eval", ["src/new.py"])


def test_a_ruleset_may_be_renamed_and_saved_on_windows(repo, ruleset):
    repo.git("rm", "-q", RULES)
    text = json.dumps({"rules": [{**RULE, "id": "renamed"}]}, indent=2).replace("\n", "\r\n")
    repo.write(".memory/rules/other.json", "\ufeff" + text)
    assert not checked(repo).failed(strict=True)


def test_a_ruleset_that_is_no_longer_listed_is_retired(repo):
    repo.write("lint/own.json", json.dumps({"rules": [{**RULE, "paths": ["src/**"]}]}))
    repo.configure(verify={"rulesets": ["lint/own.json"]})
    branch(repo)
    repo.configure(verify={})
    assert [guard.id for guard in checked(repo).weakened] == ["no-eval"]


def test_a_nested_store_is_weakened_or_removed(repo):
    inner = repo.nest("pkg")
    name = inner.add(guard=GUARD, **HARD)
    branch(repo)
    inner.memory.archive(name)
    inner.write("src/new.py", "eval(a)\n")
    assert checked(repo).weakened[0].stopped[0].path == "pkg/src/new.py"
    shutil.rmtree(inner.root / ".memory")
    assert [guard.id for guard in checked(repo).weakened] == ["pkg/.memory"]
    shutil.rmtree(inner.root)
    assert checked(repo).weakened == []


@pytest.mark.parametrize("how", [("rm", "-rq", ".memory"), ("mv", ".memory", "old")])
def test_a_monorepo_that_loses_its_top_store_loses_guards(repo, rule, how):
    repo.nest("pkg")
    repo.git(*how)
    shutil.rmtree(repo.root / ".memory", ignore_errors=True)
    repo.commit()
    report = repo.json("check", "--base", "main", "--ci", status=1)
    assert [guard["id"] for guard in report["weakened"]] == [".memory"]


def test_merging_a_branch_that_retired_a_guard_weakens_nothing(repo, rule):
    repo.memory.deprecate(rule)
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.git("merge", "--no-commit", "--no-ff", "feature")
    assert repo.memory.check(staged=True).weakened == []


def test_only_a_new_contradiction_is_named(repo):
    old = repo.add("Upload retries", rule="Always retry failed uploads")
    branch(repo)
    new = repo.add("No upload retries", rule="Never retry failed uploads")
    report = checked(repo)
    assert [pair.ids for pair in report.contradictions] == [[new, old]]
    assert not report.failed(strict=True)
    assert "New contradictions" in page(repo)
    repo.memory.update(new, {"tags": ["uploads"]})
    assert repo.memory.check().contradictions == []


def test_an_unresolved_conflict_is_named_until_it_is_settled(repo, rule):
    repo.memory.update(rule, {"rule": "Parse it"})
    repo.commit()
    repo.git("checkout", "-q", "main")
    repo.memory.update(rule, {"rule": "Look it up"})
    repo.commit()
    repo.git("checkout", "-q", "feature")
    repo.git("merge", "-q", "--no-edit", "main")
    (conflict,) = checked(repo).conflicts
    assert (conflict.field, {conflict.kept, conflict.other}) == ("rule", {"Parse it", "Look it up"})
    assert "Unresolved conflicts" in page(repo)
    repo.memory.update(rule, {"rule": "Parse it"})
    assert checked(repo).conflicts == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda repo: repo.write(RULES, "{"),
        lambda repo: repo.write(RULES, json.dumps({"rules": [{**RULE, "paths": ["src/[ab].py", "../x"]}]})),
        lambda repo: repo.append(entry(id="typed", guard={"forbid": "x("}, **HARD)),
        lambda repo: repo.append('{"id": "cut", "guard": {'),
        lambda repo: repo.nest("pkg").write(".memory/config.json", "{"),
    ],
)
def test_a_fault_fails_only_the_branch_that_brought_it(repo, spoil):
    branch(repo)
    spoil(repo)
    assert checked(repo).failed(ci=True)
    repo.git("branch", "-f", "main")
    repo.write("src/new.py", "x(1)\n")
    repo.add("Log in UTC")
    repo.configure(search={"max_results": 3})
    report = checked(repo)
    assert (report.failed(), report.failed(ci=True)) == (True, False)


def test_the_documented_recipe_reports_a_doubt_and_fails_a_violation(repo, rule):
    manual = (Path(__file__).parents[2] / "docs" / "guards.md").read_text("utf-8")
    workflow = yaml.safe_load(re.search(r"```yaml\n(name: memory.*?)```", manual, re.DOTALL)[1])
    lines = [step.get("run", "") for step in workflow["jobs"]["efm"]["steps"]]
    steps = [
        shlex.split(s.split(">>")[0].replace("$BASE", "main"))[1:] for s in lines if s.startswith("efm ")
    ]
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    assert checked(repo).failed(strict=True)
    assert all("1 entry in doubt" in repo.efm(*step).stdout for step in steps)
    repo.write("src/app.py", APP + "eval(a)\n")
    repo.efm(*steps[0], status=1)
