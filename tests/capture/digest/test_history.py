import re

import pytest

from efm.capture.digest import history
from efm.capture.digest.item import LONGEST_ITEM
from efm.core.project import Project
from efm.store import Store
from tests.support import Repo

BROKEN = """\
def charge(order):
    amount = sum(line.price for line in order.lines)
    gateway.send(order.id, amount)
    return amount
"""
FIXED = BROKEN.replace(
    "    gateway.send(order.id, amount)\n",
    "    # The gateway retries by itself, so each charge needs a key.\n"
    "    gateway.send(order.id, amount, key=order.uuid)\n",
)
MESSAGE = "Zahlungen nicht doppelt auslösen"


def digest(root, judged=()):
    return list(history.items(Store(Project(root)), judged))


def fix(repo, folder=""):
    repo.write(f"{folder}src/pay me.py", BROKEN)
    repo.commit("Start")
    repo.write(f"{folder}src/pay me.py", FIXED)
    repo.write(f"{folder}tests/test_pay.py", "def test_once():\n    assert charges() == 1\n")
    repo.commit(f"{MESSAGE}\n\nSigned-off-by: A <a@example.org>")
    return "commit " + repo.git("rev-parse", "HEAD")[:12]


def text_of(repo, source):
    return next(item.text for item in digest(repo.root) if item.source == source)


def test_a_fix_comes_with_its_message_its_diff_and_lines_that_can_be_cited(repo):
    source = fix(repo)
    repo.write("src/pay me.py", "import gateway\n\n\n" + FIXED)
    (item,) = digest(repo.root)
    assert item.source == source
    assert MESSAGE in item.text
    assert "Signed-off-by" not in item.text
    assert "-    gateway.send(order.id, amount)\n" in item.text
    assert "Tested in tests/test_pay.py" in item.text
    assert "Today: still there. src/pay me.py:L5-L8\n" in item.text
    repo.add(source=[re.search(r"src/pay me.py:L\S+", item.text)[0]])


def test_a_tested_and_explained_fix_outranks_later_tweaks_and_features(repo):
    source = fix(repo)
    repo.write("src/app.py", (repo.root / "src/app.py").read_text() + "\nLIMIT_OF_LINES = 100\n")
    repo.commit("Fix a critical bug, because it caused a crash")
    repo.write("src/app.py", (repo.root / "src/app.py").read_text() + "\nimport coupons_of_the_shop\n")
    repo.write("src/coupons.py", "RATE = 1\n")
    repo.write("docs/coupons.md", "# Coupons\n")
    repo.commit("Coupons")
    found = digest(repo.root)
    assert found[0].source == source
    assert [item.text.split("\n")[0][12:] for item in found[2:]] == ["Coupons"]


def test_what_is_judged_or_cited_is_left_out(repo):
    source = fix(repo)
    (item,) = digest(repo.root)
    assert digest(repo.root, {item.key}) == []
    repo.add(source=[source])
    assert digest(repo.root) == []


def test_a_fix_that_was_undone_by_hand_says_so(repo):
    source = fix(repo)
    repo.write("src/pay me.py", BROKEN)
    assert "Today: REVERSED" in text_of(repo, source)


def test_a_revert_is_named_and_ranks_above_what_it_undid(repo):
    source = fix(repo)
    repo.git("revert", "--no-edit", "HEAD")
    revert, undone = digest(repo.root)
    assert undone.source == source
    assert f"REVERTED by {revert.source}" in undone.text


def test_code_is_followed_to_another_file_until_it_is_gone(repo):
    source = fix(repo)
    repo.git("mv", "src/pay me.py", "src/billing.py")
    repo.commit("Move")
    assert "Today: still there. src/billing.py:L2-L5" in text_of(repo, source)
    repo.git("rm", "-q", "src/billing.py")
    assert "Today: GONE" in text_of(repo, source)


def test_the_users_git_settings_change_nothing(repo):
    fix(repo)
    plain = digest(repo.root)
    for setting in [
        "i18n.logOutputEncoding=UTF-16",
        "color.ui=always",
        "diff.noprefix=true",
        "diff.mnemonicPrefix=true",
        "diff.external=false",
        "diff.context=0",
        "diff.suppressBlankEmpty=true",
        "log.showSignature=true",
        "log.follow=true",
        "log.date=relative",
        "format.pretty=oneline",
        "core.abbrev=5",
    ]:
        repo.git("config", *setting.split("="))
    assert digest(repo.root) == plain


def test_a_project_in_a_subfolder_sees_only_its_own_files(repo):
    fix(repo)
    repo.write("shop/.memory/events.jsonl", "")
    source = fix(repo, "shop/")
    (item,) = digest(repo.root / "shop")
    assert item.source == source
    assert "Today: still there. src/pay me.py:L2-L5" in item.text


def test_empty_shallow_and_missing_repositories(repo, tmp_path):
    assert digest(repo.root) == []
    fix(repo)
    for depth, expected in ((1, 0), (2, 1)):
        repo.git("clone", "-q", f"--depth={depth}", repo.root.as_uri(), str(tmp_path / str(depth)))
        assert len(digest(tmp_path / str(depth))) == expected
    Repo(tmp_path / "plain").write(".memory/events.jsonl", "")
    assert digest(tmp_path / "plain") == []


@pytest.mark.parametrize("scan", [{"max_commits": 0}, {"max_commits": 1}, {"exclude_patterns": ["src/**"]}])
def test_the_settings_of_a_scan_hold(repo, scan):
    fix(repo)
    repo.commit("Nothing")
    repo.write("README.md", "Shop\n")
    repo.commit("Describe")
    assert digest(repo.root)
    repo.configure(scan=scan)
    assert digest(repo.root) == []


def test_a_huge_change_is_cut_and_private_text_stays_out(repo):
    repo.write("src/secret.py", "# <private>\n" + "a = 1\n" * 9 + "# </private>\n")
    fix(repo)
    repo.write("src/secret.py", "# <private>\n" + "a = 1\n" * 8 + "b = 'Initech'\n# </private>\n")
    repo.write("src/pay me.py", FIXED + "".join(f"    step_{n} = '{'x ' * 500}'\n" for n in range(200)))
    repo.commit("Grow <private>for Initech</private>\n\n" + "Long. " * 9000)
    found = digest(repo.root)
    assert len(found) == 2
    assert all(len(item.text) < LONGEST_ITEM / 4 and "Initech" not in item.text for item in found)
