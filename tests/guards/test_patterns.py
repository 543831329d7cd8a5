import re
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.guards import timer
from efm.guards.literals import needles
from efm.guards.timer import TOO_SLOW, search_all

ENDLESS = ("slow", r"(a+)+$", "", "a" * 60 + "!")
QUICK = ("quick", "b", "", "a\nb")


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        (r"\.shift\(\s*-", [".shift("]),
        (r"(?i)SELECT .* FROM", ["select "]),
        (r"\b(eval|exec)\(", ["eval(", "exec("]),
        (r"print\(|console\.log\(", ["console.log(", "print("]),
        (r"(?:pickle)?\.loads", [".loads"]),
        (r"(?!safe_)load", ["load"]),
        ("用户", ["用户"]),
        (r"\d+|x", []),
        ("(unclosed", []),
        ("(" * 900 + ")" * 900, []),
    ],
)
def test_needles(pattern, expected):
    assert needles(pattern) == expected


PIECES = st.recursive(
    st.sampled_from(["a", "B", "ab", "Σ", r"\b", ".", "[ab]", "^"]),
    lambda inner: st.one_of(
        st.builds("{}{}".format, inner, inner),
        st.builds("({}|{})".format, inner, inner),
        st.builds("(?:{}){}".format, inner, st.sampled_from(["?", "*", "+", "{2}", "{0}"])),
        st.builds("({}{})".format, st.sampled_from(["?=", "?!", "?i:", "?>"]), inner),
    ),
    max_leaves=6,
)


@given(PIECES, st.lists(st.text("abABΣς \n", max_size=6), min_size=20, max_size=20))
def test_the_prefilter_never_hides_a_match(pattern, texts):
    for text in texts:
        if re.search(pattern, text, re.MULTILINE):
            assert any(needle in text.lower() for needle in needles(pattern) or [""])


@pytest.fixture(params=["forked", "spawned"])
def platform(request, monkeypatch):
    """Windows, and any process with threads, starts a new interpreter."""
    if request.param == "spawned":
        monkeypatch.setattr(timer, "_can_fork", lambda: False)


def test_a_job_that_overruns_or_is_invalid_spoils_no_other(platform):
    quick, slow, invalid, last = search_all([QUICK, ENDLESS, ("x", "(", "", ""), QUICK])
    assert quick == last == [(2, "b", "b")]
    assert slow == TOO_SLOW
    assert "not a valid regular expression" in invalid


def test_slow_jobs_do_not_crowd_out_a_sound_one():
    slow = [(f"slow-{number}", *ENDLESS[1:]) for number in range(10)]
    assert search_all([*slow, QUICK], patience=0.001) == [TOO_SLOW] * 10 + [[(2, "b", "b")]]


def test_slowness_without_nesting_is_stopped_too(platform):
    assert search_all([("slow", r"[\s\S]*x", "", "a" * 400_000)]) == [TOO_SLOW]


def test_the_exception_pattern_is_timed_too():
    assert search_all([("slow", "!", ENDLESS[1], ENDLESS[3])]) == [TOO_SLOW]


def test_the_limit_holds_outside_the_main_thread():
    answers = []
    thread = threading.Thread(target=lambda: answers.extend(search_all([ENDLESS, QUICK])))
    thread.start()
    thread.join()
    assert answers == [TOO_SLOW, [(2, "b", "b")]]


def test_a_guard_that_keeps_overrunning_is_not_tried_on_every_file(monkeypatch):
    started = []
    run = timer._run
    monkeypatch.setattr(timer, "_run", lambda *args: started.append(1) or run(*args))
    assert search_all([ENDLESS] * 50 + [QUICK]) == [TOO_SLOW] * 50 + [[(2, "b", "b")]]
    assert len(started) < 10
