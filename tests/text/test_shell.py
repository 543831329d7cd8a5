import os
import shlex

import pytest
import tree_sitter_bash
from hypothesis import given
from hypothesis import strategies as st
from tree_sitter import Language, Parser

from efm.delivery import cue
from efm.text.shell import invocations, unwrapped
from efm.text.shell_grammar import simple_commands

BASH = Parser(Language(tree_sitter_bash.language()))


def oracle(script):
    """The words of each call, as a real grammar of Bash finds them."""
    nodes = [BASH.parse(script.encode()).root_node]
    assert not nodes[0].has_error
    for node in nodes:
        nodes += node.children
    calls = (
        [node.child_by_field_name("name"), *node.children_by_field_name("argument")]
        for node in nodes
        if node.type == "command"
    )
    return sorted([unquoted(word.text.decode()) for word in call] for call in calls)


def unquoted(word):
    return word.strip('"') if "(ls" in word or "`ls" in word else "".join(shlex.split(word))


WORDS = ["a.py", "-x", "'a; b'", '"c | d"', r"e\ f", '"it\'s"', "k#l", "''", "$(ls -a)", '"$(ls b)"', "<(ls)"]
calls = st.tuples(
    st.sampled_from(["git", "./run.sh", "rm"]),
    st.lists(st.sampled_from(WORDS), max_size=4).map(" ".join),
    st.sampled_from(["", "> out", "2>&1", "< in", ">> 'a log'"]),
    st.sampled_from(["; ", " && ", " || ", " | ", " # rm x\n"]),
).map(" ".join)


@given(st.lists(calls, max_size=4).map(lambda parts: "".join(parts) + "true"))
def test_the_calls_are_those_that_a_grammar_of_bash_finds(script):
    assert sorted(call.words for call in simple_commands(script) if call.words) == oracle(script)


@pytest.mark.parametrize(
    "script",
    ["cat <<'EOF' > x\nrm -rf y\nEOF\nmake", "(cd a && make) | tee log", "make \\\n  all", "echo `ls -a`"],
)
def test_documents_groups_and_continued_lines(script):
    assert sorted(call.words for call in simple_commands(script) if call.words) == oracle(script)


def test_a_backslash_stays_in_what_may_be_a_windows_path():
    assert simple_commands(r"type a\b")[0].words == ["type", r"a\b"]
    assert simple_commands(r"type a\b", posix=True)[0].words == ["type", "ab"]


@pytest.mark.parametrize("start", ["", "A=1 sudo", "timeout 60 uv run", "do python3.12 -m"])
def test_what_only_starts_a_program_is_left_out(start):
    assert unwrapped([*start.split(), "pytest", "-q"]) == ["pytest", "-q"]


def test_only_output_that_reaches_the_agent_is_printed():
    assert cue.printed_files("cat a 2>/dev/null; cat b > c; head < d; cat ''") == ["a", "d"]
    assert cue.printed_files("$(" * 5000) == []


def commits(script):
    return [call.folder for call in invocations(script, "top") if call.words[:2] == ["git", "commit"]]


@pytest.mark.parametrize(
    ("script", "folder"),
    [
        ("git add . && git commit -m x", "top"),
        ("cd a; git -C b -c user.name=x --no-pager commit", "top/a/b"),
        ("(cd a && make); git commit", "top"),
        ("(cd a && (git commit))", "top/a"),
        ("x=$(cd a; pwd); git commit", "top"),
        ("cd a; cd b; cd -; git commit", "top/a"),
        ("pushd a; pushd b; popd; git commit", "top/a"),
        ("D=a; cd $D; sudo -u me env -C b A=1 timeout -k 1 5 git commit", "top/a/b"),
        ("""bash -euo pipefail -c "cd a && sh -c 'git commit'" """, "top/a"),
        ("sh -c 'cd a'; git commit", "top"),
        ("bash <<'END'\ncd a\ngit commit\nEND", "top/a"),
        ("cat <<END |\ngit commit\nEND\nsh", "top"),
        ("cat > x.sh <<END\ngit commit\nEND\nsh ./x.sh", "top"),
        ("cat <<END\n$(git commit)\nEND", "top"),
        ("echo $((1<<2))\ngit commit", "top"),
        (r"echo $'it\'s'; git commit", "top"),
        ("for f in a b; do git commit $f; done", "top"),
        ("C='git commit'; $C", "top"),
        ("echo commit | xargs -n 1 git", "top"),
        (r"find . -exec git commit {} \;", "top"),
    ],
)
def test_a_call_is_found_with_its_folder(script, folder):
    assert commits(script) == [os.path.normpath(folder)]


@pytest.mark.parametrize(
    "script",
    ["echo git commit", "ls # git commit", "cat <<'END'\n$(git commit)\nEND", "sh x.sh 'git commit'"],
)
def test_a_mention_is_no_call(script):
    assert commits(script) == []


@pytest.mark.parametrize("script", ["X='eval $X $X $X'; eval $X", "(" * 5000, "eval " * 100])
def test_nesting_without_end_is_refused(script):
    with pytest.raises(RecursionError):
        invocations(script)
