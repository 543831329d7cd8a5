"""Situations, from the way in to every view, and what a model is helped with when it writes an entry."""

import pytest

from efm import InvalidError
from tests.support import Repo, entry

MOMENTS = ["add a discount to the basket", 'checkout(cart, mode="eager"): # [[x]], *y']
SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
GUARDED = {"paths": ["src/**"], "guard": {"forbid": r"round\(", "action": "warn"}}
MATCH = "matches 1 existing line (src/app.py:6): `return round(amount, 2)`"


def test_flags_set_them_and_every_view_shows_them(repo):
    flags = [word for moment in MOMENTS for word in ("--situation", moment)]
    (draft,) = repo.json("drafts", "add", "--title", "Once", "--rule", "Do", "--source", "src/app.py", *flags)
    shown = [repo.efm("drafts", "show", draft["id"]).stdout]
    repo.efm("drafts", "approve", draft["id"])
    shown += [repo.efm("show", draft["id"]).stdout, repo.efm("why", "src/app.py").stdout]
    assert all(f"  Situation: {moment}\n" in text for moment in MOMENTS for text in shown)
    assert "situations" not in repo.json("update", draft["id"], "--situation", "")


@pytest.mark.parametrize("given", [{"situations": " one "}, {" Situations": ["one", "", None]}])
def test_they_are_read_as_people_type_them(repo, given):
    saved = repo.memory.add(entry(**given))
    assert (saved.entry.to_dict()["situations"], saved.warnings) == (["one"], [])


@pytest.mark.parametrize(
    "given",
    [
        {"situations": [{"when": "x"}]},
        {"situations": ["x" * 501]},
        {"situations": ["x"] * 101},
        {"situation": ["x"]},
        {"situations": [f"log in with {SECRET}"]},
    ],
)
def test_bad_ones_are_refused_by_name(repo, given):
    known = repo.add("Known")
    for save in (
        repo.memory.add,
        lambda raw: repo.memory.propose([raw]),
        lambda _: repo.memory.update(known, given),
    ):
        with pytest.raises(InvalidError, match="situations") as refusal:
            save(entry(**given))
        assert SECRET not in str(refusal.value)


@pytest.mark.parametrize("mode", ["keyword", "basic"])
def test_search_follows_them(repo, mode):
    saved = repo.add(situations=MOMENTS)
    assert [hit.id for hit in repo.memory.search("basket discount", mode=mode)] == [saved]
    repo.memory.update(saved, {"situations": ["print an invoice"]})
    assert repo.memory.search("basket discount", mode=mode) == []


def test_they_go_into_a_vault_and_come_back(repo, tmp_path):
    repo.add(situations=MOMENTS)
    repo.memory.export(tmp_path / "vault")
    (tmp_path / "vault/Own.md").write_text("---\nSituations: ship it\n---\nDeploys wait for Monday.\n")
    other = Repo.create(tmp_path / "other")
    other.efm("import", tmp_path / "vault")
    assert sorted(draft.situations for draft in other.memory.drafts()) == [MOMENTS, ["ship it"]]


def test_a_purge_erases_them(repo):
    saved = repo.add(situations=["ask about the zanzibar merger"])
    repo.memory.search("zanzibar")
    repo.efm("report")
    repo.write(".memory/cache/notice.json", '["ask about the zanzibar merger"]')
    repo.efm("purge", saved, "--yes")
    stored = [path for path in (repo.root / ".memory").rglob("*") if path.is_file()]
    assert [path for path in stored if b"zanzibar" in path.read_bytes()] == []


def test_the_agents_save_checks_a_quote_and_keeps_it(repo, monkeypatch):
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    saved = repo.memory.add(entry(quote="Sum first, round once"))
    assert (saved.entry.meta["quote"], saved.warnings) == ("Sum first, round once", [])
    assert "quote" not in repo.memory.add(entry("No quote", quote=None)).entry.to_dict()
    for quote, reason in (("Round every line", "is not in src/app.py"), (f"use {SECRET}", "a secret")):
        with pytest.raises(InvalidError, match=f"entry 2: quote: .*{reason}"):
            repo.memory.add_many([entry("Fine"), entry("Other", quote=quote)])
    assert len(repo.memory.entries()) == 2


def test_each_step_shows_what_a_guard_matches(repo):
    drafted = repo.efm("drafts", "add", "-", stdin=entry(**GUARDED)).stderr
    (draft,) = repo.memory.drafts()
    shown = repo.efm("drafts", "show", draft.id).stdout
    approved = repo.efm("drafts", "approve", draft.id).stderr
    saved = repo.efm("add", "-", stdin=entry("Use decimals", rule="Count in cents", **GUARDED)).stderr
    assert all(MATCH in text for text in (drafted, shown, approved, saved))
    assert "warning" not in drafted + approved


def test_a_draft_whose_guard_was_broken_by_hand_can_still_be_shown(repo):
    (draft,) = repo.memory.propose([entry(**GUARDED)])
    (file,) = (repo.root / ".memory/drafts").glob("*.json")
    file.write_text(file.read_text().replace(r"round\\(", "round("))
    assert "not a valid regular expression" in repo.efm("drafts", "show", draft.id).stdout


def test_evolve_lists_the_live_entries_that_are_untaught_most_urgent_first(repo):
    soft, hard = repo.add("Soft"), repo.add("Hard", classification="hard", severity="S1")
    repo.add("Taught", situations=MOMENTS)
    repo.memory.archive(repo.add("Finished"))
    assert [each["id"] for each in repo.json("evolve", "--untaught")["untaught"]] == [hard, soft]
    repo.efm("update", hard, '{"situations": ["sum a basket"]}')
    assert [each.id for each in repo.memory.evolve().untaught] == [soft]
    assert repo.memory.evolve(hard).untaught == []
