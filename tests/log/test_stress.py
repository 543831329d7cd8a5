"""Writers, a compactor and readers in separate processes, killed at random, as `cache/` is deleted."""

import os
import random
import shutil
import subprocess
import sys
import time

PROCESS = """
import itertools, os, sys
import efm

role, name, acknowledged = sys.argv[1:]
memory, receipts = efm.Memory(), os.open(acknowledged, os.O_WRONLY | os.O_APPEND | os.O_CREAT)
for number in itertools.count():
    if role == "compactor":
        os.write(receipts, b"compacted -\\n" * memory.compact()["changed"])
    elif role == "reader":
        memory.search("writer")
    else:
        fields = {"type": "fact", "classification": "soft", "content": ["x"], "source": ["src/app.py"]}
        saved = memory.add({**fields, "title": f"Writer {name} {number}", "rule": "First"}).entry.id
        os.write(receipts, f"added {saved}\\n".encode())
        if number % 3:
            memory.update(saved, {"rule": "Second"}) if number % 3 == 1 else memory.deprecate(saved)
            os.write(receipts, f"{'updated' if number % 3 == 1 else 'deprecated'} {saved}\\n".encode())
"""


def test_no_acknowledged_save_is_lost(repo, tmp_path):
    """STRESS_SAVES=5000 makes the long run."""
    receipts, errors, dice = tmp_path / "acknowledged", tmp_path / "errors", random.Random(3)
    receipts.touch()
    roles, kills = ["writer"] * 8 + ["compactor", "reader", "reader"], 0

    deletions = 0

    def start(role):
        with errors.open("a") as stderr:
            command = [sys.executable, "-c", PROCESS, role, str(dice.getrandbits(48)), receipts]
            return subprocess.Popen(command, cwd=repo.root, stderr=stderr)

    def enough():
        lines = receipts.read_text().splitlines()
        compactions = lines.count("compacted -")
        return (
            len(lines) - compactions >= int(os.environ.get("STRESS_SAVES", "300"))
            and compactions
            and kills > 5
            and deletions > 2
        )

    processes = [start(role) for role in roles]
    try:
        while not enough() and not errors.read_text():
            # Mishaps follow the saves, not the clock, or a busy machine would do nothing but recover.
            goal = receipts.stat().st_size + dice.randrange(400)
            while receipts.stat().st_size <= goal and not errors.read_text():
                time.sleep(0.05)
            time.sleep(dice.uniform(0, 0.2))
            if dice.random() < 0.5:
                shutil.rmtree(repo.root / ".memory/cache", ignore_errors=True)
                deletions += 1
            time.sleep(dice.uniform(0, 0.4))
            victim = dice.randrange(len(roles))
            processes[victim].kill()
            processes[victim].wait()
            processes[victim] = start(roles[victim])
            kills += 1
    finally:
        for process in processes:
            process.kill()
            process.wait()

    assert errors.read_text() == ""
    indexed = repo.memory.entries(deprecated=True)
    repo.memory.sync(full=True)
    assert repo.memory.entries(deprecated=True) == indexed
    stored = {entry.id: entry for entry in indexed}
    saves = [line.split() for line in receipts.read_text().splitlines() if line != "compacted -"]
    for action, entry_id in saves:
        assert entry_id in stored
        assert action != "updated" or stored[entry_id].rule == "Second"
        assert action != "deprecated" or stored[entry_id].deprecated
    compactions = receipts.read_text().count("compacted")
    print(f"{len(saves)} acknowledged saves, {kills} kills, {compactions} compactions, {deletions} deletions")
