"""Secrets and hidden characters, on each way into the memory and out of it."""

import json

import pytest

from efm import EfmError
from tests.core.test_hidden import WHOLE, tags
from tests.support import entry

LOOKALIKE = "The fixture user has password: Tr0ub4dor"
HIDDEN = tags(" and more") + "\u2060\u202e"
GUARDED = {"classification": "hard", "severity": "S2", "paths": ["src/**"]}


def hides(value):
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return not set(HIDDEN).isdisjoint(text)


def test_a_person_can_allow_a_text_and_it_stays_whole(repo):
    assert "--allow-secret" in repo.efm("add", "-", stdin=entry(rule=LOOKALIKE), status=1).stderr
    name = repo.json("add", "-", "--allow-secret", stdin=entry(rule=LOOKALIKE))[0]["id"]
    repo.memory.update(name, {"tags": ["fixtures"]})
    assert "secret" not in repo.efm("sync", "--full").stderr
    assert repo.memory.get(name).rule == LOOKALIKE
    assert "redacted" not in json.dumps(repo.memory.history(name)) + repo.log.read_text()
    with pytest.raises(EfmError, match="secret"):
        repo.memory.update(name, {"implication": "password: An0ther1"})


def test_a_person_can_allow_what_the_log_already_holds(repo):
    repo.append(entry(id="lesson-app-00000001", rule=LOOKALIKE))
    assert "[redacted]" in repo.memory.get("lesson-app-00000001").rule
    assert repo.json("update", "lesson-app-00000001", "--allow-secret")["rule"] == LOOKALIKE


def test_input_cannot_bring_its_own_allowance(repo):
    allowed = repo.memory.add(entry(rule=LOOKALIKE), allow_secret=True).entry.to_dict()
    copy = {**allowed, "id": None, "title": "Another", "allow_secret": True}
    other = repo.add("A third")
    for attempt in (
        lambda: repo.memory.add(copy),
        lambda: repo.memory.propose([copy]),
        lambda: repo.memory.update(other, {"rule": LOOKALIKE, "_meta": allowed["_meta"]}),
    ):
        with pytest.raises(EfmError, match="looks like a secret"):
            attempt()


def test_the_agent_cannot_allow_one_even_with_review_off(repo, monkeypatch):
    repo.configure(automation={"human_review_required": False})
    name = repo.add()
    for command in (
        "efm add - --allow-secret",
        "python -c 'import efm; efm.Memory().add(e, allow_secret=1)'",
    ):
        assert repo.tool("Bash", command=command)["permissionDecision"] == "deny"
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s1")
    with pytest.raises(EfmError, match="Only a person"):
        repo.memory.add(entry("Another", rule=LOOKALIKE), allow_secret=True)
    with pytest.raises(EfmError, match="Only a person"):
        repo.memory.update(name, {"rule": LOOKALIKE}, allow_secret=True)


@pytest.mark.parametrize(
    "guard",
    [
        {"forbid": "-----BEGIN PRIVATE KEY-----"},
        {"forbid": r'password\s*=\s*"', "bad": ['password = "hunter2"']},
        {"forbid": r"://\w+:[^@\s]+@"},
        {"forbid": "AKIA[A-Z0-9]{16}", "bad": ["AKIA" + "IOSFODNN7EXAMPLE"]},
    ],
)
def test_a_guard_against_secrets_is_drafted_and_saved_whole(repo, guard):
    [draft] = repo.memory.propose([entry(guard=guard, **GUARDED)])
    repo.memory.approve(draft.id)
    assert guard.items() <= repo.memory.get(draft.id).to_dict()["guard"].items()


def test_a_real_value_is_no_example_for_a_guard(repo):
    with pytest.raises(EfmError, match="EXAMPLE"):
        repo.add(guard={"forbid": "password =", "bad": ['password = "q7Zp2Lk9Xw4Rt"']}, **GUARDED)


def test_a_save_or_a_draft_loses_hidden_characters(repo):
    rule = " ".join(WHOLE.values())
    saved = repo.memory.add(entry(f"Keep{HIDDEN} the order", rule=rule + HIDDEN))
    assert (saved.entry.title, saved.entry.rule) == ("Keep the order", rule)
    assert "invisible characters" in " ".join(saved.warnings)
    repo.memory.update(saved.entry.id, {"tags": [f"a{HIDDEN}"]})
    assert not hides([json.loads(line) for line in repo.log.read_text().splitlines()])
    [draft] = repo.memory.propose([entry("Round once", rule=f"Round once{HIDDEN}")])
    [file] = (repo.root / ".memory/drafts").glob("*.json")
    assert not hides(file.read_text())
    file.write_text(file.read_text().replace("Round once", f"Round once{HIDDEN}"))
    assert not hides(repo.memory.draft(draft.id).entry.to_dict())


def test_an_import_and_a_digest_lose_them(repo):
    repo.write("RULES.md", f"# Rules\n\n- You MUST run the formatter before each commit{HIDDEN}.\n")
    repo.commit()
    for command in (["digest", "--documents"], ["import", "RULES.md"]):
        printed = repo.json(*command)
        assert "formatter" in str(printed)
        assert not hides(printed)


def test_a_pulled_log_delivers_none(repo):
    name, sources = "lesson-app-00000001", ["src/app.py", f"PR #1{HIDDEN}"]
    fields = {"rule": f"Keep the order{HIDDEN}", "source": sources, f"note{HIDDEN}": "x"}
    repo.append(entry(id=name, **fields, **GUARDED))
    told = repo.tool("Read", file_path="src/app.py")
    repo.efm("rules")
    files = [file.read_text() for file in (repo.root / ".claude/rules").rglob("*.md")]
    for shown in ([told, files], repo.memory.get(name).to_dict(), repo.memory.why("src/app.py")):
        assert "Keep the order" in str(shown)
        assert not hides(shown)
    assert not hides(repo.memory.history(name))


def test_a_guard_against_hidden_characters_still_matches(repo):
    name = repo.add(guard={"forbid": "[\u200b\u202e]", "bad": ["a\u200b"]}, **GUARDED)
    assert repo.memory.get(name).to_dict()["guard"]["forbid"] == r"[\u200b\u202e]"
    assert repo.tool("Write", file_path="src/b.py", content="a\u200b = 1")["permissionDecision"] == "deny"
