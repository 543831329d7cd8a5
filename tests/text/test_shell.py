import shlex

import pytest
import tree_sitter_bash
from hypothesis import given
from hypothesis import strategies as st
from tree_sitter import Language, Parser

from efm.delivery import cue
from efm.text.shell import simple_commands, unwrapped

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
