"""A guard that cannot be loaded is announced everywhere."""

import json

import pytest

from tests.support import entry


def ruleset(**guard):
    return json.dumps({"rules": [{"id": "no-print", "paths": ["src/**"], "guard": guard}]})


def typed(guard, **fields):
    return json.dumps(entry(id="typed", guard=guard, **{"paths": ["src/**"], **fields})) + "\n"


@pytest.mark.parametrize(
    ("file", "text", "name"),
    [
        ("rules/r.json", ruleset(forbid="print")[:-2] + ",]}", "r.json"),
        ("rules/r.json", ruleset(forbid="print("), "no-print"),
        ("rules/r.json", ruleset(forbids="print"), "no-print"),
        ("events.jsonl", typed({"forbid": "a", "unless": "(?<=b+)c"}), "typed"),
        ("events.jsonl", typed({"forbid": "push (", "on": "command"}), "typed"),
        ("events.jsonl", typed({"forbids": "print"}), "typed"),
        ("events.jsonl", typed({"forbid": "print", "action": "block"}), "typed"),
        ("events.jsonl", typed({"forbid": "print"}, paths=[]), "typed"),
        ("events.jsonl", typed({"forbid": "print"})[:-2] + ",}\n", "events.jsonl:1"),
    ],
    ids=range(9),
)
def test_it_is_announced_until_it_is_mended(repo, file, text, name):
    repo.write(f".memory/{file}", text)
    assert name in repo.hook("SessionStart", source="startup")["systemMessage"]
    assert any(name in line for line in repo.memory.status()["warnings"])
    assert "fail" in [c.status for c in repo.memory.doctor().checks if c.name in ("guards", "store")]
    report = repo.memory.check()
    assert report.failed() and name in report.problems[0].message
    repo.write(f".memory/{file}", (typed({"forbid": "a"}) if "events" in file else ruleset(forbid="a")))
    assert not repo.memory.check().failed() and repo.memory.status()["warnings"] == []
