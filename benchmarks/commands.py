"""False alarms: the shell commands of real conversations, against command guards and the review gate.

Every alarm is printed, to be read. A real grammar of Bash gives a second opinion on the guards: it leaves out
comments, here-documents and quoted text with a space in it, and tries the pattern on each pipeline.
"""

import argparse
import json
import re
import tempfile
from pathlib import Path

import tree_sitter_bash
from tree_sitter import Language, Parser

from benchmarks.harness import table
from efm.agents import hook
from efm.agents.claude.payloads import ClaudeEvent

# Rules that teams commonly have, and some that forbid what these conversations often do and talk about.
PATTERNS = [
    *(r"\bnpm (install|i|ci)\b", r"\bnpx\b", r"\byarn\b", r"\bpip install\b", r"\bpnpm (add|install)\b"),
    *(r"git push\b.*(--force|-f\b)", r"git push\b.*\bmain\b", r"git reset --hard", r"git commit.*--amend"),
    *(r"--no-verify", r"git add (-A|\.(\s|$))", r"git stash", r"git rebase", r"git checkout", r"gh pr merge"),
    *(r"\brm -rf?\b", r"\bsudo\b", r"chmod (-R )?777", r"\b(pkill|killall)\b", r"curl.*\|\s*(ba)?sh\b"),
    *(r"(?i)drop table", r"\.env\b", r"\bdocker\b", r"\bgo test\b", r"\bgolangci-lint\b", r"\bgofmt\b"),
    *(r"mise run (fmt|lint)", r"entire (enable|disable|reset|rewind)", r"\bplaywright\b", r"\bmigration"),
]
BASH = Parser(Language(tree_sitter_bash.language()))


def commands(folder):
    for path in sorted(folder.rglob("*.jsonl")):
        for line in path.read_text(encoding="utf-8").splitlines():
            blocks = json.loads(line).get("message", {}).get("content")
            for block in blocks if isinstance(blocks, list) else []:
                if block.get("name") == "Bash" and block["input"].get("command"):
                    yield block["input"]["command"]


def pipelines(command):
    """As the second opinion has them."""
    nodes, text = [BASH.parse(command.encode()).root_node], bytearray(command.encode())
    for node in nodes:
        nodes += node.children
        quoted = node.type in ("string_content", "raw_string") and b" " in node.text.strip()
        if quoted or node.type in ("comment", "heredoc_body"):
            text[node.start_byte : node.end_byte] = b"_" * len(node.text)
    kinds = ("command", "pipeline")
    return [text[node.start_byte : node.end_byte].decode() for node in nodes if node.type in kinds]


def answer(root, command):
    """Which of PATTERNS are broken, and whether the gate asks."""
    payload = {"hook_event_name": "PreToolUse", "cwd": str(root), "tool_name": "Bash"}
    reply = hook.handle(ClaudeEvent({**payload, "tool_input": {"command": command}}))
    named = re.findall(r"\bguard-(\d+)", "".join(reply.reasons.get("deny", [])))
    return {PATTERNS[int(number)] for number in named}, "ask" in reply.reasons


def write_store(root):
    (root / ".memory").mkdir()
    entry = {"type": "constraint", "classification": "hard", "severity": "S2", "title": "A rule"}
    lines = (
        json.dumps({**entry, "id": f"guard-{number}", "guard": {"forbid": forbid, "on": "command"}}) + "\n"
        for number, forbid in enumerate(PATTERNS)
    )
    (root / ".memory" / "events.jsonl").write_text("".join(lines), encoding="utf-8")


def show(verdict, forbid, command):
    match = re.search(forbid, command)
    start, end = match.span() if match else (0, 0)
    print(f"{verdict}: {forbid}: {command[max(start - 50, 0) : end + 30]!r}")


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("conversations", type=Path, help="a folder of Claude Code transcripts")
    replayed = list(commands(parser.parse_args(argv).conversations))
    alarms = doubted = in_text = quiet = asked = 0
    with tempfile.TemporaryDirectory() as scratch:
        write_store(Path(scratch))
        for command in replayed:
            fired, asks = answer(scratch, command)
            textual = {forbid for forbid in PATTERNS if re.search(forbid, command)}
            parts = pipelines(command)
            confirmed = {forbid for forbid in fired | textual if any(re.search(forbid, p) for p in parts)}
            for forbid in sorted(fired | textual):
                verdict = "alarm" if forbid in fired else "quiet"
                show(verdict + " (disputed)" * ((forbid in fired) != (forbid in confirmed)), forbid, command)
            if asks:
                print(f"gate: {command!r:.300}")
            alarms, doubted = alarms + len(fired), doubted + len(fired - confirmed)
            in_text, quiet, asked = in_text + len(textual), quiet + len(textual - fired), asked + asks
    rows = [
        ("Matches anywhere in the text", in_text),
        ("Of those, let through", quiet),
        ("Alarms", alarms),
        ("Of those, disputed by the second opinion", doubted),
        ("Questions from the review gate", asked),
    ]
    table([f"{len(replayed):,} commands, {len(PATTERNS)} guards", "Count"], rows)


if __name__ == "__main__":
    main()
