import json
import os
import shutil

import pytest
from markdown_it import MarkdownIt

from efm.core.errors import InvalidError
from tests.support import APP, Repo, entry

HARD = {"classification": "hard", "severity": "S2", "paths": ["src/**"]}
GUARD = {"forbid": r"\beval\("}


@pytest.fixture
def rule(repo):
    """A committed guard, and one violation from before it."""
    repo.write("src/old.py", "a = 1\nb = eval(text)\nc = 3\nd = 4\n")
    name = repo.add("Never evaluate text", guard=GUARD, **HARD)
    repo.commit()
    return name


def places(repo, **options):
    return [f"{violation.path}:{violation.line}" for violation in repo.memory.check(**options).violations]


def doubts(repo, **options):
    return [(doubt.id, doubt.state) for doubt in repo.memory.check(**options).doubts]


def test_each_mode_sees_its_own_changes(repo, rule):
    repo.git("checkout", "-q", "-b", "feature")
    repo.write("src/committed.py", "eval(a)\n")
    repo.commit()
    repo.write("src/staged ü.py", "\neval(b)\n")
    repo.git("add", "-A")
    repo.write("src/staged ü.py", "mended = 1\n")
    repo.write("src/untracked.py", "eval(c)\n")
    assert places(repo, staged=True) == ["src/staged ü.py:2"]
    assert places(repo) == ["src/untracked.py:1"]
    assert places(repo, base="main") == ["src/committed.py:1"]
    assert places(repo, whole=True) == ["src/committed.py:1", "src/old.py:2", "src/untracked.py:1"]


def test_a_branch_is_not_blamed_for_what_its_base_has_mended_since(repo, rule):
    repo.git("branch", "feature")
    repo.write("src/old.py", "a = 1\n")
    repo.commit()
    repo.git("checkout", "-q", "feature")
    assert places(repo, base="main") == []


def test_renaming_moving_and_converting_introduce_nothing(repo, rule):
    repo.git("mv", "src/old.py", "src/renamed.py")
    assert places(repo, staged=True) == []
    repo.write("src/renamed.py", "\ufeffa = 1\r\nb = eval(text)\r\n")
    assert places(repo) == []
    repo.write("src/renamed.py", "a = 1\n")
    repo.write("src/other.py", "def f():\n    b = eval(text)\n")
    assert places(repo) == []


def test_json_and_exit_status(repo, rule):
    assert repo.json("check", "--staged")["violations"] == []
    repo.write("src/new.py", "x = 1\neval(a)\n")
    repo.git("add", "-A")
    (violation,) = repo.json("check", "--staged", status=1, cwd=repo.root / "src")["violations"]
    assert (violation["id"], violation["path"], violation["line"]) == (rule, "src/new.py", 2)
    assert "src/new.py:2: error: Never evaluate text" in repo.efm("check", status=1).stdout
    repo.efm("check", "--staged", "--all", status=2)


def test_warnings_fail_only_a_strict_check(repo):
    repo.add(guard={**GUARD, "action": "warn"}, **HARD)
    repo.write("src/new.py", "eval(a)\n")
    assert "1 warning" in repo.efm("check").stdout
    repo.efm("check", "--strict", status=1)


def test_a_waiver_passes_and_is_listed(repo, rule):
    repo.write("src/new.py", f"\neval(a)  # efm: allow {rule}\n")
    report = repo.memory.check()
    assert not report.failed()
    assert [(waiver.id, waiver.path, waiver.line) for waiver in report.waivers] == [(rule, "src/new.py", 2)]


def test_the_log_binaries_and_links_are_not_read(repo, tmp_path):
    repo.add(guard={**GUARD, "bad": ["x = eval(a)"]}, **{**HARD, "paths": ["**"]})
    repo.write("logo.png", b"\0 eval(")
    (tmp_path / "outside.py").write_text("eval(a)")
    (repo.root / "link.py").symlink_to(tmp_path / "outside.py")
    repo.git("add", "-A")
    assert places(repo, whole=True) == places(repo, staged=True) == []


def test_a_file_past_the_limit_is_named(repo, rule):
    repo.write("src/big.py", "x = 1\n" * 400_000)
    repo.write("src/new.py", "eval(a)\n")
    repo.git("add", "-A")
    report = repo.memory.check(staged=True)
    assert [problem.message for problem in report.problems] == [
        "src/big.py was not checked: it is over 2 MB."
    ]
    assert [violation.path for violation in report.violations] == ["src/new.py"]


def test_a_notebooks_violation_points_into_the_file(repo, rule):
    cells = [{"outputs": [{"text": "eval(0)"}], "source": ["x = 1\n", 'eval("a")']}]
    text = json.dumps({"cells": cells}, indent=1)
    repo.write("src/n.ipynb", text)
    (violation,) = repo.memory.check().violations
    assert text.split("\n")[violation.line - 1].strip() == r'"eval(\"a\")"'


def test_a_guard_that_cannot_run_fails_the_check_and_spoils_no_other(repo, rule):
    repo.append(entry(id="slow", guard={"forbid": "(a+)+$"}, **HARD), entry(id="nowhere", guard=GUARD))
    repo.write("src/new.py", f"eval(x)  # {'a' * 80}!\n")
    report = repo.memory.check()
    assert [violation.id for violation in report.violations] == [rule]
    assert [(p.status, p.message.split()[2]) for p in report.problems] == [
        ("fail", "nowhere"),
        ("fail", "slow"),
    ]


def test_a_doubt_is_a_change_to_the_cited_code_in_this_diff(repo, rule):
    repo.write("src/app.py", "import os\n\n" + APP.replace("-total", "total"))
    assert doubts(repo) == []
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    assert (doubts(repo), doubts(repo, staged=True)) == ([(rule, "changed")], [])
    repo.git("add", "-A")
    repo.write("src/app.py", APP)
    assert doubts(repo, staged=True) == [(rule, "changed")]
    assert not repo.memory.check(staged=True).failed()


def test_an_earlier_change_is_not_blamed_on_this_diff(repo, rule):
    changed = APP.replace("amount, 2", "amount, 3")
    repo.write("src/app.py", changed)
    repo.commit()
    repo.write("src/app.py", changed + "\n\nx = 1\n")
    assert (doubts(repo), doubts(repo, whole=True)) == ([], [(rule, "changed")])
    repo.write("src/app.py", changed.replace("amount = 0", "amount = 1"))
    assert doubts(repo) == [(rule, "changed")]


def test_doubts_follow_a_rename_and_see_a_deletion(repo, rule):
    repo.git("mv", "src/app.py", "src/money.py")
    assert doubts(repo, staged=True) == []
    repo.commit()
    repo.git("rm", "-q", "src/money.py")
    assert doubts(repo, staged=True) == [(rule, "gone")]


def test_an_unpinned_entry_can_be_put_in_doubt(repo):
    repo.append(entry(id="typed"))
    repo.commit()
    repo.write("src/app.py", APP + "\n\nx = 1\n")
    assert doubts(repo) == []
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    assert doubts(repo) == [("typed", "changed")]


@pytest.mark.parametrize("team", [False, True])
def test_it_lists_what_the_diff_saves(repo, team):
    repo.configure(team={"enabled": team})
    edited, retired, _ = (repo.add(title) for title in ("Prices are in cents", "Cache nothing", "Log in UTC"))
    repo.commit()
    added = repo.add("Refunds are negative totals")
    repo.memory.update(edited, {"rule": "Use integers"})
    repo.memory.deprecate(retired)
    report = repo.memory.check()
    lists = [[entry.id for entry in listed] for listed in (report.added, report.updated, report.retired)]
    assert lists == [[added], [edited], [retired]]
    assert repo.memory.check(staged=True).added == []
    repo.commit()
    repo.efm("compact")
    report = repo.memory.check()
    assert report.added == report.updated == report.retired == []


def test_github_annotations_start_at_the_repository_and_cannot_be_forged(tmp_path):
    outer = Repo.create(tmp_path / "mono")
    inner = Repo(outer.root / "a,b")
    inner.write("src/app.py", APP)
    inner.write(".memory/config.json", '{"embedding": {"enabled": false}}')
    inner.append(entry("100% sure\n::stop-commands::x", id="typed", guard=GUARD, **HARD))
    outer.commit()
    inner.write("src/new.py", "eval(a)\n")
    annotation, summary = inner.efm("check", "--format", "github", status=1).stdout.splitlines()
    assert annotation.startswith("::error file=a%2Cb/src/new.py,line=1,title=typed::100%25 sure")
    assert summary.startswith("1 violation")


def test_markdown_shows_stored_text_as_text(repo):
    title = "<img src=x> | [a](http://b) **c** `d` @all"
    repo.add(title, rule=title, guard=GUARD, **HARD)
    repo.write("src/new.py", "eval(`a` | b \\| <i>)\n")
    page = MarkdownIt().enable("table").render(repo.efm("check", "--format", "markdown", status=1).stdout)
    assert page.count("&lt;img src=x&gt; | [a](http://b) **c** `d` @") == 3
    assert not any(markup in page for markup in ("<img", "<a ", "<strong", "<i>", "@all"))


def test_errors_name_the_next_step(repo, rule, tmp_path):
    for base in ("nowhere", "--output=x"):
        with pytest.raises(InvalidError, match="fetch-depth"):
            repo.memory.check(base=base)
    plain = Repo(tmp_path / "plain")
    plain.write(".memory/events.jsonl", "")
    assert "efm check --all" in plain.efm("check", status=1).stderr
    assert plain.json("check", "--all")["violations"] == []


def test_a_repository_that_git_refuses_is_not_called_missing(repo):
    repo.write(".git/config", "[broken")
    assert "`git status` says why" in repo.efm("check", status=None).stderr


def test_a_store_in_a_subfolder_is_checked_from_a_worktrees_git_hook(repo):
    inner = Repo(repo.root / "pkg")
    inner.write("src/app.py", APP)
    inner.write(".memory/events.jsonl", "")
    inner.configure(embedding={"enabled": False})
    inner.add(classification="hard", severity="S2", paths=["src/**"], guard={"forbid": r"float\("})
    repo.commit()
    inner.write("src/new.py", "x = float(3)\n")
    repo.git("add", "-A")
    as_in_a_hook = os.environ | {"GIT_DIR": str(repo.root / ".git")}
    assert "src/new.py:1" in inner.efm("check", "--staged", env=as_in_a_hook, status=1).stdout


@pytest.mark.parametrize("options", [{"staged": True}, {}, {"base": "main"}], ids=str)
def test_a_merge_is_blamed_only_for_what_neither_parent_has(repo, rule, options):
    repo.git("branch", "feature")
    repo.write("src/old.py", "a = 1\nb = eval(text)\nc = 3\nd = 4\ntheirs = eval(one)\n")
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    repo.add("Saved on main", source=["src/old.py"])
    repo.commit()
    repo.git("checkout", "-q", "feature")
    repo.write("note.txt", "note\n")
    repo.commit()
    repo.git("merge", "--no-commit", "--no-ff", "main")
    report = repo.memory.check(**options)
    assert report.violations == report.doubts == report.added == []
    repo.write("src/old.py", "mine = eval(two)\n" + (repo.root / "src/old.py").read_text())
    repo.git("add", "-A")
    assert places(repo, **options) == ["src/old.py:1"]


@pytest.mark.parametrize("top_has_store", [True, False])
def test_the_top_of_a_monorepo_applies_nested_stores(repo, top_has_store):
    repo.add(guard=GUARD, **{**HARD, "paths": ["**"]})
    inner = repo.nest("pk/a")
    name = inner.add("No floats", guard={"forbid": r"float\(", "good": ["eval(x)"]}, **HARD)
    repo.write("pk/other/.memory/config.json", '{"schema_version": 1}')
    if not top_has_store:
        shutil.rmtree(repo.root / ".memory")
    repo.commit()
    assert repo.json("check", "--all")["violations"] == []
    for project in (repo, inner):
        project.write("src/new.py", "float(x)\n")
    inner.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    repo.git("add", "-A")
    report = repo.json("check", "--staged", status=1)
    assert [(v["id"], v["path"]) for v in report["violations"]] == [(name, "pk/a/src/new.py")]
    assert [d["source"] for d in report["doubts"] if d["id"] == name] == ["pk/a/src/app.py:L1-L6"]
    inner.write(".memory/config.json", "{")
    assert "In pk/a: Its guards were not applied" in repo.efm("check", status=1).stdout
    assert not (repo.root / "pk/other/.memory/cache").exists()


def test_a_rename_out_of_a_guards_paths_is_a_warning(repo, rule):
    repo.git("mv", "src/old.py", "old.py")
    report = repo.memory.check(staged=True)
    assert f"{rule} no longer covers src/old.py (now old.py)" in report.problems[0].message
    assert not report.failed()


def test_a_clean_checkout_is_told_how_to_check_its_commits(repo, rule):
    repo.git("checkout", "-q", "-b", "feature")
    repo.write("src/new.py", "eval(a)\n")
    assert "--base" not in repo.efm("check", status=1).stderr
    repo.commit()
    assert "--base" in repo.efm("check", "--ci").stderr
    assert not repo.efm("check", "--base", "HEAD").stderr
