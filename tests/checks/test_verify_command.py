"""The safety of `verify` commands, judged without running them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.checks.verify_command import analyse

ALLOWED = ["grep", "rg", "find", "wc", "head", "tail", "echo"]
CASES = {
    "ok": [
        'grep "a->b" f.c',
        "grep -rn 'rm -rf; $(x) `y` > z' src | wc -l",
        r"grep -E a\|b f && echo found || echo missing",
        r'grep "\$(x)" f 2>/dev/null',
        "rg shift src 2>&1 | head -5",
        r"find . \( -name '*.py' -o -name '*.pyi' \) -print",
        "LC_ALL=C grep -c x < f  # rm is never needed",
        "grep -e -delete src/{a,b}.py",
        "grep x \\\n  f",
    ],
    "fail": [
        "grep x f; rm -rf y",
        "grep x f&&/bin/rm y",
        "grep x f\nmv a b",
        "find . -delete",
        "find . -dele''te",
        r"find . -exec grep x {} \;",
        "rg --pre ./run x",
        "grep x f > out",
        "echo x>>f",
        "grep x f &>log",
        "grep x f | tee out",
        "grep -l x f | xargs -0 rm",
        "grep x f | sh",
        'grep "$(id)" f',
        "echo `id`",
        "grep x <(id)",
        "(rm y)",
        "{ rm y; }",
        "sed -i s/a/b/ f",
        "python3 -c 'print(1)'",
    ],
    "warn": [
        "pytest -k refund",
        "./grep x f",
        "PATH=bin grep x f",
        "find . $FLAGS",
        "grep 'open f",
        "Check that `total` is > 0 in the nightly report",
    ],
}


@pytest.mark.parametrize(("status", "command"), [(s, c) for s, commands in CASES.items() for c in commands])
def test_judgement(status, command):
    assert (analyse(command, ALLOWED) or ["ok"])[0] == status


def test_allowing_a_program_does_not_allow_it_to_write():
    assert analyse("sed -n 1,5p f", ["sed"]) is None
    assert analyse("sed -i 1d f", ["sed"])[0] == "fail"


@pytest.mark.parametrize(
    "command",
    [
        *(
            "git grep -n commit",
            "git -C a --no-pager log -- add",
            "git branch -a",
            "git tag -l 'v*'",
        ),
        *("git branch --contains abc", "git stash list", "git config user.name", "git diff --text --oneline"),
    ],
)
def test_git_commands_that_only_read(command):
    assert analyse(command, ["git"]) is None


@pytest.mark.parametrize(
    "command",
    [
        *("git branch -D main", "git branch new", "git branch -l -D main", "git branch -v new", "git tag v1"),
        *("git stash", "git gc", "git my-alias", "git config user.name x", "git update-ref -d HEAD"),
        *("git -c core.pager=x log", "git grep -nO x", "git grep --open=vi x", "git log --output=f"),
        *("git reflog expire --all", "git remote -v add a b"),
    ],
)
def test_any_other_git_command_is_unsafe(command):
    assert analyse(command, ["git"])[0] == "fail"


def test_git_grep_is_allowed_with_grep():
    assert analyse("git grep -n commit", ALLOWED) is None
    assert analyse("git log", ALLOWED)[0] == "warn"


@given(st.lists(st.sampled_from([*"'\"\\`$(){}<>&|;# \n", "grep", "xargs", "env", "x", "2"]), max_size=20))
def test_any_text_gets_a_judgement(pieces):
    assert (analyse("".join(pieces), ALLOWED) or ["ok"])[0] in CASES
