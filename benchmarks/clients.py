"""The tool hooks of each client: its wired command, run by a shell, on payloads of that client's form."""

import argparse
import json
import os
import subprocess
import tempfile
import uuid

from benchmarks import corpus
from benchmarks.harness import Bench, table
from benchmarks.hooks import CITED_FILE, NEW, prepare

SETTINGS = {
    "claude": ".claude/settings.local.json",
    "codex": ".codex/hooks.json",
    "copilot": ".github/hooks/efm.json",
    "gemini": ".gemini/settings.json",
}
OLD = "LIMIT = 1"
COMMAND = "git status --short && python -m pytest tests/test_socket.py"
OUTPUT = "12 passed in 0.31s\n"
CALL_ID = "call-1"


def calls(client, root):
    """By moment: the event, the tool, its input and any further fields."""
    cited, edited, command = str(root / CITED_FILE), str(root / corpus.QUIET_FILE), {"command": COMMAND}
    replacing = {"file_path": edited, "old_string": OLD, "new_string": NEW}
    if client == "gemini":
        done = {"tool_response": {"llmContent": f"Output: {OUTPUT}"}}
        return {
            "Read": ("AfterTool", "read_file", {"file_path": cited}, done),
            "Edit": ("BeforeTool", "replace", replacing, {}),
            "Edit's end": ("AfterTool", "replace", replacing, done),
            "Command": ("BeforeTool", "run_shell_command", command, {}),
            "Command's end": ("AfterTool", "run_shell_command", command, done),
        }
    if client == "codex":
        added = "".join(f"+{line}\n" for line in NEW.splitlines())
        patch = f"*** Begin Patch\n*** Update File: {edited}\n@@\n-{OLD}\n{added}*** End Patch\n"
        read, edit = ("Bash", {"command": f"cat {CITED_FILE}"}), ("apply_patch", {"command": patch})
        done = {"tool_response": OUTPUT}
    elif client == "copilot":
        read, edit = ("Read", {"path": cited}), ("Edit", {"path": edited, "old_str": OLD, "new_str": NEW})
        done = {"tool_result": {"text_result_for_llm": f"{OUTPUT}<shellId: 0 completed with exit code 0>"}}
    else:
        read, edit = ("Read", {"file_path": cited}), ("Edit", replacing)
        done = {"tool_response": {"stdout": OUTPUT}}
    return {
        "Read": ("PreToolUse", *read, {}),
        "Edit": ("PreToolUse", *edit, {}),
        "Command": ("PreToolUse", "Bash", command, {}),
        "Command's end": ("PostToolUse", "Bash", command, done),
    }


def common_fields(client, work):
    if client == "codex":  # the exit code is looked up in its transcript
        item = {"type": "CommandExecution", "id": CALL_ID, "aggregated_output": OUTPUT, "exit_code": 0}
        transcript = work / "rollout-bench.jsonl"
        transcript.write_text("{}\n" * 100_000 + json.dumps({"payload": {"item": item}}) + "\n")
        return {"turn_id": "turn", "tool_use_id": CALL_ID, "transcript_path": str(transcript)}
    return {"tool_use_id": CALL_ID} if client == "claude" else {"timestamp": "2026-01-01T00:00:00.000Z"}


def measure(bench, root, client):
    """Each run is a new conversation. The end of a call follows its beginning, which is not timed."""
    hooks = json.loads((root / SETTINGS[client]).read_text(encoding="utf-8"))["hooks"]
    moments, common = calls(client, root), {**common_fields(client, bench.work), "cwd": str(root)}

    def wired(moment):
        group = hooks[moments[moment][0]][0]
        return ["/bin/sh", "-c", group.get("bash") or group["hooks"][0]["command"]]

    def payload(moment):
        event, tool, given, more = moments[moment]
        return json.dumps(
            {**common, "hook_event_name": event, "tool_name": tool, "tool_input": given, **more}
        )

    def timed(moment):
        def begin():
            common["session_id"] = str(uuid.uuid4())
            if (first := moment.removesuffix("'s end")) != moment:
                options = {"cwd": root, "env": bench.env, "capture_output": True, "text": True}
                subprocess.run(wired(first), input=payload(first), check=True, **options)

        return bench.time(wired(moment), root, stdin=lambda: payload(moment), before=begin, runs=25)

    results = {moment: timed(moment) for moment in moments}
    if "EFM project memory for" not in results["Read"].output:
        raise RuntimeError(f"{client}: a read brought no entry: {results['Read'].output!r}")
    if failures := json.loads(bench.run(root, "status", "--json"))["failures"]:
        raise RuntimeError(f"{client}: a hook failed: {failures}")
    return {moment: f"{timing.ratio:.1f}" for moment, timing in results.items()}


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--entries", type=int, default=10_000)
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    for entries in (100, options.entries):
        bench.project(entries)
    bench.env["EFM_HOME"] = os.environ["EFM_HOME"] = tempfile.mkdtemp(dir=bench.work)
    root = prepare(bench, options.entries)
    bench.run(root, "init", *(f"--agent={client}" for client in SETTINGS))
    bench.run(root, "pipeline")
    columns = [measure(bench, root, client) for client in SETTINGS]
    rows = [[moment, *(column.get(moment, "no hook") for column in columns)] for moment in columns[-1]]
    table([f"{options.entries:,} entries", *SETTINGS], rows)


if __name__ == "__main__":
    main()
