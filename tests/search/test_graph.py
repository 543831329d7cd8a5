import pytest


@pytest.fixture
def linked(repo):
    for name in "bcd":
        repo.write(f"src/{name}.py", "x = 1\n")
    repo.a = repo.add("Round once", tags=["Money"])
    repo.b = repo.add("Ledger is append-only", source=["src/b.py"], content=["See [[round ONCE|rounding]]"])
    repo.c = repo.add("Reverse, never edit", source=["src/c.py"], links=[repo.b], tags=["ledger"])
    repo.d = repo.add("Store cents", source=["src/d.py"], tags=["money", "schema"])
    return repo


def test_links_backlinks_and_the_way_to_the_second_degree(linked):
    found = linked.json("graph", linked.a)
    assert [item["id"] for item in found["backlinks"]] == [linked.b]
    assert [(item["id"], item["via"]) for item in found["related"]] == [(linked.d, ["shares tag money with"])]
    assert [item["path"] for item in found["second_degree"]] == [[linked.a, linked.b, linked.c]]
    assert f"is linked from {linked.b}, which is linked from it" in linked.efm("graph", "round once").stdout


def test_supersession_and_shared_files_connect(linked):
    newer = linked.add("Round half even")
    assert linked.memory.graph(newer)["related"][0]["via"] == ["shares file src/app.py with"]
    linked.memory.deprecate(linked.a, by=newer)
    assert linked.memory.graph(newer)["backlinks"][0]["via"] == ["replaces"]
    assert [match["id"] for match in linked.memory.graph("src/app.py")["matches"]] == [newer]


def test_a_topic_has_key_facts_connected_topics_and_open_notes(linked):
    linked.efm("plan", "start", "Currencies")
    (plan,) = linked.root.glob(".memory/working/*/task_plan.md")
    plan.write_text("# Task Plan\n\n- [ ] Move the money columns\n- [x] Count money\n- [ ] Rename tests\n")
    topic = linked.memory.graph("#money")["topic"]
    assert {fact["id"] for fact in topic["key_facts"]} == {linked.a, linked.d}
    assert (topic["connected"][0]["name"], topic["open_notes"]) == ("schema", ["Move the money columns"])
    assert linked.memory.graph("zeppelin")["matches"] == []
