"""Changing several entries at once, and picking a side of a merge conflict."""

import pytest

from tests.support import entry


@pytest.mark.parametrize("command", ["deprecate", "archive"])
def test_several_entries_of_several_scopes_change_together_or_not_at_all(repo, command):
    ids = [repo.add(), repo.memory.add(entry("Refunds are negative"), scope="local").entry.id]
    before = repo.memory.entries()
    assert "no entry 'nonesuch'" in repo.efm(command, *ids, "nonesuch", status=1).stderr
    assert repo.memory.entries() == before
    assert [each["id"] for each in repo.json(command, *ids, ids[0])] == ids
    assert repo.memory.status()["entries"]["live"] == 0
    assert repo.efm("restore", *ids).stdout.count("Restored") == 2
    assert repo.memory.status()["entries"]["live"] == 2
    assert repo.json(command, ids[0])["id"] == ids[0]


def test_a_late_refusal_stops_the_earlier_ones(repo):
    ids = [repo.add(), repo.add("Refunds are negative")]
    before = repo.log.read_bytes()
    assert "cannot replace" in repo.efm("deprecate", *ids, "--by", ids[1], status=1).stderr
    assert repo.log.read_bytes() == before


@pytest.mark.parametrize(("number", "side"), [(1, "kept"), (2, "other")])
@pytest.mark.parametrize(
    ("field", "ours", "theirs"),
    [
        ("rule", "Round up", "Round down"),
        ("tags", [], ["cash"]),
        ("source", ["src/app.py::total"], ["src/app.py::refund"]),
    ],
)
def test_either_side_can_be_taken(repo, field, ours, theirs, number, side):
    name = repo.add(tags=["money"])
    repo.diverge(lambda m: m.update(name, {field: ours}), lambda m: m.update(name, {field: theirs}))
    (conflict,) = repo.memory.status()["conflicts"]
    repo.write("src/app.py", (repo.root / "src/app.py").read_text().replace("return", "return 1 +"))
    taken = repo.json("update", name, "--take", f"{field}={number}")
    assert (taken.get(field) or None) == (conflict[side] or None)
    assert not repo.memory.status()["conflicts"]
    assert repo.memory.verify(name).entries[0].evidence[0].state == "changed"  # not pinned anew


def test_the_other_successor_can_be_taken(repo):
    name, one, other = repo.add(), repo.add("Refunds are negative"), repo.add("Prices exclude tax")
    repo.diverge(lambda m: m.deprecate(name, by=one), lambda m: m.deprecate(name, by=other))
    (conflict,) = repo.memory.status()["conflicts"]
    assert "sides 1 to 2" in repo.efm("update", name, "--take", "deprecated=3", status=1).stderr
    assert "no merge conflict over" in repo.efm("update", name, "--take", "rule=2", status=1).stderr
    assert "rule=2" in repo.efm("update", name, "--take", "rule", status=2).stderr
    taken = repo.json("update", name, "--take", "deprecated=2")
    assert f"by {taken['_meta']['superseded_by']}" == conflict["other"]
