import shutil

import pytest
import yaml

from efm.core import globs
from tests.support import entry

HARD = {"classification": "hard", "severity": "S2"}


def rule_files(repo):
    return {
        path.name: path.read_text(encoding="utf-8")
        for path in (repo.root / ".claude/rules/ef-memory").glob("*.md")
    }


def scope(text):
    return yaml.safe_load(text.split("---\n")[1])["paths"] if text.startswith("---\n") else None


def test_hard_entries_are_scoped_to_where_they_apply(repo):
    repo.write("lib/deep/helper.py", "x = 1\n")
    repo.add("Soft")
    cited = repo.add("Keep helper.py in step", **HARD)
    stated = repo.add("Stated", paths=["./web/**/*.{ts,tsx}"], **HARD)
    always = repo.add("Always", source=["PR #3"], **HARD)
    assert {name: scope(text) for name, text in rule_files(repo).items()} == {
        f"s2-{cited}.md": ["lib/deep/helper.py", "src/app.py"],
        f"s2-{stated}.md": ["web/**/*.ts", "web/**/*.tsx"],
        f"s2-{always}.md": None,
    }


@pytest.mark.fault("Rules")
def test_the_bytes_depend_on_the_entries_alone(repo):
    repo.add(created_at="2020-01-01", **HARD)
    first = rule_files(repo)
    shutil.rmtree(repo.root / ".claude")
    shutil.rmtree(repo.root / ".memory/cache")
    assert repo.json("rules", "--dry-run")["written"] == list(first)
    assert rule_files(repo) == {}
    repo.efm("pipeline")
    assert rule_files(repo) == first
    assert "202" not in "".join(first.values()).replace(repo.memory.entries()[0].id, "")
    assert {step["status"] for step in repo.memory.pipeline()} == {"unchanged"}


def test_text_stays_text(repo):
    repo.write("[id]/x,y.py", "")  # without such a file, the comma would be taken for a list
    paths = ['a"\n---\n@../../.env', "[id]/x,y.py"]
    repo.add(
        "See @../../.env",
        rule="a \\@b\n<!-- hidden\n---\n",
        paths=[paths[0].replace("..", "."), paths[1]],
        **HARD,
    )
    ((_, text),) = rule_files(repo).items()
    assert len(scope(text)) == 2
    assert "See \\@../../.env" in text
    assert "a \\\\\\@b \\<!-- hidden ---" in text
    assert "@" not in text.replace("\\\\", "").replace("\\@", "")


@pytest.mark.parametrize("how", ["deprecate", "archive"])
def test_a_rule_file_goes_with_its_entry(repo, how):
    saved = repo.add(**HARD)
    getattr(repo.memory, how)(saved)
    assert rule_files(repo) == {}
    repo.memory.restore(saved)
    assert len(rule_files(repo)) == 1
    repo.configure(rules={"enabled": False})
    repo.hook("SessionStart", source="startup")
    assert rule_files(repo) == {}


def test_each_file_and_the_start_fit_their_budgets_most_severe_first(repo):
    places = [{}, {"paths": ["src/"]}, {"paths": ["*.py"]}, {"source": ["PR #1"]}]
    repo.memory.add_many(entry(f"Rule {n}", **HARD, **places[n % 4]) for n in range(120))
    severe = [
        repo.add(f"Severe {n}", classification="hard", severity="S1", **p) for n, p in enumerate(places)
    ]
    texts = rule_files(repo)
    assert {f"s1-{name}.md" for name in severe} < texts.keys()
    loaded = [t for t in texts.values() if any(globs.matches(p, "src/app.py") for p in scope(t) or [])]
    assert 3000 < sum(map(len, loaded)) <= 4000
    assert 2000 < sum(len(text) for text in texts.values() if scope(text) is None) <= 3000


def test_after_a_large_pull_stale_rules_go_and_guards_hold_before_the_index_catches_up(repo):
    retired, kept = repo.add("Retired", **HARD), repo.add("Kept", **HARD)
    repo.append(
        *(entry(f"Bulk {n}", id=f"bulk{n}") for n in range(4000)), {"id": retired, "deprecated": True}
    )
    repo.append(entry("No eval", id="guarded", paths=["src/"], guard={"forbid": "eval"}, **HARD))
    assert repo.tool("Read", file_path="src/app.py") == {}
    assert list(rule_files(repo)) == [f"s2-{kept}.md"]
    assert repo.tool("Write", file_path="src/b.py", content="eval(x)")["permissionDecision"] == "deny"
    repo.drain()
    assert len(rule_files(repo)) == 2
    assert "Bulk" in repo.tool("Read", file_path="src/app.py")["additionalContext"]


def test_a_failing_step_is_reported_and_the_others_go_on(repo):
    repo.configure(automation={"pipeline_retry_delay": 0})
    repo.append(entry(id="x", **HARD))
    repo.write(".claude/rules", "a file where the folder should be")
    steps = repo.json("pipeline", status=1)["steps"]
    assert [step["status"] == "failed" for step in steps] == [False, True, False, False]
    assert "rule files are behind" in repo.memory.add(entry("Still saved")).warnings[0]


def test_a_persons_own_file_among_the_rule_files_stays(repo):
    own = repo.write(".claude/rules/ef-memory/mine.md", "Be brief\n")
    repo.add(classification="hard", severity="S2")
    repo.memory.rules(clean=True)
    assert list(own.parent.glob("*.md")) == [own]
