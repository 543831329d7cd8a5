import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.core.record import Record
from efm.guards.changes import Change
from efm.guards.engine import guards_of, introduced
from efm.guards.trial import review_guard


def record(forbid=r"\beval\(", paths=("src/**",), classification="hard", **guard):
    data = {"id": "no-eval", "classification": classification, "paths": list(paths)}
    return Record({**data, "guard": {"forbid": forbid, **guard}})


def new_lines(before, after, **guard):
    violations, skipped = introduced(guards_of([record(**guard)]), [Change("src/a.py", before, after)])
    assert not skipped
    return [violation.line for violation in violations]


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        pytest.param(None, "x = 1\ny = eval(a)\n", [2], id="new file"),
        pytest.param("y = eval(a)\n", "x = 1\ny = eval(a)\n", [], id="kept"),
        pytest.param("y = eval(a)\nx = 1\n", "x = 1\nif x:\n    y = eval(a)\n", [], id="moved and indented"),
        pytest.param("y = eval(a, b)\n", "y = eval(\n    a,\n    b,\n)\n", [], id="wrapped"),
        pytest.param("y = eval(a)\n", "y = eval(a)  # parsed from the settings file\n", [], id="commented"),
        pytest.param("y = eval(a)\n", "\nresult = eval(a)\n", [], id="renamed beside it"),
        pytest.param("eval(a)\n", "eval(b)\n", [], id="renamed in it"),
        pytest.param("y = eval(a)\n", "y = eval(a)\ny = eval(a)\n", [2], id="copied"),
        pytest.param("y = eval(a)\n", "y = eval(a) + eval(a)\n", [1], id="second on the line"),
        pytest.param("y = eval(a)\n", "y = int(a)\nz = eval(request.body)\n", [2], id="traded for another"),
        pytest.param("y = eval(a)  # efm: allow no-eval\n", "y = eval(a)\n", [1], id="waiver removed"),
    ],
)
def test_only_what_is_new_counts(before, after, lines):
    assert new_lines(before, after) == lines


@given(st.lists(st.sampled_from(["x = 1", "eval(a)", "b = eval(a)", ""]), max_size=8), st.randoms())
def test_reordering_lines_introduces_nothing(lines, random):
    assert new_lines("\n".join(lines), "\n".join(random.sample(lines, len(lines)))) == []


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("get(url, timeout=3)", []),
        ("get(\n    url,\n    timeout=3,\n)", []),
        ("get(url)\nget(url, timeout=3)", [1]),
        ("timeout = 3\nget(url)", [2]),
        ("get(url)  # :-(\nx(timeout=3)", [1]),
        ("(\n  http\n  .with_timeout(3)\n  .get(url)\n)", []),
    ],
)
def test_unless_looks_at_the_statement(text, lines):
    assert new_lines(None, text, forbid=r"get\(", unless="timeout") == lines


def test_removing_the_exception_is_a_violation():
    assert new_lines(
        "get(\n  url,\n  timeout=3,\n)", "get(\n  url,\n)", forbid=r"get\(", unless="timeout"
    ) == [1]


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        ("eval(a)  # efm: allow no-eval", []),
        ("eval(a) /* EFM: allow other, no-eval. The input is ours. */", []),
        ("  // efm: allow no-eval\n  eval(a)", []),
        ("eval(\n  a\n)  # efm: allow no-eval", []),
        ("eval(a)  # efm: allow no-eval-2", [1]),
        ("eval(a)  # efm: allow", [1]),
        ("eval(a)  # efm: allow no-eval\neval(b)", [2]),
        ("# efm: allow no-eval\n\neval(a)", [3]),
    ],
)
def test_a_waiver_covers_one_statement_and_one_guard(text, lines):
    assert new_lines(None, text) == lines


def test_patterns_may_span_lines_and_anchors_mean_lines():
    assert new_lines("try: x\nexcept:\n  log()", "try: x\nexcept:\n  pass", forbid=r"except:\s+pass$") == [2]
    assert new_lines(None, "x\n\n\n  print(x)", forbid=r"^\s*print\(") == [4]


def test_code_may_move_between_files_but_not_into_scope():
    guards = guards_of([record()])
    moved = [Change("src/a.py", "eval(a)", ""), Change("src/b.py", None, "eval(a)")]
    assert introduced(guards, moved) == ([], [])
    violations, _ = introduced(guards, [Change("src/a.py", "eval(a)", "eval(a)", old_path="scripts/a.py")])
    assert [violation.path for violation in violations] == ["src/a.py"]


@pytest.mark.parametrize(
    ("classification", "action", "expected"),
    [
        ("hard", None, "deny"),
        ("soft", None, "warn"),
        ("soft", "deny", "warn"),
        ("soft", "ask", "ask"),
        ("hard", "allow", "warn"),
    ],
)
def test_only_hard_entries_deny(classification, action, expected):
    assert guards_of([record(classification=classification, action=action)])[0].action == expected


@pytest.mark.parametrize(
    ("guard", "cause"),
    [
        ({"forbid": r"(a+)+$"}, "guard.forbid is unsafe"),
        ({"forbid": r"(x|xx)+y"}, "unsafe"),
        ({"forbid": r"import (\w+\s?)*;"}, "unsafe"),
        ({"forbid": r"^(.*,){12}P"}, "unsafe"),
        ({"forbid": r"([a-z]*)*@"}, "unsafe"),
        ({"unless": r"(\d+)*px"}, "guard.unless is unsafe"),
        ({"forbid": "eval("}, "not a valid regular expression"),
        ({"forbid": "[[:alpha:]]+"}, "not a valid regular expression"),
        ({"forbid": "(?<=a+)b"}, "not a valid regular expression"),
        ({"forbid": "eval|"}, "matches every text"),
        ({"bad": ["exec(a)"]}, r"does not flag its bad example 'exec\(a\)'"),
        ({"good": ["x.eval()"]}, "flags its good example"),
        ({"paths": []}, "needs the entry's `paths`"),
    ],
)
def test_a_bad_guard_is_refused_with_its_cause(repo, guard, cause):
    with pytest.raises(InvalidError, match=cause):
        review_guard(Project(repo.root), record(**guard))


@pytest.mark.parametrize(
    "forbid", [r"(\w+\.)+loads", r"git push(\s+\S+)*\s+-f", r".*foo.*bar", r'"([^"\\]|\\.)*"x']
)
def test_patterns_that_only_look_dangerous_are_accepted(repo, forbid):
    (note,) = review_guard(Project(repo.root), record(forbid))
    assert (note.kind, note.text) == ("survey", "The guard matches 0 existing lines.")


def test_a_commands_example_is_judged_with_its_continued_lines_joined(repo):
    guard, continued = {"forbid": "push.*--force", "on": "command"}, "git push origin \\\n  --force"
    with pytest.raises(InvalidError, match="flags its good example"):
        repo.add(guard={**guard, "good": [continued]})
    saved = repo.add(guard={**guard, "bad": [continued]})
    assert repo.memory.get(saved).guard["bad"] == [continued]


def test_saving_counts_the_existing_lines_in_scope(repo):
    repo.write("src/a.py", "eval(a) + eval(b)\r\neval(c)\r\n")
    repo.write("src/blob.bin", b"\0eval(")
    repo.write("scripts/b.py", "eval(a)\n")
    (note,) = review_guard(Project(repo.root), record())
    assert "2 existing lines (src/a.py:1, src/a.py:2)" in note.text


def test_a_guard_is_run_only_where_each_of_its_literals_is():
    [guard] = guards_of([record(forbid=r"client\.\w+\(verify=False")])
    assert guard.may_match("src/a.py", "client.get(verify=false)")
    assert not guard.may_match("src/a.py", "client.get(url)")


def test_a_formatter_introduces_nothing():
    guards = guards_of([record(forbid=r"""fillna\([^()]*method=["']bfill["'][^()]*\)""")])
    before, after = "x.fillna(method='bfill')\n", 'x.fillna(\n    method="bfill",\n)\n'
    assert introduced(guards, [Change("src/a.py", None, after)])[0]
    assert introduced(guards, [Change("src/a.py", before, after)]) == ([], [])
