"""The review queue, in a real terminal and without one; and drafts that expire."""

import json
import os
import re
import select
import shlex
import subprocess
import sys
import time
from datetime import timedelta

import pytest

from efm import InvalidError
from efm.analysis import consolidation
from efm.core import times
from efm.core.project import Project
from efm.store import Store
from tests.drafts.test_review import editor
from tests.support import APP, entry

NOUNS = re.findall(
    r"\w+",
    "anchor bell candle dragon engine falcon garden hammer island jacket kettle ladder magnet needle orange "
    "pencil quartz rocket saddle tunnel umbrella violin walnut yarn yogurt zebra bridge castle desert forest",
)


def in_terminal(repo, keys, *flags, env=None):
    """Press one key at each prompt, and return all that was shown."""
    termios = pytest.importorskip("termios")
    terminal, device = os.openpty()
    process = subprocess.Popen(
        [sys.executable, "-m", "efm", "review", *flags],
        cwd=repo.root,
        env={**(env or os.environ), "NO_COLOR": "1", "COLUMNS": "100"},
        **dict.fromkeys(("stdin", "stdout", "stderr"), device),
    )
    shown, pressed, deadline = b"", 0, time.monotonic() + 240
    try:
        while (ready := select.select([terminal], [], [], 0.02)[0]) or process.poll() is None:
            assert time.monotonic() < deadline, shown.decode()
            if ready:
                shown += os.read(terminal, 65536)
            # A key typed before the terminal is raw would be discarded.
            elif shown.count(b"[q]uit") > pressed and not termios.tcgetattr(device)[3] & termios.ICANON:
                assert pressed < len(keys), shown.decode()
                os.write(terminal, keys[pressed].encode())
                pressed += 1
    finally:
        process.kill()
        os.close(terminal)
        os.close(device)
    assert (process.wait(), pressed) == (0, len(keys)), shown.decode()
    return shown.decode()


def state(repo):
    """What the log comes to, read anew from its lines, with the drafts and the queue."""
    memory = repo.memory
    memory.sync(full=True)
    entries = [each.to_dict() for each in memory.entries()]
    for each in entries:
        del each["_meta"]["updated_at"]
    queue = [(item.kind, item.ids, item.sides) for item in memory.review_queue()]
    return entries, [draft.to_dict() for draft in memory.drafts()], queue, memory.status()["problems"]


@pytest.fixture
def mixed(repo):
    """One item of each kind, and evidence both changed and gone."""
    repo.write("lib/old.py", "def legacy(order):\n    return order.code\n")
    stale = repo.add(classification="hard", severity="S1")
    repo.add("Legacy codes are kept", source=["lib/old.py::legacy"], severity="S3")
    refund = {"source": ["src/app.py::refund"]}
    torn = repo.add("Refunds are negative", severity="S1", **refund)
    for seconds in (30, 300):
        repo.add(
            f"Gateway timeout {seconds}",
            rule=f"The gateway timeout MUST be {seconds}s",
            severity="S2",
            **refund,
        )
    repo.diverge(
        lambda memory: memory.update(torn, {"rule": "Negate the total", "tags": ["money"]}),
        lambda memory: memory.update(torn, {"rule": "Store a credit note", "tags": ["cash"]}),
    )
    guarded = entry("Prices exclude sales tax", paths=["src/**"], guard={"forbid": r"\.price"}, **refund)
    repo.memory.propose([guarded], by="scan")
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    (repo.root / "lib/old.py").unlink()
    return stale, torn


def test_twenty_stale_entries_and_ten_drafts_take_one_key_each(repo):
    code = "".join(f"def {noun}(value):\n    return value.{noun} * 100\n\n\n" for noun in NOUNS)
    repo.write("src/parts.py", code)
    lessons = [entry(f"Scale {noun}", source=[f"src/parts.py::{noun}"]) for noun in NOUNS]
    repo.memory.add_many(lessons[:20])
    repo.commit()
    repo.write("src/parts.py", code.replace("100", "1000"))
    assert len(repo.memory.propose(lessons[20:])) == 10
    keys, before = "cccr" * 5 + "ar" * 5, state(repo)
    in_terminal(repo, keys + "u" * 30 + "q")
    assert state(repo) == before
    shown = in_terminal(repo, keys + "q")
    assert "5 approved, 5 rejected, 15 confirmed, 5 retired, 0 left." in shown
    assert any("anchor * 100 " in line and "anchor * 1000" in line for line in shown.splitlines())
    assert not repo.memory.review_queue() and len(repo.memory.entries()) == 20
    assert repo.memory.verify().status == "ok"


def test_every_decision_can_be_undone_and_the_log_only_grows(repo, mixed):
    before, lines = state(repo), repo.log.read_bytes()
    assert [kind for kind, _, _ in before[2]] == [
        "evidence",
        "conflict",
        "contradiction",
        "evidence",
        "draft",
    ]
    shown = in_terminal(repo, "c211ra" + "uuuuu" + "uq")
    assert shown.count("Undone.") == 5 and "nothing to undo" in shown and "5 left." in shown
    assert state(repo) == before
    assert repo.log.read_bytes().startswith(lines)
    for text in ("never fired", "the 1 file that its paths cover: src/app.py", "matches 1 existing line"):
        assert text in shown
    assert shown.count("matches 1 existing line") == shown.count("Would apply to")

    sides = before[2][1][2]
    in_terminal(repo, "r21crruaq")
    torn = repo.memory.get(mixed[1])
    assert (torn.rule, torn.tags) == (sides["rule"][1], sides["tags"][0])
    assert not repo.memory.review_queue()
    assert "Prices exclude sales tax" in [each.title for each in repo.memory.entries()]


def test_an_edit_mends_lost_evidence_and_can_be_undone(repo, mixed, tmp_path):
    change = ("lib/old.py::legacy", "src/app.py::refund")
    before = state(repo)
    in_terminal(repo, "euq", "--path", "lib", env=editor(tmp_path, change))
    assert state(repo) == before
    assert "1 settled, 0 left." in in_terminal(repo, "eq", "--path", "lib", env=editor(tmp_path, change))


def test_an_undo_does_not_overwrite_a_later_change(repo, mixed):
    memory = repo.memory
    queue = memory.review_queue()
    with queue.undoable(queue[0]) as undo:
        memory.verify(mixed[0], confirm=True)
    memory.update(mixed[0], {"rule": "Round to three places"})
    with pytest.raises(InvalidError, match="has changed since"):
        undo()
    assert memory.get(mixed[0]).rule == "Round to three places"


def test_undoing_an_approved_merge_brings_back_its_originals(repo):
    for title in ("Keep amounts in whole cents", "Amounts are kept in whole cents"):
        repo.add(title, rule="Keep amounts in whole cents")
    repo.configure(consolidation={"auto_consolidate": True, "min_age_days": 0})
    consolidation.draft_if_due(Store(Project(repo.root)), new_duplicates=True)
    before = state(repo)
    in_terminal(repo, "auq")
    assert state(repo) == before
    in_terminal(repo, "aq")
    assert len(repo.memory.entries()) == 1


def test_evidence_is_confirmed_only_once_its_conflict_is_settled(repo):
    name = repo.add()
    repo.diverge(*(lambda memory, rule=rule: memory.update(name, {"rule": rule}) for rule in ("Up", "Down")))
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    shown = repo.efm("review").stdout
    assert "conflict must be settled first" in shown and "--confirm" not in shown
    assert "1 confirmed, 1 settled, 0 left." in in_terminal(repo, "2cq")


def test_old_lines_that_git_lacks_are_not_shown_as_empty(repo):
    repo.add()
    repo.write("src/app.py", APP.replace("amount, 2", "amount, 3"))
    shown = in_terminal(repo, "q")
    assert "round(amount, 3)" in shown and "When it was cited" not in shown


def test_filters(repo, mixed):
    def kinds(**filters):
        return [item.kind for item in repo.memory.review_queue(**filters)]

    assert kinds(kinds=["draft", "conflict"]) == ["conflict", "draft"]
    assert kinds(source="Scan") == kinds(path="src/new.py") == ["draft"]
    assert kinds(source="old.py") == kinds(path="lib/") == kinds(path="**/old.*") == ["evidence"]
    listed = repo.json("review", "--list", "--kind", "evidence", "--path", "app.py", cwd=repo.root / "src")
    assert [item["ids"] for item in listed] == [[mixed[0]]]
    with pytest.raises(InvalidError, match="outside"):
        kinds(path="../elsewhere")


def test_an_entry_shows_its_use(repo, mixed):
    repo.tool("Edit", file_path="src/app.py", old_string="amount = 0", new_string="amount = 1")
    assert "Use: delivered 1 time, denied 0" in in_terminal(repo, "q")


@pytest.mark.parametrize("choice", [0, 1, 2])
def test_without_a_terminal_the_printed_commands_do_the_same(repo, mixed, choice):
    shown = repo.efm("review").stdout
    for item in repo.memory.review_queue():
        assert all(line in shown for line in item.commands.values())
        lines = list(item.commands.values())
        repo.efm(*shlex.split(lines[choice % len(lines)])[1:])
    assert "Nothing else waits" in repo.efm("review").stdout


def test_piped_keys_decide_only_drafts(repo, mixed):
    before = repo.log.read_bytes()
    assert "1 rejected" in repo.efm("review", stdin="r\nr\nr\n").stdout
    assert repo.log.read_bytes() == before


def age_drafts(repo, days):
    for file in (repo.root / ".memory/drafts").glob("*.json"):
        data = json.loads(file.read_text())
        data["_meta"]["capture_timestamp"] = (times.now() - timedelta(days=days)).isoformat()
        file.write_text(json.dumps(data))


def test_an_expiry_is_told_before_and_after_and_can_be_taken_back(repo):
    def start():
        return repo.hook("SessionStart", source="startup").get("systemMessage", "")

    (draft,) = repo.memory.propose([entry()])
    assert "expire" not in start()
    age_drafts(repo, 6)
    assert "1 draft will expire" in start()
    assert "It expires on" in repo.efm("review").stdout
    age_drafts(repo, 8)
    repo.memory.propose([entry("Refunds are negative amounts")])  # which sets the expired one aside
    assert "1 draft expired" in start() and "expired" not in start()
    assert "1 draft expired" in repo.efm("drafts", "list").stderr
    assert "efm drafts restore" in repo.efm("drafts", "approve", draft.id, status=1).stderr
    assert [each["id"] for each in repo.json("drafts", "list", "--expired")] == [draft.id]
    repo.efm("drafts", "restore", "--all")
    assert not repo.memory.status()["warnings"]
    assert repo.memory.approve(draft.id)[0].id == draft.id


def test_an_expired_draft_is_deleted_by_a_rejection_or_a_purge(repo):
    one, _ = repo.memory.propose([entry(), entry("Refunds are negative amounts")])
    age_drafts(repo, 8)
    repo.memory.reject()
    repo.memory.purge(repo.add())
    assert one.id not in [draft.id for draft in repo.memory.drafts(expired=True)]
    repo.efm("drafts", "reject", "--all", "--expired")
    assert not list((repo.root / ".memory/drafts").rglob("*.json"))
