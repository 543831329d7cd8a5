"""The conversations of Codex, Copilot CLI and Gemini CLI.

The files in data/transcripts are cut down from what the real clients wrote in a project at /shop. Whatever
a hook, a skill, a file, a subagent or a compaction put into them has the word INJECTED.
"""

import io
import json
import os
import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from efm.agents import conversations
from efm.agents.hook import respond
from efm.capture.judge import unattended
from efm.core.project import Project
from efm.drafts.transcript import LONGEST_RECORD

DATA = Path(__file__).parents[1] / "data" / "transcripts"
CLIENTS = ["codex", "copilot", "gemini"]
FIRST = "From now on, install with pnpm. Build it, and see @notes.md"
ANSWER = "We always test against Postgres"
PERSON = {
    "codex-headless": [FIRST, "$tidy the ledger module", "Ask a helper"],
    "codex-interactive": [
        *("Ask me", "The staging port is 8443", "Ask a helper", "Plan the tests"),
        "SQLite\n\nOnly the sixteenth release is allowed",
    ],
    "codex-subagent": [],
    "copilot-headless": [FIRST, "/tidy the ledger module", "Ask a helper", "That is all"],
    "copilot-interactive": [
        *("Make a file", "Never touch files by hand here", "Ask me", ANSWER),
        *("/tidy the ledger module", "That is all"),
    ],
    "gemini-headless": [FIRST, "/tidy the ledger module", "/look at the ledger", "Ask a helper"],
    "gemini-interactive": [
        *(FIRST, "Ask me", ANSWER, "/look at the ledger", "/tidy the ledger module"),
        *("Say it again", "That is all"),
    ],
    "gemini-compacted": ["Tell me about the ledger", "Where is it", "/look at the ledger", "That is all"],
    "gemini-subagent": [],
}
ID = re.compile(r'"(?:id|sessionId)":"([0-9a-f-]{36})"')


def lines_of(name):
    return (DATA / f"{name}.jsonl").read_bytes().splitlines(keepends=True)


def turns(lines, start=0):
    return list(conversations.read(io.BytesIO(b"".join(lines)), start))


def session(number):
    return f"{number:08}-0000-4000-8000-000000000000"


def upto(words, name):
    """How many lines come before the first that has the words."""
    return next(at for at, line in enumerate(lines_of(name)) if words.encode() in line)


@pytest.fixture
def talk(repo, tmp_path, monkeypatch):
    """Puts a conversation, or its first lines, where its client keeps it."""
    for variable in ("CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME"):
        monkeypatch.setenv(variable, str(tmp_path / variable))

    def put(name, number=1, cwd=repo.root, lines=None):
        text, own = b"".join(lines_of(name)[:lines]).decode(), session(number)
        place = tmp_path / "GEMINI_CLI_HOME/.gemini/tmp" / cwd.name
        path = {
            "codex": tmp_path / f"CODEX_HOME/sessions/2026/01/02/rollout-2026-01-02T03-04-05-{own}.jsonl",
            "copilot": tmp_path / f"COPILOT_HOME/session-state/{own}/events.jsonl",
            "gemini": place / f"chats/session-2026-01-02T03-04-{own[:8]}.jsonl",
        }[name.partition("-")[0]]
        for folder in (path.parent, place):
            folder.mkdir(parents=True, exist_ok=True)
        (place / ".project_root").write_text(str(cwd))
        text = text.replace(ID.search(text)[1], own).replace('"/shop', json.dumps(str(cwd))[:-1])
        path.write_bytes(text.encode())
        return path

    return put


def propose(repo, quote, *source, status=0):
    fields = ("--type", "lesson", "--title", "Install with pnpm", "--rule", "Never run npm install")
    return repo.efm("drafts", "add", *fields, "--quote", quote, *source, status=status)


@pytest.mark.parametrize("name", PERSON)
def test_only_what_the_person_typed_is_theirs_and_nothing_injected_is_the_agents(name):
    found = turns(lines_of(name))
    assert [turn.text for turn in found if turn.role == "user"] == PERSON[name]
    replies = [turn.text for turn in found if turn.role == "assistant"]
    assert "INJECTED" not in "".join(replies) and bool(replies) == bool(PERSON[name])


@pytest.mark.parametrize("name", PERSON)
def test_reading_on_from_any_line_repeats_nothing_and_hears_nothing_new(name):
    lines = lines_of(name)
    whole = turns(lines)
    for count in range(len(lines)):
        start = len(b"".join(lines[:count]))
        assert turns(lines, start) == [turn for turn in whole if turn.end > start]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_digest_follows_a_conversation_as_it_is_resumed(repo, talk, client):
    name = f"{client}-headless"
    talk(name, lines=upto("tidy the ledger", name))
    page = repo.memory.digest()
    assert page.text.splitlines() == [
        f"## conversation:{session(1)}",
        f" PERSON: {FIRST}",
        " AGENT: I will build it first.",
        " COMMAND FAILED: python3 build.py",
        " THEN WORKED: python3 build.py --offline",
        " AGENT: GOTCHA: the build needs its offline flag in this repository.",
        " AGENT: Checked again.",
    ]
    assert repo.json("status")["conversations"]["unjudged"] == 1
    assert not repo.memory.digest(judged=page.mark).text
    assert repo.json("status")["conversations"]["unjudged"] == 0
    talk(name)
    later = repo.memory.digest().text
    assert "tidy the ledger module" in later and "pnpm" not in later and "INJECTED" not in later


@pytest.mark.parametrize("client", CLIENTS)
def test_subfolders_and_worktrees_count_and_other_projects_do_not(repo, talk, tmp_path, client):
    repo.commit()
    repo.git("worktree", "add", "-q", str(tmp_path / "branch"))
    beside = repo.root.with_name(repo.root.name + "-api")
    places = [repo.root, repo.root / "café", tmp_path / "branch", beside, repo.nest("package").root]
    for number, place in enumerate(places):
        os.utime(talk(f"{client}-headless", number, place), (number, number))
    found = conversations.of_project(Project(repo.root), bool)
    assert list(found) == [conversations.of_session(Project(repo.root), session(n)) for n in (2, 1, 0)]


def test_a_subagents_file_is_no_conversation_and_it_quotes_its_parent(repo, talk, monkeypatch):
    talk("codex-interactive")
    path = talk("codex-subagent", 2)
    parent = json.loads(path.read_bytes().splitlines()[0])["payload"]["session_id"]
    path.write_bytes(path.read_bytes().replace(parent.encode(), session(1).encode()))
    assert repo.json("status")["conversations"]["unjudged"] == 1
    monkeypatch.setenv("CODEX_THREAD_ID", session(2))
    propose(repo, "The staging port is 8443")
    assert repo.memory.drafts()[0].source == [f"conversation:{session(1)}"]


@pytest.mark.parametrize("client", CLIENTS)
def test_a_file_from_anywhere_is_digested_cited_and_harvested(repo, talk, tmp_path, client):
    path = talk(f"{client}-headless").rename(tmp_path / "copy.txt")
    assert f"## conversation:{session(1)}\n PERSON: {FIRST}" in repo.efm("digest", path).stdout
    source = ("--source", f"conversation:{session(1)}")
    assert "neither the user" in propose(repo, "INJECTED by a hook", *source, status=1).stderr
    drafts = {draft.title: draft.source for draft in repo.memory.harvest(path)}
    assert list(drafts) == ["Install with pnpm", "The build needs its offline flag in this repository"]
    assert drafts["Install with pnpm"][0] == source[1]


@pytest.mark.parametrize("client", CLIENTS)
def test_harvest_cites_the_file_that_was_edited(repo, talk, client):
    repo.write("src/a.py", "x = 2\n")
    assert repo.memory.harvest(talk(f"{client}-headless"))[0].source[1:] == ["src/a.py"]


@pytest.mark.parametrize("client", CLIENTS)
def test_the_agent_does_not_learn_what_a_hook_has_just_told_it(repo, talk, client):
    path = talk(f"{client}-headless")
    told = b"The build needs its offline flag in this repository."
    path.write_bytes(path.read_bytes().replace(b"LESSON: INJECTED by the SessionStart hook.", told))
    assert [draft.title for draft in repo.memory.harvest(path)] == ["Install with pnpm"]


@pytest.mark.parametrize(
    ("client", "variable"),
    [("codex", "CODEX_THREAD_ID"), ("copilot", "COPILOT_AGENT_SESSION_ID"), ("gemini", "GEMINI_CLI")],
)
def test_a_quote_is_checked_against_the_running_conversation(repo, talk, monkeypatch, client, variable):
    talk(f"{client}-headless")
    monkeypatch.setenv(variable, "1" if client == "gemini" else session(1))
    assert "neither the user" in propose(repo, "INJECTED by the SessionStart hook", status=1).stderr
    propose(repo, "install with pnpm")
    (draft,) = repo.json("drafts", "list")
    assert draft["source"] == [f"conversation:{session(1)}"]
    assert draft["_meta"]["provenance"]["request"] == PERSON[f"{client}-headless"][-1]


def test_of_two_gemini_conversations_the_running_one_is_about_to_call_efm(repo, talk, monkeypatch):
    path = talk("gemini-headless", lines=upto('"scheduled"', "gemini-headless") + 1)
    path.write_bytes(path.read_bytes().replace(b"python3 build.py", b"efm drafts add"))
    os.utime(path, (0, 0))
    talk("gemini-interactive", 2)
    monkeypatch.setenv("GEMINI_CLI", "1")
    assert conversations.current(Project(repo.root)) == session(1)


def test_the_end_of_one_copilot_conversation_makes_only_that_one_due(repo, talk):
    ended, _ = (str(talk("copilot-headless", number)) for number in (1, 2))
    assert unattended._due(Project(repo.root), conversations, ended) == [ended]


def test_a_start_counts_the_conversations_that_hooks_have_seen(repo, talk):
    path, *_ = (talk(f"{client}-headless", number) for number, client in enumerate(CLIENTS * 2))
    assert "systemMessage" not in repo.hook("SessionStart", source="startup")  # it does not search
    stop = {"hook_event_name": "Stop", "session_id": session(0), "transcript_path": str(path)}
    repo.efm("hook", "--agent", "codex", stdin={**stop, "cwd": str(repo.root)})
    repo.drain()
    assert len(repo.memory.drafts()) == 2
    assert "6 conversations have not been judged" in repo.hook("SessionStart")["systemMessage"]


@pytest.mark.parametrize("client", CLIENTS)
def test_damaged_and_oversized_lines_are_skipped_and_counted(repo, talk, client):
    path = talk(f"{client}-headless")
    first, *rest = path.read_bytes().splitlines(keepends=True)
    huge = b'{"type":"' + b"x" * LONGEST_RECORD + b'"}\n'
    path.write_bytes(b"".join([first[:-9], b"\xff\n", *rest, huge, b'{"type":"still being wri']))
    page = repo.memory.digest()
    assert FIRST in page.text and "Skipped 2 lines" in page.notices[0]
    propose(repo, "install with pnpm", "--source", page.sources[0])


def test_codex_sessions_from_older_releases_are_read():
    events = [{"type": "user_message", "message": "Hello"}, {"type": "agent_message", "message": "Hi"}]
    lines = [json.dumps({"type": "event_msg", "payload": event}).encode() + b"\n" for event in events]
    assert [(turn.role, turn.text) for turn in turns(lines)] == [("user", "Hello"), ("assistant", "Hi")]


@given(st.sampled_from(list(PERSON)), st.data())
def test_a_field_of_any_other_shape_breaks_nothing(name, data):
    odd = st.sampled_from([None, 1, "", "\ud800", [], [[]], {}, {"text": {}}])

    def spoiled(value):
        if not data.draw(st.integers(0, 5)):
            return data.draw(odd)
        if isinstance(value, dict):
            return {key: spoiled(item) for key, item in value.items()}
        return list(map(spoiled, value)) if isinstance(value, list) else value

    lines = lines_of(name)
    at = data.draw(st.integers(0, len(lines) - 1))
    lines[at] = json.dumps(spoiled(json.loads(lines[at]))).encode() + b"\n"
    "".join(turn.text + turn.target for turn in turns(lines)).encode()


def test_a_plan_belongs_to_the_gemini_conversation_that_started_it(repo, talk, monkeypatch):
    talk("gemini-headless")
    monkeypatch.setenv("GEMINI_CLI", "1")
    repo.memory.plan_start("Round refunds once", steps=["Find the callers"])
    repo.memory.plan_note("LESSON: rounding each line makes the total drift by a cent (src/app.py:L1-L2)")
    monkeypatch.delenv("GEMINI_CLI")
    stop = {"hook_event_name": "AfterAgent", "session_id": session(1), "cwd": str(repo.root)}
    repo.efm("hook", "--agent", "gemini", stdin=stop)
    repo.drain()
    assert ["drift by a cent" in draft.title for draft in repo.memory.drafts()] == [True]


@pytest.mark.parametrize("client", CLIENTS)
@pytest.mark.parametrize("call", ["$memory-learn", "Use the memory-learn skill."])
def test_a_call_of_the_learn_skill_is_nothing_to_judge(repo, talk, client, call):
    name = f"{client}-headless"

    def grow_to(words):
        path = talk(name, lines=upto(words, name))
        path.write_bytes(path.read_bytes().replace(FIRST.encode(), call.encode()))

    talk(name, 2)
    grow_to("GOTCHA")
    page = repo.memory.digest()
    assert page.sources == [f"conversation:{session(2)}"]
    repo.memory.digest(judged=page.mark)
    grow_to("tidy the ledger")
    assert not repo.memory.digest().text and repo.memory.status()["conversations"]["unjudged"] == 0
    grow_to("Ask a helper")
    assert "tidy the ledger" in repo.memory.digest().text


def test_nor_is_claude_codes_command(repo, tmp_path):
    call = "<command-message>memory-learn</command-message>\n<command-name>/memory-learn</command-name>"
    said = [("user", call), ("assistant", "I drafted two entries."), ("user", "Mend the ledger")]
    path = tmp_path / "talk.jsonl"
    path.write_text(
        "".join(json.dumps({"type": who, "message": {"content": text}}) + "\n" for who, text in said)
    )
    printed = repo.efm("digest", path).stdout
    assert "Mend the ledger" in printed and "I drafted" not in printed


def test_codex_is_told_of_the_skills_as_it_spells_them(repo, talk):
    for number in range(5):
        talk("codex-headless", number)
    repo.efm("init", "--agent", "codex")
    assert "not judged yet ($memory-learn)" in repo.efm("status").stdout
    reply = respond({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root)}, "codex")
    assert "($memory-learn)" in reply["systemMessage"]
    assert "$memory-save" in reply["hookSpecificOutput"]["additionalContext"]
    assert "Removed EFM's wiring for codex from" in repo.efm("uninstall", "--agent", "codex").stdout
