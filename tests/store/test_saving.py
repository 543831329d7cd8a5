import hashlib
import json
import os

import pytest

from efm import Entry, InvalidError, NotFoundError
from efm.core import limits
from tests.support import entry


def test_the_id_comes_from_the_type_the_first_source_and_the_title(repo):
    saved = repo.memory.add(entry("Round once")).entry
    assert isinstance(saved, Entry)
    assert saved.id == "lesson-app-" + hashlib.sha256(b"Round oncesrc/app.py:L1-L6").hexdigest()[:8]
    assert repo.memory.update(saved.id, {"title": "Other"}).entry.id == saved.id


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"type": "note"}, "type: 'note' is not allowed; use decision"),
        ({"classification": None}, "classification: missing"),
        ({"severity": "S4"}, "severity: 'S4'"),
        ({"title": "x" * 121}, "title: .*120"),
        ({"content": []}, "content: .*1 to 6"),
        ({"content": list("abcdefg")}, "content: .*1 to 6"),
        ({"rule": " "}, "rule: give a rule .* or an implication"),
        ({"source": []}, "source: .*at least"),
        ({"source": ["src/nope.py"]}, "src/nope.py"),
        ({"tgas": ["a"]}, "did you mean tags"),
        ({"created_at": "01/02/2026"}, "created_at: .*ambiguous"),
        ({"paths": ["../other/**"]}, "paths: .*outside"),
        ({"guard": {"forbid": "x"}}, "paths: an edit guard"),
        ({"rule": "Use AKIA" + "Q7XW3RT5LM2NB6VC"}, "rule: .*secret"),
    ],
)
def test_an_error_names_the_field_and_refuses_the_whole_batch(repo, fields, message):
    with pytest.raises(InvalidError, match=f"entry 2: .*{message}"):
        repo.memory.add_many([entry("Fine"), {**entry(), **fields}])
    assert repo.log.read_text() == ""


def test_warnings(repo):
    assert "S1 or S2" in repo.memory.add(entry(classification="hard")).warnings[0]
    again = repo.memory.add(entry("Totals are rounded once, at the very end"))
    assert again.written
    assert "duplicate" in again.warnings[0]


def test_adding_again(repo):
    saved = repo.add()
    assert not repo.memory.add(entry()).written
    assert not repo.memory.add(repo.memory.get(saved).to_dict()).written
    with pytest.raises(InvalidError, match=f"efm update {saved}"):
        repo.add(rule="Something else")
    repo.memory.deprecate(saved)
    with pytest.raises(InvalidError, match=f"efm restore {saved}"):
        repo.add()
    assert len(repo.log.read_text().splitlines()) == 2


def test_provenance_and_pins_are_never_taken_from_input(repo):
    forged = {"provenance": {"approved_by": "someone"}, "pins": {"x": {}}, "scope": "user", "confidence": 0.9}
    saved = repo.memory.add(entry(_meta=forged)).entry
    for meta in (saved.meta, repo.memory.update(saved.id, {"_meta": forged}).entry.meta):
        assert (meta["provenance"]["approved_by"], list(meta["pins"])) == ("Tester", saved.source)
        assert (meta["confidence"], meta.get("scope")) == (0.9, None)


def test_an_update_checks_and_pins_only_what_it_changes(repo):
    saved = repo.memory.add(entry()).entry
    (repo.root / "src/app.py").unlink()
    repo.write("src/new.py", "x = 1\n")
    updated = repo.memory.update(saved.id, {"source": [*saved.source, "src/new.py"]}).entry
    assert updated.meta["pins"][saved.source[0]] == saved.meta["pins"][saved.source[0]]
    assert not repo.memory.update(saved.id, {"title": saved.title}).written
    with pytest.raises(InvalidError, match="rule"):
        repo.memory.update(saved.id, {"rule": None})


@pytest.mark.parametrize("change", [{"severity": "S4"}, {"title": "x" * 121}, {"content": []}], ids=min)
def test_an_invalid_update_names_the_field_and_writes_nothing(repo, change):
    saved = repo.add()
    before = repo.log.read_bytes()
    with pytest.raises(InvalidError, match=f"^{min(change)}: "):
        repo.memory.update(saved, change)
    assert repo.log.read_bytes() == before


def test_an_old_fault_in_one_field_does_not_stop_the_update_of_another(repo):
    repo.append(entry("x" * 121, id="typed"))
    assert repo.memory.update("typed", {"rule": "Round once"}).entry.rule == "Round once"


def test_a_replacement_must_exist(repo):
    with pytest.raises(NotFoundError):
        repo.memory.deprecate(repo.add(), by="lesson-x-00000000")


@pytest.mark.parametrize(
    "spell",
    [json.dumps, lambda e: json.dumps(e, indent=2), lambda e: "\ufeff" + "\r\n\r\n".join(map(json.dumps, e))],
    ids=["array", "indented", "JSON Lines"],
)
def test_add_takes_entries_in_any_ordinary_form(repo, spell):
    file = repo.write("new.json", spell([entry("B"), entry("A", classification="SOFT", tags="one")]))
    assert [(saved["title"], saved["tags"]) for saved in repo.json("add", file)] == [
        ("B", []),
        ("A", ["one"]),
    ]


def test_the_commands_of_an_entrys_life(repo):
    flags = ["--title", "Round once", "--rule", "Do so", "--source", "src/app.py::total", "--hard"]
    (saved,) = repo.json("add", *flags, "--severity", "S2")
    assert repo.json("show", saved["id"]) == saved
    assert repo.json("update", saved["id"], "-", stdin={"tags": ["money"]})["tags"] == ["money"]
    assert repo.json("deprecate", saved["id"])["deprecated"]
    assert repo.json("list") == []
    assert not repo.json("restore", saved["id"])["deprecated"]
    assert "Round once" in repo.efm("list", "--tag", "money").stdout
    assert "error" in repo.json("show", "nope", status=1)
    repo.efm("add", status=2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no entry"),
        ('{"title": "a"}\n{"title": \n', "line 2"),
        ("[" * 100_000, "limit of 32"),
        ("{}\n" * (limits.BATCH_ENTRIES + 1), "limit of 20,000"),
        (json.dumps(entry(notes="x" * limits.LINE_BYTES)), "limit of 1,048,576"),
    ],
    ids=["empty", "torn", "deep", "many", "long"],
)
def test_bad_input_is_explained(repo, text, message):
    assert message in repo.efm("add", "-", stdin=text, status=1).stderr


@pytest.mark.fault("Encoding")
@pytest.mark.parametrize("encoding", ["cp1252", "gbk"])
def test_text_survives_a_legacy_encoding(repo, encoding):
    env, title = {**os.environ, "PYTHONIOENCODING": encoding}, "Làm tròn tổng số tiền 🚀"
    stdin = json.dumps(entry(title), ensure_ascii=False)
    assert repo.json("add", "-", stdin=stdin, env=env)[0]["title"] == title
    assert title in repo.efm("search", "tổng", env=env).stdout


def test_stored_text_cannot_steer_the_terminal(repo):
    repo.append(entry("Red \x1b[31m\x9b2J alert", id="x"))
    for args in (["show", "x"], ["list"], ["search", "alert"], ["show", "x", "--json"]):
        assert not {"\x1b", "\x9b"} & set(repo.efm(*args).stdout)


@pytest.mark.fault("Paths")
def test_every_spelling_of_a_path_is_one_file(repo):
    (repo.root / "link").symlink_to("src")
    spellings = ["./src/app.py", str(repo.root / "src/app.py"), "link/app.py", "src\\app.py"]
    assert len({repo.add(source=[spelling]) for spelling in spellings}) == 1
    assert str(repo.root) not in repo.log.read_text()
    assert len(repo.json("list", cwd=repo.root / "src")) == 1


@pytest.mark.fault("Install")
def test_another_tools_store_is_left_alone(repo):
    repo.log.write_text('{"summary": "Theirs", "createdAt": "2026-01-01"}\n')
    before = sorted(repo.root.rglob("*"))
    assert "another tool" in repo.efm("add", "-", stdin=entry(), status=1).stderr
    assert repo.hook("SessionStart") == {}
    assert sorted(repo.root.rglob("*")) == before


def test_an_unknown_setting_gets_the_nearest_known_one(repo):
    repo.configure(search={"max_result": 3})
    assert "'search.max_results'" in repo.efm("list").stderr


@pytest.mark.fault("Secrets")
def test_private_text_is_not_saved(repo):
    with pytest.raises(InvalidError, match="title: holds text in <private> tags"):
        repo.add("Keep the name <private>Initech</private> out of logs")
    assert repo.log.read_text() == ""


def test_flags_that_cannot_be_meant_are_refused(repo):
    flags = ("add", "--title", "Round once", "--rule", "Round the total", "--source", "src/app.py")
    assert "excludes nothing" in repo.efm(*flags, "--path", "src/", "--path", "!src/old/", status=1).stderr
    assert "disagree" in repo.efm(*flags, "--hard", "--classification", "soft", status=2).stderr


def test_a_file_with_a_number_sign_in_its_name_can_be_cited(repo):
    repo.write("docs/issue #12.md", "Round once.\n")
    saved = repo.add(source=["docs/issue #12.md:L1", "docs/issue #12.md"])
    assert [found["state"] for found in repo.json("verify", saved)[0]["evidence"]] == ["intact"] * 2
