"""The unattended judge, with a script in the place of `claude`, and with the real SDKs on loopback."""

import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from efm.agents import conversations as transcripts
from efm.capture.digest.instruction import LESSONS
from efm.capture.digest.judged import unjudged
from efm.capture.judge import unattended
from efm.capture.judge.reply import Lesson
from efm.core.errors import InvalidError
from efm.core.project import Project
from efm.providers import ProviderError, allowance, consent
from efm.providers.services import SERVICES
from tests.providers.fixtures import server  # noqa: F401
from tests.providers.servers import KEY
from tests.support import Repo, entry

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="the stand-in for claude is a POSIX script")

SAID = "the ledger drifted because each line price was rounded"
LESSON = entry("Line prices are not rounded", source=["conversation:s1"], quote=SAID)
SCRIPT = """\
#!{python}
import json, os, subprocess, sys, time
with open({calls!r}, "a") as calls:
    print(json.dumps({{"prompt": sys.stdin.read(), "env": dict(os.environ), "pid": os.getpid()}}), file=calls)
{action}
"""
STALL = "subprocess.run(['sh', '-c', 'echo $$ > {file}; exec sleep 60'])"


class Client:
    def __init__(self, folder):
        self.folder = folder
        self.answers(LESSON)

    def does(self, action):
        program = self.folder / "claude"
        program.write_text(
            SCRIPT.format(python=sys.executable, calls=str(self.folder / "calls"), action=action)
        )
        program.chmod(0o755)

    def answers(self, *entries):
        self.does(f"print({json.dumps({'is_error': False, 'structured_output': {'entries': entries}})!r})")

    def stalls(self):
        self.does(STALL.format(file=self.folder / "grandchild"))

    @property
    def calls(self):
        file = self.folder / "calls"
        return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []

    @property
    def grandchild(self):
        file = self.folder / "grandchild"
        return file.read_text().strip() if file.exists() else ""


@pytest.fixture(autouse=True)
def client(tmp_path, monkeypatch):
    (folder := tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    return Client(folder)


@pytest.fixture
def allowed(repo):
    repo.memory.consent("claude", conversations=True)
    Project(repo.root).make_cache()
    return repo


def conversation(repo, session="s1", words=SAID, minutes_ago=60):
    folder = Path(os.environ["CLAUDE_CONFIG_DIR"], "projects", re.sub(r"[^a-zA-Z0-9]", "-", str(repo.root)))
    folder.mkdir(parents=True, exist_ok=True)
    record = {"type": "user", "uuid": f"{session}-1", "sessionId": session, "cwd": str(repo.root)}
    path = folder / f"{session}.jsonl"
    path.write_text(json.dumps({**record, "message": {"role": "user", "content": words}}) + "\n")
    os.utime(path, (time.time() - minutes_ago * 60,) * 2)
    return str(path)


def run(repo, ended=""):
    unattended.run(Project(repo.root), transcripts, ended)
    return repo.memory.status()


def soon(condition):
    deadline = time.monotonic() + 30
    while not (met := condition()) and time.monotonic() < deadline:
        time.sleep(0.05)
    return met


def is_running(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


def test_a_quiet_conversation_is_judged_once_and_gives_an_announced_draft_even_with_review_off(
    allowed, client
):
    allowed.configure(automation={"human_review_required": False})
    conversation(allowed)
    run(allowed)
    status = run(allowed)
    assert len(client.calls) == 1 and SAID in client.calls[0]["prompt"]
    assert (status["drafts"], status["entries"]["live"]) == (1, 0)
    assert status["conversations"] == {"unjudged": 0, "judge": "claude", "calls_left": 19}
    reply = allowed.hook("UserPromptSubmit", prompt="go on")
    assert "1 new draft from the conversation" in reply["systemMessage"]


def test_a_conversation_under_way_is_judged_only_when_it_ends(allowed, client):
    path = conversation(allowed, minutes_ago=1)
    assert run(allowed)["conversations"]["unjudged"] == 1 and not client.calls
    assert run(allowed, ended=path)["drafts"] == 1


def test_the_hooks_start_a_judge_at_the_end_and_at_a_start_but_not_after_a_reply(allowed, monkeypatch):
    started = []
    monkeypatch.setattr("efm.store.jobs.detach", lambda *command: started.append(command[-1]))
    path = conversation(allowed)
    for event in ("Stop", "PreCompact", "SessionEnd", "SessionStart"):
        allowed.hook(event, transcript_path=path)
        allowed.drain()
    assert started == [path, ""]


def test_the_worker_does_not_wait_for_the_judge_and_ending_the_judge_ends_its_children(
    allowed, client, monkeypatch
):
    client.stalls()
    allowed.hook("SessionEnd", transcript_path=conversation(allowed))
    monkeypatch.delenv("EFM_NO_WORKER")
    allowed.drain()
    assert is_running(soon(lambda: client.grandchild))
    parent = subprocess.run(["ps", "-o", "ppid=", "-p", str(client.calls[0]["pid"])], capture_output=True)
    os.kill(int(parent.stdout), signal.SIGTERM)
    assert soon(lambda: not is_running(client.grandchild))


def test_a_timeout_ends_the_whole_process_group(allowed, client, monkeypatch):
    monkeypatch.setattr(unattended, "SECONDS_A_CALL", 2)
    client.stalls()
    conversation(allowed)
    assert "did not answer within 2 s" in run(allowed)["failures"][0]
    assert client.grandchild and soon(lambda: not is_running(client.grandchild))


@pytest.mark.parametrize(
    ("action", "reason"),
    [
        ("""print('{"is_error": true, "subtype": "success", "result": "Not logged in"}')""", "Not logged in"),
        ("""print('{"is_error": false, "result": "Nothing here."}')""", "in prose"),
        ("""print('{"is_error": false, "structured_output": {"entries": 3}}')""", "unusable answer"),
        ("sys.exit('unknown option --safe-mode')", "unknown option"),
    ],
)
def test_a_failure_shows_in_status_until_the_conversation_is_judged(allowed, client, action, reason):
    client.does(action)
    conversation(allowed)
    assert run(allowed)["conversations"]["unjudged"] == 1 and len(client.calls) == 1
    assert reason in allowed.efm("status").stdout and reason in allowed.json("status")["failures"][0]
    client.answers(LESSON)
    status = run(allowed)
    assert (status["failures"], status["drafts"]) == ([], 1)


def test_an_entry_without_true_words_of_the_conversation_is_left_out(allowed, client):
    unquoted = entry("Refunds are negative totals", quote="")
    client.answers({**LESSON, "title": "Round everything", "quote": "we adore rounding"}, unquoted, LESSON)
    conversation(allowed)
    run(allowed)
    assert [draft["title"] for draft in allowed.json("drafts", "list")] == [LESSON["title"]]
    assert "left out: quote: " in allowed.hook("SessionStart")["systemMessage"]


def test_a_lesson_is_taught_and_outlives_a_guard_that_fails_its_examples(allowed, client):
    guard = {"forbid": r"round\(line", "bad": ["round(line.price)"], "good": [], "action": "warn"}
    taught = {"situations": ["round each line"], "triggers": ["LedgerDrift"], "paths": ["src/**"]}
    other = entry("Refunds are negative totals", source=["conversation:s1"], quote=SAID, **taught)
    client.answers({**LESSON, **taught, "guard": guard}, {**other, "guard": {**guard, "bad": ["int(x)"]}})
    conversation(allowed)
    run(allowed)
    drafts = {draft["title"]: draft for draft in allowed.json("drafts", "list")}
    assert all(taught.items() <= draft.items() for draft in drafts.values())
    assert drafts[LESSON["title"]]["guard"]["forbid"] == guard["forbid"]
    assert "guard" not in drafts[other["title"]]
    assert "A guard was left out" in allowed.hook("SessionStart")["systemMessage"]


def test_the_reply_has_room_for_every_field_that_the_instruction_asks_for():
    asked = set(re.findall(r"^- `(\w+)`", LESSONS, re.MULTILINE))
    assert "quote" in asked and asked <= Lesson.model_fields.keys()


def test_a_conversation_without_words_costs_no_call_and_stops_waiting(allowed, client):
    conversation(allowed, words="")
    assert unjudged(Project(allowed.root), transcripts)
    run(allowed)
    assert not unjudged(Project(allowed.root), transcripts) and not client.calls


def test_mentions_are_escaped_for_the_client_and_restored_in_the_draft(allowed, client):
    client.answers({**LESSON, "rule": r"Put \@cached last"})
    conversation(allowed, words=f"{SAID}; see @.env and (@cached), or ask a@example.org")
    run(allowed)
    (call,) = client.calls
    assert r"see \@.env and (\@cached)" in call["prompt"] and "a@example.org" in call["prompt"]
    assert call["env"]["CLAUDE_CODE_DISABLE_ATTACHMENTS"] == "1"
    assert allowed.json("drafts", "list")[0]["rule"] == "Put @cached last"


def test_the_cap_and_the_lock_hold_across_projects(repo, tmp_path, client, monkeypatch):
    monkeypatch.setattr(allowance, "CALLS_A_DAY", 1)
    monkeypatch.setattr(unattended, "_WAIT_SECONDS", 0)
    other = Repo.create(tmp_path / "other")
    repo.memory.consent("claude", conversations=True, everywhere=True)
    conversation(repo), conversation(other, "s2")
    with allowance.turn(0):
        assert not run(repo)["failures"] and not client.calls
    run(repo)
    assert run(other)["conversations"] == {"unjudged": 1, "judge": "claude", "calls_left": 0}
    monkeypatch.setattr(allowance, "_today", lambda: "2099-01-01")
    assert run(other)["conversations"]["unjudged"] == 0 and len(client.calls) == 2


def test_nothing_is_judged_in_another_project_with_capture_off_or_after_revoking(allowed, tmp_path, client):
    other = Repo.create(tmp_path / "other")
    conversation(allowed), conversation(other, "s2")
    run(other)
    allowed.configure(v3={"auto_draft_from_conversation": False})
    run(allowed)
    allowed.configure(v3={})
    assert "claude, to judge the conversations of" in allowed.efm("consent").stdout
    assert allowed.json("consent", "claude", "--revoke")[0]["conversations"] is True
    assert run(allowed)["conversations"] == {"unjudged": 1, "judge": None, "calls_left": None}
    assert not client.calls and allowed.memory.consents() == []


@pytest.mark.parametrize("name", sorted(SERVICES))
def test_a_provider_judges_only_with_its_own_consent_for_conversations(repo, server, name, monkeypatch):  # noqa: F811
    server.connect(repo, name, monkeypatch)
    server.answer = lambda prompt: json.dumps({"entries": [LESSON]})
    repo.configure(reasoning={"enabled": True, "provider": name})
    conversation(repo)
    assert run(repo)["drafts"] == 0 and not server.requests
    repo.memory.consent(name, address=server.address(name), conversations=True)
    assert run(repo)["drafts"] == 1 and KEY in str(server.requests[0].headers)
    assert len(repo.memory.revoke_consent(name, conversations=True)) == len(repo.memory.consents()) == 1


def test_consent_for_conversations_does_not_cover_entries(repo):
    repo.memory.consent("openai", conversations=True)
    with pytest.raises(ProviderError, match="needs your consent"):
        consent.granted("openai", Project(repo.root))


@pytest.mark.parametrize(
    ("provider", "options", "message"),
    [
        ("claude", {}, "add --conversations"),
        ("claude", {"conversations": True, "key_env": "KEY"}, "its own login"),
        ("local", {"conversations": True}, "cannot judge"),
    ],
)
def test_a_consent_that_could_do_nothing_is_refused(repo, provider, options, message):
    with pytest.raises(InvalidError, match=message):
        repo.memory.consent(provider, **options)


def test_a_pile_is_mentioned_to_the_person_once_a_day(repo):
    for number in range(5):
        assert "/memory-learn" not in str(repo.hook("SessionStart", "new"))
        conversation(repo, f"s{number}")
    reply = repo.hook("SessionStart", "new")
    assert "5 conversations" in reply["systemMessage"] and "/memory-learn" in reply["systemMessage"]
    assert "/memory-learn" not in str(reply["hookSpecificOutput"])
    assert "/memory-learn" not in str(repo.hook("SessionStart", "new"))
    assert "5 conversations not judged yet (/memory-learn)" in repo.efm("status").stdout
    os.utime(repo.root / ".memory/cache/pile-mentioned", (time.time() - 90_000,) * 2)
    for number in range(5, 30):
        conversation(repo, f"s{number}")
    assert "more than 20 conversations" in repo.hook("SessionStart", "s29")["systemMessage"]


def test_a_pile_is_left_to_the_judge_if_there_is_one(allowed):
    for number in range(5):
        conversation(allowed, f"s{number}")
    assert "/memory-learn" not in str(allowed.hook("SessionStart", "new"))
