"""What guards cost: the PreToolUse hook as wired, and `efm check`, with 200 guards on every Python file."""

import argparse
import json
import re
import subprocess

from benchmarks import corpus
from benchmarks.harness import Bench, table

FILE = "src/textwrap.py"  # about 500 lines
MANY = 50


def awkward_guards():
    """Those that the index cannot rule out, each kind in a folder of its own."""
    for n in range(100, 100 + MANY):
        for folder, forbid in (("shared", rf"\bgateway\.\w+\({n}\b"), ("bare", rf"\b[A-Z]{{{n}}}\d")):
            yield {
                "type": "constraint",
                "classification": "hard",
                "severity": "S2",
                "title": f"Pattern {n} stays out of {folder}",
                "content": ["It broke a release"],
                "rule": f"Code in {folder} MUST NOT use pattern {n}",
                "source": [FILE],
                "paths": [f"{folder}/**"],
                "guard": {"forbid": forbid},
            }


def calls(project, forbidden):
    """For each case: its name, the tool, its input, and the decision that it must get."""
    new = str(project / "src" / "new.py")
    text = (project / FILE).read_text(encoding="utf-8")
    edit = {"file_path": str(project / corpus.QUIET_FILE), "old_string": "1", "new_string": "2"}
    yield "Edit, no guard's text in the file", "Edit", edit, None
    yield "Write of 500 lines, no guard's text", "Write", {"file_path": new, "content": text}, None
    near = f"{text}{forbidden} = None\n"
    yield "The same, one guard runs and passes", "Write", {"file_path": new, "content": near}, None
    yield "The same, denied", "Write", {"file_path": new, "content": f"{text}{forbidden}()\n"}, "deny"
    shared = {"file_path": str(project / "shared" / "new.py"), "content": f"{text}gateway.send(text)\n"}
    yield f"The same, {MANY} more guards share a literal that it holds", "Write", shared, None
    bare = {"file_path": str(project / "bare" / "new.py"), "content": text}
    yield f"The same, {MANY} more guards have no literal", "Write", bare, None
    yield "Bash", "Bash", {"command": "pytest -q tests"}, None
    yield "Bash, `efm add`", "Bash", {"command": "cat entry.json | efm add -"}, "ask"


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", required=True, help="a scratch folder, kept between runs")
    parser.add_argument("--entries", type=int, default=10_000)
    options = parser.parse_args(argv)
    bench = Bench(options.work)
    project = bench.project(options.entries, "guards")
    guards = [entry["guard"] for entry in corpus.entries(options.entries) if "guard" in entry]
    forbidden = re.search(r"legacy_\w+", guards[0]["forbid"])[0]

    bench.run(project, "add", "-", stdin=json.dumps(list(awkward_guards())))
    rows = []
    for name, tool, tool_input, expected in calls(project, forbidden):
        timing = bench.hook(project, "PreToolUse", tool_name=tool, tool_input=tool_input)
        reason = json.loads(timing.output or "{}").get("hookSpecificOutput", {})
        assert reason.get("permissionDecision") == expected, timing.output
        rows.append((name, timing))

    identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.org"]
    subprocess.run(["git", "add", "-A"], cwd=project, check=True)
    subprocess.run(["git", *identity, "commit", "-qm", "Start"], cwd=project, check=True)
    with (project / FILE).open("a", encoding="utf-8") as file:
        file.write(f"{forbidden}()\n")
    subprocess.run(["git", "add", "-A"], cwd=project, check=True)
    for flag, what in (("--staged", "one file"), ("--all", f"{len(corpus.library()[0])} files")):
        timing = bench.command(project, "check", flag, "--json", runs=3)
        assert len(json.loads(timing.output)["violations"]) == 1, timing.output
        rows.append((f"`efm check {flag}`, {what}", timing))
    table([f"{len(guards)} guards among {options.entries:,} entries", "Times `python -c pass`"], rows)


if __name__ == "__main__":
    main()
