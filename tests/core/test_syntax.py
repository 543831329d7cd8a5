import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.core import globs, times
from efm.core.links import wiki_links
from efm.core.places import places
from efm.core.record import Record
from efm.core.sources import parse_source


@pytest.mark.parametrize(
    ("text", "kind", "standard"),
    [
        ("./src\\a.py:3-9", "lines", "src/a.py:L3-L9"),
        ("src/a.py#L3", "lines", "src/a.py:L3"),
        ("src/a.py::Class.method", "symbol", "src/a.py::Class.method"),
        ("a.rs::impl::new", "symbol", "a.rs::impl::new"),
        ("docs/ops.md#Rollback:L5-L19", "heading", "docs/ops.md#Rollback:L5-L19"),
        ("docs/ops.md#Why std::move", "heading", "docs/ops.md#Why std::move"),
        ("C#/Main.cs", "path", "C#/Main.cs"),
        ("Commit 1A2B3C4", "commit", "commit 1a2b3c4"),
        ("PR#12", "pr", "PR #12"),
        ("prices.py", "path", "prices.py"),
        ("https://example.org/a#b:3", "url", "https://example.org/a#b:3"),
        ("conversation:7f3a:L0-L0", "conversation", "conversation:7f3a"),
    ],
)
def test_sources(text, kind, standard):
    assert (parse_source(text).kind, str(parse_source(text))) == (kind, standard)


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("*.py", "a/b/c.py", "a/b/c.pyi"),
        ("src/*.py", "src/a.py", "src/deep/a.py"),
        ("./src/**/*.{py,ts}", "src/a.ts", "lib/src/a.ts"),
        ("src/", "src/a/b", "srcs/a"),
        ("README.md", "README.md", "docs/README.md"),
        ("app/[id]/*.tsx", "app/[id]/page.tsx", "app/i/page.tsx"),
        ("*a" * 40 + "b", "a" * 40 + "b", "a" * 200),
    ],
)
def test_globs(pattern, inside, outside):
    assert globs.matches(pattern, inside)
    assert not globs.matches(pattern, outside)


@given(
    st.text("ab/*?{,}", max_size=8), st.lists(st.text("ab", min_size=1, max_size=2), min_size=1, max_size=3)
)
def test_a_matching_pattern_is_found_by_a_prefix_of_the_path(pattern, names):
    path = "/".join(names)
    for option in globs.expand(pattern):
        assert not globs.matches(option, path) or globs.fixed_prefix(option) in globs.prefixes(path)


def test_an_entry_applies_where_it_says_or_else_to_what_it_cites_and_names():
    entry = {"title": "See lib/b.ts, not os.path.join(x)", "source": ["src/a.py:L1", "PR #1", "../x.py"]}
    assert places(Record(entry)) == {"src/a.py": "cited", "lib/b.ts": "named"}
    assert places(Record({**entry, "paths": ["web/"]})) == {"web": "stated"}


def test_wiki_links_leave_code_alone():
    text = 'See [[A title|this]], [[id-1#part]]; not df[["a"]], `[[x]]`, [[ -f x ]] or [[1, 2]]'
    assert wiki_links(text) == ["A title", "id-1"]


@pytest.mark.parametrize("text", ["2026-03-25", "25.03.2026", "03/25/2026", "Mar 25, 2026", "2026/3/25 0:00"])
def test_dates(text):
    assert times.stamp(times.parse(text)) == "2026-03-25T00:00:00Z"
