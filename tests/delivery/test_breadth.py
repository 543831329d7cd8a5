"""Broad paths limit an entry and do not deliver it; an entry stays inside its paths or its folder."""

import pytest

from efm.core.project import Project
from efm.index.breadth import Repository
from efm.store import Store
from tests.delivery.test_files import add_many, ids
from tests.support import entry

CLOCK = {"title": "Times are aware", "rule": "Use clock.now(), never datetime.utcnow()", "source": ["PR #1"]}
NAIVE = "started = datetime.utcnow()"


def fill(repo, **folders):
    for folder, number in folders.items():
        for n in range(number):
            repo.write(f"{folder}/m{n}.py", "x = 1\n")


@pytest.mark.parametrize(
    ("files", "patterns", "broad"),
    [
        ({}, "**/*.py", True),
        ({}, "**", True),
        ({}, "src/billing/**", False),
        ({}, "**/*.test.ts", False),
        ({"README.md": 1}, "**/*.py", True),
        ({"src/{}.py": 3}, "**/*.py", True),
        ({"src/{}.py": 3}, "src/**", False),
        ({"src/{}.py": 30}, "src/**", True),
        ({"src/{}.py": 30}, "src", True),
        ({"src/{}.py": 30}, "**/*.sql", False),
        ({"src/{}.py": 30, "db/{}.sql": 2}, "**/*.sql", False),
        ({"src/{}.py": 30, "src2/{}.py": 2}, "src2/**", False),
        ({"src/{}.py": 12, "fixtures/{}.json": 100}, "**/*.py", True),
        ({"src/{}.py": 30, "docs/{}.md": 30}, "docs/**", True),
        ({"src/{}.py": 70, "a/{}.py": 12, "b/{}.py": 12}, "a/**", False),
        ({"src/{}.py": 70, "a/{}.py": 12, "b/{}.py": 12}, "a/** b/**", True),
        ({"src/{}.py": 12, ".tools/{}.py": 100}, "src/**", True),
    ],
)
def test_breadth_is_the_share_of_the_repository(tmp_path, files, patterns, broad):
    for name, number in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        for n in range(number):
            (tmp_path / name.format(n)).touch()
    assert Repository(str(tmp_path)).is_broad(tuple(patterns.split())) == broad


@pytest.mark.fault("Noise")
def test_a_broad_entry_comes_only_when_it_fits(repo, agent):
    add_many(repo, 40, paths=["**/*.py"], source=["PR #1"])
    saved = repo.add(**CLOCK, paths=["**/*.py"])
    assert agent.read() + agent.edit() == ""
    told = agent.edit(new=NAIVE)
    assert ids(told) == [saved] and "left out" not in told


def test_a_broad_entry_keeps_its_trigger_its_guard_and_the_file_that_it_cites(repo, agent):
    repo.write("src/other.py", "amount = 0\n")
    guard = {"forbid": r"\bfloat\(", "action": "warn"}
    saved = repo.add(paths=["**/*.py"], triggers=["make totals"], guard=guard)
    assert agent.read("src/other.py") == ""
    assert ids(agent.other("a").bash("make totals")) == [saved]
    assert ids(agent.other("b").edit("src/other.py", new="amount = float(x)")) == [saved]
    assert ids(agent.read("src/app.py")) == [saved]


def test_a_hard_rule_with_broad_paths_arrives_once(repo, agent):
    saved = repo.add(**CLOCK, classification="hard", severity="S2", paths=["**/*.py"])
    assert [ids(agent.write(f"src/{name}.py")) for name in "ab"] == [[saved], []]


def test_breadth_follows_the_repository_as_it_grows(repo, agent):
    saved = repo.add(**CLOCK, paths=["billing"])
    for session, (growth, told) in enumerate([({"billing": 15}, []), ({"web": 100}, [saved])]):
        fill(repo, **growth)
        agent.start()
        repo.drain()
        assert ids(agent.other(f"later{session}").read("billing/m0.py")) == told


def test_an_edit_outside_its_paths_does_not_bring_it_or_silence_another(repo, agent):
    saved = repo.add(**CLOCK, paths=["jobs/**"])
    assert agent.edit(new=NAIVE) == ""
    assert "it is limited to jobs/**, though its words fit" in repo.efm("why", "--last").stdout
    assert ids(agent.other().write("jobs/a.py", NAIVE)) == [saved]
    anywhere = repo.add("Tests freeze the time", rule="Patch datetime.utcnow() in tests", source=["PR #2"])
    assert ids(agent.edit(new=NAIVE)) == [anywhere]


@pytest.mark.parametrize("file", ["jobs/AGENTS.md", "jobs/.claude/CLAUDE.md", "jobs/.cursor/rules/time.mdc"])
def test_an_entry_of_a_folders_rule_file_stays_there_without_paths(repo, agent, file):
    repo.write(file, "Use clock.now()\n")
    saved = repo.add(**{**CLOCK, "source": [f"{file}:L1"]}, content=["As src/app.py does"])
    assert agent.read() + agent.edit(new=NAIVE) == ""
    assert ids(agent.write("jobs/a.py", NAIVE)) == [saved]


@pytest.mark.parametrize("sources", [["AGENTS.md"], ["docs/agents.md"], ["jobs/AGENTS.md", "README.md"]])
def test_other_documents_confine_nothing(repo, agent, sources):
    repo.append(entry(**{**CLOCK, "source": sources}, id="lesson-clock-00000001"))
    assert ids(agent.edit(new=NAIVE)) == ["lesson-clock-00000001"]


def test_a_folder_brings_a_few_rules_of_its_own_file_and_of_many_only_those_that_fit(repo, agent):
    imported = {"source": ["jobs/AGENTS.md"], "paths": ["jobs/**"]}
    repo.write("jobs/AGENTS.md", "Rules\n")
    add_many(repo, 3, **imported)
    assert len(ids(agent.other().write("jobs/a.py"))) == 3
    saved = repo.add(**{**CLOCK, **imported})
    assert agent.write("jobs/a.py") == ""
    assert ids(agent.write("jobs/a.py", NAIVE)) == [saved]


def test_why_says_that_broad_paths_were_not_enough(repo, agent):
    repo.add(**CLOCK, paths=["**/*.py"])
    (listed,) = repo.memory.why("src/app.py")["entries"]
    assert listed["broad"] and "only when an edit fits" in listed["arrives"][0]
    assert "That place is broad" in repo.efm("why", "src/app.py").stdout
    agent.edit()
    assert "1 entry covers this file broadly" in repo.efm("why", "--last").stdout


def test_the_guard_of_a_folders_rule_file_watches_what_commands_write(repo):
    repo.write("jobs/AGENTS.md", "No eval\n")
    saved = repo.add(source=["jobs/AGENTS.md"], paths=["jobs/**"], guard={"forbid": "eval", "action": "warn"})
    with Store(Project(repo.root)).reading() as index:
        assert index.edit_guards() == [(saved, "eval", "jobs/**")]
