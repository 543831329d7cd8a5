"""Keyword and basic search, and literal matches at every level."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from efm.core.errors import InvalidError
from efm.index import projection
from efm.index.reader import Index
from efm.search import keyword
from efm.search.query import search
from tests.providers.fixtures import store_of
from tests.support import Repo, entry

LITERALS = {
    "src/app.py": "Start reading at src/app.py",
    "C++": "The decoder is written in C++",
    "a:b": "Ratios are written as a:b",
    '"': 'A stray " breaks the export',
    "*": "Never select with * in a view",
    "NOT": "The column is NOT NULL",
    "--no-color": "Pass --no-color in CI",
    "OC-41252": "Worked around for OC-41252",
    "ECONNRESET: read failed (errno 104)": "Retry on ECONNRESET: read failed (errno 104)",
    "splitArgString": "Call split_arg_string, never shlex",
    "parse_http_date": "parseHttpDate drops the zone",
    "用户": "验证用户身份",
    "resume": "Upload the résumé",
    "idempot": "Idempotency keys expire",
}
NEAR_MISSES = [
    "The app has src and py folders",
    "C is not the decoder's language",
    "Plan b is a fallback",
    "No color in color logs, no",
    "OC-412521 is another OC ticket",
    "A failed read sets errno, as ECONNRESET shows: read failed",
]


def line(name, title, **fields):
    return entry(title, **{"id": name, "source": ["PR #1"], "rule": None, "content": [], **fields})


def ids(hits):
    return [hit.id for hit in hits]


@pytest.fixture(scope="module")
def awkward(tmp_path_factory, model):
    repo = Repo.create(tmp_path_factory.mktemp("awkward"))
    repo.append(*(line(f"fact-x-{n:08x}", title) for n, title in enumerate(LITERALS.values())))
    urgent = {"classification": "hard", "severity": "S1"}
    repo.append(*(line(f"fact-y-{n:08x}", title, **urgent) for n, title in enumerate(NEAR_MISSES)))
    repo.configure(embedding={})
    repo.memory.sync()
    return repo


@pytest.mark.fault("Search")
@pytest.mark.parametrize("mode", ["hybrid", "keyword", "basic"])
@pytest.mark.parametrize("query", [query for query in LITERALS if query not in ("NOT", "resume")])
def test_the_literal_match_beats_urgent_near_misses(awkward, query, mode):
    hits = awkward.memory.search(query, mode=mode)
    assert (hits.mode, hits[0].entry.title) == (mode, LITERALS[query])


@pytest.mark.fault("Search")
@pytest.mark.parametrize("query", ["NOT", "--no-color", '"', "resume"])
def test_the_command_takes_awkward_queries(awkward, query):
    assert LITERALS[query] in [hit["entry"]["title"] for hit in awkward.json("search", query)["hits"]]


@pytest.mark.fault("Search")
def test_an_empty_query_finds_nothing(awkward):
    assert awkward.json("search", "")["hits"] == []
    assert awkward.memory.search(" \n\0") == []


@pytest.mark.fault("Search")
@settings(max_examples=60)
@given(
    st.lists(st.text(max_size=5) | st.sampled_from([*"\"*^:(){}+-'\\\ud800", " OR ", "NEAR(", "a"])).map(
        "".join
    )
)
def test_no_query_is_an_error(awkward, query):
    for mode in ("hybrid", "basic"):
        assert len(awkward.memory.search(query, mode=mode)) <= 5


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword", "basic"])
def test_an_id_or_a_name_inside_a_question_wins(awkward, mode):
    assert (
        ids(awkward.memory.search("is FACT-X-00000002 about the decoder?", mode=mode))[0] == "fact-x-00000002"
    )
    if mode != "vector":
        assert (
            awkward.memory.search("which ticket is OC-41252?", mode=mode)[0].entry.title
            == LITERALS["OC-41252"]
        )


def test_a_pasted_log_finds_the_entry_by_its_trigger(repo):
    repo.append(
        line("a", "Raise the descriptor limit", triggers=["Too many open files"]),
        line("b", "The worker writes a traceback when files fail to open"),
    )
    log = "Traceback in worker\nOSError: too many open files\n" + "\n".join(
        f"frame{n}" for n in range(100_000)
    )
    assert ids(repo.memory.search(log))[0] == "a"


def test_boosts_order_equal_matches_and_make_no_hit(repo):
    hard = {"classification": "hard"}
    repo.append(
        line("soft", "Cache keys expire"),
        line("sure", "Cache keys expire", _meta={"confidence": 0.9}),
        *(line(level, "Cache keys expire", severity=level, **hard) for level in ("S3", "S1", "S2")),
        line("other", "Deploys need approval", severity="S1", **hard),
    )
    hits = repo.memory.search("cache", limit=10)
    assert ids(hits) == ["S1", "S2", "S3", "sure", "soft"]
    assert hits[0].score - hits[-1].score == pytest.approx(0.15)
    repo.configure(embedding={"enabled": False, "search": {"hard_s1_boost": 0}}, search={"max_results": 2})
    assert ids(repo.memory.search("cache")) == ["S2", "S3"]


def test_a_word_in_most_entries_of_a_small_store_still_counts(repo):
    repo.append(
        line("both", "Retry the webhook"), line("one", "Sign the webhook"), line("none", "Rotate keys")
    )
    assert ids(repo.memory.search("webhook retries")) == ["both", "one"]


def test_common_words_find_the_entry_that_has_them_all(repo, monkeypatch):
    monkeypatch.setattr(keyword, "_POSTINGS", 10)
    monkeypatch.setattr(keyword, "_POOL", 5)
    repo.append(
        line("all", "queue, then cache, then retry"), line("rare", "zebra cache"), line("less", "zebra pen")
    )
    repo.append(*(line(f"n{n}", ["cache", "queue", "retry"][n % 3]) for n in range(90)))
    assert ids(repo.memory.search("cache retry queue"))[0] == "all"
    assert ids(repo.memory.search("cache zebra"))[:2] == ["rare", "less"]


@pytest.mark.parametrize("mode", ["keyword", "basic"])
def test_archived_entries_are_marked_and_deprecated_ones_come_with_their_replacement(repo, mode):
    repo.append(
        line("yarn", "Install with yarn", deprecated=True, _meta={"superseded_by": "npm"}),
        line("npm", "Use npm", deprecated=True, _meta={"superseded_by": "pnpm"}),
        line("pnpm", "Use pnpm"),
        line("done", "The yarn lock was removed", _meta={"archived": True}),
    )
    (hit,) = repo.json("search", "yarn", "--mode", mode)["hits"]
    assert (hit["id"], hit["archived"]) == ("done", True)
    hits = {hit["id"]: hit for hit in repo.json("search", "yarn", "--archive", "--mode", mode)["hits"]}
    assert hits["yarn"]["replacement"] == {"id": "pnpm", "title": "Use pnpm"}
    assert "Now: Use pnpm (pnpm)" in repo.efm("search", "yarn", "--archive").stdout


def test_each_fallback_says_why(repo):
    wanted = repo.add()
    hits = repo.memory.search("rounding totals")
    assert (hits.mode, ids(hits)) == ("keyword", [wanted])
    assert "embedding.enabled" in hits.reason
    assert repo.memory.search("totals", mode="keyword").reason is None

    store, db = store_of(repo), projection.blank(":memory:", fts=False)
    projection.catch_up(db, store.project, store.logs)
    hits = search(store.project, store.config, Index(db, store.project), "totals")
    assert (hits.mode, ids(hits)) == ("basic", [wanted])
    assert "no FTS5" in hits.reason


def test_debug_shows_parts_that_add_up(repo):
    repo.add()
    (hit,) = repo.json("search", "totals", "--debug")["hits"]
    assert hit["terms"] == ["totals"]
    assert sum(hit["parts"].values()) == pytest.approx(hit["score"])
    assert "Score: 1.050 = keyword 1.000 + confidence 0.050" in repo.efm("search", "totals", "--debug").stdout


@pytest.mark.parametrize("options", [{"mode": "fuzzy"}, {"limit": 0}, {"limit": 101}])
def test_bad_options_are_refused(repo, options):
    with pytest.raises(InvalidError):
        repo.memory.search("totals", **options)


@pytest.mark.fault("Paths")
def test_any_spelling_of_a_path_is_a_literal_match(repo):
    name = repo.add()
    for path in ("./src/app.py", "src\\app.py", str(repo.root / "src/app.py")):
        (hit,) = repo.memory.search(path)
        assert (hit.id, hit.parts["literal"]) == (name, 1)
