"""`efm stats`, after real hook calls."""

from efm.agents import hook

GUARDED = {"classification": "hard", "severity": "S2", "paths": ["lib/"], "guard": {"forbid": r"float\("}}


def tool(repo, session, name, path, **given):
    """What the model is told."""
    call = {"tool_name": name, "tool_input": {"file_path": str(repo.root / path), **given}}
    payload = {"session_id": session, "cwd": str(repo.root), "hook_event_name": "PreToolUse", **call}
    return hook.respond(payload).get("hookSpecificOutput", {})


def test_each_use_is_counted_for_its_entry_and_git_sees_nothing(repo):
    repo.configure(rules={"enabled": False})
    repo.write("lib/a.py", "")
    told = repo.add()
    guarded = repo.add("No floats", source=["lib/a.py"], **GUARDED)
    idle = repo.add("Zebras migrate", source=["PR #1"])
    repo.commit()
    assert "Nothing is counted yet" in repo.efm("stats").stdout
    ranked = [(hit.id, hit.score) for hit in repo.memory.search("totals floats zebras")]

    first = tool(repo, "a", "Read", "src/app.py")["additionalContext"]
    assert tool(repo, "a", "Read", "src/app.py") == {}
    tool(repo, "b", "Read", "src/app.py")
    denial = tool(repo, "b", "Write", "lib/a.py", content="float(1)\n")["permissionDecisionReason"]
    tool(repo, "b", "Write", "lib/a.py", content=f"float(1)  # efm: allow {guarded}\n")

    stats = repo.json("stats")
    counts = {row["id"]: (row["delivered"], row["denied"], row["waived"]) for row in stats["entries"]}
    assert counts == {told: (2, 0, 0), guarded: (0, 1, 1), idle: (0, 0, 0)}
    assert (stats["conversations"], stats["never_fired"], stats["noisy"]) == (2, [idle], [])
    assert stats["characters"]["most"] == len(first) + len(denial)
    printed = repo.efm("stats").stdout
    assert idle in printed.partition("too new to tell")[2] and "Never fired" not in printed
    for session in "cdefghij":
        tool(repo, session, "Read", "src/app.py")
    printed = repo.efm("stats").stdout
    assert idle in printed.partition("Never fired")[2] and "too new" not in printed
    assert repo.git("status", "--porcelain") == ""
    assert [(hit.id, hit.score) for hit in repo.memory.search("totals floats zebras")] == ranked


def test_an_entry_in_most_conversations_is_noise_unless_it_is_meant_for_all(repo):
    frequent = repo.add()
    always = repo.add("Use pnpm", source=["PR #1"], classification="hard", severity="S2")
    for session in map(str, range(10)):
        start = {"hook_event_name": "SessionStart", "source": "startup"}
        hook.respond({"session_id": session, "cwd": str(repo.root), **start})
        if session < "6":
            tool(repo, session, "Read", "src/app.py")
    with (repo.root / ".memory/cache/delivery/uses.jsonl").open("ab") as file:
        file.write(b'["torn \xff')
    stats = repo.memory.stats()
    assert stats["noisy"] == [frequent]
    assert {row["id"]: row["conversations"] for row in stats["entries"]} == {always: 10, frequent: 6}
