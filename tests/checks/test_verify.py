"""`efm verify`, as a user meets it."""

import json
import os
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from efm.checks.schemas import EntrySchema
from efm.checks.verification import refresh
from efm.core.errors import InvalidError, NotFoundError
from efm.core.project import Project
from efm.schema.published import schemas
from efm.store import Store, indexing
from efm.store.indexing import writing
from tests.support import APP, entry

EDITED = APP.replace("amount, 2", "amount, 3")
TYPED = "lesson-typed-0123abcd"


def typed(repo, **fields):
    repo.append(entry(**{"id": TYPED, **fields}))


def only(repo, *args, **options):
    [verdict] = repo.memory.verify(*args, **options).entries
    return verdict


def states(verdict):
    return [evidence.state for evidence in verdict.evidence]


def stored(repo, entry_id):
    return Store(Project(repo.root)).get(entry_id)


@pytest.mark.fault("Stale")
@pytest.mark.parametrize(
    ("path", "text", "state", "now", "status"),
    [
        ("src/app.py", EDITED, "changed", "src/app.py:L1-L6", "fail"),
        ("src/other.py", "x = 1\n", "gone", None, "fail"),
        ("src/money.py", APP, "moved", "src/money.py:L1-L6", "ok"),
        ("src/app.py", "import os\n\n" + APP, "moved", "src/app.py:L3-L8", "ok"),
        ("src/app.py", APP.replace("\n", "\r\n"), "intact", "src/app.py:L1-L6", "ok"),
    ],
    ids=["change", "delete", "rename", "shift", "crlf"],
)
def test_cited_lines_are_followed_and_nothing_is_written(repo, path, text, state, now, status):
    entry_id = repo.add()
    (repo.root / "src/app.py").unlink()
    repo.write(path, text)
    repo.commit()
    [found] = repo.json("verify", status=int(status == "fail"))
    assert (found["id"], found["status"]) == (entry_id, status)
    assert [(e["source"], e["state"], e["now"]) for e in found["evidence"]] == [
        ("src/app.py:L1-L6", state, now)
    ]
    assert not repo.git("status", "--porcelain")


@pytest.mark.fault("Stale")
def test_a_superseded_entry_leaves_search_hooks_and_rule_files(repo):
    old = repo.add(
        "Totals round per line",
        classification="hard",
        severity="S1",
        guard={"forbid": "fsum"},
        paths=["src/**"],
    )
    new = repo.add("Totals round once", classification="hard", severity="S1")
    repo.memory.deprecate(old, by=new)
    rules = "".join(file.read_text() for file in (repo.root / ".claude/rules/ef-memory").glob("*.md"))
    hooked = (
        repo.tool("Write", file_path="src/app.py", content="fsum()"),
        repo.hook("UserPromptSubmit", prompt="totals round per line"),
    )
    assert [hit.id for hit in repo.memory.search("totals round")] == [new]
    assert new in rules
    assert old not in rules + json.dumps(hooked)
    assert only(repo).id == new


def test_the_report_says_what_differs_and_what_to_do(repo):
    entry_id = repo.add()
    repo.write("src/app.py", EDITED)
    output = repo.efm("verify", entry_id, status=1).stdout
    assert "+ L6      return round(amount, 3)" in output
    assert f"efm verify {entry_id} --confirm" in output


def test_fix_records_a_move_and_keeps_the_pin(repo):
    entry_id = repo.add(source=["src/app.py:L1-L6", "src/app.py::refund", "PR #4"])
    pins = list(stored(repo, entry_id).pins.values())
    (repo.root / "src/app.py").unlink()
    repo.write("src/money.py", "\n" + APP)
    assert states(only(repo, fix=True)) == ["intact", "intact", "unverifiable"]
    record = stored(repo, entry_id)
    assert record.source == ["src/money.py:L2-L7", "src/money.py::refund", "PR #4"]
    assert (list(record.pins.values()), record.last_verified) == (pins, None)
    log = repo.log.read_bytes()
    assert only(repo, fix=True).recorded == []
    assert repo.log.read_bytes() == log


def test_fix_never_hides_a_change(repo):
    repo.add(source=["src/app.py:L1-L6", "src/app.py:L9-L10"])
    repo.write("src/app.py", "\n" + EDITED)
    assert states(only(repo, fix=True)) == ["changed", "intact"]


def test_fix_keeps_apart_a_moved_source_and_the_changed_one_whose_place_it_took(repo):
    repo.write("limits.py", "LOW = 1\nHIGH = 2\n")
    repo.add(source=["limits.py:L1", "limits.py:L2"])
    repo.write("limits.py", "HIGH = 2\nLOW = 5\n")
    assert states(only(repo, fix=True)) == ["changed", "moved"]


def test_fix_pins_an_old_entry(repo):
    typed(
        repo,
        source=[
            f"{repo.root}/src/app.py:L1-L6",
            "conversation:abc:L0-L0",
            ".memory/working/findings.md:L0-L0",
        ],
    )
    verdict = only(repo)
    assert (verdict.status, states(verdict)) == ("warn", ["unpinned", "unverifiable", "unverifiable"])
    assert only(repo, fix=True).status == "ok"
    assert stored(repo, TYPED).source[0] == "src/app.py:L1-L6"
    repo.write("src/app.py", EDITED)
    assert states(only(repo))[0] == "changed"


@pytest.mark.parametrize(
    "source", ["src/gone.py", "src/app.py:L9-L30", "src/app.py::gone", "src/app.py#Gone"]
)
def test_an_old_entry_can_have_lost_its_evidence(repo, source):
    typed(repo, source=[source])
    assert states(only(repo, fix=True)) == ["gone"]


def test_only_a_person_replaces_a_damaged_pin(repo):
    typed(repo, _meta={"pins": {"src/app.py:L1-L6": {"v": 1, "n": "many"}}})
    assert states(only(repo, fix=True)) == ["unpinned"]
    assert states(only(repo, TYPED, confirm=True)) == ["intact"]


def test_confirm_accepts_a_change_and_dates_it(repo):
    entry_id, untouched = repo.add(), repo.add("Refunds negate the total", source=["src/app.py::refund"])
    repo.write("src/app.py", "\n" + EDITED)
    assert repo.memory.verify(confirm=True).status == "ok"
    record = stored(repo, entry_id)
    assert record.source == ["src/app.py:L2-L7"]
    assert record.last_verified
    assert not stored(repo, untouched).last_verified
    repo.write("src/app.py", APP)
    assert states(only(repo, entry_id)) == ["changed"]


def test_what_is_gone_cannot_be_confirmed(repo):
    entry_id = repo.add()
    (repo.root / "src/app.py").unlink()
    with pytest.raises(InvalidError, match="efm update"):
        repo.memory.verify(entry_id, confirm=True)
    assert only(repo, confirm=True).status == "fail"


def test_a_held_index_does_not_stop_verification(repo):
    repo.add()
    with writing(Store(Project(repo.root))):
        assert states(only(repo)) == ["intact"]


def test_an_unknown_id_is_an_error(repo):
    with pytest.raises(NotFoundError):
        repo.memory.verify(TYPED)


def test_staleness_follows_the_setting_and_ends_with_a_confirmation(repo):
    entry_id = repo.add(created_at="2020-01-01")
    assert [problem[:2] for problem in only(repo).problems] == [("staleness", "warn")]
    repo.configure(verify={"staleness_threshold_days": 100_000})
    assert only(repo).status == "ok"
    repo.configure(verify={})
    assert only(repo, entry_id, confirm=True).status == "ok"


@pytest.mark.skipif(sys.platform == "win32", reason="needs symlinks and pipes")
def test_a_pulled_source_outside_the_project_is_never_read(repo):
    entry_id = repo.add()
    pin = stored(repo, entry_id).pins["src/app.py:L1-L6"]
    outside = repo.write("../outside.py", EDITED).resolve()
    (repo.root / "link.py").symlink_to(outside)
    os.mkfifo(repo.root / "pipe.py")
    sources = ["../outside.py:L1-L6", f"{outside}:L1-L6", "link.py:L1-L6"]
    typed(repo, source=sources, _meta={"pins": dict.fromkeys(sources, pin)})
    repo.write("src/app.py", "")
    lost, pulled = repo.memory.verify(fix=True).entries
    assert (states(lost), pulled.status, states(pulled)) == (["gone"], "fail", ["unverifiable"] * 3)


@pytest.mark.parametrize(
    ("fields", "check", "status"),
    [
        ({"type": "rumour"}, "schema", "fail"),
        ({"rule": None}, "schema", "fail"),
        ({"source": []}, "schema", "fail"),
        ({"guard": {"forbid": "x"}}, "schema", "fail"),
        ({"title": "long " * 30}, "schema", "warn"),
        ({"id": "from-3.2"}, "schema", "warn"),
        ({"verify": "grep x f; touch ran"}, "command", "fail"),
        ({"verify": "pytest"}, "command", "warn"),
        ({"links": ["lesson-none-00000000"]}, "link", "warn"),
        ({"content": ["See [[No such title]]"]}, "link", "warn"),
        ({"_meta": {"superseded_by": "lesson-none-00000000"}}, "supersession", "warn"),
        ({"deprecated": True, "_meta": {"superseded_by": "lesson-none-00000000"}}, "supersession", "warn"),
    ],
)
def test_other_checks(repo, fields, check, status):
    typed(repo, **fields)
    assert [problem[:2] for problem in only(repo).problems] == [(check, status)]
    assert not (repo.root / "ran").exists()


def test_links_by_id_and_title_resolve(repo):
    first = repo.add("Round once")
    repo.add("Refunds negate", links=[first], content=["See [[round once|this]]"])
    assert repo.memory.verify().status == "ok"


def test_faults_of_the_store_fail_without_entering_the_json(repo):
    repo.add()
    repo.append("<<<<<<< HEAD")
    repo.write(".memory/rules/bad.rules.json", "{")
    done = repo.efm("verify", "--json", status=1)
    assert [found["status"] for found in json.loads(done.stdout)] == ["ok"]
    assert "events.jsonl:2" in done.stderr
    assert "bad.rules.json" in done.stderr


def test_config_is_checked_against_its_schema(repo):
    repo.configure(verify={"staleness_threshold_days": "30"})
    [problem] = repo.memory.verify().problems
    assert (problem.status, "verify.staleness_threshold_days" in problem.message) == ("warn", True)


SCHEMA, SHAPES = Draft202012Validator(schemas()["entry.schema.json"]), EntrySchema()
TEXTS = st.sampled_from(
    ["", "x", "x" * 120, "x" * 121, "x" * 501, "hard", "S1", TYPED, "2026-01-01T00:00:00Z"]
)
VALUES = (
    st.none()
    | st.booleans()
    | TEXTS
    | st.lists(TEXTS, max_size=7)
    | st.dictionaries(st.just("forbid"), TEXTS)
)


@given(st.sampled_from(sorted(SCHEMA.schema["properties"])), st.lists(VALUES, min_size=5))
def test_asking_once_for_each_shape_gives_the_schema_s_own_answer(field, values):
    for value in values:
        data = {**entry(), field: value}
        assert (not SHAPES.problems(data)) == SCHEMA.is_valid(data)


def test_refresh_announces_a_doubt_once_and_follows_a_move_made_in_two_steps(repo):
    entry_id, store = repo.add(), Store(Project(repo.root))
    assert refresh(store) == []
    repo.write("src/app.py", "")
    [notice] = refresh(store)
    assert entry_id in notice
    assert refresh(store) == []
    repo.write("src/money.py", APP)
    assert refresh(store) == []
    assert [found["id"] for found in repo.memory.why("src/money.py")["entries"]] == [entry_id]
    repo.write("src/money.py", EDITED)
    assert "has changed: src/money.py:L1-L6" in refresh(store)[0]


def test_a_rebuild_keeps_only_the_findings_that_still_hold(repo):
    repo.write("src/other.py", "LIMIT = 1\n")
    kept, edited = repo.add(), repo.add("Refunds are negative")
    doubted = repo.add("The limit is one", source=["src/app.py", "src/other.py"])
    repo.write("src/other.py", "LIMIT = 2\n")
    store = Store(Project(repo.root))
    refresh(store)
    repo.append(entry("Refunds are negative", id=edited, source=["src/app.py:L90-L99"]))
    indexing.sync(store, full=True)
    assert store.read(lambda index: [n for n in (kept, edited, doubted) if index.evidence(n)]) == [kept]
    repo.write("src/app.py", EDITED)
    refresh(store)
    assert store.read(lambda index: index.evidence(kept))[0][1] == "changed"


def test_refresh_leaves_alone_an_entry_whose_files_are_untouched(repo):
    entry_id, store = repo.add(), Store(Project(repo.root))
    refresh(store)
    with writing(store) as writer:
        writer.db.execute("UPDATE evidence SET state = 'unpinned'")
    repo.write("src/other.py", "")
    refresh(store)
    assert store.read(lambda index: index.evidence(entry_id))[0][1] == "unpinned"
