"""The hook knows its caller from the payload, and answers in that client's terms."""

import json
from pathlib import Path

import pytest

from efm.agents.callers import event_of
from efm.agents.hook import respond

CAPTURED = Path(__file__).parents[1] / "data/other-agent-payloads"
GUARD = {"forbid": r"float\(", "bad": ["float(x)"], "good": ["Decimal(x)"]}
HARD = {"classification": "hard", "severity": "S2", "paths": ["src/**"], "guard": GUARD}
CURSOR = {"conversation_id": "c", "cursor_version": "3.1.0"}
VSCODE = {"session_id": "v", "timestamp": "2026-06-01T10:00:00Z", "transcript_path": "/nowhere/v.jsonl"}


def captured(repo, name, **changes):
    text = (CAPTURED / f"{name}.json").read_text().replace('"/project', f'"{repo.root.as_posix()}')
    return json.loads(text) | changes


def patch(repo, *lines):
    text = "\n".join(["*** Begin Patch", *lines, "*** End Patch", ""])
    reply = respond(captured(repo, "codex/PreToolUse.apply_patch", tool_input={"command": text}))
    return reply.get("hookSpecificOutput", {})


def cursor(repo, event, tool="", **given):
    fields = {"hook_event_name": event, "tool_name": tool, "tool_input": given}
    return respond({**CURSOR, "workspace_roots": [str(repo.root)], **fields})


def vscode(repo, event, tool="", prompt="", **given):
    fields = {"hook_event_name": event, "tool_name": tool, "tool_input": given, "prompt": prompt}
    return respond({**VSCODE, "cwd": str(repo.root), **fields}).get("hookSpecificOutput", {})


@pytest.mark.parametrize("client", ["codex", "copilot", "copilot-native", "gemini"])
def test_every_captured_payload_is_known_for_its_clients_with_no_flag(repo, client):
    repo.add(**HARD)
    for file in sorted((CAPTURED / client).iterdir()):
        payload = captured(repo, f"{client}/{file.stem}")
        assert type(event_of(payload, "")).__name__.lower() == client.removesuffix("-native") + "event"
        respond(payload)
    assert repo.memory.status()["failures"] == []


@pytest.mark.parametrize(
    "name",
    [
        "codex/PreToolUse.apply_patch",
        "copilot/PreToolUse.Edit",
        "copilot-native/preToolUse.edit",
        "gemini/BeforeTool.replace",
    ],
)
def test_a_captured_edit_is_denied_in_the_form_that_its_client_reads(repo, name):
    rule = repo.add(**HARD)
    repo.write("src/app.py", "def total(rows):\n    return sum(rows)\n")
    reply = respond(captured(repo, name))
    if name.startswith("gemini"):
        decision, reason = reply["decision"], reply["reason"]
    else:
        output = reply if "native" in name else reply["hookSpecificOutput"]
        decision, reason = output["permissionDecision"], output["permissionDecisionReason"]
    assert decision == "deny" and rule in reason and "src/app.py:2" in reason


def test_claude_code_is_known_in_another_clients_terminal_and_with_new_fields(repo, monkeypatch):
    payload = {"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(repo.root)}
    monkeypatch.setenv("COPILOT_CLI", "1")
    assert type(event_of(payload, "")).__name__ == "ClaudeEvent"
    monkeypatch.setenv("CLAUDE_CODE_SESSION_ID", "s")
    assert type(event_of({**payload, "timestamp": "2027"}, "")).__name__ == "ClaudeEvent"
    assert type(event_of(captured(repo, "copilot/SessionStart.new"), "")).__name__ == "CopilotEvent"


def test_claudes_wiring_stands_aside_for_copilots_own(repo):
    start = captured(repo, "copilot/SessionStart.new")
    assert "EFM project memory" in respond(start)["additionalContext"]
    repo.write(".github/hooks/efm.json", "{}")
    assert respond(start) == {}
    assert "EFM project memory" in respond(start, "copilot")["additionalContext"]
    assert "hookSpecificOutput" in repo.hook("SessionStart")


@pytest.mark.parametrize(
    ("lines", "denied"),
    [
        (["*** Add File: README.md", "+float(x)", "*** Add File: src/b.py", "+y", "+float(x)"], "src/b.py:2"),
        (["*** Update File: src/old.py", "@@", " a = float(1)", "+b = 2"], None),
        (["*** Update File: src/old.py", "@@", "-a = float(1)", "+a = 1"], None),
        (["*** Update File: src/old.py", "@@", "+b = float(2)", "*** End of File"], "src/old.py"),
        (["*** Update File: src/old.py", "@@ c", "-c = 3  ", "+c = float(3)"], "src/old.py"),
        (["*** Update File: x.py", "*** Move to: src/x.py", "@@", "-x", "+float(x)"], "src/x.py"),
        (["  *** Add File: src/b.py", "+float(x)"], "src/b.py:1"),
        (["*** Add File: a.txt", "+*** Add File: src/b.py", "+float(x)"], None),
        (["*** Delete File: src/old.py"], None),
        (["*** Delete File: .memory/events.jsonl"], "written only by `efm`"),
        (["*** Update File: .memory/events.jsonl", "*** Move to: log.txt"], "written only by `efm`"),
    ],
)
def test_each_file_of_a_patch_is_judged_by_what_it_adds(repo, lines, denied):
    repo.add(**HARD)
    repo.write("src/old.py", "a = float(1)\nc = 3\n")
    output = patch(repo, *lines)
    assert output.get("permissionDecision") == (denied and "deny")
    assert (denied or "") in output.get("permissionDecisionReason", "")


def test_a_patch_is_held_once_for_all_its_files_and_brings_three_entries_at_most(repo):
    s1 = {"classification": "hard", "severity": "S1"}
    names = ["alpha", "beta", "gamma", "delta", "epsilon"]
    for name in names:
        repo.write(f"{name}.py", "x = 1\n")
    ids = [repo.add(f"Keep {n} apart", rule=f"Keep {n}", source=[f"{n}.py"], **s1) for n in names]
    lines = [line for name in names for line in (f"*** Update File: {name}.py", "@@", "+more = work()")]
    first, second, third = (patch(repo, *lines) for _ in range(3))
    told = [[rule for rule in ids if rule in each["permissionDecisionReason"]] for each in (first, second)]
    assert told == [ids[:3], ids[3:]]
    assert third == {}


def test_gemini_hears_after_the_tool_what_was_found_before_it(repo):
    lesson = repo.add()
    assert respond(captured(repo, "gemini/BeforeTool.replace")) == {}
    assert respond(captured(repo, "gemini/AfterTool.read_file-failed")) == {}  # it would drop this too
    assert (
        lesson
        in respond(captured(repo, "gemini/AfterTool.replace"))["hookSpecificOutput"]["additionalContext"]
    )
    assert respond(captured(repo, "gemini/AfterTool.replace")) == {}


def test_gemini_hears_the_start_with_the_first_prompt(repo):
    repo.add("Releases", classification="hard", severity="S2", source=["PR #3"])
    assert "hookSpecificOutput" not in respond(captured(repo, "gemini/SessionStart.startup", session_id="g"))
    heard = str(respond(captured(repo, "gemini/BeforeAgent", session_id="g")))
    assert "1 entry" in heard and "Remember: Releases" in heard


def test_what_gemini_adds_to_a_prompt_brings_nothing(repo):
    lesson = repo.add(triggers=["rounded totals"])
    added = "<hook_context>rounded totals</hook_context>\n\nhello @a\n--- Content from referenced files ---\n"
    assert respond(captured(repo, "gemini/BeforeAgent", prompt=added + "rounded totals")) == {}
    assert lesson in str(respond(captured(repo, "gemini/BeforeAgent", prompt="fix the rounded totals")))


@pytest.mark.parametrize(
    ("command", "exit_code", "told"),
    [("make", 2, True), ("make", 0, False), ("make", None, True), ("cat build.log", None, False)],
)
def test_whether_a_command_failed_under_codex_comes_from_its_transcript(repo, command, exit_code, told):
    lesson = repo.add(triggers=["ledger is out of balance"])
    item = {"type": "CommandExecution", "id": "call-1", "exit_code": exit_code}
    transcript = repo.write("rollout-1.jsonl", f"{{}}\n{json.dumps({'payload': {'item': item}})}\n")
    fields = {"tool_use_id": "call-1", "transcript_path": str(transcript), "tool_input": {"command": command}}
    reply = respond(
        captured(repo, "codex/PostToolUse.Bash", tool_response="ledger is out of balance", **fields)
    )
    assert (lesson in str(reply)) == told


def test_after_copilots_compaction_a_lesson_comes_again(repo):
    lesson, read = repo.add(), captured(repo, "copilot/PreToolUse.Read")
    assert lesson in str(respond(read)) and respond(read) == {}
    respond(captured(repo, "copilot/UserPromptSubmit", hook_event_name="PreCompact"))
    assert lesson in str(respond(read))


def test_copilot_is_told_again_after_a_resume_but_not_after_a_late_start(repo):
    lesson, read = repo.add(), captured(repo, "copilot/PreToolUse.Read", session_id="c")
    assert lesson in str(respond(read))
    respond(captured(repo, "copilot/SessionStart.new", session_id="c"))
    assert respond(read) == {}
    respond(captured(repo, "copilot/SessionStart.resume", session_id="c"))
    assert lesson in str(respond(read))


@pytest.mark.parametrize(
    ("sent", "told"), [("2020-01-01T00:00:00.000Z", True), ("2999-01-01T00:00:00Z", False)]
)
def test_copilot_is_told_a_rule_whose_file_is_newer_than_its_start(repo, sent, told):
    rule = repo.add("Releases", classification="hard", severity="S2", source=["PR #3"])
    assert (rule in str(respond(captured(repo, "copilot/SessionStart.new", timestamp=sent)))) == told


def test_cursor_is_denied_and_hears_after_a_tool(repo):
    rule, lesson = repo.add(**HARD), repo.add("Refunds go through the ledger", triggers=["ledger"])
    assert "EFM project memory" in cursor(repo, "sessionStart")["additional_context"]
    reply = cursor(repo, "preToolUse", "Write", file_path="src/b.py", content="float(x)")
    assert reply["permission"] == "deny" and rule in reply["agent_message"]
    assert cursor(repo, "preToolUse", "Shell", command="efm add --title x")["permission"] == "deny"
    assert cursor(repo, "preToolUse", "Shell", command="make ledger") == {}
    assert lesson in cursor(repo, "postToolUse", "Shell", command="make ledger")["additional_context"]


def test_cursor_finds_the_memory_in_any_folder_of_its_workspace(repo, tmp_path_factory):
    repo.add(**HARD)
    payload = {**CURSOR, "workspace_roots": [str(tmp_path_factory.mktemp("other")), str(repo.root)]}
    assert "1 entry" in respond({**payload, "hook_event_name": "sessionStart"})["additional_context"]
    call = {"tool_name": "Shell", "tool_input": {"command": "efm add -", "working_directory": "src"}}
    assert respond({**payload, "hook_event_name": "preToolUse", **call})["permission"] == "deny"


def test_vs_code_is_denied_or_asked_and_hears_a_prompts_lesson_at_the_next_tool(repo):
    rule, lesson = repo.add(**HARD), repo.add("Refunds go through the ledger", triggers=["ledger"])
    assert vscode(repo, "UserPromptSubmit", prompt="mend the ledger") == {}
    assert lesson in vscode(repo, "PreToolUse", "list_dir", path=".")["additionalContext"]
    parts = [{"filePath": "src/app.py", "oldString": "amount = 0", "newString": "amount = float(0)"}]
    for tool, given in [
        ("create_file", {"filePath": "src/b.py", "content": "float(x)"}),
        ("create_file", {"filePath": (repo.root / "src/a b.py").as_uri(), "content": "float(x)"}),
        ("edit_notebook_file", {"filePath": "src/b.ipynb", "editType": "insert", "newCode": ["float(x)"]}),
        ("replace_string_in_file", parts[0]),
        ("multi_replace_string_in_file", {"replacements": parts}),
        ("apply_patch", {"input": "*** Begin Patch\n*** Add File: src/b.py\n+float(x)\n*** End Patch"}),
    ]:
        assert rule in vscode(repo, "PreToolUse", tool, **given)["permissionDecisionReason"]
    assert vscode(repo, "PreToolUse", "run_in_terminal", command="efm add -")["permissionDecision"] == "ask"
    task = {"command": "efm", "args": ["add", "-"]}
    assert vscode(repo, "PreToolUse", "create_and_run_task", task=task)["permissionDecision"] == "ask"
    assert repo.memory.status()["failures"] == []


@pytest.mark.parametrize(
    ("payload", "named"),
    [
        ("not json", "no event"),
        ({"hook_event_name": "FileWillChange"}, "FileWillChange"),
        (
            {"hook_event_name": "PreToolUse", "tool_name": "Write", "tool_input": {"target": "PRIVATE"}},
            "target",
        ),
        (
            {**CURSOR, "hook_event_name": "preToolUse", "tool_name": "Write", "tool_input": {"path": "a"}},
            "Write",
        ),
    ],
)
def test_a_payload_that_is_not_understood_is_recorded_and_doctor_says_so(repo, payload, named):
    assert repo.efm("hook", stdin=payload).stdout == ""
    said = repo.efm("doctor", status=None).stdout
    assert "not understood" in said and named in said and "PRIVATE" not in said
