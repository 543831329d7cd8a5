"""What earns a delivery: a name at any length, words only in a short edit, and a situation as a whole."""

import pytest

from benchmarks import delivery as benchmark
from benchmarks import delivery_replay
from tests.support import entry

FILLER = [
    f"{a}{b}{c}ix = {c}{b}{a}ox(1)\n" for a in "bcdfghjklm" for b in "aeiou" for c in "bcdfghjklmnprstvwxz"
]
GUARDED = {
    "title": "warnings.warn() needs a stacklevel",
    "rule": "Pass stacklevel=2",
    "paths": ["**/*.py"],
    "guard": {"forbid": r"warnings\.warn\(", "unless": "stacklevel", "action": "warn"},
    "classification": "soft",
}


def why(repo):
    return repo.memory.why()["delivery"]["delivered"][0]["why"]


@pytest.mark.parametrize("call", ["os.path.getsize(file)", "path.getsize(file)"])
def test_a_call_in_a_title_is_found_in_the_middle_of_a_long_file(repo, agent, call):
    saved = repo.add("`os.path.getsize` follows links", rule="Ask the storage layer")
    assert agent.write("jobs/a.py", "".join(FILLER)) == ""
    assert saved in agent.write("jobs/a.py", "".join([*FILLER[:500], call + "\n", *FILLER[500:]]))
    assert "it names path.getsize" in why(repo)


def test_the_names_of_an_entry_change_with_it(repo, agent):
    saved = repo.add("`os.path.getsize` follows links", rule="Ask the storage layer")
    repo.memory.update(saved, {"title": "`os.path.getmtime` follows links"})
    before, after = "".join(FILLER[:500]), "".join(FILLER[500:])
    assert agent.write("jobs/a.py", f"{before}os.path.getsize(file)\n{after}") == ""
    assert saved in agent.write("jobs/a.py", f"{before}os.path.getmtime(file)\n{after}")


@pytest.mark.parametrize(
    ("new", "comes"),
    [
        ("size = PageSize(file)\nlimit = 2", False),
        ("size = PageSize(other)\nlimit = 1", True),
        ("if limit:\n    size = PageSize(file)\nlimit = 1", True),
        ("size = PageSize(file)\nlimit = 1\nsize = PageSize(file)", True),
        ("limit = 1", True),
    ],
    ids=["beside", "rewritten", "indented", "repeated", "removed"],
)
@pytest.mark.parametrize("classification", ["soft", "hard"])
def test_a_name_beside_the_change_brings_only_a_hard_rule(repo, agent, new, comes, classification):
    saved = repo.add("`PageSize` follows links", rule="Ask first", classification=classification)
    told = agent.edit("jobs/a.py", "size = PageSize(file)\nlimit = 1", new)
    assert (saved in told) == (comes or classification == "hard")


def test_a_name_whose_words_many_entries_have_counts_only_when_called(repo, agent):
    saved = repo.add("`ledger_kit` is scanned nightly", rule="Ask first")
    text = "".join(["import ledger_kit\n", *FILLER[:60]])
    assert saved in agent.other().write("jobs/a.py", text)
    notes = (entry(f"Note {n}", content=["Of the ledger kit"], id=f"lesson-app-{n:08x}") for n in range(12))
    repo.append(*notes)
    assert saved not in agent.write("jobs/a.py", text)
    assert saved in agent.write("jobs/a.py", text + "ledger_kit()\n")


def test_words_that_bring_an_entry_at_a_short_edit_do_not_at_a_long_one(repo, agent):
    saved = repo.add("A coupon lowers the invoice before the surcharge", rule="Keep that order")
    line = "total = invoice + 1 + surcharge - 1 - coupon\n"
    assert agent.write("jobs/a.py", "".join([line, *FILLER[:60]])) == ""
    assert saved in agent.write("jobs/a.py", line)


def test_an_entry_with_a_guard_is_left_to_it_at_an_edit(repo, agent):
    saved = repo.add(**GUARDED)
    assert agent.write("jobs/a.py", "warnings.warn('old', stacklevel=2)\n") == ""
    assert saved in agent.write("jobs/a.py", "warnings.warn('old')\n")
    assert saved in agent.other().prompt("which stacklevel should warnings.warn get?")


def test_rewriting_an_old_violation_brings_the_entry_as_advice(repo, agent):
    saved = repo.add(**GUARDED)
    repo.write("jobs/a.py", "warnings.warn('the old way')\nlimit = 1\n")
    assert agent.edit("jobs/a.py", "limit = 1", "limit = 2") == ""
    told = agent.edit("jobs/a.py", "the old way", "the old way again")
    assert saved in told
    assert "goes against a rule" not in told
    assert "still breaks its guard" in why(repo)


@pytest.mark.parametrize(
    ("situation", "moment"),
    [
        ("add a coupon to the checkout", lambda agent: agent.prompt("please add a coupon to our checkout")),
        ("cart.apply_coupon(code)", lambda agent: agent.edit("shop/a.py", "pass", "cart.apply_coupon(code)")),
        ("poetry add", lambda agent: agent.bash("poetry add httpx")),
        ("checksum mismatch in the ledger", lambda agent: agent.fail("make", "ledger: checksum mismatch")),
    ],
)
def test_a_situation_brings_an_entry_whose_prose_shares_nothing(repo, agent, situation, moment):
    saved = repo.add("Ask the owners first", rule="Wait for their answer")
    assert moment(agent) == ""
    repo.memory.update(saved, {"situations": ["rename the warehouse", situation]})
    assert saved in moment(agent)
    assert f"its situation {situation!r}" in why(repo)


def test_parts_of_several_situations_are_not_one(repo, agent):
    situations = [
        "rotate the ledger keys nightly",
        "resize a coupon banner image",
        "git push --force origin main",
    ]
    repo.add("Ask the owners first", rule="Wait for their answer", situations=situations)
    assert agent.edit("shop/a.py", "pass", "ledger = 1\ncoupon = 2") == ""
    assert agent.bash("git push origin topic") == ""


def test_the_benchmark_counts_a_warning_of_a_guard(tmp_path):
    root = benchmark.make_store(
        tmp_path / "store",
        [saved := entry(**GUARDED, id="lesson-app-00000001", created_at="2026-01-01T00:00:00Z")],
        vectors=False,
    )
    edit = {"file_path": "jobs/a.py", "old_string": "pass", "new_string": "warnings.warn('old')"}
    assert benchmark.shown_in_file(root, {"kind": "edit", "input": edit}) == {saved["id"]}


def test_the_replay_counts_the_hunks_that_add_something(repo, agent):
    repo.add("`os.path.getsize` follows links", rule="Ask the storage layer")
    for text in ("size = 0\n", "size = os.path.getsize(file)\nlimit = 1\n", "limit = 1\n"):
        repo.write("jobs/a.py", text)
        repo.commit()
    assert delivery_replay.replay(repo.root, 2) == {"edits": 1, "injections": 1, "entries": 1}
