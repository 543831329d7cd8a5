"""Help, completion and pipes, as a person at a shell meets them."""

import os
import subprocess
import sys

import pytest

from tests.support import entry


def offered(repo, line):
    """What bash would be told at the end of `line`."""
    words = {"COMP_WORDS": line, "COMP_CWORD": str(line.count(" ")), "_EFM_COMPLETE": "bash_complete"}
    return repo.efm(env=os.environ | words).stdout.split()


@pytest.mark.parametrize(
    ("words", "usage"),
    [
        ("help", "efm [OPTIONS]"),
        ("-h", "efm [OPTIONS]"),
        ("help drafts add", "efm drafts add"),
        ("help add --source src/app.py --rule Round --title", "efm add"),
        ("search -h", "efm search"),
        ("plan note -h", "efm plan note"),
    ],
)
def test_help_is_given_however_it_is_asked_for(repo, words, usage):
    assert repo.efm(*words.split()).stdout.startswith(f"Usage: {usage}")


def test_a_query_may_end_in_dash_h(repo):
    found = repo.add("Sizes from du -h cannot be summed")
    assert found in repo.efm("search", "du", "-h").stdout


def test_an_empty_memory_is_named_as_the_reason_for_no_match(repo):
    assert "no entries yet" in repo.efm("search", "rounding").stdout


def test_tab_offers_commands_flags_ids_and_files(repo):
    saved = repo.add()
    assert offered(repo, "efm sho") == ["plain,show"]
    assert offered(repo, "efm show --hi") == ["plain,--history"]
    assert offered(repo, "efm show les") == [f"plain,{saved}"]
    assert offered(repo, "efm import sr") == ["file,sr"]


@pytest.mark.parametrize("words", ["list", "list --json", "--help"])
def test_a_reader_that_has_gone_causes_no_complaint(repo, words):
    repo.add()
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "efm", *words.split()]
    with open(writing, "wb") as pipe:
        assert subprocess.run(command, cwd=repo.root, stdout=pipe, stderr=subprocess.PIPE).stderr == b""


def test_tab_offers_drafts(repo):
    (draft,) = repo.memory.propose([entry()])
    assert offered(repo, "efm drafts approve les") == [f"plain,{draft.id}"]


def test_a_draft_that_cites_one_line_is_shown_with_the_next_and_says_its_rule_once(repo):
    (draft,) = repo.memory.propose([entry(source=["src/app.py:L2"], rule="Sum first", content=["Sum first"])])
    shown = repo.efm("drafts", "show", draft.id).stdout
    assert '|     """Sum first, round once."""\n    :     amount = 0' in shown
    assert "Rule: Sum first" in shown and "- Sum first" not in shown


def test_tab_offers_settings_and_sources(repo):
    assert offered(repo, "efm config embedding.ena") == ["plain,embedding.enabled"]
    assert offered(repo, "efm add --source sr") == ["file,sr"]


def test_show_names_a_conflict_and_changed_evidence(repo):
    saved = repo.add()
    repo.commit()
    for branch in ("one", "two"):
        repo.git("checkout", "-qb", branch, "main")
        repo.memory.update(saved, {"rule": f"Follow {branch}"})
        repo.commit()
    repo.git("merge", "-q", "one")
    repo.write("src/app.py", "def other():\n    pass\n")
    repo.efm("sync")
    shown = repo.efm("show", saved).stdout
    assert "Follow one" in shown and "Follow two" in shown and "changed or gone" in shown


def test_the_count_of_a_guards_matches_is_no_warning(repo):
    guarded = entry(classification="hard", severity="S1", paths=["src/**"], guard={"forbid": "eval"})
    said = repo.efm("add", "-", stdin=guarded).stderr
    assert "matches 0 existing lines" in said and "warning" not in said


def test_import_of_a_missing_folder_says_that_it_is_missing(repo, tmp_path):
    assert "There is no file or folder" in repo.efm("import", tmp_path / "vault", status=1).stderr


def test_ctrl_c_while_starting_prints_no_traceback(repo):
    script = """
import sys, efm.__main__
def interrupt(event, args):
    if event == "import" and args[0] == "click":
        raise KeyboardInterrupt
sys.addaudithook(interrupt)
efm.__main__.main()
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True)
    assert (done.returncode, done.stderr) == (130, b"")


def test_a_mistyped_search_option_is_pointed_out(repo):
    assert "Did you mean --archive?" in repo.efm("search", "yarn", "--achive").stderr
    assert repo.efm("search", "--no-verify").stderr == ""
