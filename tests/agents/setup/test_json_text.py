"""Changing a JSON text's values without losing its comments."""

import json

from hypothesis import given
from hypothesis import strategies as st

from efm.agents.merging.json_text import comments, rewritten, without_comments

WORDS = st.sampled_from(["a", "b", "c", "// no comment", '/* "', "é,]"])
VALUES = st.recursive(
    WORDS | st.none() | st.integers(2, 3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=8,
)
OBJECTS = st.dictionaries(WORDS, VALUES, max_size=4)


@given(OBJECTS, OBJECTS, st.sampled_from([' // {}, "\n', " /* {}, ] */ "]))
def test_any_change_gives_the_new_values_and_keeps_every_comment(old, new, comment):
    lines = json.dumps(old, indent=2).splitlines()
    text = "".join(line + comment.format(number) for number, line in enumerate(lines))
    changed = rewritten(text, new)
    assert json.loads(without_comments(changed)) == new
    assert comments(changed) == comments(text)


def test_an_addition_leaves_the_layout_and_is_taken_back_exactly():
    text = '{\n\t"list": [1, 2], // two\n\t"hooks": {"a": []} // last\n}\n'
    old = json.loads(without_comments(text))
    added = rewritten(text, {**old, "new": [3]})
    assert added == '{\n\t"list": [1, 2], // two\n\t"hooks": {"a": []}, // last\n\t"new": [\n\t\t3\n\t]\n}\n'
    assert rewritten(added, old) == text
