"""A clone where nobody has run init, and a project that keeps its instructions in AGENTS.md."""

import json
import shutil
from pathlib import Path

import pytest

from efm.agents.call import _REBUILT_LOG
from efm.agents.claude.install import claude_md
from efm.agents.merging import instructions
from tests.client import drive
from tests.client.fixtures import Claude
from tests.installed import CHECKOUT, InstalledRepo
from tests.support import entry

HARD = {"classification": "hard", "severity": "S1"}
EVERYWHERE, IN_SRC = "Never push to the release branch", "Never call eval on input"
ORIENTATION, SECTION = "EFM project memory:", "The team's lessons, decisions and rules"
OLD_HOOKS = Path(__file__).parents[1] / "agents/claude/install/hooks-4.0"


@pytest.fixture
def teammate(real_client, project, tmp_path):
    """Another user, in a fresh clone of a project with two hard rules."""
    project.add("Releases", rule=EVERYWHERE, paths=["**"], **HARD)
    project.add("No eval", rule=IN_SRC, paths=["src/"], guard={"forbid": "eval"}, **HARD)
    project.commit()
    project.git("clone", "-q", ".", tmp_path / "their clone")
    return Claude(InstalledRepo(tmp_path / "their clone", project.installation, tmp_path / "their home"))


def assert_protected_once(claude, root=None, **options):
    root = root or claude.repo.root
    run = claude(
        claude.read(root / "src/app.py"),
        claude.write(root / "src/new.py", "eval(x)"),
        "Done.",
        cwd=root,
        **options,
    )
    assert (run.times_seen(ORIENTATION), run.times_seen(EVERYWHERE, 0), run.times_seen(IN_SRC, 1)) == (
        1,
        1,
        1,
    )
    assert len(run.denied) == 1 and not (root / "src/new.py").exists()
    started = [e for e in run.events if e.get("subtype") == "hook_response" and ORIENTATION in str(e)]
    assert len(started) == 1


def test_the_first_conversation_in_a_plain_clone_has_hard_rules_and_guards(teammate):
    assert_protected_once(teammate)
    assert teammate.repo.git("status", "--porcelain") == ""
    assert teammate.repo.json("doctor")["ok"]


def test_a_log_too_large_for_any_other_hook_to_index_is_no_exception(teammate):
    lines = (
        json.dumps(entry(id=f"lesson-bulk-{n:08x}", created_at="2026-01-01", content=["word " * 400]))
        for n in range(800)
    )
    with teammate.repo.log.open("a") as log:
        log.write("\n".join(lines) + "\n")
    assert teammate.repo.log.stat().st_size > _REBUILT_LOG
    assert_protected_once(teammate)


def test_without_efm_the_work_goes_on_and_the_person_gets_one_line(teammate):
    run = teammate(teammate.write("src/new.py", "x = 1"), "Done.", env={"PATH": drive.SYSTEM_PATH})
    assert (teammate.repo.root / "src/new.py").exists()
    assert sum("Install the efm-memory package" in str(event) for event in run.events) == 1
    assert run.first_seen("efm-memory") is None and "not found" not in run.shown + run.stderr


def test_beside_local_hooks_nothing_comes_twice_in_a_worktree_either(teammate, tmp_path):
    teammate.repo.efm("init")
    assert teammate.repo.git("status", "--porcelain") == ""
    assert_protected_once(teammate)
    teammate.repo.git("worktree", "add", "-q", tmp_path / "feature")
    assert_protected_once(teammate, tmp_path / "feature")
    teammate.repo.efm("uninstall", "--local")
    assert_protected_once(teammate)


@pytest.mark.parametrize("hooks", [CHECKOUT / "hooks", OLD_HOOKS], ids=["current", "4.0"])
def test_beside_the_plugin_nothing_comes_twice(teammate, tmp_path, hooks):
    for folder in (".claude-plugin", ".claude/commands", "hooks"):
        shutil.copytree(CHECKOUT / folder, tmp_path / "plugin" / folder)
    shutil.copy(hooks / "plugin.sh", tmp_path / "plugin/hooks")
    args = ["--plugin-dir", tmp_path / "plugin"]
    assert_protected_once(teammate, args=args)
    # Started in a subfolder, the client leaves out the shared settings, and the plugin steps in.
    assert teammate("Done.", cwd=teammate.repo.root / "src", args=args).times_seen(ORIENTATION) == 1


@pytest.mark.parametrize("made_by_4_0", [False, True])
def test_agents_md_files_load_after_init(real_client, installation, tmp_path, made_by_4_0):
    claude = Claude(InstalledRepo.bare(tmp_path, installation))
    claude.repo.write("AGENTS.md", "Check with just verify.\n")
    claude.repo.write("src/AGENTS.md", "Handlers return Result objects.\n")
    if made_by_4_0:
        claude.repo.write("CLAUDE.md", claude_md.SECTION.put("", instructions.BODY))
        assert claude("Done.").first_seen("just verify") is None
    claude.repo.efm("init")
    run = claude(claude.read("src/app.py"), "Done.")
    assert (run.first_seen("just verify"), run.first_seen("Result objects"), run.times_seen(SECTION)) == (
        0,
        1,
        1,
    )
