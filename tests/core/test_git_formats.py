"""However git stores its refs, names its objects or encodes its output, the result is the same."""

import shutil

import pytest

from efm import EfmError
from efm.capture.digest.patches import commits
from efm.core.git import git
from tests.agents.test_shell_writes import BAD, WRITE, rule, run
from tests.support import APP

FORMATS = ["--ref-format=reftable", "--object-format=sha256"]


@pytest.fixture(params=FORMATS)
def unusual(repo, request):
    shutil.rmtree(repo.root / ".git")
    if git(str(repo.root), "init", "-q", "-b", "main", request.param) is None:
        pytest.skip(f"this git is too old for {request.param}")
    return repo


@pytest.mark.parametrize("operation", ["cherry-pick", "revert"])
def test_no_compaction_while_git_is_at_work(unusual, operation):
    for text in "abc":
        unusual.write("file", text)
        unusual.commit()
    unusual.git(operation, "HEAD~1", check=False)
    unusual.git("add", "file")
    with pytest.raises(EfmError, match=f"{operation} is under way"):
        unusual.memory.compact()
    unusual.git(operation, "--abort")
    unusual.memory.compact()


def test_commits_can_be_cited_and_old_lines_are_shown(unusual):
    unusual.commit()
    unusual.add(source=["src/app.py::total", f"commit {unusual.git('rev-parse', 'HEAD').strip()}"])
    unusual.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    assert "return round(amount, 2)" in unusual.efm("verify", status=None).stdout


@pytest.mark.skipif(not shutil.which("bash"), reason="the commands need bash")
def test_what_a_script_commits_is_told_and_what_a_stash_brings_is_not(unusual):
    rule(unusual)
    script = f"{WRITE} src/f.py && git add -A && git commit -qm work"
    for _ in range(2):  # the first commit, and a later one
        assert "this command committed a line" in run(unusual, "sh ship.sh", really=script)
    assert run(unusual, "sh ship.sh", really="git commit -q --allow-empty -m nothing") == ""
    unusual.write("src/app.py", BAD)
    unusual.git("stash")
    assert run(unusual, "git stash pop") == ""


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_history_is_read_whatever_encoding_git_is_told_to_print(repo, encoding):
    repo.commit("Café totals are rounded once")
    repo.git("config", "i18n.logOutputEncoding", encoding)
    assert [commit.message for commit in commits(str(repo.root), 5)] == ["Café totals are rounded once"]
    assert git(str(repo.root), "log", "--format=%s") == "Café totals are rounded once\n"
