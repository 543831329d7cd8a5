"""What the hooks deliver for labelled prompts, edits, commands and failures, with rule files off.

    python -m benchmarks.delivery --work DIR [--data FOLDER] [--entries 0 5000] [--keywords]

Each case goes to the hook as a new conversation. A set is a folder with `events.jsonl` and `cases.jsonl`, and
`--data` takes one set or a folder of them, which are then counted together. Without it, the sets are those in
tests/data/recall. If a set has `taught.jsonl`, with an id and further fields on each line, it is measured
again with those fields. An entry that a guard warns of counts as shown.
"""

import argparse
import json
import os
import random
import shutil
from collections import Counter, defaultdict
from pathlib import Path

import efm
from benchmarks import corpus
from benchmarks.harness import REPOSITORY, table
from efm.agents import hook

KINDS = ("prompt", "edit", "bash", "failure")
SMALL = 5
OWN_SETS = REPOSITORY / "tests" / "data" / "recall"


def lines(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def configure(root, *, vectors):
    (root / ".memory").mkdir(parents=True, exist_ok=True)
    config = {"rules": {"enabled": False}, "embedding": {"enabled": vectors}}
    (root / ".memory" / "config.json").write_text(json.dumps(config), encoding="utf-8")
    return root


def make_store(root, entries, *, vectors, base=None):
    """The entries go in as typed lines, since the files that they cite do not exist."""
    shutil.rmtree(root, ignore_errors=True)
    if base:
        shutil.copytree(base, root)
    configure(root, vectors=vectors)
    with (root / ".memory" / "events.jsonl").open("a", encoding="utf-8") as log:
        log.writelines(json.dumps(entry) + "\n" for entry in entries)
    efm.Memory(root).sync()
    return root


def unrelated(work, number, *, vectors):
    """A store of entries about other things, kept because its vectors take minutes."""
    root = work / f"unrelated-{number}{'' if vectors else '-keywords'}"
    if not (root / "complete").exists():
        # The corpus puts its guards on every Python file, and an entry that applies is not unrelated.
        entries = [
            {**entry, "id": f"lesson-other-{place:08x}", "paths": [], "guard": None}
            for place, entry in enumerate(corpus.entries(number))
        ]
        (make_store(root, entries, vectors=vectors) / "complete").touch()
    return root


def event(root, case):
    given = case["input"]
    if case["kind"] == "prompt":
        return {"hook_event_name": "UserPromptSubmit", "prompt": given["prompt"]}
    if case["kind"] == "edit":
        edit = {**given, "file_path": str(root / given["file_path"])}
        return {"hook_event_name": "PreToolUse", "tool_name": "Edit", "tool_input": edit}
    command = {"tool_name": "Bash", "tool_input": {"command": given["command"]}}
    if case["kind"] == "bash":
        return {"hook_event_name": "PreToolUse", **command}
    return {"hook_event_name": "PostToolUseFailure", "error": f"Exit code 1\n{given['error']}", **command}


def shown(root, case, session=None):
    """The ids that the model is told."""
    reply = hook.respond(
        {"session_id": session or os.urandom(8).hex(), "cwd": str(root), **event(root, case)}
    )
    output = reply.get("hookSpecificOutput", {})
    text = f"{output.get('additionalContext', '')}\n{output.get('permissionDecisionReason', '')}"
    return {line[1:].partition("]")[0] for line in text.splitlines() if line.startswith("[")}


def shown_in_file(root, case):
    """A guard judges the file as it would be, so the text that an edit replaces has to be there."""
    if case["kind"] != "edit":
        return shown(root, case)
    file = root / case["input"]["file_path"]
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(case["input"]["old_string"], encoding="utf-8", newline="")
    try:
        return shown(root, case)
    finally:
        file.unlink()


def tally(case, ids):
    relevant = set(case["relevant"])
    noise = ids - relevant - set(case["acceptable"])
    outcome = {"wanted": 1, "hit": bool(ids & relevant)} if relevant else {"quiet": 1, "silent": not noise}
    return Counter(shown=len(ids), fair=len(ids - noise), **outcome)


def measure(root, cases):
    """Counts by kind."""
    counts = {kind: Counter() for kind in KINDS}
    for case in cases:
        counts[case["kind"]].update(tally(case, shown_in_file(root, case)))
    return counts


def measure_small(work, entries, cases, *, vectors):
    """The set cut into stores of five. A case goes to the one with its entry, or else to any."""
    entries = random.Random(1).sample(entries, len(entries))
    groups = [entries[start : start + SMALL] for start in range(0, len(entries), SMALL)]
    home = {entry["id"]: place for place, group in enumerate(groups) for entry in group}
    counts = {kind: Counter() for kind in KINDS}
    for place, group in enumerate(groups):
        root = make_store(work / "small", group, vectors=vectors)
        own = [
            case
            for number, case in enumerate(cases)
            if place == (home[case["relevant"][0]] if case["relevant"] else number % len(groups))
        ]
        for kind, found in measure(root, own).items():
            counts[kind].update(found)
    return counts


def rates(counts):
    """Hit rate, precision and silence, each with its counts."""
    pairs = [(counts["hit"], counts["wanted"]), (counts["fair"], counts["shown"])]
    pairs.append((counts["silent"], counts["quiet"]))
    return [f"{part / whole:.2f} ({part}/{whole})" if whole else "-" for part, whole in pairs]


def measure_set(folder, work, mixed, *, vectors):
    """Yields the counts by kind, for each way in which the set's entries are stored."""
    entries = lines(folder / "events.jsonl")
    cases = [case for case in lines(folder / "cases.jsonl") if case["kind"] in KINDS]
    forms = {"as given": entries}
    if (folder / "taught.jsonl").exists():
        taught = {fields["id"]: fields for fields in lines(folder / "taught.jsonl")}
        forms["taught"] = [entry | taught.get(entry["id"], {}) for entry in entries]
    for form, stored in forms.items():
        for number in mixed:
            base = unrelated(work, number, vectors=vectors) if number else None
            root = make_store(work / "mixed", stored, vectors=vectors, base=base)
            yield f"{form}, among {number:,}" if number else form, measure(root, cases)
    yield f"{SMALL} at a time", measure_small(work, entries, cases, vectors=vectors)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--data", type=Path, action="append", default=[])
    parser.add_argument("--entries", type=int, nargs="*", default=[0, 5000], help="unrelated ones to mix in")
    parser.add_argument("--keywords", action="store_true", help="with embeddings off")
    options = parser.parse_args(argv)
    work = options.work.resolve()
    os.environ.update(EFM_HOME=str(work / "home"), EFM_NO_WORKER="1")
    rows = []
    for data in options.data or sorted(filter(Path.is_dir, OWN_SETS.iterdir())):
        if not (sets := sorted(data.rglob("cases.jsonl"))):
            parser.error(f"{data} holds no cases.jsonl")
        results = defaultdict(lambda: defaultdict(Counter))
        for cases in sets:
            for form, counts in measure_set(
                cases.parent, work, options.entries, vectors=not options.keywords
            ):
                for kind, found in counts.items():
                    results[form][kind].update(found)
        for form, counts in results.items():
            rows.append([data.name, form, "all", *rates(sum(counts.values(), Counter()))])
            if form in ("as given", "taught") and sum(map(bool, counts.values())) > 1:
                rows += [[data.name, form, kind, *rates(found)] for kind, found in counts.items()]
    table(["Set", "Entries", "Moment", "Hit rate", "Precision", "Silence"], rows)


if __name__ == "__main__":
    main()
