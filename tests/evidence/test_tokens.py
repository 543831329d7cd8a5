"""What counts as a change in cited text, and what is only layout."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.evidence import hashes
from efm.evidence.document import Document

LAYOUT = [
    ("a.py", "f(a, b)", "f(\n    a,\n    b,\n)"),
    ("a.py", "x = 'a'", 'x = "a"'),
    ("a.py", r"x = 'it\'s'", 'x = "it\'s"'),
    ("a.py", "x = a + b", "x = (\n    a\n    + b\n)"),
    ("a.py", "x = a + \\\n    b", "x = a + b"),
    ("a.py", "a, b = f()", "(\n    a,\n    b,\n) = f()"),
    ("a.py", "if a and b:\n    c()", "if (\n  a\n  and b\n):\n\tc()"),
    ("a.py", "if a: b()\nc()", "if a:\n    b()\nc()"),
    ("a.py", "from m import a", "from m import (\n    a,\n)"),
    ("a.py", "with a as b, c as d:\n    pass", "with (\n    a as b,\n    c as d,\n):\n    pass"),
    ("a.py", 'f("one " f"{two} {{" "three")', 'f(f"one {two} {{three")'),
    ("a.py", "a(); b()", "a()\nb()"),
    ("a.py", "x = 0XFF", "x = 0xff"),
    ("a.py", "# one two\n# three", "# one\n# two three"),
    ("a.py", "f()  # type: ignore[misc]  # noqa: E501", "f()"),
    ("a.js", "const f = x => g('a', x);", 'const f = (x) =>\n  g(\n    "a",\n    x,\n  )'),
    ("a.js", "function f() { return a && b }", "function f() {\n  return (\n    a &&\n    b\n  );\n}"),
    ("a.c", "/* one two\n * three */\nint f(){}", "// one\n// two three\nint\nf()\n{\n}"),
    ("a.go", "f(a, b)", "f(\n\ta,\n\tb,\n)"),
    ("a.rs", "fn f<'a>(x: &'a str) {}", "fn f<'a>(\n    x: &'a str,\n) {\n}"),
    ("a.yml", "a:\n- 'b'\nc: 1", 'a:\n    - "b"\nc: 1'),
    ("a.md", "> one two\n> three\n\n* a\n\n|a|\n|---|", "> one\n> two three\n\n- a\n\n| a |\n| ----- |"),
    ("a.md", "验证用户\n身份", "验证\n用户身份"),
]
CHANGES = [
    ("a.py", "a < b", "a <= b"),
    ("a.py", "x = (a + b) * c", "x = a + b * c"),
    ("a.py", "x = a == (b or c)", "x = a == b or c"),
    ("a.py", "x = a in (b or c)", "x = a in b or c"),
    ("a.py", "x = not (a or b)", "x = not a or b"),
    ("a.py", "x = (a,)", "x = (a)"),
    ("a.py", "x[a,]", "x[a]"),
    ("a.py", "f((a, b))", "f(a, b)"),
    ("a.py", "assert (a, b)", "assert a, b"),
    ("a.py", "x = f()", "x = f"),
    ("a.py", 'x = "a b"', 'x = "a  b"'),
    ("a.py", 'x = ["a", "b"]', 'x = ["a" "b"]'),
    ("a.py", 'x = "1"', "x = 1"),
    ("a.py", 'x = "a"', 'x = b"a"'),
    ("a.py", 'x = "{a}"', 'x = f"{a}"'),
    ("a.py", r'x = "\n"', r'x = r"\n"'),
    ("a.py", "Limit = 1", "limit = 1"),
    ("a.py", "# why\ncheck()", "# why\n# check()"),
    ("a.py", "f()  # never twice", "f()  # always twice"),
    ("a.py", "f()  # noqa never twice", "f()  # noqa always twice"),
    ("a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
    ("a.js", "a == b", "a === b"),
    ("a.js", "x = `${a}`", "x = '${a}'"),
    ("a.js", "for (;a;) {}", "for (a;;) {}"),
    ("a.sh", 'rm "$x"', "rm '$x'"),
    ("a.yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
    ("a.yml", "a:\n  b: 1", "a:\nb: 1"),
    ("a.md", "Wait 30s.", "Wait 300s."),
]


def digest(path, text):
    tokens = Document(path, text).tokens
    return hashes.digest(tokens, 0, len(tokens.texts))


@pytest.mark.parametrize(("path", "old", "new"), LAYOUT)
def test_layout_is_not_a_change(path, old, new):
    assert digest(path, old) == digest(path, new)


@pytest.mark.parametrize(("path", "old", "new"), CHANGES)
def test_meaning_is_a_change(path, old, new):
    assert digest(path, old) != digest(path, new)


FRAGMENTS = [
    *"()[]{},:;='\"`\\#@-\n\n  \t",
    '"""',
    "/*",
    "*/",
    "=>",
    "def f",
    "if",
    "x",
    "f'",
    "é",
    "\f",
    "# T",
]


@given(
    st.lists(st.sampled_from(FRAGMENTS), max_size=40), st.sampled_from(["py", "js", "c", "yml", "md", "sh"])
)
def test_any_text_has_tokens_and_parts_within_its_lines(fragments, suffix):
    document = Document(f"a.{suffix}", "".join(fragments))
    lines = document.tokens.lines
    assert lines == sorted(lines)
    assert all(document.has(document.tokens.place(at, at + 1)) for at in range(len(lines)))
    assert all(document.has((part.first, part.last)) for part in document.parts)
