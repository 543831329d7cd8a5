"""A line of any length is passed through in pieces, and never held whole."""

import json
import tracemalloc

import pytest

from efm.log.reader import PIECE_BYTES
from tests.support import entry

HUGE = b"x" * (20 * PIECE_BYTES)


def peak(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("command", ["repair", "compact", "purge"])
@pytest.mark.parametrize("where", ["log", "shard"])
def test_it_costs_little_memory_and_no_byte(repo, command, where):
    kept, other = repo.add("Kept"), repo.add("Other")
    for title in ("Edited", "Edited again"):
        repo.memory.compact()
        repo.memory.update(kept, {"title": title})
    file = repo.log if where == "log" else next((repo.root / ".memory/archive").glob("events_*"))
    file.write_bytes(file.read_bytes() + HUGE)

    assert peak(lambda: getattr(repo.memory, command)(*[other] * (command == "purge"))) < len(HUGE) / 2
    assert repo.memory.get(kept).title == "Edited again"
    if command == "repair":
        assert b"xxxx" not in file.read_bytes()
        (file,) = (repo.root / ".memory/damaged").glob("*.txt")
    assert file.read_bytes().split(b"\n").count(HUGE) == 1


@pytest.mark.parametrize("offset", [0, PIECE_BYTES - 9, PIECE_BYTES + 5])
def test_purge_finds_an_entry_anywhere_in_it(repo, offset):
    leaked = json.dumps({"id": "leaked", **entry("Zanzibar")})
    repo.append(leaked, "x" * offset + leaked + "x" * PIECE_BYTES)
    kept = repo.add()
    repo.memory.purge("leaked")
    assert b"Zanzibar" not in repo.log.read_bytes()
    assert [found.id for found in repo.memory.entries()] == [kept]
