"""Files as people and accidents leave them."""

import copy
import json
import os
import random
import subprocess
import sys

import pytest

from efm.core import limits
from efm.core.project import Project
from efm.index import projection
from efm.log.files import Log
from efm.log.fold import State
from efm.log.versions import Version
from tests.support import entry

FIRST, LAST = (json.dumps(entry(title, id=f"lesson-app-0000000{n}")).encode() for n, title in enumerate("AB"))
DAMAGE = {
    "torn": FIRST[:60],
    "not UTF-8": FIRST.replace(b'"A"', b'"\xff\xfe"'),
    "array": b"[1]",
    "no id": b'{"title": "x"}',
    "mistyped": json.dumps(entry(id="lesson-app-00000000", content={"a": 1})).encode(),
    "marker": b"<<<<<<< HEAD",
    "NUL": b"\0" * 50,
    "NaN": b'{"id": "a", "title": "x", "n": NaN}',
    "surrogate": b'{"id": "a", "title": "\\ud800"}',
    "deep": b'{"id": "a", "title": "x", "n": ' + b"[" * 5000 + b"]" * 5000 + b"}",
    "long": b'{"id": "a", "title": "' + b"x" * limits.LINE_BYTES * 3 + b'"}',
}


def titles(repo):
    return sorted(stored.title for stored in repo.memory.entries())


@pytest.mark.fault("Damage")
@pytest.mark.parametrize("kind", DAMAGE)
def test_a_damaged_line_costs_only_itself_and_repair_keeps_its_bytes(repo, kind):
    repo.log.write_bytes(b"\n".join([FIRST, DAMAGE[kind], LAST]))
    repo.add("C")
    assert titles(repo) == ["A", "B", "C"]
    assert [(p["file"], p["line"]) for p in repo.memory.status()["problems"]] == [(".memory/events.jsonl", 2)]
    repo.memory.update("lesson-app-00000001", {"rule": "Changed"})
    repo.memory.compact()
    assert DAMAGE[kind] in repo.log.read_bytes()
    assert repo.memory.repair(dry_run=True)["set_aside"] == []
    (aside,) = repo.memory.repair()["set_aside"]
    assert (repo.root / aside).read_bytes() == DAMAGE[kind] + b"\n"
    assert (titles(repo), repo.memory.status()["problems"]) == (["A", "B", "C"], [])


@pytest.mark.fault("Damage")
def test_a_save_after_a_torn_last_line_is_whole(repo):
    repo.log.write_bytes(FIRST + b"\n" + LAST[:40])
    repo.add("C")
    assert json.loads(repo.log.read_bytes().splitlines()[-1])["title"] == "C"
    assert ".memory/events.jsonl:2" in repo.efm("search", "C").stderr


def test_both_sides_of_conflict_markers_are_read(repo):
    repo.log.write_bytes(b"\n".join([b"<<<<<<< HEAD", FIRST, b"=======", LAST, b">>>>>>> other", b""]))
    assert titles(repo) == ["A", "B"]
    assert "events.jsonl:3: a merge conflict marker" in repo.efm("repair").stdout
    assert repo.log.read_bytes() == FIRST + b"\n" + LAST + b"\n"


def test_repair_recovers_a_line_that_was_appended_to_a_torn_one(repo):
    repo.log.write_bytes(b'{"id": "lesson-x-1", "ti' + b'{"id": "lesson-b-2", "title": "B"}\n')
    assert repo.memory.repair()["recovered"] == ["lesson-b-2"]
    assert titles(repo) == ["B"]


@pytest.mark.fault("Damage")
@pytest.mark.parametrize(
    "saved_as",
    [
        lambda text: b"\xef\xbb\xbf" + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("\n \n" + text.replace("\n", "\n\n")).encode(),
        lambda text: text.rstrip().encode(),
        lambda text: text.encode("utf-16"),
    ],
    ids=["BOM", "CRLF", "CR", "blank lines", "no final newline", "UTF-16"],
)
def test_an_ordinary_file_reads_as_a_clean_one(repo, saved_as):
    repo.memory.update(repo.add("Việt Nam 🚀"), {"rule": "Changed"})
    clean = repo.memory.entries()
    repo.log.write_bytes(saved_as(repo.log.read_text(encoding="utf-8")))
    assert repo.memory.entries() == clean
    repo.add("Next")
    repo.memory.compact()
    assert (titles(repo), repo.memory.status()["problems"]) == (["Next", "Việt Nam 🚀"], [])


@pytest.mark.parametrize(
    "time",
    [
        "2026-03-04 09:15",
        "2026-03-04T10:15:00+01:00",
        "2026/03/04 09:15:00 UTC",
        "4 March 2026 9:15",
        1772615700,
    ],
)
def test_typed_spellings_read_as_the_standard_ones(repo, time):
    typed = {"classification": "Hard", "severity": "s1", "deprecated": "false", "tags": "money"}
    repo.append(entry(id="x", created_at=time, **typed))
    (stored,) = repo.memory.entries()
    assert (stored.classification, stored.severity, stored.tags) == ("hard", "S1", ["money"])
    assert stored.created_at == "2026-03-04T09:15:00Z"


def test_an_ambiguous_date_is_explained_and_the_entry_kept(repo):
    repo.append(entry("A", id="x", created_at="01/02/2026"))
    assert titles(repo) == ["A"]
    assert "ambiguous" in repo.memory.status()["problems"][0]["problem"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on file size")
def test_a_full_disk_leaves_no_part_of_a_batch(repo):
    import resource

    repo.append(*(entry("Filler " * 15, id=f"x{number}", content=["word " * 2000]) for number in range(30)))
    repo.memory.entries()
    before = repo.log.read_bytes()
    done = subprocess.run(
        [sys.executable, "-m", "efm", "add", "-"],
        cwd=repo.root,
        input=json.dumps([entry(f"Entry {number}") for number in range(5)]),
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 2000,) * 2),
    )
    assert (done.returncode, repo.log.read_bytes()) == (1, before)
    assert "Free some disk space" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs a read-only mount")
def test_a_read_only_folder_answers_searches_and_refuses_saves(repo):
    repo.append(entry("Rounding", id="x"))

    def read_only(*args):
        script = 'mount --bind -o ro "$0" "$0" && cd "$0" && exec "$@"'
        command = ["unshare", "-rm", "sh", "-c", script, repo.root, sys.executable, "-m", "efm", *args]
        return subprocess.run(command, capture_output=True, text=True)

    if read_only("--version").returncode:
        pytest.skip("mount namespaces are not allowed here")
    found = json.loads(read_only("search", "rounding", "--json").stdout)
    assert (found["mode"], [hit["id"] for hit in found["hits"]]) == ("basic", ["x"])
    refused = read_only("deprecate", "x")
    assert refused.returncode == 1
    assert "Read-only file system" in refused.stderr


def test_a_log_that_is_a_symlink_is_not_written_through(repo, tmp_path):
    outside = tmp_path / "profile"
    outside.write_text("")
    repo.log.unlink()
    repo.log.symlink_to(outside)
    assert "symbolic link" in repo.efm("add", "-", stdin=entry(), status=1).stderr
    assert outside.read_text() == ""


ODD = [
    None,
    True,
    0,
    -1,
    1e30,
    "",
    "x",
    "\n",
    [],
    [[]],
    [None],
    [1, "a"],
    {},
    {"a": [1]},
    {"title": [9, None]},
]
KEYS = ["id", "title", "content", "source", "deprecated", "guard", "_meta", "created_at", "paths", "severity"]
META_KEYS = ["ancestors", "revisions", "version", "tombstone", "purged", "pins", "updated_at", "confidence"]


def mutate(dice, line):
    if dice.random() < 0.6:
        data = json.loads(line)
        for _ in range(dice.randint(1, 3)):
            inside = isinstance(data.get("_meta"), dict) and dice.random() < 0.5
            (data["_meta"] if inside else data)[dice.choice(META_KEYS if inside else KEYS)] = copy.deepcopy(
                dice.choice(ODD)
            )
        return json.dumps(data).encode()
    at = dice.randrange(len(line))
    return line[:at] + dice.randbytes(dice.randrange(4)) + line[at + dice.choice([0, 1, 5, 10_000]) :]


def test_the_reader_survives_fuzzing(repo, tmp_path):
    """Each round folds, indexes and compacts 1,000 mutated lines. FUZZ_ROUNDS=100 makes the long run."""
    first = repo.add("Fuzzed", paths=["src/**"], guard={"forbid": "float"})
    repo.memory.update(first, {"rule": "Changed"})
    repo.memory.deprecate(first)
    seeds = repo.log.read_bytes().splitlines()
    repo.memory.compact()
    seeds += [repo.log.read_bytes().strip(), FIRST.replace(b"lesson-app-00000000", first.encode())]
    log, dice = Log("project", str(tmp_path)), random.Random(7)
    for _ in range(int(os.environ.get("FUZZ_ROUNDS", "5"))):
        groups = [
            [mutate(dice, dice.choice(seeds)) for _ in range(4)] + dice.sample(seeds, 1) for _ in range(250)
        ]
        lines = [line.replace(first.encode(), b"e%d" % n) for n, group in enumerate(groups) for line in group]
        (tmp_path / "events.jsonl").write_bytes(b"\n".join([*lines, LAST]))
        db = projection.blank(":memory:")
        projection.catch_up(db, Project(repo.root), [log])
        assert db.execute("SELECT state FROM entries WHERE id = 'lesson-app-00000001'").fetchall() == [(0,)]
        db.close()
        for group in groups:
            state = State([version for line in group if (version := readable(line)) and version.id == first])
            compacted = State([Version(line) for line in state.compacted()[0]])
            assert bool(compacted.merged.values.get("deprecated")) == bool(
                state.merged.values.get("deprecated")
            )


def readable(line):
    try:
        return Version(line)
    except ValueError:
        return None


@pytest.mark.fault("Damage")
@pytest.mark.parametrize("as_array", [False, True])
def test_repair_recovers_a_log_that_an_editor_has_pretty_printed(repo, as_array):
    first, second = repo.add(), repo.add("Another")
    repo.memory.update(first, {"tags": ["new"]})
    repo.memory.deprecate(second)
    before = [found.to_dict() for found in repo.memory.entries(deprecated=True)]
    lines = [json.loads(line) for line in repo.log.read_text().splitlines()]
    repo.log.write_text("\n".join(json.dumps(part, indent=2) for part in ([lines] if as_array else lines)))
    assert len(repo.memory.repair()["recovered"]) == 4
    assert [found.to_dict() for found in repo.memory.entries(deprecated=True)] == before
    assert repo.memory.status()["problems"] == []
